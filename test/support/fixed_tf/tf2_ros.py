"""Stands in for tf2_ros, which the ROS wheels lack. Its one frame, "site", is at (100, 0, 10) and turned left."""

import math

from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3


class TransformException(Exception):
    pass


class TransformListener:
    def __init__(self, buffer, node):
        pass


class Buffer:
    def lookup_transform(self, target_frame, source_frame, time):
        if (target_frame, source_frame) != ("map", "site"):
            raise TransformException(f"{source_frame} does not exist")
        rotation = Quaternion(z=math.sqrt(0.5), w=math.sqrt(0.5))
        return TransformStamped(transform=Transform(translation=Vector3(x=100.0, z=10.0), rotation=rotation))
