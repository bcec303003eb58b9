"""Goals on topics, and the Path and status that answer them."""

import math
import time

import numpy as np
import pytest
from support.ros_client import Client, click, grid, odometry, points_of, stamped, until
from support.ros_worlds import GOAL, START, field, room

WALL = field((28, 32, 8, 40))
SEALED = field((40, 42, 0, 40))


def yaws(path):
    return np.array([2 * math.atan2(each.pose.orientation.z, each.pose.orientation.w) for each in path.poses])


@pytest.mark.parametrize("planner", ["aqgto", "ql_mopso"])
def test_a_goal_gives_a_safe_path(node, planner):
    node.set(planner=planner)
    node.deliver("map", grid(WALL))
    status = node.ask(stamped(*GOAL))
    points = points_of(node.path_of(status))
    assert (tuple(points[0]), tuple(points[-1])) == (START, GOAL)
    assert room(points, WALL) >= 2
    assert status.figures.length_m == pytest.approx(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())
    assert status.figures.min_clearance_m == pytest.approx(room(points, WALL), abs=0.02)


def test_poses_are_stamped_and_face_along_the_path(node):
    node.deliver("map", grid(WALL))
    status = node.ask(stamped(*GOAL, yaw_deg=135))
    path = node.path_of(status)
    assert abs(path.header.stamp.sec - time.time()) < 60
    assert all(each.header == path.header for each in path.poses) and path.header.frame_id == "map"
    legs = np.diff(points_of(path), axis=0)
    assert yaws(path) == pytest.approx([*np.arctan2(legs[:, 1], legs[:, 0]), math.radians(135)])
    assert [(stop.index, stop.yaw) for stop in status.stops] == [(len(legs), pytest.approx(math.radians(135)))]


def test_spacing_adds_poses_and_keeps_the_corners(node):
    node.deliver("map", grid(WALL))
    corners = node.route(stamped(*GOAL))
    node.set(path_spacing=0.5)
    spaced = node.route(stamped(*GOAL))
    assert len(corners) < 30 < len(spaced) == node.statuses[-1].stops[-1].index + 1
    assert np.linalg.norm(np.diff(spaced, axis=0), axis=1).max() <= 0.5 + 1e-9
    assert set(map(tuple, corners)) <= set(map(tuple, spaced))


def test_the_status_repeats_and_the_path_does_not(node):
    status = node.ask(stamped(*GOAL))
    node.path_of(status)
    node.forget()
    until(lambda: len(node.statuses) > 3)
    assert not node.paths
    assert all(later.path_stamp == status.path_stamp for later in node.statuses)


def test_z_of_zero_keeps_the_vehicles_height_within_the_limits(node):
    assert node.route(stamped(55, 20, 0))[-1] == pytest.approx((55, 20, 5))
    node.set(min_agl=8)
    assert 8 <= node.route(stamped(55, 20, 0))[-1, 2] < 8.1
    node.cancel()
    node.place((5, 20, 0))
    status = node.ask(stamped(55, 20, 0))
    points = points_of(node.path_of(status))
    assert status.cruise_begin == 1 and points[1] == pytest.approx((5, 20, 8), abs=0.1)
    assert status.cruise_end == len(points) - 1 and not status.land
    assert "climb" in status.warnings[0]


def test_a_goal_agl_of_zero_lands(node):
    node.set(goal_agl=0)
    status = node.ask(stamped(55, 20, 0))
    points = points_of(node.path_of(status))
    assert status.land and status.cruise_end == len(points) - 2 and points[-1, 2] == 0


def test_a_clicked_point_gives_a_goal_above_it(node):
    node.set(goal_agl=4)
    assert node.route(click(50, 10, 3), "clicked_point")[-1] == pytest.approx((50, 10, 7))
    assert math.isnan(node.statuses[-1].stops[-1].yaw)


def test_an_unreachable_goal_withdraws_the_last_path_for_good(node):
    node.deliver("map", grid(SEALED))
    node.route(stamped(30, 20, 5))
    status = node.ask(stamped(*GOAL))
    assert status.status == "no_path" and status.path_stamp.sec == 0
    until(lambda: not node.paths[-1].poses)
    node.forget()
    node.deliver("map", grid(field((40, 43, 0, 40))))
    with Client(node.namespace) as latecomer:
        until(lambda: latecomer.paths and len(latecomer.statuses) > 1)
        assert not any(path.poses for path in (*latecomer.paths, *node.paths))


@pytest.mark.parametrize(
    ("goal", "expected"), [((30, 20, 5), "goal_blocked"), ((70, 20, 5), "goal_outside"), ((33, 20, 5), "goal_blocked")]
)
def test_a_failure_is_named_and_answered_with_an_empty_path(node, goal, expected):
    node.deliver("map", grid(WALL))
    status = node.ask(stamped(*goal))
    assert status.status == expected and "goal" in status.message
    assert not until(lambda: node.paths)[-1].poses


def test_cancel_drops_the_goal_and_withdraws_the_path(node):
    node.route(stamped(*GOAL))
    assert node.cancel().path_stamp.sec == 0
    node.deliver("map", grid(WALL))
    assert not node.paths[-1].poses and node.statuses[-1].status == "cancelled"


def test_arrival_clears_the_goal(node):
    node.route(stamped(*GOAL))
    node.place(GOAL, velocity=(3, 0, 0))
    time.sleep(0.3)
    assert node.statuses[-1].status == "ok"  # it is only passing
    node.place(GOAL)
    assert node.expect("arrived").path_stamp.sec == 0
    node.place(START)
    node.deliver("map", grid(WALL))
    assert not node.paths[-1].poses and node.statuses[-1].status == "arrived"


def test_a_goal_waits_for_what_is_missing_and_says_what(start_node):
    node = start_node(odom_timeout=0.3)
    assert node.ask(stamped(*GOAL)).status == "no_map"
    node.send("map", grid(WALL))
    assert "no odometry" in node.expect("no_odom").message
    old = odometry(START)
    old.header.stamp.sec = int(time.time()) - 10
    node.odometry = old
    node.expect("no_odom", where=lambda status: "stale" in status.message)
    assert node.paths and not any(path.poses for path in node.paths)

    node.place(START)
    assert room(points_of(node.path_of(node.expect("ok"))), WALL) >= 2
    node.odometry = None
    node.diagnostic("odom", lambda entry: "stale" in entry.message)
    assert node.ask(stamped(50, 30, 5)).status == "no_odom"
    until(lambda: not node.paths[-1].poses)
