"""The repair, the table of checked legs, and what a user's own optimizer may hand in."""

import numpy as np
import pytest

from uav_planner import Bounds, InvalidInput, Limits, Planner, World
from uav_planner.objectives import OBJECTIVES
from uav_planner.stages import path_problem
from uav_planner.stages.space import Space


@pytest.fixture(scope="module")
def planner():
    world = World(Bounds((0, 0, 0), (100, 100, 50)), cylinders=[[50, 50, 5, 99], [75, 70, 4, 20]])
    return Planner(world, Limits(max_turn_deg=120))


def problem_in(planner, count, **limits):
    space = Space(planner.geometry, planner.limits, OBJECTIVES["balanced"])
    lower, upper = (np.tile(corner, (count, 1)) for corner in space.box)
    return path_problem.PathProblem(space, np.array([10.0, 50, 10]), np.array([90.0, 50, 10]), lower, upper, **limits)


@pytest.mark.parametrize(
    ("broken", "limits"),
    [
        ([[50, 130, 10]], {}),
        ([[50, 52, 10]], {}),
        ([[30, 52, 10], [70, 52, 10]], {}),
        ([[50, 30, 45]], {"max_rise": 15}),
        ([[15, 30, 10], [85, 30, 10]], {"max_leg": 45}),
        ([[60, 20, 10], [40, 20, 10]], {}),
    ],
    ids=["box", "waypoint", "leg", "altitude step", "leg length", "turn"],
)
def test_each_step_of_the_repair(planner, broken, limits):
    problem, population = problem_in(planner, len(broken), **limits), np.array([broken], dtype=float)
    assert problem.evaluate(population).violation[0] == 0 and not np.array_equal(population[0], broken)
    path = np.vstack([problem.start, population[0], problem.goal])
    legs = np.diff(path, axis=0)
    assert planner.check(path) == [] and np.abs(legs[:, 2]).max() <= limits.get("max_rise", 99)
    assert np.linalg.norm(legs, axis=1).max() <= limits.get("max_leg", 999)


def test_a_valid_path_is_left_alone(planner):
    population = np.array([[[50.0, 30, 10]]])
    assert problem_in(planner, 1).evaluate(population).violation[0] == 0 and population.tolist() == [[[50, 30, 10]]]


def test_remembered_legs_change_no_result(planner, monkeypatch):
    rng = np.random.default_rng(0)
    choices = rng.uniform([0, 30, 3], [100, 70, 30], (3, 6, 3))
    population = choices[rng.integers(3, size=(400, 6)), np.arange(6)]
    results = []
    for rows in (1, 2048):
        monkeypatch.setattr(path_problem, "KNOWN_LEGS", rows)
        repaired = population.copy()
        results.append(np.column_stack([*problem_in(planner, 6).evaluate(repaired), repaired.reshape(400, -1)]))
    assert np.array_equal(*results)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda paths: paths[:, 1:].copy(),
        lambda paths: paths[:0],
        lambda paths: paths[0],
        lambda paths: paths[::2],
        lambda paths: paths.astype(np.float32),
        lambda paths: paths.tolist(),
        lambda paths: paths * np.nan,
        lambda paths: paths + np.inf,
    ],
)
def test_an_unfit_population_is_refused(planner, spoil):
    def optimizer(problem, rng, size, generations):
        problem.evaluate(spoil(problem.initial(size, rng)))
        yield

    with pytest.raises(InvalidInput, match="population must be"):
        planner.plan((10, 50, 10), (90, 50, 10), planner=optimizer)
