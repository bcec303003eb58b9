"""The bounded Pareto archive that MOPSO, QL-MOPSO and MOGWO share."""

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.pareto import admit, mark_front
from uav_planner.problem import Problem

CAPACITY = 40  # QL-MOPSO, Table 1
COLUMNS = 5  # the violation, then J1..J4


def score(problem: Problem, population: Floats, extra_columns: int = 0) -> Floats:
    """Evaluate a population. A row is its violation, J1..J4 and room for further objectives."""
    rows = np.empty((len(population), COLUMNS + extra_columns))
    rows[:, 0], _, rows[:, 1:COLUMNS] = problem.evaluate(population)
    return rows


class Archive:
    """Each `add` also draws new `leaders` from the sparse cells, and brings `problem.front` up to date."""

    def __init__(self, problem: Problem, population: Floats, scores: Floats, stream: Array, leaders: int) -> None:
        room = CAPACITY + len(population)
        self._problem, self._stream, self._count = problem, stream, 0
        self._paths, self._scores = np.empty((room, *population.shape[1:])), np.empty((room, scores.shape[1]))
        self._scratch = np.empty(room, np.int64), np.empty(room)
        self.leaders = np.empty(leaders, np.int64)  # rows of `paths`
        self.add(population, scores)

    @property
    def paths(self) -> Floats:
        return self._paths[: self._count]

    def add(self, population: Floats, scores: Floats) -> None:
        members = self._paths, self._scores, self._count, CAPACITY
        self._count = admit(*members, population, scores, self._stream, *self._scratch, self.leaders)
        on_front = np.empty(self._count, np.bool_)
        mark_front(self._scores[: self._count], COLUMNS, on_front)  # nearness to the guide is no merit to a user
        self._problem.front = self.paths.compress(on_front, axis=0)
