"""The papers' scenarios and literal costs, against the papers' own figures and hand-worked values."""

import numpy as np
import pytest

from uav_planner import Bounds, Elevation, Lattice, Limits, World
from uav_planner.experiments.aqgto_paper import STRAIGHT_LINE_COST
from uav_planner.experiments.problems import FarmProblem, ThreatProblem
from uav_planner.experiments.scenarios import Scenario, scenario
from uav_planner.objectives import OBJECTIVES

FARMS = ["row_crop", "orchard", "hilly", "low_ceiling"]


def posed(path, cylinders, **layers):
    """A scenario with the path's ends, and the rest of the path as a population of one."""
    path, bounds = np.array(path, dtype=float), Bounds((-99, -99, 0), (999, 999, 999))
    return Scenario(World(bounds, cylinders=cylinders, **layers), Limits(), bounds, path[0], path[-1]), path[None, 1:-1]


def terms_of(path, trees=()):
    place, population = posed(path, trees)
    return FarmProblem(place).paper_terms(population)[0]


def test_the_unobstructed_line_costs_the_bound():
    terms = terms_of(np.linspace([10, 10, 10], [190, 190, 20], 12))
    assert terms[0] == pytest.approx(254.755, abs=5e-4)
    assert terms @ OBJECTIVES["balanced"] == pytest.approx(463.259, abs=5e-4) == STRAIGHT_LINE_COST


def test_aqgto_terms_by_hand():
    path = [[0, 0, 10], [30, 0, 10], [30, 40, 40]]
    trees = [[30, -8, 3, 20], [-5, 0, 3, 9], [30, 40, 3, 40]]  # 5 m off; passed above; entered
    assert terms_of(path, trees) == pytest.approx([80, 92, 0.08 * (3 + 8), (np.pi / 2) ** 2, 30])


def test_a_repeated_waypoint_hides_no_turn():
    assert terms_of([[0, 0, 0], [1, 0, 0], [1, 0, 0], [1, 1, 0]])[3] == pytest.approx((np.pi / 2) ** 2)


def test_ql_mopso_objectives_by_hand():
    threats = [[100, 35, 30, 999], [900, 900, 30, 999]]  # 4 m outside the first's radius plus the drone's
    slope = Elevation([[0, 50], [9, 9]], Lattice(1000, (-500, -500)))  # 15 m high under the corner
    place, population = posed([[0, 0, 190], [300, 0, 190], [300, 400, 190]], threats, elevation=[slope])
    assert ThreatProblem(place).paper_objectives(population)[0] == pytest.approx([1 - 500 / 700, 0.6 / 4, 25 / 50, 0.5])


@pytest.mark.parametrize("name", FARMS)
def test_farms_keep_table_1(name):
    _, _, radius, height = scenario(name).world.cylinders.T
    assert 4 <= len(radius) <= 25 and 3 <= radius.min() <= radius.max() <= 5
    assert 18 <= height.min() - 2 <= height.max() - 2 <= 30
    assert (name == "low_ceiling") == (scenario(name).bounds.max[2] < height.min())


@pytest.mark.parametrize("name", [*FARMS, "threats"])
def test_the_straight_line_is_no_answer(name):
    place = scenario(name)
    assert "clearance" in {breach.limit for breach in place.planner.check([place.start, place.goal])}


def test_the_threat_map_has_the_span_that_the_papers_table_2_implies():
    place = scenario("threats")
    assert np.linalg.norm(place.goal - place.start) == pytest.approx(1102.81 * (1 - 0.1349), rel=0.001)
    assert place.blocked.shape == (10, 10) and place.blocked.sum() == len(place.world.cylinders) == 20


@pytest.mark.parametrize("name", [*FARMS, "threats"])
def test_no_violation_means_that_densely_sampled_points_keep_every_constraint(name):
    place = scenario(name)
    problem = ThreatProblem(place) if name == "threats" else FarmProblem(place)
    population = problem.initial(3000, np.random.default_rng(0))
    valid = problem.evaluate(population).violation == 0
    assert 0 < valid.sum() < len(valid)
    x, y, radius, height = place.world.cylinders.T
    top, (low, high) = height + place.world.ground(place.world.cylinders[:, :2]), place.limits.band()
    for path in problem.with_ends(population[valid][:30]):
        points = np.linspace(path[:-1], path[1:], 200).reshape(-1, 3)
        assert ((np.hypot(points[:, :1] - x, points[:, 1:2] - y) > radius) | (points[:, 2:] > top)).all()
        agl = points[:, 2] - place.world.ground(points)
        assert low - 1e-6 <= agl.min() and agl.max() <= high + 1e-6
        if name != "threats":
            legs = np.diff(path, axis=0)
            lengths = np.linalg.norm(legs, axis=1)
            assert lengths.max() <= 45 + 1e-6 and np.abs(legs[:, 2]).max() <= 15 + 1e-6
            assert ((legs[1:] * legs[:-1]).sum(1) / lengths[1:] / lengths[:-1]).min() >= -0.5 - 1e-6
