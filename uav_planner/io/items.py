"""Autopilot missions as MAVLink items, and the two files that hold them: QGroundControl's .plan and QGC WPL 110."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from uav_planner import __version__
from uav_planner.arrays import number
from uav_planner.errors import InvalidInput
from uav_planner.io.reading import limited, read_json, reading
from uav_planner.io.record import SPEED, to_json

MAX_ITEMS = 500  # what the smaller flight controllers hold
WAYPOINT, LOITER_UNLIMITED, LOITER_TIME, LAND, TAKEOFF, CHANGE_SPEED = 16, 17, 19, 21, 22, 178  # MAV_CMD
AMSL, NO_POSITION, RELATIVE = 0, 2, 3  # MAV_FRAME
PX4, QUADROTOR = 12, 2  # MAV_AUTOPILOT, MAV_TYPE

Geo = tuple[float, float, float]  # lat, lon, height


class Item(NamedTuple):
    """A value that is not set is NaN."""

    command: int
    frame: int
    params: tuple[float, ...]  # param1..4; for a waypoint: hold (s), acceptance radius (m), 0, heading (degrees)
    lat: float
    lon: float
    alt: float
    autocontinue: bool = True


class FencePolygon(NamedTuple):
    corners: tuple[tuple[float, float], ...]  # lat, lon
    inclusion: bool


class FenceCircle(NamedTuple):
    lat: float
    lon: float
    radius: float
    inclusion: bool


@dataclass(frozen=True)
class AutopilotMission:
    home: Geo  # its height is AMSL
    items: tuple[Item, ...]
    fence: tuple[FencePolygon | FenceCircle, ...] = ()
    rally: tuple[Geo, ...] = ()
    vehicle_type: int = QUADROTOR
    warnings: tuple[str, ...] = ()  # from the export that made it; no file holds them


def plan_text(mission: AutopilotMission, speed: float = SPEED) -> str:
    """The mission as a .plan. `speed` serves only QGroundControl's estimate of the flight time."""
    polygons = [shape for shape in mission.fence if isinstance(shape, FencePolygon)]
    circles = [shape for shape in mission.fence if isinstance(shape, FenceCircle)]
    document = {
        "fileType": "Plan",
        "version": 1,
        "groundStation": f"uav_planner {__version__}",
        "mission": {
            "version": 2,
            "firmwareType": PX4,
            "vehicleType": mission.vehicle_type,
            "hoverSpeed": speed,
            "globalPlanAltitudeMode": 2 if any(item.frame == AMSL for item in mission.items) else 1,
            "plannedHomePosition": mission.home,
            "items": [
                {
                    "type": "SimpleItem",
                    "doJumpId": index,
                    "command": item.command,
                    "frame": item.frame,
                    "autoContinue": item.autocontinue,
                    "params": [*item.params, item.lat, item.lon, item.alt],
                }
                for index, item in enumerate(mission.items, 1)
            ],
        },
        "geoFence": {
            "version": 2,
            "polygons": [{"version": 1, "inclusion": p.inclusion, "polygon": p.corners} for p in polygons],
            "circles": [
                {"version": 1, "inclusion": c.inclusion, "circle": {"center": [c.lat, c.lon], "radius": c.radius}}
                for c in circles
            ],
        },
        "rallyPoints": {"version": 2, "points": mission.rally},
    }
    return to_json(document, indent=2)


def waypoints_text(mission: AutopilotMission) -> str:
    """The mission as QGC WPL 110, whose row 0 is home."""
    rows = [
        (index, int(index == 0), i.frame, i.command, *i.params, i.lat, i.lon, i.alt, int(i.autocontinue))
        for index, i in enumerate([Item(WAYPOINT, AMSL, (0, 0, 0, 0), *mission.home), *mission.items])
    ]
    return "QGC WPL 110\n" + "".join("\t".join(map(str, row)) + "\n" for row in rows)


def read_items(path: str | os.PathLike[str]) -> AutopilotMission:
    """Read a .plan, with its surveys as the items that they stand for, or a .waypoints file."""
    path = Path(path)
    with reading(path, "a QGroundControl mission", TypeError, AttributeError):
        if path.suffix.lower() != ".plan":
            return _parse_waypoints(limited(path, 64).read_text(encoding="utf-8-sig"))
        try:
            return _parse_plan(read_json(path))
        except KeyError as error:
            raise InvalidInput(f"the key {error} is missing; save the plan again from QGroundControl") from None


def _parse_plan(document: Any) -> AutopilotMission:
    mission = document["mission"]
    if (document["version"], mission["version"]) != (1, 2):
        raise InvalidInput("only version 1 with a mission of version 2 is known; save it again from QGroundControl")
    items = [
        _item(f"item {index}", entry["command"], entry["frame"], entry["params"], entry["autoContinue"])
        for index, entry in enumerate(_simple_items(mission["items"]), 1)
    ]
    return AutopilotMission(
        _geo("home", mission["plannedHomePosition"]),
        tuple(items),
        parse_fence(document.get("geoFence", {})),
        tuple(_geo("a rally point", point) for point in document.get("rallyPoints", {}).get("points", [])),
        _code(mission.get("vehicleType", QUADROTOR), "vehicleType"),
    )


def parse_fence(fence: Any) -> tuple[FencePolygon | FenceCircle, ...]:
    """The shapes in a plan's `geoFence`. A damaged one raises KeyError, TypeError or AttributeError."""
    polygons = [
        FencePolygon(tuple(_lat_lon("a fence", *corner) for corner in p["polygon"]), bool(p["inclusion"]))
        for p in fence.get("polygons", [])
    ]
    circles = [
        FenceCircle(
            *_lat_lon("a fence", *c["circle"]["center"]),
            number(c["circle"]["radius"], "a fence's radius", 0),
            bool(c["inclusion"]),
        )
        for c in fence.get("circles", [])
    ]
    return (*polygons, *circles)


def _simple_items(entries: Any) -> Iterator[Any]:
    for entry in entries:
        if entry["type"] == "SimpleItem":
            yield entry
        elif items := entry.get("TransectStyleComplexItem", {}).get("Items"):
            yield from items
        elif entry["type"] != "ComplexItem":
            raise InvalidInput(f"an item has the type {entry['type']!r:.40}; give SimpleItem or ComplexItem")
        else:
            kind = entry["complexItemType"]
            raise InvalidInput(f"the pattern {kind!r:.40} does not list its waypoints; replace it with plain ones")


def _parse_waypoints(text: str) -> AutopilotMission:
    lines = [(index, line.split()) for index, line in enumerate(text.splitlines(), 1)]
    rows = [(f"line {index}", cells) for index, cells in lines if cells and not cells[0].startswith("#")]
    if not rows or " ".join(rows[0][1]).upper() != "QGC WPL 110":
        raise InvalidInput("its first line is not 'QGC WPL 110'; save it again from the ground station")
    items: list[Item] = []
    for place, cells in rows[1:]:
        try:
            index, _, frame, command, *values, autocontinue = map(float, cells)
        except ValueError:
            raise InvalidInput(f"{place} is not 12 numbers; separate them by tabs, with a decimal point") from None
        if index != len(items):
            raise InvalidInput(f"{place} has index {index:g}, not {len(items)}; number the rows from 0, which is home")
        items.append(_item(place, command, frame, values, autocontinue))
    if not items or items[0].command != WAYPOINT or items[0].frame not in (AMSL, 5):
        raise InvalidInput("row 0 is not home; begin with a waypoint (command 16) in frame 0 at the take-off place")
    return AutopilotMission(_geo("home", items[0][3:6]), tuple(items[1:]))


def _item(place: str, command: Any, frame: Any, values: Any, autocontinue: Any) -> Item:
    if len(values) != 7:
        raise InvalidInput(f"{place} has {len(values)} parameters; give 7")
    *params, lat, lon, alt = (
        math.nan if value is None or value != value else number(value, f"a parameter of {place}", -1e38, 1e38)
        for value in values
    )
    codes = _code(command, f"the command of {place}"), _code(frame, f"the frame of {place}")
    return Item(*codes, tuple(params), lat, lon, alt, bool(autocontinue))


def _code(value: Any, name: str) -> int:
    if not number(value, name, 0, 65535).is_integer():
        raise InvalidInput(f"{name} is {value}; give a whole number")
    return int(value)


def _lat_lon(place: str, lat: Any, lon: Any) -> tuple[float, float]:
    return number(lat, f"the latitude of {place}", -90, 90), number(lon, f"the longitude of {place}", -180, 180)


def _geo(place: str, values: Any) -> Geo:
    lat, lon, height = values
    return *_lat_lon(place, lat, lon), number(height, f"the height of {place}")
