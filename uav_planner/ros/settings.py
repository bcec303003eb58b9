"""The planner node's settings. What the user set wins over the mission, and the mission over the default."""

import math
import os
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from uav_planner.arrays import number, unknown_name
from uav_planner.errors import InvalidInput
from uav_planner.io.examples import EXAMPLES, write_example
from uav_planner.io.mission import Mission, load_mission
from uav_planner.io.occupancy import UNKNOWN_RULES
from uav_planner.limits import Limits
from uav_planner.objectives import OBJECTIVES
from uav_planner.optimizers import PLANNERS
from uav_planner.world.layers import MAX_POINTS


def _number(default: float | None, low: float, high: float, text: str, kind: type = float) -> Any:
    return field(default=default, metadata={"range": (low, high), "help": text, "kind": kind})


def _text(default: str | None, text: str, choices: Collection[str] = ()) -> Any:
    return field(default=default, metadata={"choices": choices, "help": text, "kind": str})


def _flag(text: str) -> Any:
    return field(default=False, metadata={"help": text, "kind": bool})


@dataclass(frozen=True)
class Options:
    """The parameters other than the limits. None is unset."""

    mission: str = _text("", "A mission file, or the name of a built-in example")
    fly_mission: bool = _flag("Make the mission's via points and goal the active goal")
    frame_id: str = _text("map", "The frame in which paths are planned and published")

    planner: str | None = _text(None, "The optimizer; the mission's or aqgto if not set", PLANNERS)
    objective: str | None = _text(None, "What to minimise; the mission's or balanced if not set", OBJECTIVES)
    cruise_agl: float | None = _number(None, 0, 1e5, "Follow the terrain at this height (m)")
    seed: int | None = _number(None, 0, 2**53, "Seeds the optimizer; the mission's or 0 if not set", int)
    time_limit: float | None = _number(None, 1e-6, 3600, "Seconds for one plan; the mission's or 5 if not set")
    default_margin: float = _number(0.0, 0, 1e4, "The margin (m), unless the mission or `margin` states one")
    goal_agl: float | None = _number(None, 0, 1e5, "Height (m) of a clicked goal; the vehicle's own if not set")

    path_spacing: float = _number(0.0, 0, 1e4, "Greatest distance (m) between poses; 0 gives the corners only")
    early_path_after: float = _number(0.25, 0, 3600, "Seconds after which a slow plan publishes its best path so far")
    braking_accel: float = _number(2.0, 0.01, 1e3, "The deceleration (m/s^2) that a new path allows for")
    stray_distance: float = _number(2.0, 0.5, 1e5, "Replan when the vehicle is this far (m) from the path")
    via_tolerance: float = _number(1.0, 0.01, 1e3, "A via point is reached within this distance (m)")
    goal_tolerance: float = _number(0.3, 0.01, 1e3, "The vehicle has arrived when it rests within this distance (m)")
    odom_timeout: float = _number(1.0, 0.01, 1e6, "Odometry older than this (s) starts no plan")

    map_threshold: int = _number(1, 1, 100, "Cells of `map` are solid from this value up; 100 for a costmap", int)
    map_unknown: str = _text("blocked", "What the unknown cells of `map` are", UNKNOWN_RULES)
    map_height: float | None = _number(None, 0, math.inf, "Height (m) of `map`'s solid cells; endless if not set")
    elevation_layer: str = _text("elevation", "The layer of `elevation_map` that holds the heights")
    points_voxel: float | None = _number(None, 1e-3, 1e4, "Each cube of this size (m) that holds a point is solid")
    points_solid_below: bool = _flag("All that is under a point of `map_points` is solid")
    max_map_size: int = _number(25_000_000, 1, MAX_POINTS, "Refuse a live map of more cells or points", int)


FIELDS = {entry.name: entry for entry in (*fields(Options), *fields(Limits))}
LIMITS = tuple(limit.name for limit in fields(Limits))
_QUERY = ("planner", "objective", "cruise_agl", "seed", "time_limit")


def checked(name: str, value: object) -> Any:
    """`value` as the parameter `name` holds it."""
    about = FIELDS[name].metadata
    kind = about.get("kind", float)
    if "range" in about:
        amount = number(value, name, *about["range"])
        if kind is int and amount % 1:
            raise InvalidInput(f"{name} is {amount}; give a whole number")
        return kind(amount)
    if not isinstance(value, kind):
        raise InvalidInput(f"{name} is {value!r:.60}; give {'true or false' if kind is bool else 'text'}")
    if choices := about.get("choices"):
        if (choice := value.strip().lower().replace("-", "_")) not in choices:
            raise unknown_name(name, value, choices)
        return choice
    if value == "" and FIELDS[name].default:
        raise InvalidInput(f"{name} is empty; the default is '{FIELDS[name].default}'")
    return value


def open_mission(name: str) -> Mission:
    """Load a mission file or a built-in example."""
    if name in EXAMPLES and not os.path.isfile(name):
        with tempfile.TemporaryDirectory() as folder:
            return load_mission(write_example(name, folder))
    return load_mission(os.path.expanduser(name), need_stops=False)


class Settings:
    """The outcome of the parameters that the user set, or InvalidInput. `mission` saves loading that again."""

    def __init__(self, given: Mapping[str, object], mission: Mission | None = None) -> None:
        self.given = {name: checked(name, value) for name, value in given.items()}
        self.options = Options(**{name: value for name, value in self.given.items() if name not in LIMITS})
        self.mission = mission or (open_mission(self.options.mission) if self.options.mission else None)
        if self.options.fly_mission and not (self.mission and self.mission.goal):
            raise InvalidInput("fly_mission needs a mission with a start and a goal on its maps; set `mission`")
        stated = (
            {name: getattr(self.mission.limits, name) for name in self.mission.stated_limits} if self.mission else {}
        )
        self.limits = Limits(**{"margin": self.options.default_margin} | stated | self._given(LIMITS))
        self.limits.band()
        # Arguments of Planner.plan. Without a mission, the class gives the defaults.
        self.query = {name: getattr(self.mission or Mission, name) for name in _QUERY} | self._given(_QUERY)

    def _given(self, names: Collection[str]) -> dict[str, Any]:
        return {name: value for name, value in self.given.items() if name in names}

    def updated(self, changes: Mapping[str, object]) -> "Settings":
        """None unsets a parameter. Setting `mission` loads it anew, also under the same name."""
        given = {name: value for name, value in {**self.given, **changes}.items() if value is not None}
        return Settings(given, None if "mission" in changes else self.mission)
