"""Cost terms against values worked out by hand, and what each objective does to a path."""

import itertools
import math

import numpy as np
import pytest
from support.oracle import Oracle, points_at, samples

from uav_planner import Bounds, Elevation, Lattice, Limits, Planner, World, Zone
from uav_planner.objectives import OBJECTIVES


def test_the_papers_unobstructed_line():
    plan = Planner(World()).plan((10, 10, 10), (190, 190, 20))
    assert plan.terms == pytest.approx((254.755, 254.755 + 0.4 * 10, 0, 0, 10), abs=1e-3)
    assert plan.cost == pytest.approx(463.259, abs=1e-3)


def test_smoothness_is_the_squared_turn_times_half_the_clearance():
    planner = Planner(World(), Limits(clearance=3))
    plan = planner.plan((0, 0, 20), (30, 40, 20), [(30, 0, 20)], objective="shortest")
    assert plan.terms == pytest.approx((70, 70, 0, 1.5 * (math.pi / 2) ** 2, 0))
    assert plan.cost == pytest.approx(70)


@pytest.mark.parametrize(("gap", "share"), [(2, 1), (5, 1 / 4), (8, 0)])
def test_safety_eases_from_the_papers_penalty_at_the_clearance_to_nothing_at_four_times_that(gap, share):
    wall = Zone([(-50, gap), (150, gap), (150, 50), (-50, 50)])
    plan = Planner(World(zones=wall)).plan((0, 0, 20), (80, 0, 20), objective="shortest")
    assert plan.terms.safety == pytest.approx(share * 0.08 * (8 - 2) * 80 / 8)


def test_take_off_and_landing_count_and_the_cost_is_the_weighted_sum():
    weights = {"length": 2.0, "energy": 0.5, "altitude": 3.0}
    plan = Planner(World(), Limits(min_agl=10)).plan((0, 0, 0), (50, 0, 0), objective=weights)
    assert plan.cost == pytest.approx(2 * 70 + 0.5 * (70 + 0.4 * 20) + 3 * 20)


def tracks_apart(first, second):
    a, b = (points_at(path, samples(path, 0.5)) for path in (first, second))
    gaps = np.linalg.norm(a[:, None] - b, axis=2)
    return max(gaps.min(0).max(), gaps.min(1).max())


@pytest.mark.parametrize("name", ["aqgto", "ql_mopso"])
def test_each_objective_gives_its_own_path_and_is_best_by_its_own_weights(name):
    hedges = [
        Zone([(x, -half), (x + 4, -half), (x + 4, half), (x, half)], ceiling=18) for x, half in ((28, 11), (148, 21))
    ]
    trees = [(80, 2, 5, 60), (95, -14, 5, 60)]
    planner = Planner(World(Bounds((-10, -60, 0), (190, 60, 40)), zones=hedges, cylinders=trees))
    stops = (0, 0, 10), (180, 0, 10), [(60, 0, 10), (120, 0, 10)]
    plans = {goal: planner.plan(*stops, planner=name, objective=goal, time_limit=60) for goal in OBJECTIVES}
    for first, second in itertools.combinations(plans, 2):
        assert tracks_apart(plans[first].waypoints, plans[second].waypoints) > 1, (first, second)
    for goal, weights in OBJECTIVES.items():
        assert plans[goal].cost <= 1.01 * min(np.dot(plan.terms, weights) for plan in plans.values()), goal
    for goal, term in {"shortest": "length", "safest": "safety", "low_energy": "altitude"}.items():
        assert min(plans, key=lambda other: getattr(plans[other].terms, term)) == goal
    assert plans["smoothest"].terms.smoothness < plans["balanced"].terms.smoothness / 2


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_cruise_agl_follows_the_terrain(objective):
    valley = np.tile(30 * np.cos(np.linspace(0, 2 * np.pi, 100)), (20, 1))
    planner = Planner(World(elevation=Elevation(valley, Lattice(10))))

    def errors(**options):
        path = planner.plan((25, 100, 60), (975, 100, 60), objective=objective, **options).waypoints
        points = points_at(path, samples(path, 5))
        return np.abs(points[:, 2] - Oracle(planner.world, planner.limits).ground(points) - 30)

    assert errors().max() > 50
    assert errors(cruise_agl=30).mean() < 3
