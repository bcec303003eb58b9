"""What a PX4 multicopter flies for a list of mission items, and whether that keeps the limits."""

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from uav_planner.arrays import Floats, number
from uav_planner.errors import InvalidInput
from uav_planner.io.corners import SHAPE_LIMITS, cut_breaches, turning_point
from uav_planner.io.items import LAND, LOITER_TIME, LOITER_UNLIMITED, TAKEOFF, WAYPOINT, AutopilotMission, Item
from uav_planner.result import Breach
from uav_planner.world import Origin, World

if TYPE_CHECKING:
    from uav_planner.planner import Planner

DEFAULT_RADIUS = 10.0  # metres; NAV_ACC_RAD is 2 or 10 by release, and the larger is the safe guess
SETTLE_S = 2.0  # time to come to rest on a waypoint from a metre away
SAME_PLACE = 0.02  # metres; MAVLink rounds positions to about a centimetre
ABOVE_SEA, ABOVE_HOME = (0, 5), (3, 6)  # MAV_FRAME
MULTICOPTERS = (0, 2, 3, 4, 13, 14, 15, 29, 35, 43)  # MAV_TYPE; 0 is generic
# MAV_CMD: delays, yaw, speed, relays and servos, the landing marker, regions of interest, cameras, gimbals, grippers
MOTIONLESS = frozenset(
    (80, 93, 112, 115, 178, 181, 182, 183, 184, 187, 189, 195, 196, 197, 200, 201, 202, 203, 204, 205, 206, 211, 214)
) | {260, 530, 531, 532, 534, 1000, 1001, 2000, 2001, 2003, 2500, 2501}
UNKNOWABLE = {20: "Return, whose height and way the vehicle's parameters set", 177: "a jump", 179: "a change of home"}


class Finding(NamedTuple):
    breach: Breach
    where: str = ""  # in the file's own terms, if a leg's number does not say it

    def __str__(self) -> str:
        return f"{str(self.breach).rpartition(', on leg')[0]}, {self.where}" if self.where else str(self.breach)


@dataclass
class Route:
    """A path that was read from a file."""

    waypoints: Floats
    items: list[int] = field(default_factory=list)  # for each waypoint, the mission item that it comes from
    radii: list[float] = field(default_factory=list)  # for each waypoint; 0 where the vehicle stops
    warnings: list[str] = field(default_factory=list)
    unjudged: str = ""  # why the waypoints end before the file does


def route_of(mission: AutopilotMission, world: World, default_radius: float = DEFAULT_RADIUS) -> Route:
    """Follow the items from home, up to the first whose motion is unknown."""
    origin = georeference(world, "an autopilot mission")
    if mission.vehicle_type not in MULTICOPTERS:
        raise InvalidInput(f"vehicleType {mission.vehicle_type} is no multicopter, so its turns cannot be judged")
    home, warnings = origin.to_world(mission.home), []
    if np.isfinite(ground := float(world.ground(home))):
        # The vehicle measures from where it stands, whatever height the ground station guessed for that place.
        if abs(ground - home[2]) > 1:
            stated, mapped = mission.home[2], ground + origin.amsl
            warnings.append(f"home is at {stated:.1f} m AMSL in the file, but the map's {mapped:.1f} m was used")
        home[2] = ground

    steps, unjudged, landed = [(home, 0, 0.0)], "", False
    for index, item in enumerate(mission.items, 1):
        if item.command in MOTIONLESS:
            continue
        if cause := _why_unknown(item, landed, flying=len(steps) > 1):
            unjudged = f"item {index} is {cause}; its motion cannot be judged, so replace it with waypoints"
            break
        here = steps[-1][0]
        target = _target(item, index, here, home, origin)
        if len(steps) == 1:
            steps.append((np.array([*home[:2], target[2]]), index, default_radius))
        if landed := item.command == LAND:  # PX4 flies there level, then descends to the ground
            steps.append((np.array([*target[:2], here[2]]), index, 0.0))
            target[2] = np.nan_to_num(world.ground(target), nan=target[2])
        steps.append((target, index, _radius(item, default_radius)))

    points, items, radii = [home], [0], [0.0]
    for point, index, radius in steps[1:]:
        if math.dist(point[:2], points[-1][:2]) < SAME_PLACE:
            point = np.array([*points[-1][:2], point[2]])
        if math.dist(point, points[-1]) >= SAME_PLACE:
            points.append(point)
            items.append(index)
            radii.append(radius)
        else:
            radii[-1] = min(radii[-1], radius)
    if len(points) < 2:
        raise InvalidInput(unjudged or "the mission has no waypoints; give a file with a path in it")
    return Route(np.array(points), items, radii, warnings, unjudged)


def georeference(world: World, purpose: str) -> Origin:
    if world.origin is None:
        raise InvalidInput(
            f"{purpose} needs a georeferenced world; add origin: {{lat: ..., lon: ..., amsl: ...}} under world"
        )
    return world.origin


def _why_unknown(item: Item, landed: bool, flying: bool) -> str:
    if item.command not in (WAYPOINT, LOITER_UNLIMITED, LOITER_TIME, LAND, TAKEOFF):
        return UNKNOWABLE.get(item.command, f"command {item.command}")
    if item.frame not in ABOVE_SEA + ABOVE_HOME:
        return f"in frame {item.frame}, whose heights are neither AMSL nor relative to home"
    if landed:
        return "flown after a landing"
    if item.command == (TAKEOFF if flying else LAND):
        return "a take-off in the air" if flying else "a landing before any take-off"
    return ""


def _radius(item: Item, default: float) -> float:
    """The acceptance radius, or 0 if the vehicle comes to rest. A hold counts from when it enters the radius."""
    radius = item.params[1] if item.command == WAYPOINT and item.params[1] > 0 else default
    holds = item.command != TAKEOFF and item.params[0] >= SETTLE_S * math.sqrt(max(radius, 1))
    return 0.0 if holds or item.command in (LAND, LOITER_UNLIMITED) else radius


def _target(item: Item, index: int, here: Floats, home: Floats, origin: Origin) -> Floats:
    height = number(item.alt, f"the height of item {index}")
    z = height + (home[2] if item.frame in ABOVE_HOME else -origin.amsl)
    if item.command in (TAKEOFF, LAND) and math.isnan(item.lat + item.lon):
        return np.array([*here[:2], z])
    lat = number(item.lat, f"the latitude of item {index}", -90, 90)
    lon = number(item.lon, f"the longitude of item {index}", -180, 180)
    if lat == lon == 0:  # ArduPilot reads this as "here", and PX4 as a place in the Atlantic
        raise InvalidInput(f"item {index} is at latitude 0, longitude 0; give it a position")
    return np.array([*origin.to_world([lat, lon, 0])[:2], z])


def findings(planner: "Planner", route: Route) -> list[Finding]:
    """Every breach along the legs; for an autopilot mission also those in the corners that it cuts."""
    points = route.waypoints
    if not route.items:
        return [Finding(breach) for breach in planner.check(points)]

    # A climb over home, and any descent in the same place after it, is all take-off.
    top = max(1, int(np.logical_and.accumulate((points[1:-1, :2] == points[0, :2]).all(axis=1)).sum()))
    climb = np.array([points[0], points[1 + points[1 : top + 1, 2].argmax()]])
    breaches = [replace(b, leg=b.leg and b.leg + top - 1) for b in planner.check(np.vstack([points[0], points[top:]]))]
    if top > 1:
        breaches = [b for b in planner.check(climb) if b not in breaches and b.limit not in SHAPE_LIMITS] + breaches
    found = [Finding(breach, f"on the way to item {route.items[breach.leg + 1]}") for breach in breaches]

    reported = {(breach.limit, breach.leg) for breach in breaches}
    position = points[0]
    for row in range(1, len(points) - 1):
        radius = route.radii[row]
        if radius == 0 or row < top:
            position = points[row]
            continue
        for breach in cut_breaches(planner, points[row - 1 : row + 2], position, radius):
            if not {(breach.limit, row - 1), (breach.limit, row)} & reported:
                where = f"where PX4 turns early at item {route.items[row]} (acceptance radius {radius:g} m)"
                found.append(Finding(replace(breach, leg=row), where))
        position = turning_point(position, points[row], radius)
    return sorted(found, key=lambda finding: finding.breach.leg)


def confirmed(found: list[Finding], planner: "Planner", route: Route, margin: float) -> list[Finding]:
    """Those findings that remain if the path is taken to have been planned with another margin."""
    if not found:
        return []
    other = planner.with_limits(replace(planner.limits, margin=margin))
    places = {(finding.breach.limit, finding.breach.leg) for finding in findings(other, route)}
    return [finding for finding in found if (finding.breach.limit, finding.breach.leg) in places]
