"""Where the vehicle is."""

from typing import Any

from nav_msgs.msg import Odometry as OdometryMessage
from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from uav_planner.errors import InvalidInput, PlanningError
from uav_planner.ros.course import Vehicle
from uav_planner.ros.frames import Frames, nanoseconds, vector


class NoOdom(PlanningError):
    status = "no_odom"


class _Polled(CallbackGroup):
    """Keeps a subscription from waking the executor, which at 50 Hz would cost more than all else that idles."""

    def can_execute(self, entity: Any) -> bool:
        return False


class Odometry:
    """Takes the newest message when asked. Ask often: a message counts as received when it is taken."""

    def __init__(self, node: Node, frames: Frames) -> None:
        self._clock, self._frames = node.get_clock(), frames
        any_publisher = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._subscription = node.create_subscription(
            OdometryMessage, "odom", lambda _: None, any_publisher, callback_group=_Polled()
        )
        self._message: Any = None
        self._time = 0

    def vehicle(self, timeout: float) -> Vehicle:
        """Raises NoOdom or TfError."""
        now = self._clock.now().nanoseconds
        with self._subscription.handle:
            taken = self._subscription.handle.take_message(OdometryMessage, False)
        if taken is not None:
            self._message = taken[0]
            self._time = min(nanoseconds(self._message.header.stamp) or now, now)
        if self._message is None:
            raise NoOdom(f"no odometry yet; publish nav_msgs/Odometry on {self._subscription.topic_name}")
        if abs(now - self._time) > timeout * 1e9:
            raise NoOdom(f"the odometry is stale: older than odom_timeout, {timeout:g} s; check it, and use_sim_time")
        try:
            pose = self._frames.pose(self._message.header, self._message.pose.pose, "the odometry")
            twist = vector(self._message.twist.twist.linear, "the odometry's velocity")
        except InvalidInput as error:
            raise NoOdom(f"refused: {error}") from None
        return Vehicle(pose[:3, 3], pose[:3, :3] @ twist, now / 1e9)
