"""The topics `path` and `status`."""

import numpy as np
from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from std_msgs.msg import Header

from uav_planner.msg import PlanStatus
from uav_planner.result import Plan
from uav_planner.ros import messages
from uav_planner.ros.navigator import Navigator
from uav_planner.world import World

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
ON_GROUND = 0.1  # metres; a goal this low is a landing


class Outputs:
    def __init__(self, node: Node) -> None:
        self._clock = node.get_clock()
        self._paths = node.create_publisher(Path, "path", LATCHED)
        self._statuses = node.create_publisher(PlanStatus, "status", LATCHED)
        self._stamp = 0
        self._goal_count = 0
        self.plan: Plan | None = None
        self.status = PlanStatus()

    def publish(self, navigator: Navigator, world: World | None, faults: list[str]) -> None:
        """Send the path if it has changed, and then the status."""
        options, plan = navigator.settings.options, navigator.course.plan if navigator.course else None
        # A goal that ends without a path is answered by an empty one, even if the last was empty too.
        unanswered = self._goal_count != navigator.goal_count and navigator.status != "planning"
        if plan is not self.plan or (plan is None and unanswered):
            self._stamp = max(self._clock.now().nanoseconds, self._stamp + 1)
            header = Header(stamp=Time(nanoseconds=self._stamp).to_msg(), frame_id=options.frame_id)
            self._paths.publish(
                messages.path_message(plan, header, options.path_spacing) if plan else Path(header=header)
            )
            self.plan, self._goal_count = plan, navigator.goal_count
            landed = self.status.land and navigator.status == "arrived"
            self.status = (
                _describe(plan, world, header, options.path_spacing) if plan and world else PlanStatus(land=landed)
            )
        status = self.status
        status.status, status.message, status.goal_id = navigator.status, navigator.message, navigator.goal_count
        status.warnings = [*(plan.warnings if plan else ()), *faults]
        status.header = Header(stamp=self._clock.now().to_msg(), frame_id=options.frame_id)
        self._statuses.publish(status)


def _describe(plan: Plan, world: World, header: Header, spacing: float) -> PlanStatus:
    begin, end = messages.pose_indices(plan, spacing)[np.array(plan.cruise)].tolist()
    goal = plan.waypoints[-1]
    return PlanStatus(
        path_stamp=header.stamp,
        stops=messages.stop_messages(plan, spacing),
        cruise_begin=begin,
        cruise_end=end,
        land=bool(goal[2] - world.ground(goal) <= ON_GROUND),
        figures=messages.figures_message(plan),
    )
