"""What planning and checking return."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from uav_planner.arrays import Floats
from uav_planner.limits import Stop
from uav_planner.objectives import Terms

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Breach:
    """The worst place at which one leg breaks one limit."""

    limit: str  # a field of Limits, "bounds" or "leg_length"
    leg: int  # from waypoint `leg` to the next; for a turn, the leg that it begins
    at: Point
    excess: float  # metres, or degrees for an angle

    def __str__(self) -> str:
        unit = "degrees" if self.limit.endswith("_deg") else "m"
        place = ", ".join(f"{value:.2f}" for value in self.at)
        return f"{self.limit} is broken by {self.excess:.3g} {unit} at ({place}), on leg {self.leg + 1}"


@dataclass(frozen=True)
class Figures:
    """Measured on a path. Take-off and landing count in its length, and in its clearance from all but the ground."""

    length_m: float
    min_clearance_m: float  # infinite in a world without solids or ground
    min_clearance_at: Point
    agl_range_m: tuple[float, float] | None  # None in a world without ground
    steepest_climb_deg: float
    sharpest_turn_deg: float


@dataclass(frozen=True, eq=False)
class Plan:
    """A verified path."""

    waypoints: Floats  # (n, 3), start to goal
    stops: tuple[tuple[int, Stop], ...]  # start, via points and goal, each with its row in `waypoints`
    cruise: tuple[int, int]  # the rows at which take-off or escape ends, and landing begins
    figures: Figures
    terms: Terms  # unweighted
    cost: float
    warnings: tuple[str, ...] = ()
    stages: Mapping[str, float] = field(default_factory=dict)  # cost after route, optimize, polish; generations
    timing_ms: Mapping[str, float] = field(default_factory=dict)  # prepare, first_path, plan, and each stage
    convergence: tuple[float, ...] = ()  # the best cost after each generation
    alternatives: tuple["Plan", ...] = ()  # the verified Pareto set of a multi-objective planner, cheapest first
    guide: Floats | None = None  # QL-MOPSO's lifted Q-learning path
    memory: Mapping[str, Any] = field(default_factory=dict, repr=False)  # what `previous=` carries over

    @property
    def length_m(self) -> float:
        return self.figures.length_m

    @property
    def min_clearance_m(self) -> float:
        return self.figures.min_clearance_m
