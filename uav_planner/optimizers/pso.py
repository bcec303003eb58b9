"""Particle swarm optimization with an inertia weight (Shi and Eberhart, 1998), set as in AQGTO's Table 2."""

from collections.abc import Iterator

import numpy as np

from uav_planner.optimizers.pack import Cube
from uav_planner.problem import Problem

INERTIA, COGNITIVE, SOCIAL = 0.7, 1.5, 1.5
MAX_SPEED = 0.5  # of the box


def pso(problem: Problem, rng: np.random.Generator, size: int, generations: int) -> Iterator[None]:
    cube = Cube(problem)
    swarm = personal = cube.initial(size, rng)
    velocity = np.zeros_like(swarm.positions)
    yield
    for _ in range(generations):
        here, (r1, r2) = swarm.positions, rng.random((2, *velocity.shape))
        pull = COGNITIVE * r1 * (personal.positions - here) + SOCIAL * r2 * (personal.fittest(1).positions - here)
        velocity = np.clip(INERTIA * velocity + pull, -MAX_SPEED, MAX_SPEED)
        swarm = cube.evaluate(here + velocity)
        personal = personal.improved_by(swarm)
        yield
