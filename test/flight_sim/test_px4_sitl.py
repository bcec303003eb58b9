"""Opt-in: arms and flies a real PX4 SITL that is already running on this machine. See docs/flight.md."""

import math
import os
import time

import numpy as np
import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from support.flying import ros_node
from support.launching import launch, params_file

from uav_planner.flight.gazebo import xyz

# In PX4's local frame, which begins where the vehicle stands. The tree is only in the planner's mind.
MISSION = """
world: {cylinders: [{x: 15, y: 0, radius: 2, height: 40}]}
start: {x: 0, y: 0, agl: 0}
goal: {x: 30, y: 0, agl: 0}
limits: {clearance: 2, min_agl: 4, max_agl: 10}
"""


@pytest.mark.sitl
def test_px4_sitl_takes_off_flies_round_a_tree_and_lands(tmp_path):
    (tmp_path / "mission.yaml").write_text(MISSION)
    arguments = {
        "mission": tmp_path / "mission.yaml",
        "url": f"udpin://127.0.0.1:{os.environ.get('PX4_SITL_PORT', 14540)}",
        "follower_params": params_file(tmp_path, {"local_origin": [0.0, 0.0, 0.0]}),
    }
    flown, said = [], [""]

    def hear(report):
        said.extend(status.message for status in report.status if status.name == "/follower")

    with ros_node() as node, launch("px4.launch.xml", tmp_path, fly_mission=True, arm=True, **arguments):
        node.create_subscription(Odometry, "odom", lambda odom: flown.append(xyz(odom.pose.pose.position)), 10)
        node.create_subscription(DiagnosticArray, "/diagnostics", hear, 10)
        executor = rclpy.executors.SingleThreadedExecutor(context=node.context)
        executor.add_node(node)
        deadline = time.monotonic() + 400
        while not ("landing" in said and said[-1] == "idle"):
            assert time.monotonic() < deadline, f"the follower says '{said[-1]}'"
            executor.spin_once(0.1)
    points = np.array(flown)
    cruise = points[(points[:, 0] > 1) & (points[:, 0] < 29)]
    assert np.linalg.norm(cruise[:, :2] - (15, 0), axis=1).min() >= 2 + 2
    assert 4 <= cruise[:, 2].min() <= cruise[:, 2].max() <= 10
    assert math.dist(points[-1, :2], (30, 0)) < 0.5
