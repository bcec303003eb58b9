"""The grey wolf optimizer (Mirjalili, Mirjalili and Lewis, 2014).

A wolf keeps its place unless the new one is fitter, as in mealpy: it does much better than moving regardless.
"""

from collections.abc import Iterator

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.optimizers.pack import Cube
from uav_planner.problem import Problem


def encircle(wolves: Floats, leaders: Floats, progress: float, rng: np.random.Generator) -> Floats:
    """The mean of a step round each leader: X_p - A |C X_p - X|. `leaders` is (3, 1 or m, 3n)."""
    r1, r2 = rng.random((2, len(leaders), *wolves.shape))
    reach = 2 * (1 - progress) * (2 * r1 - 1)
    return np.asarray((leaders - reach * np.abs(2 * r2 * leaders - wolves)).mean(axis=0))


def gwo(problem: Problem, rng: np.random.Generator, size: int, generations: int) -> Iterator[None]:
    cube = Cube(problem)
    wolves = cube.initial(size, rng)
    yield
    for generation in range(generations):
        leaders = wolves.fittest(3).positions[:, None]  # alpha, beta and delta
        wolves = wolves.improved_by(cube.evaluate(encircle(wolves.positions, leaders, generation / generations, rng)))
        yield
