"""The planner: per-map work once, then any number of queries."""

import dataclasses
import itertools
import logging
import math
import threading
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from uav_planner.arrays import Floats, number, require_type, table, unknown_name
from uav_planner.errors import InvalidInput
from uav_planner.kernels.gauge import LOWEST
from uav_planner.kernels.jit import COMPLETE, clock
from uav_planner.kernels.vectors import FAR
from uav_planner.limits import Limits, Place, as_stop
from uav_planner.objectives import Objective, weights_of
from uav_planner.optimizers import PLANNERS, Optimizer
from uav_planner.result import Breach, Figures, Plan
from uav_planner.stages.budget import Budget, Flag
from uav_planner.stages.optimize import Effort
from uav_planner.stages.query import Query, answer
from uav_planner.stages.space import Space
from uav_planner.stages.verify import Verifier
from uav_planner.world import World
from uav_planner.world.geometry import Geometry
from uav_planner.world.terrain import seconds_spent_on

MAX_VIA = 2_000
MAX_WAYPOINTS = 1_000_000


class Planner:
    """Plans in one world under one set of limits. `previous`, an earlier Planner, lends its work on unchanged layers.

    A Planner never changes, so threads may share it.
    """

    def __init__(self, world: World, limits: Limits | None = None, previous: "Planner | None" = None) -> None:
        require_type(world, World, "world")
        require_type(limits, Limits, "limits", optional=True)
        require_type(previous, Planner, "previous", optional=True)
        warm_up(everything=False)
        began = clock() - seconds_spent_on(set(world.elevation) - set(previous.world.elevation if previous else ()))
        self.world: World = world
        self.limits = limits or Limits()
        lender = previous.geometry if previous else None
        self.geometry: Geometry = Geometry(world, self.limits.clearance + self.limits.margin, lender)
        self._verifier = Verifier(self.geometry, self.limits)
        self.extent = self.geometry.extent
        self.prepare_ms = (clock() - began) * 1000

    def with_limits(self, limits: Limits) -> "Planner":
        return Planner(self.world, limits, previous=self)

    def plan(
        self,
        start: Place,
        goal: Place,
        via: Iterable[Place] | None = (),
        *,
        planner: str | Optimizer | None = "aqgto",
        objective: Objective = "balanced",
        cruise_agl: float | None = None,
        seed: int = 0,
        time_limit: float = 5.0,
        cancel: Flag | None = None,
        previous: Plan | None = None,
        on_progress: Callable[[Plan], None] | None = None,
        effort: Effort | None = None,
    ) -> Plan:
        """A verified path, or a PlanningError.

        `planner` is a name, an optimizer of your own, or None for route and polish alone. `cancel` is anything like
        a threading.Event. `on_progress` is given the first verified path, and each better one.
        """
        require_type(via, Iterable, "via", optional=True)
        if cancel is not None and not hasattr(cancel, "is_set"):
            raise InvalidInput("cancel must have an is_set method, as a threading.Event has")
        require_type(previous, Plan, "previous", optional=True)
        require_type(on_progress, Callable, "on_progress", optional=True)  # type: ignore[arg-type]
        require_type(effort, Effort, "effort", optional=True)
        via = [] if via is None else list(itertools.islice(via, MAX_VIA + 1))
        if len(via) > MAX_VIA:
            raise InvalidInput(f"there are more than {MAX_VIA:,} via points; split the mission into parts")
        if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0:
            raise InvalidInput(f"seed is {seed!r:.60}; give a whole number from 0 up")
        optimizer = _optimizer(planner)
        stops = [as_stop(start, "start"), *(as_stop(place, "a via point") for place in via), as_stop(goal, "goal")]
        weights = weights_of(objective)
        if cruise_agl is not None:
            if not self.world.has_ground:
                raise InvalidInput("cruise_agl needs a ground, and a world of points has none; add an elevation layer")
            floor, ceiling = self.limits.band()
            margin = self.limits.margin
            cruise_agl = number(cruise_agl, "cruise_agl", floor - margin, min(ceiling + margin, FAR))
            weights = weights._replace(altitude=weights.altitude or 0.1 * max(weights))  # or it would be ignored

        budget = Budget(number(time_limit, "time_limit", 0, math.inf), cancel)
        space = Space(self.geometry, self.limits, weights, cruise_agl)
        query = partial(Query, space, self._verifier, stops, budget, on_progress)
        plan = answer(query, optimizer, np.random.default_rng(seed), previous.memory if previous else {}, effort)
        return dataclasses.replace(plan, timing_ms={"prepare": self.prepare_ms, **plan.timing_ms})

    def check(self, waypoints: ArrayLike, *, margin: bool = True) -> list[Breach]:
        """Where a path breaks a limit; nothing if it is valid. Without `margin`, only the user's own limits count."""
        verifier = self._verifier if margin else Verifier(self.geometry, dataclasses.replace(self.limits, margin=0.0))
        return verifier.inspect(_polyline(waypoints))[0]

    def measure(self, waypoints: ArrayLike) -> Figures:
        return self._verifier.inspect(_polyline(waypoints))[1]

    def clearance(self, points: ArrayLike, reach: float = math.inf) -> Floats:
        """The distance from each point to the nearest solid or the ground. It may read as infinite beyond `reach`."""
        places = table(points, 3, "points")
        distances: Floats = self._verifier.read(places, places, min(reach, FAR))[:, :LOWEST, 0].min(
            axis=1, initial=math.inf
        )
        return np.maximum(distances, 0)


def check_path(world: World, limits: Limits, waypoints: ArrayLike, *, margin: bool = True) -> list[Breach]:
    """`Planner.check`, without preparing more of the world than the path needs."""
    require_type(world, World, "world")
    require_type(limits, Limits, "limits")
    warm_up(everything=False)
    path = _polyline(waypoints)
    geometry = Geometry(world, limits.clearance + limits.margin, near=path)
    return Verifier(geometry, limits if margin else dataclasses.replace(limits, margin=0.0)).inspect(path)[0]


def _polyline(waypoints: ArrayLike) -> Floats:
    path = table(waypoints, 3, "the path")
    if not 2 <= len(path) <= MAX_WAYPOINTS:
        raise InvalidInput(f"the path has {len(path):,} waypoints; give 2 to {MAX_WAYPOINTS:,}")
    return path


def _optimizer(planner: str | Optimizer | None) -> Optimizer | None:
    if planner is None or callable(planner):
        return planner
    if str(planner).lower() not in PLANNERS:
        raise unknown_name("planner", planner, PLANNERS)
    return PLANNERS[planner.lower()]


_warming = threading.RLock()
_warm = False


def warm_up(announce: Callable[[str], None] | None = None, everything: bool = True) -> None:
    """Load every kernel, so that no query waits for one. If they must be compiled first, say so.

    Without `everything`, kernels that are already on disk are left to load when they are used.
    """
    global _warm
    with _warming:
        compiled = COMPLETE is not None and COMPLETE.exists()
        if _warm or (compiled and not everything):
            return
        if not compiled:
            again = (
                "; it is done once" if COMPLETE else "; set UAV_PLANNER_CACHE to a writable folder to do it only once"
            )
            (announce or logging.getLogger("uav_planner").warning)(
                f"Compiling the planner, which takes under a minute{again}."
            )
        _warm = True
        try:
            from uav_planner.rehearsal import rehearse

            rehearse(Planner, check_path)
        except BaseException:
            _warm = False
            raise
        if COMPLETE and not compiled:
            COMPLETE.touch()
