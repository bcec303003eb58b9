"""Reading a path from anywhere, to check it."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from uav_planner.arrays import Floats, table, unknown_name
from uav_planner.errors import InvalidInput
from uav_planner.io.items import read_items
from uav_planner.io.judge import DEFAULT_RADIUS, Route, georeference, route_of
from uav_planner.io.reading import read_json, reading
from uav_planner.io.record import VERSION
from uav_planner.io.table import read_table
from uav_planner.world import Origin, World

MAX_WAYPOINTS = 1_000_000
AGREEMENT = 0.1  # metres; between two ways of giving one point, either of which a spreadsheet may have rounded
SUFFIXES = (".json", ".csv", ".tsv", ".txt", ".plan", ".waypoints")


def read_route(path: str | os.PathLike[str], world: World, default_radius: float = DEFAULT_RADIUS) -> Route:
    """The path in a file, in the frame of `world`. `default_radius` is for mission items that have none."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InvalidInput(f"{path}: {unknown_name('suffix', suffix, SUFFIXES)}")
    mission = read_items(path) if suffix in (".plan", ".waypoints") else None
    with reading(path, "a path", TypeError):
        if mission:
            return route_of(mission, world, default_radius)
        points = _from_json(read_json(path), world) if suffix == ".json" else _from_table(path, world)
        if not 2 <= len(points) <= MAX_WAYPOINTS:
            raise InvalidInput(f"it has {len(points):,} waypoints; give 2 to {MAX_WAYPOINTS:,}")
        return Route(table(points, 3, "the path"))


def _from_json(record: Any, world: World) -> Floats:
    record = {"waypoints": record} if isinstance(record, list) else record
    if not isinstance(record, dict) or not record.keys() & {"waypoints", "geo"}:
        raise InvalidInput("it has no 'waypoints' or 'geo'; give what `plan --json` prints, or a .plan by that suffix")
    if record.get("version", VERSION) not in (VERSION, str(VERSION)):
        raise InvalidInput(f"it has version {record['version']!r:.20}, and this release reads {VERSION}; upgrade it")
    if "geo" not in record or (world.origin is None and "waypoints" in record):
        return table(record["waypoints"], 3, "waypoints")
    placed = _from_geo(table(record["geo"], 3, "geo"), world)
    if "waypoints" not in record or (record.get("origin") and Origin(**record["origin"]) != world.origin):
        return placed
    return _agreed({"waypoints": table(record["waypoints"], 3, "waypoints"), "geo": placed})


def _from_table(path: Path, world: World) -> Floats:
    columns = read_table(path, needed=[("x", "y"), ("lat", "lon")], max_rows=MAX_WAYPOINTS)
    places, heights = {}, {}
    if local := "x" in columns and "y" in columns:
        places["x, y"] = np.column_stack([columns["x"], columns["y"]])
    if "lat" in columns and "lon" in columns and (world.origin or not local):
        lat = columns["lat"]
        places["lat, lon"] = _from_geo(np.column_stack([lat, columns["lon"], 0 * lat]), world)[:, :2]
    xy = _agreed(places)

    if "z" in columns:
        heights["z"] = columns["z"]
    if "amsl" in columns and (world.origin or not heights):
        heights["amsl"] = columns["amsl"] - georeference(world, "the column amsl").amsl
    if "agl" in columns and not heights:
        heights["agl"] = columns["agl"] + world.ground(xy)
        if (unknown := np.flatnonzero(np.isnan(heights["agl"]))).size:
            raise InvalidInput(f"the ground under waypoint {unknown[0] + 1} is unknown; give z or amsl, not agl")
    if not heights:
        raise InvalidInput("no column says what its heights are above; name one z, amsl (sea level) or agl (ground)")
    return np.column_stack([xy, _agreed({name: z[:, None] for name, z in heights.items()})])


def _from_geo(geo: Floats, world: World) -> Floats:
    origin = georeference(world, "a path in latitude and longitude")
    if (wrong := np.flatnonzero((np.abs(geo[:, :2]) > (90, 180)).any(axis=1))).size:
        lat, lon, _ = geo[wrong[0]]
        raise InvalidInput(f"waypoint {wrong[0] + 1} has lat {lat:g}, lon {lon:g}; give degrees, in that order")
    points = origin.to_world(geo)
    if len(geo) and np.hypot(*points[0, :2]) > 5e5:
        swapped = abs(geo[0, 0] - origin.lon) + abs(geo[0, 1] - origin.lat) < 5
        advice = "latitude and longitude seem swapped" if swapped else "is it for another mission?"
        raise InvalidInput(f"the path begins {np.hypot(*points[0, :2]) / 1000:,.0f} km from the world; {advice}")
    return points


def _agreed(ways: dict[str, Floats]) -> Floats:
    """The first of one or two ways in which a file gives its points. If one was edited, which is meant is unknown."""
    (name, points), *others = ways.items()
    for other_name, other in others:
        if other.shape != points.shape:
            raise InvalidInput(f"'{name}' and '{other_name}' differ in length; delete the one that is out of date")
        gaps = np.linalg.norm(points - other, axis=1)
        if gaps.max(initial=0) > AGREEMENT:
            raise InvalidInput(
                f"'{name}' and '{other_name}' are {gaps.max():.3g} m apart at waypoint {gaps.argmax() + 1}; "
                "delete the one that is out of date"
            )
    return points
