"""One query, through the four stages. It holds a best valid path from the first route on."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.errors import NoPath, Timeout
from uav_planner.kernels.assess import EXPOSURE
from uav_planner.limits import Stop
from uav_planner.objectives import Terms
from uav_planner.optimizers import Optimizer
from uav_planner.result import Plan
from uav_planner.stages.budget import Budget
from uav_planner.stages.ends import find_ends
from uav_planner.stages.optimize import Effort, optimize
from uav_planner.stages.polish import FINE, ROUGH, polish
from uav_planner.stages.reuse import rejoined
from uav_planner.stages.route import HASTY, GaveUp, connect, pinned, rival
from uav_planner.stages.space import Space
from uav_planner.stages.steer import within_angle_limits
from uav_planner.stages.verify import Verifier

MAX_ALTERNATIVES = 6


class Query:
    def __init__(
        self,
        space: Space,
        verifier: Verifier,
        stops: Sequence[Stop],
        budget: Budget,
        on_progress: Callable[[Plan], None] | None,
    ) -> None:
        self.verifier, self.stops, self.budget, self.on_progress = verifier, stops, budget, on_progress
        self.ends = find_ends(verifier, np.array([tuple(stop) for stop in stops]))
        distinct = np.append(True, np.diff(self.ends.pins, axis=0).any(axis=1))
        self.pins, self.pin_of_stop = pinned(self.ends.pins[distinct]), np.cumsum(distinct) - 1
        free = space.without_angle_limits()
        if not free.legs_clear(self.pins, self.pins).all():
            space = space.without_spare()
        self.space, self.free = space, space.without_angle_limits()
        legs = (np.vstack([self.ends.head, self.pins[0, :3]]), np.vstack([self.pins[-1, :3], self.ends.tail]))
        self.end_terms = sum((space.terms(space.measure(leg)) for leg in legs if len(leg) > 1), np.zeros(5))
        self.found: list[tuple[float, Floats]] = []  # valid paths and their costs
        self.timing: dict[str, float] = {}

    def run(self, optimizer: Optimizer | None, rng: np.random.Generator, previous: Plan | None, effort: Effort) -> Plan:
        space, budget, end_cost = self.space, self.budget, float(self.end_terms @ self.space.weights)
        least = space.least_cost(self.pins)
        routes = self._routes(previous, distinct=optimizer is not None)
        stages: dict[str, float] = {"route": end_cost + self._best()[0]}
        self.timing["route"] = budget.elapsed_ms()

        optimized = None
        if optimizer and self._best()[0] > least * (1 + 1e-9):
            optimized = optimize(space, routes, optimizer, rng, budget, previous.memory if previous else {}, effort)
            self._note(optimized.path)
        stages["optimize"] = end_cost + self._best()[0]
        stages["generations"] = len(optimized.gains) if optimized else 0
        self.timing["optimize"] = budget.elapsed_ms() - self.timing["route"]

        began = budget.elapsed_ms()
        if self._best()[0] > least * (1 + 1e-9):
            self._note(polish(space, self._best()[1], budget), replacing=True)
        stages["polish"] = end_cost + self._best()[0]
        self.timing["polish"] = budget.elapsed_ms() - began

        began = budget.elapsed_ms()
        plan = next(self._verified(path for _, path in sorted(self.found, key=lambda pair: pair[0])), None)
        if plan is None:
            raise NoPath("the paths that were found only just break a limit; add a little room round the stops")
        self.timing["verify"] = budget.elapsed_ms() - began
        memory = {**(optimized.memory if optimized else {}), "swarm": [self._best()[1], *routes[1:]]}
        return dataclasses.replace(
            plan,
            stages=stages,
            convergence=tuple(stages["route"] - gain for gain in optimized.gains) if optimized else (),
            alternatives=self._alternatives(plan, optimized.front) if optimized and optimized.front else (),
            guide=np.vstack(optimized.guides[::-1]) if optimized and optimized.guides else None,
            memory=memory,
            timing_ms={**self.timing, "plan": budget.elapsed_ms()},
        )

    def _routes(self, previous: Plan | None, distinct: bool) -> list[Floats]:
        """Distinct valid routes, roughly polished, the cheapest first."""
        space, free, budget = self.space, self.free, self.budget
        remembered = [rejoined(free, path, self.pins) for path in previous.memory.get("swarm", ())] if previous else []
        known = [path for path in remembered if path is not None]
        routes = []
        try:
            routes.append(self._finish(self._first_route(known[0] if known else None)))
            routes += [path for path in known[1:] if space.allows(path)]
            mended = bool(known) and self._best()[0] < 1.03 * space.least_cost(known[0]) + self._soft_cost()
            if not mended:
                for route in self._other_routes(distinct):
                    routes.append(self._finish(route, max_states=1 << 15))
        except (GaveUp, NoPath) as error:
            if not self.found:
                if isinstance(error, NoPath):
                    raise
                cause = "time" if budget.spent() else "memory"
                raise Timeout(
                    f"no valid path was found before {cause} ran out (time_limit is {budget.time_limit:g} s); "
                    "raise time_limit, add a via point, or ease the limits"
                ) from None
        return sorted(routes or [self._best()[1]], key=space.cost)

    def _soft_cost(self) -> float:
        cost, path = self._best()
        return cost - self.space.least_cost(path)

    def _first_route(self, known: Floats | None) -> Floats:
        if known is not None:
            try:
                return connect(self.free, known, self.budget, HASTY._replace(max_cells=20_000))
            except (GaveUp, NoPath):
                pass  # the old way is cut off, which says nothing of others
        return connect(self.free, self.pins, self.budget, HASTY)

    def _other_routes(self, distinct: bool) -> Iterator[Floats]:
        """A careful search's route and, as `distinct` seeds for an optimizer, some that keep farther off."""
        for clearance in (1.0, 2.0, 3.2) if distinct else (1.0,):
            cost, path = self._best()
            exposure = self.space.measure(path)[EXPOSURE] * self.space.rule("per_exposure")
            worthwhile = clearance == 1 or exposure > 0.005 * cost
            if worthwhile and (route := rival(self.free, path, self.budget, clearance)) is not None:
                yield route

    def _finish(self, route: Floats, max_states: int = 1 << 23) -> Floats:
        """Make a route keep the angle limits, and pull it taut."""
        if self.space.has_angle_limits:
            route = polish(self.free, route, self.budget, ROUGH)
            route = within_angle_limits(self.space, route, self.budget, max_states)
        if not self.found:
            self._note(route)
        route = polish(self.space, route, self.budget, ROUGH)
        self._note(route)
        return route

    def _note(self, path: Floats, replacing: bool = False) -> None:
        """Keep a path, and report it if it is the best so far. If `replacing`, it may cost a trifle more."""
        cost = self.space.cost(path)
        best = self._best()[0] if self.found else math.inf
        if replacing and cost <= best * (1 + 10 * FINE):
            self.found = [(max(other, cost * (1 + 1e-12)), route) for other, route in self.found]
        self.found.append((cost, path))
        self.timing.setdefault("first_path", self.budget.elapsed_ms())
        if self.on_progress and cost < best:
            for plan in self._verified([path]):
                self.on_progress(dataclasses.replace(plan, timing_ms={**self.timing, "plan": self.budget.elapsed_ms()}))

    def _best(self) -> tuple[float, Floats]:
        return min(self.found, key=lambda pair: pair[0])

    def _verified(self, paths: Iterator[Floats] | Sequence[Floats]) -> Iterator[Plan]:
        """A Plan for each path that passes the verifier."""
        head, tail = self.ends.head, self.ends.tail
        for path in paths:
            waypoints = np.vstack([head, path[:, :3], tail])
            if len(waypoints) == 1:
                waypoints = np.vstack([waypoints] * 2)
            breaches, figures = self.verifier.inspect(waypoints)
            if breaches:
                continue
            waypoints.flags.writeable = False
            rows = len(head) + np.flatnonzero(path[:, 3])[self.pin_of_stop]
            rows[0], rows[-1] = 0, len(waypoints) - 1
            terms = self.end_terms + self.space.terms(self.space.measure(path))
            yield Plan(
                waypoints,
                stops=tuple(zip(rows.tolist(), self.stops, strict=True)),
                cruise=(len(head), len(waypoints) - 1 - len(tail)),
                figures=figures,
                terms=Terms(*terms.tolist()),
                cost=float(terms @ self.space.weights),
                warnings=self.ends.warnings,
            )

    def _alternatives(self, plan: Plan, front: list[Floats]) -> tuple[Plan, ...]:
        """The plan, and a spread of the paths that no other beats in every term."""
        measures = np.array([self.space.measure(path) for path in front])
        terms = np.vstack([plan.terms, self.end_terms + self.space.terms(measures)])[:, [0, 2, 3, 4]]
        terms[1:][measures[:, 0] > 0] = math.inf
        beaten = np.triu((terms[:, None] <= terms + 1e-6).all(axis=2), 1) | (terms[:, None] < terms).all(axis=2)
        beaten |= (terms[:, None] <= terms).all(axis=2) & (terms[:, None] < terms).any(axis=2)
        others = np.flatnonzero(~beaten.any(axis=0)[1:])
        others = others[np.argsort(terms[1:][others, 0])]
        spread = np.unique(np.linspace(0, len(others) - 1, min(len(others), MAX_ALTERNATIVES - 1)).round().astype(int))
        return (plan, *sorted(self._verified([front[i] for i in others[spread]]), key=lambda other: other.cost))
