"""The action compute_path."""

import math

import pytest
from action_msgs.msg import GoalStatus
from support.ros_client import grid, points_of, stamped, until
from support.ros_worlds import GOAL, START, field, room

WALL = field((28, 32, 8, 32))


def slow(node, **fields):
    node.deliver("map", grid(WALL))
    return node.slow_request(60, goal=stamped(*GOAL), **fields)


def test_a_query_answers_and_moves_no_vehicle(node):
    node.deliver("map", grid(WALL))
    active = node.ask(stamped(10, 30, 5))
    node.path_of(active)
    node.forget()
    feedback = []
    handle = node.request(
        feedback.append,
        start=stamped(6, 6, 4),
        use_start=True,
        via=[stamped(20, 30, 8, yaw_deg=90)],
        use_via_yaw=True,
        via_hold_s=[3.0],
        goal=stamped(*GOAL),
    )
    answer = node.result(handle)
    result, points = answer.result, points_of(answer.result.path)
    assert (answer.status, result.error_code, result.status) == (GoalStatus.STATUS_SUCCEEDED, 0, "ok")
    assert [tuple(points[i]) for i in (0, result.stops[0].index, -1)] == [(6, 6, 4), (20, 30, 8), GOAL]
    assert (result.stops[0].yaw, result.stops[0].hold_s) == (pytest.approx(math.pi / 2), 3)
    assert room(points, WALL) >= 2
    costs = [each.feedback.best.cost for each in feedback]
    assert costs and costs == sorted(costs, reverse=True) and costs[-1] >= result.figures.cost - 1e-9
    assert not node.paths and node.statuses[-1].path_stamp == active.path_stamp


def test_planner_and_objective_are_chosen_per_request(node):
    node.deliver("map", grid(WALL))
    shortest, safest = (node.compute(goal=stamped(*GOAL), objective=name) for name in ("shortest", "safest"))
    assert tuple(points_of(shortest.path)[0]) == START
    assert shortest.figures.length_m < safest.figures.length_m
    assert shortest.figures.min_clearance_m < safest.figures.min_clearance_m
    assert not safest.alternatives
    alternatives = node.compute(goal=stamped(*GOAL), planner="ql_mopso").alternatives
    assert len(alternatives) > 1
    assert all(room(points_of(other.path), WALL) >= 2 and other.figures.length_m > 50 for other in alternatives)


def test_execute_makes_the_active_goal(node):
    result = node.compute(goal=stamped(*GOAL), execute=True)
    assert node.path_of(node.expect("ok")) == result.path


@pytest.mark.parametrize(
    ("request_fields", "code", "status"),
    [
        ({"planner": "dijkstra"}, 201, "invalid_input"),
        ({"goal": stamped(*GOAL, frame="moon")}, 202, "tf_error"),
        ({"start": stamped(-9, 5, 5), "use_start": True}, 203, "start_outside"),
        ({"goal": stamped(99, 5, 5)}, 204, "goal_outside"),
        ({"start": stamped(30, 20, 5), "use_start": True}, 205, "start_blocked"),
        ({"goal": stamped(30, 20, 5)}, 206, "goal_blocked"),
        ({}, 208, "no_path"),
        ({"objective": "fastest"}, 200, "invalid_input"),
        ({"via_hold_s": [1.0]}, 200, "invalid_input"),
        ({"goal": stamped(math.nan, 5, 5)}, 200, "invalid_input"),
        (
            {"goal": stamped(9, 9, 5), "start": stamped(*START), "use_start": True, "execute": True},
            200,
            "invalid_input",
        ),
    ],
)
def test_failures_carry_nav2s_codes(shared_node, request_fields, code, status):
    shared_node.cancel()
    shared_node.reset()
    shared_node.place(START)
    shared_node.send("map", grid(field((28, 32, 0, 40))))
    until(lambda: shared_node.compute(goal=stamped(30, 2, 5)).error_code == 206)
    answer = shared_node.result(shared_node.request(**{"goal": stamped(*GOAL)} | request_fields))
    assert (answer.status, answer.result.error_code, answer.result.status) == (GoalStatus.STATUS_ABORTED, code, status)
    assert answer.result.error_msg and not answer.result.path.poses


def test_running_out_of_time_is_a_timeout(node):
    node.set(time_limit=1e-6)
    node.deliver("map", grid(WALL))
    assert node.compute(goal=stamped(*GOAL)).error_code == 207


@pytest.mark.parametrize("execute", [False, True])
def test_cancel_ends_a_request(node, execute):
    handle = slow(node, execute=execute)
    handle.cancel_goal_async()
    answer = node.result(handle)
    assert (answer.status, answer.result.status) == (GoalStatus.STATUS_CANCELED, "cancelled")
    assert node.expect("cancelled").path_stamp.sec == 0


@pytest.mark.parametrize("execute", [False, True])
def test_the_newest_goal_wins(node, execute):
    handle = slow(node, execute=execute)
    assert node.compute(goal=stamped(10, 10, 5), execute=execute).status == "ok"
    answer = node.result(handle)
    assert answer.status == GoalStatus.STATUS_ABORTED and "newer goal" in answer.result.error_msg


def test_a_slow_query_holds_up_neither_the_status_nor_the_active_goal(node):
    handle = slow(node)
    outcome = handle.get_result_async()
    node.forget()
    assert tuple(node.route(stamped(10, 10, 5))[-1]) == (10, 10, 5)
    until(lambda: len(node.statuses) > 3)
    assert not outcome.done()
    handle.cancel_goal_async()
    until(outcome.done)
