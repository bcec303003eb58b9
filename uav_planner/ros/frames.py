"""Poses as 4 x 4 matrices, and the one adapter round tf2_ros."""

import math
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.time import Time
from transforms3d.quaternions import quat2mat

from uav_planner.arrays import MAX_COORDINATE, Floats
from uav_planner.errors import InvalidInput, PlanningError


class TfError(PlanningError):
    status = "tf_error"


def vector(message: Any, name: str) -> Floats:
    values = message.x, message.y, message.z
    if not all(abs(value) <= MAX_COORDINATE for value in values):
        raise InvalidInput(f"{name} is {values}; give finite numbers within {MAX_COORDINATE:g}")
    return np.array(values)


def matrix(position: Any, orientation: Any, name: str) -> Floats:
    quaternion = orientation.w, orientation.x, orientation.y, orientation.z
    if not 1e-3 < math.hypot(*quaternion) < 1e3:
        raise InvalidInput(f"the orientation of {name} is a zero or NaN quaternion; set w to 1 for no rotation")
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = quat2mat(quaternion), vector(position, f"the position of {name}")
    return pose


def yaw_of(pose: Floats) -> float:
    return math.atan2(pose[1, 0], pose[0, 0])


def nanoseconds(stamp: Any) -> int:
    return int(stamp.sec * 10**9 + stamp.nanosec)


class Frames:
    """Brings data into the frame `target`."""

    def __init__(self, node: Node, target: str) -> None:
        self.target = target
        try:
            import tf2_ros
        except ImportError:
            self.tf = None
        else:
            self.tf, self._buffer = tf2_ros, tf2_ros.Buffer()
            self._listener = tf2_ros.TransformListener(self._buffer, node)

    def transform(self, header: Any, name: str) -> Floats:
        """From the header's frame, at its stamp if tf has that time and else at the latest. Never waits."""
        source = header.frame_id.lstrip("/")
        if source in ("", self.target.lstrip("/")):
            return np.eye(4)
        problem = f"{name} is in the frame '{source:.60}', not '{self.target}'"
        if self.tf is None:
            raise TfError(f"{problem}, and tf2_ros is not installed; install it, or set the parameter frame_id")
        for stamp in (max(nanoseconds(header.stamp), 0), 0):
            try:
                found = self._buffer.lookup_transform(self.target.lstrip("/"), source, Time(nanoseconds=stamp))
            except self.tf.TransformException as error:
                cause = str(error).strip()
            else:
                return matrix(found.transform.translation, found.transform.rotation, f"the transform of {name}")
        raise TfError(f"{problem}, and tf cannot join them ({cause}); publish that transform")

    def pose(self, header: Any, pose: Any, name: str) -> Floats:
        local = matrix(pose.position, pose.orientation, name)
        return self.transform(header, name) @ local
