"""What every planner promises, and every status."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.oracle import Oracle

from uav_planner import (
    Bounds,
    Cancelled,
    GoalBlocked,
    Lattice,
    Limits,
    Occupancy,
    Planner,
    PlanningError,
    Stop,
    Timeout,
    World,
    Zone,
)
from uav_planner.optimizers import PLANNERS
from uav_planner.stages import budget

TREES = [(x, y + x % 40 / 2, 4, 60) for x in range(20, 100, 20) for y in range(0, 100, 20)]
WORLD = World(Bounds((0, 0, 0), (100, 100, 30)), cylinders=TREES)
START, GOAL = (3, 8, 10), (97, 85, 14)
every_planner = pytest.mark.parametrize("name", PLANNERS)


@pytest.fixture(scope="module")
def planner():
    return Planner(WORLD)


@every_planner
def test_a_seed_always_gives_the_same_valid_path(planner, name):
    first = planner.plan(START, GOAL, planner=name, seed=3, time_limit=600)
    planner.plan(GOAL, START, planner=name, seed=4)
    again = planner.plan(START, GOAL, planner=name, seed=3, time_limit=600)
    assert np.array_equal(first.waypoints, again.waypoints)
    assert first.stages["route"] >= first.stages["optimize"] >= first.cost / 1.005
    for plan in (first, *first.alternatives):
        assert Oracle(WORLD, Limits()).faults(plan.waypoints) == {}


@every_planner
def test_the_time_limit_gives_a_timeout_or_the_best_valid_path_so_far(planner, name, monkeypatch):
    monkeypatch.setattr(budget, "clock", itertools.count().__next__)  # a second passes at each look
    with pytest.raises(Timeout, match="time_limit"):
        planner.plan(START, GOAL, planner=name, time_limit=0)
    whole = planner.plan(START, GOAL, planner=name, time_limit=1e9).timing_ms
    for limit_ms in np.linspace(whole["first_path"], whole["plan"], 5)[:-1]:
        plan = planner.plan(START, GOAL, planner=name, time_limit=limit_ms / 1000)
        assert plan.timing_ms["plan"] <= limit_ms + 25_000
        assert planner.check(plan.waypoints) == []


@every_planner
def test_cancelling_stops_the_query_at_once_and_leaves_the_planner_usable(planner, name):
    cancel, shown = threading.Event(), []
    with pytest.raises(Cancelled):
        planner.plan(
            START, GOAL, planner=name, cancel=cancel, on_progress=lambda plan: (shown.append(plan), cancel.set())
        )
    assert len(shown) == 1
    assert planner.plan(START, GOAL, planner=name).cost <= shown[0].cost


def test_a_cancelled_query_gives_no_path_even_if_it_is_trivial(planner):
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(Cancelled):
        planner.plan(START, (3, 50, 10), cancel=cancel)


@every_planner
def test_a_blocked_goal_is_refused_with_its_distance(planner, name):
    with pytest.raises(GoalBlocked, match=r"0\.4 m from an obstacle; clearance is 2 m"):
        planner.plan(START, (44.4, 20, 10), planner=name)


RING = Zone([(0, 0), (100, 0), (100, 100), (0, 100)], floor=15, ceiling=16)
MAP = World(occupancy=Occupancy(np.zeros((100, 100), bool), Lattice(1)))
STATUSES = [
    ("start_blocked", WORLD, [(40, 20, 10), GOAL]),
    ("start_blocked", World(), [(0, 0, -3), GOAL]),
    ("start_blocked", World(), [(0, 0, 130), GOAL]),
    ("goal_blocked", WORLD, [START, (40, 20, 10)]),
    ("goal_blocked", WORLD, [START, (40, 20, 10), GOAL]),
    ("goal_blocked", World(), [START, (0, 0, 130)]),
    ("start_outside", WORLD, [(-1, 8, 10), GOAL]),
    ("start_outside", MAP, [(-1, 8, 10), GOAL]),
    ("goal_outside", WORLD, [START, (50, 50, 31)]),
    ("goal_outside", MAP, [START, (101, 8, 10), GOAL]),
    ("no_path", World(WORLD.bounds, zones=RING), [START, (97, 85, 25)]),
    ("invalid_input", WORLD, [START, (1, 2)]),
]


@pytest.mark.parametrize(("status", "world", "stops"), STATUSES)
def test_each_failure_has_its_status(status, world, stops):
    with pytest.raises(PlanningError) as failure:
        Planner(world).plan(stops[0], stops[-1], stops[1:-1])
    assert failure.value.status == status


@pytest.mark.parametrize("limits", [Limits(min_agl=5), Limits(min_agl=5, max_turn_deg=50, max_climb_deg=20)])
def test_via_points_are_waypoints_in_order_and_keep_heading_and_hold(limits):
    via = [Stop(50, 50, 20, yaw_deg=90, hold_s=3), Stop(50, 50, 20, yaw_deg=180), Stop(30, 80, 8, hold_s=1)]
    stops = [Stop(3, 8, 0), *via, Stop(97, 85, 0, yaw_deg=-45)]
    plan = Planner(WORLD, limits).plan(stops[0], stops[-1], via)
    rows = [row for row, _ in plan.stops]
    assert [stop for _, stop in plan.stops] == stops
    assert rows == sorted(rows)
    assert plan.waypoints[rows].tolist() == [list(stop) for stop in stops]
    assert plan.cruise == (1, len(plan.waypoints) - 2)
    assert len(plan.warnings) == 2
    assert Oracle(WORLD, limits).faults(plan.waypoints) == {}


@pytest.mark.parametrize("z", [0, 10])
@pytest.mark.parametrize("limits", [Limits(), Limits(max_turn_deg=60)])
def test_a_goal_at_the_start_is_reached(limits, z):
    plan = Planner(WORLD, limits).plan((3, 8, z), (3, 8, z))
    assert plan.waypoints[[0, -1]].tolist() == [[3, 8, z]] * 2
    assert plan.length_m <= 4


def test_threads_may_share_a_planner(planner):
    def path(seed):
        return planner.plan(START, GOAL, seed=seed, time_limit=600).waypoints.tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(path, range(8))) == [path(seed) for seed in range(8)]
