"""What an optimizer sees: a box of candidate paths, one way to score them, and the best so far."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from uav_planner.arrays import Array, Floats


class Scores(NamedTuple):
    """One row for each candidate. Candidates rank by (violation, cost), never by a penalty sum."""

    violation: Floats  # 0 for a path that keeps every limit
    cost: Floats
    objectives: Floats  # (m, 4): J1..J4, for length, safety, altitude and smoothness


@dataclass(frozen=True)
class GuideGrid:
    """A coarse map from above, for Q-learning. Cells are (row, col)."""

    blocked: Array
    start: tuple[int, int]
    goal: tuple[int, int]
    lift: Callable[[Array], Floats]  # (k, 2) cells to (k, 3) points inside the flight band


class Problem(ABC):
    """A candidate is the (n, 3) waypoints between a fixed start and goal; a population is (m, n, 3)."""

    def __init__(self, start: Floats, goal: Floats, lower: Floats, upper: Floats, seeds: Floats | None = None) -> None:
        self.start, self.goal = start, goal
        self.lower, self.upper = lower, upper  # (n, 3) each
        self.seeds = np.empty((0, *lower.shape)) if seeds is None else seeds  # known routes, best first
        self.evaluations = 0
        self.best = np.linspace(start, goal, len(lower) + 2)[1:-1]
        self.best_rank = (np.inf, np.inf)  # (violation, cost)
        self.front = np.empty((0, *lower.shape))  # a multi-objective optimizer leaves its Pareto set here,
        self.guide: Floats | None = None  # QL-MOPSO its guide,
        self.memory: dict[str, Any] = {}  # and any optimizer what a later plan may reuse

    @abstractmethod
    def repair_and_measure(self, population: Floats) -> Scores:
        """Repair the candidates in place, and score them."""

    @abstractmethod
    def initial(self, size: int, rng: np.random.Generator) -> Floats:
        """A first population."""

    def legs_clear(self, starts: Floats, ends: Floats) -> Array:
        """Whether each leg between two (k, 3) arrays keeps every limit, for optimizers that search a graph."""
        raise NotImplementedError

    def guide_grid(self) -> GuideGrid | None:
        return None

    def evaluate(self, population: Floats) -> Scores:
        """Repair and score a contiguous population, count it, and remember the best candidate."""
        scores = self.repair_and_measure(population)
        self.evaluations += len(population)
        first = np.lexsort((scores.cost, scores.violation))[0]
        rank = (float(scores.violation[first]), float(scores.cost[first]))
        if rank < self.best_rank:
            self.best, self.best_rank = population[first].copy(), rank
        return scores
