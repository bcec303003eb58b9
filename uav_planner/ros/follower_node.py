"""Flies `path` on a Gazebo or PX4 vehicle, and publishes that vehicle's `odom`.

The executor only notes the newest path and status. A control thread, paced by the vehicle's states, does the rest.
"""

import math
import signal
import sys
import threading
import time
from collections.abc import Hashable
from contextlib import closing, suppress
from dataclasses import fields
from typing import Any

import numpy as np
import rclpy
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from nav_msgs.msg import Odometry, Path
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from transforms3d.quaternions import mat2quat

from uav_planner.arrays import number, table, unknown_name
from uav_planner.errors import InvalidInput, PlanningError
from uav_planner.flight.follower import ODOM_TIMEOUT, Follower, Route, Visit
from uav_planner.flight.frames import ShiftedFrame
from uav_planner.flight.gazebo import GazeboVehicle
from uav_planner.flight.mavlink import DEFAULT_URL
from uav_planner.flight.px4 import Px4Vehicle
from uav_planner.flight.track import Envelope
from uav_planner.flight.vehicle import State, Vehicle
from uav_planner.msg import PlanStatus
from uav_planner.ros.settings import open_mission


class FollowerNode(Node):
    def __init__(self) -> None:
        super().__init__("follower")
        self._frame_id = self._setting("frame_id", "map", "The frame of `path` and `odom`")
        self._body_id = self._setting("child_frame_id", "base_link", "The vehicle's frame in `odom`")
        timeout = self._setting("status_timeout", 1.5, "Seconds without `status` after which the vehicle brakes")
        self._status_timeout = number(timeout, "status_timeout", 0.6, 60)
        rates = {rate.name: self._setting(rate.name, rate.default, rate.metadata["help"]) for rate in fields(Envelope)}
        self._follower = Follower(Envelope(**rates))
        clocked = self._setting("publish_clock", False, "Publish a simulated vehicle's time on /clock")
        self._clock_out = self.create_publisher(Clock, "/clock", 1) if clocked else None

        self._vehicle_time = 0.0
        self._path: Path | None = None
        self._status: PlanStatus | None = None
        self._heard_at = -math.inf
        self._restarts = 0  # of the planner, which then counts its goals anew
        self._latest: Route | None = None
        self._route: Route | None = None  # the latest, while it may be flown
        self._refusal = ""
        self._said: tuple[str, str] | None = None
        self._said_at = -math.inf
        self._odom_out = self.create_publisher(Odometry, "odom", 10)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(Path, "path", self._on_path, latched)
        self.create_subscription(PlanStatus, "status", self._on_status, 1)  # volatile: a latched one may be old
        self.vehicle = self._connect()

    def control(self, stop: threading.Event) -> None:
        heard = -math.inf
        while not stop.is_set():
            if state := self.vehicle.next_state(0.1):
                heard, self._vehicle_time = time.monotonic(), state.time
                alive = abs(self._now() - self._heard_at) <= self._status_timeout
                self.vehicle.send(self._follower.step(state, self._route if alive else None), state)
                self._publish(state)
                silence = "" if alive else "the planner's status is silent; start planner_node"
                problem = self.vehicle.problem or silence or self._refusal or self._follower.problem
                self._say(self._follower.activity, problem)
            elif time.monotonic() - heard > ODOM_TIMEOUT:
                self.vehicle.brake()
                self._say("no odometry", self.vehicle.problem)

    def _setting(self, name: str, default: Any, text: str) -> Any:
        # Typed here, not by rclpy, which would refuse `max_speed: 3` for not being 3.0.
        descriptor = ParameterDescriptor(description=text, read_only=True, dynamic_typing=True)
        value = self.declare_parameter(name, default, descriptor).value
        if isinstance(default, bool | str) and type(value) is not type(default):
            raise InvalidInput(f"{name} is {value!r:.60}; give {'text' if type(default) is str else 'true or false'}")
        return value

    def _connect(self) -> Vehicle:
        kind = self._setting("vehicle", "gazebo", "gazebo or px4").lower()
        url = self._setting("url", DEFAULT_URL, "px4: the MAVSDK connection")
        arm = self._setting("arm", False, "px4: arm the vehicle when there is a path to fly")
        mission = self._setting("mission", "", "px4: the mission whose origin and ground place PX4 in the map")
        place = self._setting("local_origin", None, "px4: [x, y, z] of PX4's local origin in the map; beats `mission`")
        if kind == "gazebo":
            return GazeboVehicle()
        if kind != "px4":
            raise unknown_name("vehicle", kind, ("gazebo", "px4"))
        if place not in (None, ""):
            return Px4Vehicle(url, ShiftedFrame(table([place], 3, "local_origin")[0]), arm)
        world = open_mission(mission).world if mission else None
        if world is None or world.origin is None:
            raise InvalidInput(
                "nothing says where PX4 is in the map; give a `mission` that has an origin, "
                "or set `local_origin` to the [x, y, z] at which PX4's estimator started"
            )
        world.ground([0, 0])  # loads its kernel now, not between two states
        return Px4Vehicle(url, world.origin, arm, world.ground)

    def _now(self) -> float:
        return self._vehicle_time if self._clock_out else self.get_clock().now().nanoseconds * 1e-9

    def _on_path(self, path: Path) -> None:
        self._path = path
        self._choose()

    def _on_status(self, status: PlanStatus) -> None:
        if self._status and (status.status == PlanStatus.STARTING or status.goal_id < self._status.goal_id):
            self._restarts += 1
        self._status = status
        self._choose()
        self._heard_at = self._now()

    def _choose(self) -> None:
        path, status = self._path, self._status
        if status is None:
            return
        goal = self._restarts, status.goal_id
        if status.status == PlanStatus.ARRIVED and self._latest and self._latest.goal == goal:
            self._route = self._latest  # its last steps, the heading and the touch-down are still to do
        elif path is None or not path.poses or path.header.stamp != status.path_stamp:
            self._route, self._refusal = None, ""
        elif self._route is None or self._route.name != path.header.stamp:
            try:
                self._route = self._latest = self._read(path, status, goal)
                self._refusal = ""
            except InvalidInput as error:
                self._route, self._latest, self._refusal = None, None, str(error)

    def _read(self, path: Path, status: PlanStatus, goal: Hashable) -> Route:
        if path.header.frame_id != self._frame_id:
            raise InvalidInput(f"the path is in {path.header.frame_id!r:.60}; give both nodes the same frame_id")
        points = np.array([(p.x, p.y, p.z) for p in (pose.pose.position for pose in path.poses)])
        visits = [Visit(stop.index, stop.yaw, stop.hold_s) for stop in status.stops]
        return Route.through(points, visits, status.land, self._follower.envelope, path.header.stamp, goal)

    def _stamp(self) -> Time:
        return Time(**dict(zip(("sec", "nanosec"), divmod(round(self._now() * 1e9), 10**9), strict=True)))

    def _publish(self, state: State) -> None:
        odom = Odometry(child_frame_id=self._body_id)
        odom.header.stamp, odom.header.frame_id = self._stamp(), self._frame_id
        pose, twist = odom.pose.pose, odom.twist.twist
        pose.position.x, pose.position.y, pose.position.z = state.position.tolist()
        q = pose.orientation
        q.w, q.x, q.y, q.z = mat2quat(state.attitude).tolist()
        twist.linear.x, twist.linear.y, twist.linear.z = (state.velocity @ state.attitude).tolist()
        twist.angular.x, twist.angular.y, twist.angular.z = state.spin.tolist()
        if self._clock_out:
            self._clock_out.publish(Clock(clock=odom.header.stamp))
        self._odom_out.publish(odom)

    def _say(self, activity: str, problem: str) -> None:
        """Log each change, and repeat it on /diagnostics once a second."""
        message = f"{activity}: {problem}" if problem else activity
        if (activity, problem) != self._said:
            if problem:
                self.get_logger().warning(message)
            else:
                self.get_logger().info(message)
        elif time.monotonic() - self._said_at < 1:
            return
        self._said, self._said_at = (activity, problem), time.monotonic()
        level = DiagnosticStatus.WARN if problem or activity == "no odometry" else DiagnosticStatus.OK
        report = DiagnosticArray()
        report.header.stamp = self._stamp()
        report.status = [DiagnosticStatus(level=level, name=self.get_fully_qualified_name(), message=message)]
        self._diagnostics.publish(report)


def main() -> None:
    rclpy.init()
    stop = threading.Event()
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # ours, so that the vehicle is left holding
        signal.signal(ending, lambda *_: stop.set())
    try:
        node = FollowerNode()
    except PlanningError as error:
        sys.exit(f"follower_node: {error}")
    executor = threading.Thread(target=_spin, args=(node,), daemon=True)
    executor.start()
    try:
        with closing(node.vehicle):
            node.control(stop)
    finally:
        rclpy.try_shutdown()
        executor.join()


def _spin(node: Node) -> None:
    with suppress(ExternalShutdownException):
        rclpy.spin(node)
