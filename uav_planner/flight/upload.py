"""Send an exported mission to a PX4 vehicle, and read it back."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from uav_planner.errors import InvalidInput, PlanningError
from uav_planner.extras import require
from uav_planner.flight.mavlink import ARMED, DEFAULT_URL, REQUEST_MESSAGE, Fields, Link
from uav_planner.io.items import (
    AMSL,
    LAND,
    MAX_ITEMS,
    NO_POSITION,
    TAKEOFF,
    WAYPOINT,
    AutopilotMission,
    FencePolygon,
    Item,
    read_items,
)

HOME_DISTANCE = 2.0  # metres, the default clearance; the way from the real home to the planned one was never checked
HOME_HEIGHT = 3.0  # metres; matters only if heights are above sea level
ARDUPILOT = 3  # MAV_AUTOPILOT
HOME_POSITION = 242  # message id
FENCE_VERTEX, FENCE_CIRCLE, RALLY_POINT = 5001, 5003, 5100  # MAV_CMD; each fence's exclusion is the next number
MISSION, FENCE, RALLY = 0, 1, 2  # MAV_MISSION_TYPE
WITH_INTEGERS = {5: 0, 6: 3, 11: 10}  # MAV_FRAME: the twins in which an autopilot may answer
KEPT_PARAMS = {WAYPOINT: (2, 3, 5), TAKEOFF: (5,), LAND: (5,), **dict.fromkeys(range(5001, 5005), (2,))}  # in a Row

Row = tuple[int, int, float, float, float, float, int, int, float]  # frame, command, param1..4, x, y, z


class UploadFailed(PlanningError):
    status = "upload_failed"


def upload(plan_file: str | os.PathLike[str], url: str = DEFAULT_URL, timeout: float = 10.0) -> str:
    """Replace the vehicle's mission, and its fence and rally points if the file has any. Nothing is started."""
    mission = read_items(plan_file)
    if not 0 < len(mission.items) <= MAX_ITEMS:
        raise InvalidInput(f"{plan_file} has {len(mission.items)} mission items; give 1 to {MAX_ITEMS}")
    parts = [
        ("fence items", FENCE, [_row(item) for item in _fence(mission)]),
        ("rally points", RALLY, [_row(Item(RALLY_POINT, 3, (0, 0, 0, 0), *point)) for point in mission.rally]),
        ("mission items", MISSION, [_row(item) for item in mission.items]),  # last: never without its fence
    ]
    with closing(Link(url)) as link:
        if not link.find_autopilot(timeout):
            raise UploadFailed(f"no autopilot was heard on {url} in {timeout:g} s; start it, or give another --url")
        _check_vehicle(link, mission, timeout)
        for name, kind, rows in parts:
            if rows:
                _transfer(link, name, kind, rows)
    return "uploaded and read back: " + ", ".join(f"{len(rows)} {name}" for name, _, rows in parts[::-1] if rows)


def _check_vehicle(link: Link, mission: AutopilotMission, timeout: float) -> None:
    heartbeat: Fields = {}
    home: Fields = {}
    link.subscribe("HEARTBEAT", heartbeat.update)
    link.subscribe("HOME_POSITION", home.update)
    deadline = time.monotonic() + timeout
    while not (heartbeat and home):
        if time.monotonic() > deadline:
            raise UploadFailed("the vehicle has no home position yet; wait for its satellite fix. Nothing was sent")
        link.command(REQUEST_MESSAGE, HOME_POSITION)
        time.sleep(0.2)
    if heartbeat["autopilot"] == ARDUPILOT:
        raise UploadFailed("ArduPilot would take the first item for home; load a .waypoints file in Mission Planner")
    if heartbeat["base_mode"] & ARMED:
        raise UploadFailed("the vehicle is armed, and might fly the mission at once; disarm it. Nothing was sent")
    lat, lon, amsl = home["latitude"] * 1e-7, home["longitude"] * 1e-7, home["altitude"] * 1e-3
    distance = require("pyproj", "px4").Geod(ellps="WGS84").inv(lon, lat, mission.home[1], mission.home[0])[2]
    if not distance <= HOME_DISTANCE:
        raise UploadFailed(
            f"the vehicle's home is {distance:,.1f} m from the mission's; move it to within {HOME_DISTANCE:g} m, "
            f"or plan again with start: {{lat: {lat:.7f}, lon: {lon:.7f}, agl: 0}}. Nothing was sent"
        )
    if abs(amsl - mission.home[2]) > HOME_HEIGHT and any(item.frame == AMSL for item in mission.items):
        raise UploadFailed(
            f"the vehicle puts its home {amsl:.1f} m above sea level and the mission {mission.home[2]:.1f} m; "
            "export heights relative to home instead. Nothing was sent"
        )


def _fence(mission: AutopilotMission) -> Iterator[Item]:
    for shape in mission.fence:
        if isinstance(shape, FencePolygon):
            for corner in shape.corners:
                yield Item(FENCE_VERTEX + (not shape.inclusion), AMSL, (len(shape.corners), 0, 0, 0), *corner, 0)
        else:
            yield Item(FENCE_CIRCLE + (not shape.inclusion), AMSL, (shape.radius, 0, 0, 0), shape.lat, shape.lon, 0)


def _row(item: Item) -> Row:
    scale = 1 if item.frame == NO_POSITION else 1e7
    x, y = (2**31 - 1 if math.isnan(value) else round(value * scale) for value in (item.lat, item.lon))
    if max(abs(x), abs(y)) >= 2**31:
        raise InvalidInput(f"an item lies at {item.lat:g}, {item.lon:g}; give latitude and longitude in degrees")
    first, second, third, fourth = item.params
    return item.frame, item.command, first, second, third, fourth, x, y, item.alt


def _transfer(link: Link, name: str, kind: int, rows: list[Row]) -> None:
    plugin = require("mavsdk.plugins.mission_raw", "px4")
    raw = plugin.MissionRaw(link.system)
    send, fetch = {
        MISSION: (raw.upload_mission, raw.download_mission),
        FENCE: (raw.upload_geofence, raw.download_geofence),
        RALLY: (raw.upload_rally_points, raw.download_rallypoints),
    }[kind]
    try:
        send([plugin.MissionItem(n, *row[:2], int(n == 0), 1, *row[2:], kind) for n, row in enumerate(rows)])
        stored = fetch()
    except plugin.MissionRawError as error:
        cause = error.result.name.lower().replace("_", " ")
        raise UploadFailed(f"the {name} did not get through ({cause}); do not fly, and upload again") from None
    if len(stored) != len(rows):
        raise UploadFailed(f"the vehicle holds {len(stored)} {name}, not {len(rows)}; do not fly, and upload again")
    for count, (row, item) in enumerate(zip(rows, stored, strict=True), 1):
        echo = (item.frame, item.command, item.param1, item.param2, item.param3, item.param4, item.x, item.y, item.z)
        if not _same(row, echo):
            raise UploadFailed(f"number {count} of the {name} came back as {echo}, not {row}; do not fly")


def _same(sent: Row, echo: Row) -> bool:
    """PX4 keeps what it understands of an item, not its bytes: it rounds, wraps headings, and drops the unused."""
    frame, command = sent[:2]
    gaps = np.abs(np.subtract(sent, echo))
    gaps[0] = WITH_INTEGERS.get(frame, frame) != WITH_INTEGERS.get(echo[0], echo[0])
    gaps[5] = abs(math.remainder(gaps[5], 360))
    gaps[6:8] /= 100  # of 1e-7 degrees
    gaps[np.isnan(sent) & np.isnan(echo)] = 0
    columns = (2, 3, 4, 5) if frame == NO_POSITION else (*KEPT_PARAMS.get(command, ()), 6, 7, 8)
    return bool((gaps[[0, 1, *columns]] <= 0.01).all())
