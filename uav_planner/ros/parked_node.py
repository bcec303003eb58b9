"""A vehicle that stands at a mission's start, so that the planner can be tried with nothing else running."""

from typing import Any

from nav_msgs.msg import Odometry
from rclpy.node import Node

from uav_planner.errors import InvalidInput
from uav_planner.ros.running import run
from uav_planner.ros.settings import open_mission


class ParkedNode(Node):
    def __init__(self, _: Any) -> None:
        super().__init__("parked")
        start = open_mission(self.declare_parameter("mission", "orchard").value).start
        if start is None:
            raise InvalidInput("the mission needs a start and a goal on its maps; add them")
        odometry = Odometry()  # an empty frame is the planner's own, and no stamp means now
        position = odometry.pose.pose.position
        position.x, position.y, position.z = start
        publisher = self.create_publisher(Odometry, "odom", 1)
        self.create_timer(0.1, lambda: publisher.publish(odometry))

    def recover(self, error: Exception) -> None:
        raise error


def main() -> None:
    run(ParkedNode)
