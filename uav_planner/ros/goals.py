"""A goal, and the query that it makes from where the vehicle is."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.errors import GoalBlocked, GoalOutside, InvalidInput, NoPath, PlanningError
from uav_planner.limits import Limits, Stop
from uav_planner.planner import Planner
from uav_planner.result import Plan
from uav_planner.ros.course import ON_PATH, Vehicle
from uav_planner.ros.settings import Settings

Outcome = Plan | PlanningError


@dataclass(eq=False)
class Goal:
    end: Stop
    via: tuple[Stop, ...] = ()
    above: Literal["ground", "point"] | None = None  # what `agl` is measured from; None takes `end.z` as it is
    agl: float | None = None  # None becomes the vehicle's height at the first attempt
    choices: dict[str, str] = field(default_factory=dict)  # its own planner and objective
    on_progress: Callable[[Plan], None] | None = None  # called on a planning thread
    on_outcome: Callable[[Outcome], None] | None = None

    def answer(self, outcome: Outcome) -> None:
        """Tell whoever asked, once."""
        listener, self.on_outcome, self.on_progress = self.on_outcome, None, None
        if listener:
            listener(outcome)

    def plan(self, planner: Planner, vehicle: Vehicle, settings: Settings, **control: Any) -> Plan:
        """Plan through the point at which the vehicle can come to rest, if the limits allow that."""
        start, end, via = vehicle.position, self._placed(planner, vehicle), self.via
        query: dict[str, Any] = settings.query | self.choices | control
        rest = _resting_point(vehicle, planner.limits, settings.options.braking_accel)
        if rest is None:
            return planner.plan(start, end, via, **query)
        if not planner.check(np.array([start, rest])):
            report = query.get("on_progress") or (lambda _: None)
            progress: dict[str, Any] = {"on_progress": lambda plan: report(_without_first_via(plan))}
            try:
                return _without_first_via(planner.plan(start, end, (Stop(*rest), *via), **query | progress))
            except (GoalBlocked, GoalOutside, NoPath):
                pass  # if the fault is the goal's, the next plan names it without counting our point
        plan = planner.plan(start, end, via, **query)
        warning = f"braking takes {math.dist(start, rest):.1f} m, which the limits do not leave; stop before following"
        return replace(plan, warnings=(*plan.warnings, warning))

    def _placed(self, planner: Planner, vehicle: Vehicle) -> Stop:
        if self.above is None:
            return self.end
        world, end = planner.world, self.end
        if self.above == "ground" and not world.has_ground:
            if self.agl is not None:
                raise InvalidInput("goal_agl needs a ground, and this world has none; give the goal a z other than 0")
            self.end, self.above = replace(end, z=vehicle.position[2]), None
            return self.end
        # Over unknown ground any height will do: the planner says what is wrong with the place.
        base = end.z if self.above == "point" else float(np.nan_to_num(world.ground(end.position)))
        if self.agl is None:
            height = np.nan_to_num(vehicle.position[2] - world.ground(vehicle.position))
            self.agl = _within_limits(planner, np.array([end.x, end.y, base]), float(height))
        return replace(end, z=base + self.agl)


def _within_limits(planner: Planner, base: Floats, height: float) -> float:
    """The height above `base` nearest to `height` that keeps the band and the bounds, and the clearance if one can."""
    limits, (low, high) = planner.limits, planner.limits.band()
    needed, room = limits.clearance + limits.margin, min(0.02 * limits.clearance, (high - low) / 2)
    high += float(np.nan_to_num(planner.world.ground(base) - base[2]))
    high = min(high, planner.extent[1, 2] - limits.margin - base[2]) - room
    low = max(low, planner.extent[0, 2] + limits.margin - base[2]) + room
    heights = np.minimum(max(height, low) + needed * np.linspace(0, 3, 31), high)  # a slope needs more than the plane
    clear = planner.clearance(base + np.outer(heights, (0, 0, 1))) >= needed + room / 2
    return float(heights[clear.argmax()])


def _resting_point(vehicle: Vehicle, limits: Limits, braking_accel: float) -> Floats | None:
    distance = vehicle.speed**2 / (2 * braking_accel)
    if distance < ON_PATH:
        return None
    if limits.max_climb_deg or limits.max_turn_deg:  # these forbid shorter legs
        distance = max(distance, 0.51 * (limits.clearance + limits.margin))
    return vehicle.position + vehicle.velocity * (distance / vehicle.speed)


def _without_first_via(plan: Plan) -> Plan:
    return replace(plan, stops=(plan.stops[0], *plan.stops[2:]))
