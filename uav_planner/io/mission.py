"""The mission file. docs/mission-file.md is its reference."""

import math
import os
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from uav_planner.arrays import Floats, unknown_name
from uav_planner.errors import GoalBlocked, GoalOutside, InvalidInput, PlanningError, StartBlocked, StartOutside
from uav_planner.io.document import Section, as_list, read_yaml
from uav_planner.io.frame import MAX_RANGE
from uav_planner.io.reading import reading, recording_files
from uav_planner.io.site import Site
from uav_planner.limits import Limits, Stop
from uav_planner.objectives import Objective, Terms, weights_of
from uav_planner.optimizers import PLANNERS
from uav_planner.result import Plan
from uav_planner.world import Agl, World

if TYPE_CHECKING:
    from uav_planner.planner import Planner

VERSION = 1
MAX_VIA = 1000
_SETTINGS = ("planner", "objective", "cruise_agl", "seed", "time_limit")
_PLACE = ("x", "y", "lat", "lon", "z", "agl", "amsl")


@dataclass(frozen=True, eq=False)
class Mission:
    """A mission file's content, in the world frame."""

    world: World
    start: Stop | None
    goal: Stop | None
    via: tuple[Stop, ...] = ()
    limits: Limits = field(default_factory=Limits)
    stated_limits: frozenset[str] = frozenset()  # the limits that the file sets; the others are defaults
    planner: str = "aqgto"
    objective: Objective = "balanced"
    cruise_agl: float | None = None
    seed: int = 0
    time_limit: float = 5.0
    path: Path | None = None
    files: tuple[Path, ...] = ()  # all that was read: the mission file and its maps

    def plan(self, planner_obj: "Planner | None" = None, **overrides: Any) -> Plan:
        """Plan it, on a prepared Planner if one is given. `overrides` are arguments of `Planner.plan`."""
        from uav_planner.planner import Planner

        query = {name: getattr(self, name) for name in ("start", "goal", "via", *_SETTINGS)} | overrides
        return (planner_obj or Planner(self.world, self.limits)).plan(**query)


def load_mission(path: str | os.PathLike[str], need_stops: bool = True) -> Mission:
    """Read a mission file and its maps.

    Without `need_stops`, only the world must be usable: `start` and `goal` are None if either is missing or if a
    stop is off the terrain.
    """
    with recording_files() as files:
        mission = _load(Path(path), need_stops)
    return replace(mission, files=tuple(dict.fromkeys(files)))


def _load(path: Path, need_stops: bool) -> Mission:
    with reading(path, "a mission file"):
        keys = ("version", "world", "start", "via", "goal", "limits", *_SETTINGS)
        document = read_yaml(path)
        _check_version(document)
        mission = Section(document, "the mission", keys)
        if "world" not in (document or {}):
            raise InvalidInput("the mission has no 'world'; add one, or start from: uav-planner example orchard")
        settings = _settings(mission)
        places = _places(mission) if need_stops or ("start" in mission and "goal" in mission) else []
    site = Site(mission.get("world"), path.parent)
    xy = np.array([site.position(place) for place in places]).reshape(-1, 2)
    if site.rasters:
        on_rasters = site.on_rasters(xy)
        if need_stops and not on_rasters.all():
            first = int(on_rasters.argmin())
            raise _off_terrain(site, places[first], xy[first])
    limits = settings["limits"]
    world = site.world(xy[on_rasters] if site.rasters else xy, room=100 + 2 * (limits.clearance + limits.margin))
    try:
        stops: list[Any] = [_stop(site, world, place, at) for place, at in zip(places, xy, strict=True)]
    except (StartOutside, StartBlocked, GoalOutside, GoalBlocked):
        if need_stops:
            raise
        stops = []
    _check_heights(site, world, settings)
    start, *via, goal = stops or (None, None)
    return Mission(world, start, goal, tuple(via), path=path, **settings)


def _check_version(document: Any) -> None:
    """Before all else, since a later version may have keys that this one does not know."""
    version = document.get("version") if isinstance(document, dict) else None
    if version not in (None, f"{VERSION}", f"{VERSION}.0"):
        raise InvalidInput(f"the mission has version {version!s:.60}, and this release reads {VERSION}; upgrade it")


def _settings(mission: Section) -> dict[str, Any]:
    stated = Section(mission.get("limits"), "limits", [limit.name for limit in fields(Limits)])
    seed = mission.optional("seed", Mission.seed, 0, 2**53)
    if seed % 1:
        raise InvalidInput(f"seed is {seed}; give a whole number")
    return {
        "limits": Limits(**{name: stated.number(name, -math.inf, math.inf) for name in stated.values}),
        "stated_limits": frozenset(stated.values),
        "planner": _planner(mission),
        "objective": _objective(mission.get("objective", Mission.objective)),
        "cruise_agl": mission.optional("cruise_agl", None, 0, 1e5),
        "seed": int(seed),
        "time_limit": mission.optional("time_limit", Mission.time_limit, 1e-6, math.inf),
    }


def _planner(mission: Section) -> str:
    name = str(mission.get("planner", Mission.planner)).strip().lower().replace("-", "_")
    if name not in PLANNERS:
        raise unknown_name("planner", mission["planner"], PLANNERS)
    return name


def _objective(value: Any) -> Objective:
    if isinstance(value, str):
        weights_of(value)
        return value.lower()
    weights = Section(value, "objective", Terms._fields)
    return weights_of({term: weights.number(term) for term in weights.values})


def _places(mission: Section) -> list[Section]:
    """The start, the via points and the goal."""
    via = as_list(mission.get("via"))
    if len(via) > MAX_VIA:
        raise InvalidInput(f"the mission has {len(via):,} via points, and the limit is {MAX_VIA:,}; split it")
    named = [
        ("start", mission["start"]),
        *((f"via point {i}", v) for i, v in enumerate(via, 1)),
        ("goal", mission["goal"]),
    ]
    return [
        Section(
            dict(zip("xyz", value, strict=True)) if isinstance(value, list) and len(value) == 3 else value,
            name,
            _PLACE if name == "start" else (*_PLACE, "yaw_deg", "hold_s"),
        )
        for name, value in named
    ]


def _stop(site: Site, world: World, place: Section, xy: Floats) -> Stop:
    if world.origin and (distance := math.hypot(*xy)) > MAX_RANGE:
        outside = StartOutside if place.name == "start" else GoalOutside
        raise outside(f"{place.name} is {distance / 1000:,.0f} km from the world's origin; check its coordinates")
    kind = place.one_of("z", "agl", "amsl")
    z = place.number(kind)
    if kind == "amsl":
        z = site.frame.from_amsl(z, place.name)
    elif kind == "agl":
        if not world.has_ground:
            raise _no_ground(f"the agl of {place.name}")
        z += float(world.ground(xy))
        if math.isnan(z):
            raise _off_terrain(site, place, xy)
    return Stop(xy[0], xy[1], z, place.optional("yaw_deg", None, -360, 360), place.optional("hold_s", 0.0, 0, 86400))


def _off_terrain(site: Site, place: Section, xy: Floats) -> PlanningError:
    outside, blocked = (StartOutside, StartBlocked) if place.name == "start" else (GoalOutside, GoalBlocked)
    where = f"{place.name} at x {xy[0]:.1f}, y {xy[1]:.1f}"
    if site.bounds and ((xy < site.bounds.min[:2]) | (xy > site.bounds.max[:2])).any():
        return outside(f"{where} is outside the bounds; move it, or widen them")
    if site.bounds or site.on_rasters(xy[None])[0]:
        return blocked(f"{where} is where the elevation has no data; move it, or add a layer that covers it")
    return outside(f"{where} is beyond the edge of the elevation; move it, or add a layer that covers it")


def _check_heights(site: Site, world: World, settings: dict[str, Any]) -> None:
    """Refuse heights above a ground, or a sea level, that the world does not have."""
    if site.frame.uses_amsl and not (world.origin or world.elevation or world.points):
        raise InvalidInput(f"{site.frame.uses_amsl} has an amsl, but the world no sea level; add 'origin', or give z")
    if not world.has_ground:
        for name in sorted(settings["stated_limits"] & {"min_agl", "max_agl"}):
            raise _no_ground(name)
        if settings["cruise_agl"] is not None:
            raise _no_ground("cruise_agl")
        if any(isinstance(level, Agl) for zone in world.zones for level in (zone.floor, zone.ceiling)):
            raise _no_ground("a zone's agl")


def _no_ground(what: str) -> InvalidInput:
    return InvalidInput(f"{what} needs a ground, and a world of points has none; add 'elevation', or use z or amsl")
