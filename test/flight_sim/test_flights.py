"""Whole flights through the installed nodes, judged on Gazebo's ground truth and contact sensor."""

import math
import signal

import numpy as np
import pytest
from nav_msgs.msg import OccupancyGrid
from support.flying import LATCHED, flight
from support.point_mass import distances
from support.ros_client import grid

from uav_planner.io.examples import write_example

FIELD = """
world:
  bounds: {min: [0, 0, 0], max: [100, 60, 30]}
  cylinders: [{x: 50, y: %s, radius: 2, height: 25}]
start: {x: 10, y: 30, z: 8}
goal: {x: 90, y: 30, z: 8}
limits: {clearance: 2, min_agl: 4, max_agl: 15}
"""


def field(folder, tree_y=55):
    path = folder / f"field {tree_y}.yaml"
    path.write_text(FIELD % tree_y)
    return path


@pytest.mark.parametrize("over_mavlink", [False, True], ids=["gazebo", "mavlink"])
def test_the_orchard_from_take_off_to_landing(tmp_path, over_mavlink):
    with flight("orchard", tmp_path, over_mavlink) as flown:
        flown.run(flown.ended)
        flown.run_for(2)
    verdict, truth = flown.judge(), flown.truth
    assert verdict.faults == []
    assert 4.9 < verdict.top_speed < 5.3
    assert len(flown.paths) <= 2, "it strayed"
    assert math.dist(truth[0, 1:4], (10, 10, 0)) < 0.2
    assert math.dist(truth[-1, 1:4], (190, 190, 0)) < 0.2
    assert flown.contacts[-1][0] > flown.time - 1, "it does not rest on the ground"
    trees = flown.mission.world.cylinders
    sideways = np.linalg.norm(truth[:, None, 1:3] - trees[:, :2], axis=2) - trees[:, 2]
    assert np.hypot(sideways.clip(0), (truth[:, None, 3] - trees[:, 3]).clip(0)).min() >= 2
    if over_mavlink:
        assert (tmp_path / "px4.log").read_text().split()[:4] == ["offboard", "armed", "land", "landed"]


def test_hills_inside_the_band_with_a_heading_and_a_hold(tmp_path):
    write_example("hills", tmp_path)
    mission = tmp_path / "ridge.yaml"
    mission.write_text("""
        world: {elevation: hills.tif}
        start: {x: -640, y: -150, agl: 0}
        via: [{x: -450, y: -120, agl: 14, yaw_deg: -120, hold_s: 3}, {x: -400, y: -160, agl: 14}]
        goal: {x: -300, y: -150, agl: 14, yaw_deg: 90}
        limits: {clearance: 4, min_agl: 10, max_agl: 18}
    """)
    with flight(mission, tmp_path) as flown:
        flown.run(flown.ended)
        flown.run_for(4)
    truth, (stop, passed) = flown.truth, flown.mission.via
    assert flown.judge().faults == []
    assert np.ptp(flown.mission.world.ground(truth[:, 1:3])) > 30, "the band never mattered"
    held = (np.linalg.norm(truth[:, 1:4] - stop.position, axis=1) < 0.3) & (abs(np.degrees(truth[:, 5]) + 120) < 6)
    assert np.ptp(truth[held, 0]) >= 3
    assert distances([passed.position], truth[:, 1:4])[0] < 0.25
    assert math.dist(flown.position, flown.mission.goal) < 0.1
    assert np.degrees(truth[-1, 5]) == pytest.approx(90, abs=3)


def test_a_wall_that_appears_in_flight_causes_a_replan(tmp_path):
    cells = np.zeros((60, 100), dtype=np.int8)
    cells[15:42, 55] = 100
    with flight(field(tmp_path), tmp_path) as flown:
        maps = flown.node.create_publisher(OccupancyGrid, "map", LATCHED)
        flown.run(lambda: flown.position[0] > 35 and maps.get_subscription_count())
        flown.build_wall(centre=(55.5, 28.5, 15), size=(1, 27, 30))
        maps.publish(grid(cells))
        flown.wait(lambda: "withdrawn" in flown.statuses, "the withdrawal")
        flown.run(flown.ended)
    truth = flown.truth
    assert flown.judge().faults == []
    assert np.linalg.norm((abs(truth[:, 1:3] - (55.5, 28.5)) - (0.5, 13.5)).clip(0), axis=1).min() >= 2
    assert math.dist(flown.position, (90, 30, 8)) < 0.3


def test_a_killed_planner_causes_a_hold(tmp_path):
    with flight(field(tmp_path), tmp_path) as flown:
        flown.run(lambda: flown.position[0] > 30)
        assert flown.truth[-1, 4] > 4.8
        flown.kill("planner")
        flown.run_for(7)
        held = flown.position
        flown.run_for(5)
    assert flown.activity.startswith("holding: the planner's status is silent")
    assert held[0] < 30 + 5 * 1.5 + 5**2 / 2 / 2.5 + 1  # the timeout, and then the braking
    assert math.dist(flown.position, held) < 0.05
    assert flown.judge().faults == []


@pytest.mark.parametrize(
    ("ending", "code", "unnoticed_s"), [(signal.SIGTERM, 0, 0), (signal.SIGKILL, -9, 0.3)], ids=["stopped", "killed"]
)
def test_without_its_follower_the_vehicle_hovers(tmp_path, ending, code, unnoticed_s):
    with flight(field(tmp_path), tmp_path) as flown:
        flown.run(lambda: flown.position[0] > 30)
        follower = flown.processes.pop("follower")
        follower.send_signal(ending)
        assert follower.wait(60) == code
        flown.coast(5)
    assert flown.truth[-1, 4] < 0.05
    assert flown.position == pytest.approx((33 + 5 * unnoticed_s, 30, 8), abs=2)


@pytest.mark.parametrize("solid", ["trees", "wall"])
def test_control_flying_into_what_the_planner_was_not_told_of_fires_the_contact_sensor(tmp_path, solid):
    world = field(tmp_path, tree_y=30) if solid == "trees" else None
    with flight(field(tmp_path), tmp_path, world=world) as flown:
        if solid == "wall":
            flown.build_wall(centre=(48.5, 30, 15), size=(1, 27, 30))
        flown.run(lambda: flown.contacts, limit_s=60)
    assert flown.contacts[0][2] == pytest.approx((48, 30, 8), abs=0.4)
    assert f"contact with {solid}" in flown.judge().faults
