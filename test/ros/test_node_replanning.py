"""The path stays true while the map changes and the vehicle moves."""

import threading
import time

import numpy as np
import pytest
from support.ros_client import grid, points_of, stamped, until, values
from support.ros_worlds import GOAL, START, dense, field, room

ACROSS = field((28, 32, 8, 32))
POST = (29, 31, 19, 21)


def new_path(node, last):
    status = node.expect("ok", where=lambda status: status.path_stamp != last.path_stamp and not status.message)
    return points_of(node.path_of(status))


def test_a_blocked_path_is_withdrawn_and_then_replaced(node):
    first = node.ask(stamped(*GOAL))
    node.path_of(first)
    node.forget()
    node.send("map", grid(ACROSS))
    assert room(new_path(node, first), ACROSS) >= 2
    assert not node.paths[0].poses
    withdrawn = next(status for status in node.statuses if status.status == "withdrawn")
    assert withdrawn.path_stamp.sec == 0 and "clearance" in withdrawn.message
    assert node.statuses[-1].goal_id == first.goal_id


def test_a_valid_path_is_kept_even_if_a_shorter_one_opens(node):
    node.deliver("map", grid(ACROSS))
    node.route(stamped(*GOAL))
    node.forget()
    node.deliver("map", grid(field((28, 32, 8, 32), (0, 1, 0, 1))))
    node.deliver("map", grid(field()))
    assert not node.paths and {status.status for status in node.statuses} == {"ok"}


def test_only_the_rest_of_the_path_counts(node):
    points = node.route(stamped(*GOAL))
    node.place(min(dense(points), key=lambda point: abs(point[0] - 40)))
    node.forget()
    node.deliver("map", grid(ACROSS))
    assert not node.paths


def test_a_new_wall_beside_the_vehicle_is_not_flown_along(node):
    node.set(objective="shortest")
    first = node.ask(stamped(*GOAL))
    beside = field((0, 40, 21, 22))
    node.send("map", grid(beside))
    points = new_path(node, first)
    assert np.linalg.norm(points[1] - points[0]) < 3 and room(points[1:], beside) >= 2


def test_the_same_map_again_changes_nothing(node):
    node.deliver("map", grid(ACROSS))
    node.route(stamped(*GOAL))
    before = values(node.diagnostic("map")), values(node.diagnostic("planning"))
    node.forget()
    for second in range(20):
        again = grid(ACROSS)
        again.header.stamp.sec = second
        node.send("map", again)
        time.sleep(0.02)
    after = values(node.diagnostic("map")), values(node.diagnostic("planning"))
    assert int(after[0]["received"]) > int(before[0]["received"]) + 5
    assert after[0]["changes"] == before[0]["changes"] and after[1]["preparations"] == before[1]["preparations"]
    assert not node.paths and {status.status for status in node.statuses} == {"ok"}


def test_a_failed_goal_is_tried_again_when_the_map_changes(node):
    node.deliver("map", grid(field((28, 32, 0, 40))))
    failure = node.ask(stamped(*GOAL))
    assert failure.status == "no_path"
    node.send("map", grid(ACROSS))
    assert room(new_path(node, failure), ACROSS) >= 2


def test_a_new_path_allows_for_braking(node):
    node.set(objective="shortest")
    first = node.ask(stamped(*GOAL))
    node.place((15, 20, 5), velocity=(0, -6, 0), yaw_deg=90)  # eastwards: the twist is in the body frame
    node.send("map", grid(ACROSS))
    points = new_path(node, first)
    assert points[:2] == pytest.approx(np.array([(15, 20, 5), (15 + 6**2 / 4, 20, 5)]))
    assert room(points, ACROSS) >= 2 and len(node.statuses[-1].stops) == 1


def test_a_vehicle_that_cannot_brake_in_time_gets_a_valid_path_and_a_warning(node):
    node.deliver("map", grid(ACROSS))
    node.place((22, 20, 5), velocity=(6, 0, 0))
    assert room(node.route(stamped(*GOAL)), ACROSS) >= 2
    assert "braking takes 9.0 m" in node.statuses[-1].warnings[0]


def test_straying_replans_from_the_vehicle(node):
    node.set(objective="shortest")
    first = node.ask(stamped(*GOAL))
    node.place((20, 21.5, 5))
    time.sleep(0.3)
    assert node.statuses[-1].path_stamp == first.path_stamp
    node.place((20, 25, 5))
    assert tuple(new_path(node, first)[0]) == (20, 25, 5)


def test_a_replan_keeps_the_unvisited_via_points_and_an_unfinished_hold(node):
    via = [(15, 10, 5), (20, 30, 5), (50, 30, 5)]
    node.compute(goal=stamped(*GOAL), via=[stamped(*place) for place in via], via_hold_s=[0.0, 60.0, 2.0], execute=True)
    first = node.expect("ok")
    for place in via[:2]:
        node.place(place)
        time.sleep(0.4)
    node.send("map", grid(field((34, 36, 20, 40))))
    points = new_path(node, first)
    stops = node.statuses[-1].stops
    assert [tuple(points[stop.index]) for stop in stops] == [*via[1:], GOAL]
    assert 50 < stops[0].hold_s < 60 and stops[1].hold_s == 2


def test_a_round_trip_does_not_arrive_before_it_has_begun(node):
    node.compute(goal=stamped(*START), via=[stamped(20, 20, 5)], execute=True)
    time.sleep(0.3)
    assert node.statuses[-1].status == "ok"
    node.place((20, 20, 5))
    time.sleep(0.3)
    node.place(START)
    node.expect("arrived")


def test_a_slow_plan_publishes_its_first_path_early_and_its_last_from_the_vehicle(node):
    node.deliver("map", grid(ACROSS))
    handle = node.slow_request(2, goal=stamped(*GOAL), execute=True)
    early = node.expect("ok")
    assert "first path" in early.message
    points = points_of(node.path_of(early))
    assert room(points, ACROSS) >= 2
    aside = points[0] + 0.1 * (points[1] - points[0]) + (0, 0, 1)
    node.place(aside)
    final = points_of(node.result(handle).result.path)
    assert final[0] == pytest.approx(aside) and tuple(final[-1]) == GOAL and room(final, ACROSS) >= 2
    assert (new_path(node, early) == final).all()


@pytest.mark.parametrize("execute", [True, False])
def test_a_wall_that_appears_during_planning_is_not_crossed(node, execute):
    node.set(early_path_after=3600)
    node.deliver("map", grid(field(POST)))
    handle = node.slow_request(1, goal=stamped(*GOAL), execute=execute)
    node.send("map", grid(ACROSS))
    result = node.result(handle).result
    assert result.status == "ok", result.error_msg
    assert all(room(points_of(path), ACROSS) >= 2 for path in (result.path, *node.paths))


def test_a_flood_of_maps_does_not_starve_planning(node):
    cells = np.zeros((800, 1200), np.int8)
    cells[160:640, 560:562] = 100
    maps = []
    for corner in range(7):
        cells[0, corner] = 100
        maps.append(grid(cells, resolution=0.05))
    node.deliver("map", maps[0])
    flooding, sent = True, []

    def flood():
        while flooding and len(sent) < 10_000:
            node.send("map", maps[len(sent) % 7])
            sent.append(None)
            time.sleep(0.001)

    thread = threading.Thread(target=flood)
    thread.start()
    try:
        until(lambda: len(sent) > 50)
        points = node.route(stamped(*GOAL))
        assert thread.is_alive()
    finally:
        flooding = False
        thread.join()
    assert room(points, cells, 0.05) >= 2 - 1e-4
    node.send("map", grid(field((28, 32, 0, 40))))  # the newest is never the one that is dropped
    node.expect("no_path")
