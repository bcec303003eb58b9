"""The artificial gorilla troops optimizer (Abdollahzadeh, Gharehchopogh and Mirjalili, 2021).

It evaluates the troop twice a generation.
"""

from collections.abc import Iterator

import numpy as np

from uav_planner.optimizers.pack import Cube
from uav_planner.problem import Problem

MIGRATION, BETA, FOLLOW_ABOVE = 0.03, 3.0, 0.8  # p, beta and W


def gto(problem: Problem, rng: np.random.Generator, size: int, generations: int) -> Iterator[None]:
    cube = Cube(problem)
    troop = moved = cube.initial(size, rng)
    shape = troop.positions.shape
    yield
    for generation in range(generations):
        vigour = (np.cos(2 * rng.random()) + 1) * (1 - generation / generations)  # C
        lead = vigour * rng.uniform(-1, 1)  # L

        here, (choice, r2, r3, migrate) = troop.positions, rng.random((4, size, 1))
        peer, first, second = rng.integers(size, size=(3, size))
        to_peer = (r2 - vigour) * here[peer] + lead * rng.uniform(-vigour, vigour, shape) * here
        to_known = here - lead * (lead * (here - moved.positions[first]) + r3 * (here - moved.positions[second]))
        explored = np.where(migrate < MIGRATION, rng.random(shape), np.where(choice < 0.5, to_peer, to_known))
        moved = cube.evaluate(explored)
        troop = troop.improved_by(moved)

        here, silverback = troop.positions, troop.fittest(1).positions
        if vigour >= FOLLOW_ABOVE:  # the exponents of M cancel
            exploited = here + lead * np.abs(moved.positions.mean(axis=0)) * (here - silverback)
        else:
            violence = np.where(rng.random((size, 1)) < 0.5, rng.normal(size=shape), rng.normal(size=(size, 1)))
            exploited = silverback - rng.uniform(-1, 1, (size, 1)) * (silverback - here) * BETA * violence
        moved = cube.evaluate(exploited)
        troop = troop.improved_by(moved)
        yield
