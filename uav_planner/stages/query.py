"""One query, through the four stages. It holds a best valid path from the first route on."""

import contextlib
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.errors import NoPath, Timeout
from uav_planner.limits import Stop
from uav_planner.optimizers import Optimizer
from uav_planner.result import Plan
from uav_planner.stages.budget import Budget
from uav_planner.stages.ends import find_ends
from uav_planner.stages.optimize import Effort, Optimized, optimize
from uav_planner.stages.polish import FINE, ROUGH, polish
from uav_planner.stages.reuse import rejoined
from uav_planner.stages.route import HASTY, ROOM, GaveUp, connect, pinned, rival
from uav_planner.stages.shortlist import Shortlist
from uav_planner.stages.space import Space
from uav_planner.stages.steer import FEW_STATES, MAX_STATES, TooTight, within_angle_limits
from uav_planner.stages.verify import Verifier

WIDER = (1.5, 2.8)  # clearances kept by the extra routes that seed an optimizer
RISES = (1.0, 4.0, 16.0)  # clearances
MENDED = 1.02  # an earlier path that needs no more of a detour than this is not planned anew
MENDING = Effort(size=8, generations=8, patience=1)


class Query:
    def __init__(
        self,
        space: Space,
        verifier: Verifier,
        stops: Sequence[Stop],
        budget: Budget,
        on_progress: Callable[[Plan], None] | None,
        rise: float = 0.0,
    ) -> None:
        ends = find_ends(verifier, np.array([tuple(stop) for stop in stops]), rise)
        self.pins = pinned(ends.pins)
        if not space.without_angle_limits().legs_clear(self.pins, self.pins).all():
            space = space.without_spare()
        self.space, self.unsteered, self.budget = space, space.without_angle_limits(), budget
        self.found = Shortlist(space, verifier, stops, ends, budget, on_progress)
        self.settled: Floats | None = None  # the earlier path, if this one only mends it
        self.stages: dict[str, float] = {}
        self.timing: dict[str, float] = {}

    def run(
        self, optimizer: Optimizer | None, rng: np.random.Generator, memory: Mapping[str, Any], effort: Effort | None
    ) -> Plan:
        space, budget, found = self.space, self.budget, self.found
        routes = self._routes(memory, WIDER if optimizer else ())
        self._end_stage("route")

        optimal = np.dot(found.terms, space.weights) <= space.least_cost(self.pins) * (1 + 1e-9)
        optimized = Optimized(found.path, memory)
        if optimizer and not optimal:
            effort = effort or (Effort() if self.settled is None else MENDING)
            optimized = optimize(space, routes, optimizer, rng, budget, memory, effort, self.settled)
            if optimized.path is not routes[0]:
                found.add(polish(space, optimized.path, budget, ROUGH, routes[0]))
        self._end_stage("optimize")

        if not optimal:
            found.add(polish(space, found.path, budget, FINE, self.settled))
        self._end_stage("polish")

        plan = found.best_plan()
        alternatives = found.alternatives(plan, optimized.front) if optimized.front else ()
        total = budget.elapsed_ms()
        return dataclasses.replace(
            plan,
            stages={**self.stages, "generations": len(optimized.gains)},
            convergence=tuple(self.stages["route"] - gain for gain in optimized.gains),
            alternatives=alternatives,
            guide=np.vstack(optimized.guides[::-1]) if optimized.guides else None,
            memory={
                **optimized.memory,
                "swarm": [found.path, *(routes[1:] or memory.get("swarm", ())[1:])],
                "prices": space.prices,
            },
            timing_ms={
                "first_path": found.first_ms,
                "plan": total,
                **self.timing,
                "verify": total - sum(self.timing.values()),
            },
        )

    def _end_stage(self, name: str) -> None:
        self.stages[name] = self.found.cost
        self.timing[name] = self.budget.elapsed_ms() - sum(self.timing.values())

    def _routes(self, memory: Mapping[str, Any], wider: Sequence[float]) -> list[Floats]:
        """Distinct valid routes, roughly polished, the cheapest first."""
        found, space, budget = self.found, self.space, self.budget
        routes = self._earlier_routes(memory)
        try:
            if not routes:
                routes.append(self._first_route())
        except GaveUp:
            raise Timeout(
                f"no valid path was found before {'time' if budget.spent() else 'memory'} ran out (time_limit is "
                f"{budget.time_limit:g} s); raise time_limit, add a via point, or ease the limits"
            ) from None
        for clearance in (1.0, *wider) if self.settled is None else ():
            if clearance == 1 or found.terms.safety * space.rule("per_exposure") > 0.005 * found.cost:
                with contextlib.suppress(GaveUp, NoPath):
                    routes.append(self._taut(rival(self.unsteered, found.path, budget, clearance)))
        return [route for _, route in sorted(routes, key=lambda pair: pair[0])]

    def _first_route(self) -> tuple[float, Floats]:
        """The shortest route may squeeze through where the angle limits cannot follow, so a roomier one gets a turn."""
        unsteered = self.unsteered
        route = connect(unsteered, self.pins, self.budget, HASTY)
        with contextlib.suppress(GaveUp, TooTight):
            return self._taut(route)
        with contextlib.suppress(GaveUp, NoPath):
            roomy = unsteered.changed(clearance=(1 + ROOM * 0.8) * unsteered.rule("clearance"))
            return self._taut(connect(roomy, self.pins, self.budget, HASTY._replace(max_cells=200_000)), 8 * FEW_STATES)
        return self._taut(route, MAX_STATES)

    def _earlier_routes(self, memory: Mapping[str, Any]) -> list[tuple[float, Floats]]:
        """The previous plan's path, mended where it is now blocked, and those of its swarm that are still valid."""
        space = self.space
        swarm = (rejoined(self.unsteered, path, self.pins) for path in memory.get("swarm", ())[:4])
        if (earlier := next(swarm, None)) is None:
            return []
        if np.array_equal(memory["prices"], space.prices):
            self.settled = memory["swarm"][0]
        try:
            mended = connect(self.unsteered, earlier, self.budget, HASTY._replace(max_cells=20_000))
            routes = [self._taut(mended)]
        except (GaveUp, NoPath):  # the old way is cut off, which says nothing of others
            self.settled = None
            return []
        if space.least_cost(routes[0][1]) > MENDED * space.least_cost(earlier):
            self.settled = None
        if self.settled is not None:  # the others were dearer, and still are
            return routes
        return routes + [(self.found.add(path), path) for path in swarm if path is not None and space.allows(path)]

    def _taut(self, route: Floats, max_states: int = FEW_STATES) -> tuple[float, Floats]:
        """Make a route keep the angle limits and pull it taut. Return it with its cost."""
        space, budget = self.space, self.budget
        if space.has_angle_limits and not space.allows(route):
            route = polish(self.unsteered, route, budget, ROUGH, self.settled)
            route = within_angle_limits(space, route, budget, max_states)
        self.found.add(route)  # it may be the best already, and polishing takes a while
        route = polish(space, route, budget, ROUGH, self.settled)
        return self.found.add(route), route


def answer(make_query: Callable[[float], Query], *settings: Any) -> Plan:
    """`Query.run`. Where the angle limits allow no way, a higher take-off or landing, which they do not bind, may."""
    query = make_query(0.0)
    for rise in RISES:
        try:
            return query.run(*settings)
        except TooTight:
            pins, query = query.pins, make_query(rise * query.space.clearance)
            if np.array_equal(pins, query.pins):
                raise
    return query.run(*settings)
