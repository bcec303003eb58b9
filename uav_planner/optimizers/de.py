"""Differential evolution, rand/1/bin (Storn and Price, 1997)."""

from collections.abc import Iterator

import numpy as np

from uav_planner.optimizers.pack import Cube
from uav_planner.problem import Problem

WEIGHT, CROSSOVER = 0.5, 0.9  # F and CR


def de(problem: Problem, rng: np.random.Generator, size: int, generations: int) -> Iterator[None]:
    cube = Cube(problem)
    population = cube.initial(size, rng)
    yield
    for _ in range(generations):
        here = population.positions
        others = (rng.random((size, size)) + np.eye(size)).argsort(axis=1)  # each row's own number sorts last
        base, plus, minus = here[others.take(range(3), axis=1, mode="wrap").T]
        crossed = rng.random(here.shape) < CROSSOVER
        crossed[np.arange(size), rng.integers(here.shape[1], size=size)] = True
        population = population.improved_by(cube.evaluate(np.where(crossed, base + WEIGHT * (plus - minus), here)))
        yield
