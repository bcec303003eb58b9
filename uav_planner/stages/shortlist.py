"""The valid paths of one query, and the only place where one becomes a Plan: through the verifier."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.errors import NoPath
from uav_planner.kernels.assess import MEASURES, VIOLATION
from uav_planner.limits import Stop
from uav_planner.objectives import Terms
from uav_planner.result import Plan
from uav_planner.stages.budget import Budget
from uav_planner.stages.ends import Ends
from uav_planner.stages.space import Space
from uav_planner.stages.verify import Verifier

MAX_ALTERNATIVES = 6


class Shortlist:
    """Its paths run from the first pin to the last. Take-off and landing add the same cost to each."""

    def __init__(
        self,
        space: Space,
        verifier: Verifier,
        stops: Sequence[Stop],
        ends: Ends,
        budget: Budget,
        on_progress: Callable[[Plan], None] | None,
    ) -> None:
        self._space, self._verifier, self._stops, self._ends = space, verifier, stops, ends
        self._budget, self._on_progress = budget, on_progress
        self._paths: list[tuple[float, Floats, Floats]] = []  # cost, path and terms, the cheapest first
        self.first_ms = math.inf
        self._end_terms = np.zeros(len(Terms._fields))
        for way in (np.vstack([ends.head, ends.pins[0]]), np.vstack([ends.pins[-1], ends.tail])):
            if len(way) > 1:
                self._end_terms += space.terms(space.measure(way))

    def __bool__(self) -> bool:
        return bool(self._paths)

    @property
    def cost(self) -> float:
        return self._paths[0][0]

    @property
    def path(self) -> Floats:
        return self._paths[0][1]

    @property
    def terms(self) -> Terms:
        """The best path's, without take-off and landing."""
        return Terms(*(self._paths[0][2] - self._end_terms).tolist())

    def add(self, path: Floats) -> float:
        """Keep a path, report it if it is the best so far, and return its cost. Of equals, the newest is best."""
        if self._paths and np.array_equal(path, self.path):
            return self.cost
        terms = self._end_terms + self._space.terms(self._space.measure(path))
        entry = (float(terms @ self._space.weights), path, terms)
        self._paths = sorted([entry, *self._paths], key=lambda kept: kept[0])
        self.first_ms = min(self.first_ms, self._budget.elapsed_ms())
        if self._on_progress and self._paths[0] is entry:
            for plan in self._verified([entry]):
                timing = {"first_path": self.first_ms, "plan": self._budget.elapsed_ms()}
                self._on_progress(dataclasses.replace(plan, timing_ms=timing))
        return entry[0]

    def best_plan(self) -> Plan:
        for plan in self._verified(self._paths):
            return plan
        raise NoPath("the paths that were found only just break a limit; leave a little more room round the stops")

    def alternatives(self, plan: Plan, front: list[Floats]) -> tuple[Plan, ...]:
        """`plan`, then a spread of the paths in `front` that no other matches in every term."""
        in_time = itertools.takewhile(lambda _: not self._budget.spent(), front)
        measures = np.reshape([self._space.measure(path) for path in in_time], (-1, MEASURES))
        terms = np.vstack([plan.terms, self._end_terms + self._space.terms(measures)])
        costs = terms @ self._space.weights
        terms[1:][(measures[:, VIOLATION] > 0) | (costs[1:] < plan.cost)] = math.inf
        matches = (terms[:, None] <= terms + 1e-6).all(axis=2)
        beaten = (matches & (~matches.T | np.triu(matches, 1))).any(axis=0)
        others = 1 + np.flatnonzero(~beaten[1:])
        others = others[np.argsort(costs[others])]
        spread = np.linspace(0, len(others) - 1, min(len(others), MAX_ALTERNATIVES - 1)).round().astype(int)
        return plan, *self._verified((float(costs[i]), front[i - 1], terms[i]) for i in others[spread])

    def _verified(self, entries: Iterable[tuple[float, Floats, Floats]]) -> Iterator[Plan]:
        ends = self._ends
        for cost, path, terms in entries:
            waypoints = np.vstack([ends.head, path[:, :3], ends.tail])
            if len(waypoints) == 1:
                waypoints = np.vstack([waypoints] * 2)
            breaches, figures = self._verifier.inspect(waypoints)
            if breaches:
                continue
            waypoints.flags.writeable = False
            rows = len(ends.head) + np.flatnonzero(path[:, 3])[ends.pin_of_stop]
            rows[0], rows[-1] = 0, len(waypoints) - 1
            yield Plan(
                waypoints,
                stops=tuple(zip(rows.tolist(), self._stops, strict=True)),
                cruise=(len(ends.head), len(waypoints) - 1 - len(ends.tail)),
                figures=figures,
                terms=Terms(*terms.tolist()),
                cost=cost,
                warnings=ends.warnings,
            )
