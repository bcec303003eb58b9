"""follower_node's own rules, with the test in the planner's place."""

import math
import subprocess
import sys
from dataclasses import asdict
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from support.documents import REPOSITORY
from support.flying import LATCHED, flight, ros_node
from support.launching import executable, params_file, read_launch
from support.ros_client import stamped
from uav_planner.msg import PathStop, PlanStatus

from uav_planner.flight.gazebo import MODEL, Transport, xyz
from uav_planner.flight.mavlink import DEFAULT_URL
from uav_planner.flight.track import Envelope
from uav_planner.limits import TRACKING_ERROR

MISSION = "{world: {bounds: {min: [0, 0, 0], max: [300, 50, 30]}}, start: [10, 10, 8], goal: [290, 10, 8]}"


def test_it_flies_only_what_a_fresh_status_names_and_brakes_otherwise(tmp_path):
    (tmp_path / "mission.yaml").write_text(MISSION)
    with flight(tmp_path / "mission.yaml", tmp_path, fly_mission=False) as flown:
        flown.kill("planner")
        paths = flown.node.create_publisher(Path, "path", LATCHED)
        statuses = flown.node.create_publisher(PlanStatus, "status", LATCHED)
        twists = []
        flown.gz.node.subscribe(flown.gz.message("twist", "Twist"), f"/{MODEL}/cmd_vel", twists.append)

        def send(stamp, points, frame="map"):
            path = Path(poses=[stamped(*point) for point in points])
            path.header.stamp, path.header.frame_id = Time(sec=stamp), frame
            paths.publish(path)

        def name(stamp, until):
            stops = [PathStop(index=1, yaw=math.nan)]
            status = PlanStatus(status="ok", path_stamp=Time(sec=stamp), stops=stops, goal_id=1)
            flown.run(lambda: statuses.publish(status) or until(), limit_s=60)

        def speed():
            return flown.truth[-1, 4]

        send(1, [(10, 10, 8), (290, 10, 8)])
        name(2, lambda: flown.activity == "holding")
        end = flown.time + 3
        name(2, lambda: flown.time > end)
        send(3, [(10, 10, 8), (290, 10, 8)], frame="odom")
        name(3, lambda: "frame_id" in flown.activity)
        send(4, [(10, 10, 8), (math.nan, 10, 8)])
        name(4, lambda: "NaN" in flown.activity)
        assert np.abs(flown.truth[:, 1:3] - (10, 10)).max() < 0.05

        send(5, [(10, 10, 8), (290, 10, 8)])
        name(5, lambda: speed() > 4.8)
        flown.wait(lambda: flown.activity == "no odometry" and not xyz(twists[-1].linear).any(), "the brake")
        end = flown.time + 2
        name(5, lambda: flown.time > end and speed() > 4.8)

        send(6, [])
        name(5, lambda: flown.activity == "holding" and speed() < 0.02)
        assert flown.position[0] < 100


def test_a_second_goal_after_landing_takes_off_again(tmp_path):
    (tmp_path / "mission.yaml").write_text(MISSION.replace("[290, 10, 8]", "[14, 10, 0]"))
    with flight(tmp_path / "mission.yaml", tmp_path) as flown:
        goals = flown.node.create_publisher(PoseStamped, "goal_pose", 1)
        flown.run(lambda: flown.ended() and goals.get_subscription_count())
        goals.publish(stamped(20, 15, 4, yaw_deg=90))
        flown.run(lambda: flown.status.goal_id == 2 and flown.ended())
        flown.run_for(3)
    assert flown.position == pytest.approx((20, 15, 4), abs=0.1)
    assert math.degrees(flown.truth[-1, 5]) == pytest.approx(90, abs=3)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"vehicle": "gazeebo"}, "did you mean 'gazebo'"),
        ({"max_speed": 3, "max_accel": -1}, "max_accel is -1"),
        ({"vehicle": "px4", "arm": "no"}, "give true or false"),
        ({"vehicle": "px4"}, "nothing says where PX4 is"),
    ],
)
def test_a_bad_parameter_is_named(tmp_path, parameters, cause):
    command = [executable("follower_node"), "--ros-args", "--params-file", params_file(tmp_path, parameters)]
    with ros_node():
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_a_world_without_a_start_is_named(tmp_path):
    (tmp_path / "world.yaml").write_text("world: {bounds: {min: [0, 0, 0], max: [9, 9, 9]}}")
    done = subprocess.run([executable("gazebo_world"), tmp_path / "world.yaml"], capture_output=True, text=True)
    assert (done.returncode, "start" in done.stderr, "Traceback" in done.stderr) == (1, True, False)


def test_the_shipped_settings_agree_with_the_code(tmp_path):
    def settings(command):
        files = [word for word in command.argv if word.endswith(".yaml")]
        pages = [yaml.safe_load((REPOSITORY / file).read_text())["/**"]["ros__parameters"] for file in files]
        return {name: value for page in pages for name, value in page.items()}

    planner, follower = map(settings, read_launch("px4.launch.xml", tmp_path))
    assert planner["default_margin"] == planner["stray_distance"] == TRACKING_ERROR
    assert planner["braking_accel"] <= follower["max_accel"]
    assert asdict(Envelope()).items() <= follower.items()
    assert (follower["url"], follower["arm"]) == (DEFAULT_URL, False)


def test_harmonics_module_names_are_found(monkeypatch):
    """The installed modules, renamed."""
    with ros_node():
        installed = Transport()
        twist = installed.message("twist", "Twist")
        transport = sys.modules[type(installed.node).__module__]
        monkeypatch.setitem(sys.modules, "gz.transport", None)
        monkeypatch.setitem(sys.modules, "gz.transport13", transport)
        monkeypatch.setitem(sys.modules, "gz.msgs10.twist_pb2", SimpleNamespace(Twist=twist, Marker="harmonic"))
        assert Transport().message("twist", "Marker") == "harmonic"
