"""The whale optimization algorithm (Mirjalili and Lewis, 2016)."""

from collections.abc import Iterator

import numpy as np

from uav_planner.optimizers.pack import Cube
from uav_planner.problem import Problem


def woa(problem: Problem, rng: np.random.Generator, size: int, generations: int) -> Iterator[None]:
    cube = Cube(problem)
    whales = cube.initial(size, rng)
    best = whales.fittest(1)
    yield
    for generation in range(generations):
        here, progress = whales.positions, generation / generations
        r1, r2, r3, choice = rng.random((4, size, 1))
        reach = 2 * (1 - progress) * (2 * r1 - 1)  # A
        strangers = np.take_along_axis(here, rng.integers(size, size=here.shape), axis=0)
        prey = np.where(np.abs(reach) < 1, best.positions, strangers)
        encircling = prey - reach * np.abs(2 * r2 * prey - here)
        turn = 1 - (2 + progress) * r3  # l
        spiral = best.positions + np.abs(best.positions - here) * np.exp(turn) * np.cos(2 * np.pi * turn)
        whales = cube.evaluate(np.where(choice < 0.5, encircling, spiral))
        best = best.join(whales).fittest(1)
        yield
