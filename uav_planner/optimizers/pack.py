"""What the baselines share: a scored population in the unit cube.

GWO, WOA and GTO multiply positions by random factors, so in metres their steps would depend on where the origin is.
"""

from typing import NamedTuple

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.problem import Problem


class Pack(NamedTuple):
    positions: Floats  # (m, 3n), as in AQGTO's Eq. 11
    violation: Floats
    cost: Floats
    objectives: Floats

    def take(self, rows: Array) -> "Pack":
        return Pack(*(field[rows] for field in self))

    def join(self, other: "Pack") -> "Pack":
        return Pack(*(np.concatenate(pair) for pair in zip(self, other, strict=True)))

    def fittest(self, count: int) -> "Pack":
        return self.take(np.lexsort((self.cost, self.violation))[:count])

    def improved_by(self, other: "Pack") -> "Pack":
        """Row by row, the fitter of the two."""
        wins = (other.violation < self.violation) | ((other.violation == self.violation) & (other.cost <= self.cost))
        return self.join(other).take(np.arange(len(wins)) + len(wins) * wins)


class Cube:
    """A problem whose box is scaled to [0, 1] on every axis."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._span = np.where(problem.upper > problem.lower, problem.upper - problem.lower, 1.0)

    def positions(self, paths: Floats) -> Floats:
        return ((paths - self._problem.lower) / self._span).reshape(len(paths), -1)

    def paths(self, positions: Floats) -> Floats:
        return self._problem.lower + self._span * positions.reshape(-1, *self._span.shape)

    def initial(self, size: int, rng: np.random.Generator) -> Pack:
        return self._evaluate(self._problem.initial(size, rng))

    def evaluate(self, positions: Floats) -> Pack:
        """The positions as repaired, with their scores."""
        return self._evaluate(self.paths(positions))

    def _evaluate(self, paths: Floats) -> Pack:
        scores = self._problem.evaluate(paths)
        return Pack(self.positions(paths), *(field.copy() for field in scores))
