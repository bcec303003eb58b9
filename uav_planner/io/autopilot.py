"""A plan as a mission that a PX4 multicopter flies within the limits."""

import math
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.errors import InvalidInput
from uav_planner.io.corners import cut_breaches, turning_point
from uav_planner.io.items import (
    AMSL,
    CHANGE_SPEED,
    LAND,
    MAX_ITEMS,
    NO_POSITION,
    RELATIVE,
    TAKEOFF,
    WAYPOINT,
    AutopilotMission,
    FenceCircle,
    FencePolygon,
    Item,
)
from uav_planner.io.judge import SAME_PLACE, SETTLE_S, confirmed, findings, georeference, route_of
from uav_planner.limits import TRACKING_ERROR, Stop
from uav_planner.result import Plan
from uav_planner.world import Origin, World

if TYPE_CHECKING:
    from uav_planner.planner import Planner

WIDE_RADII = (2.0, 1.0, 0.5)  # metres
LEAST_RADIUS = 0.3  # a vehicle in wind may never reach a smaller one
LEAST_TAKEOFF = 3.1  # metres; PX4 1.14 rejects a take-off to less than NAV_ACC_RAD + 1 m
LONGEST_LEG = 850.0  # metres; it also rejects legs over MIS_DIST_WPS, 900 m
ON_GROUND = 0.3  # metres; a goal lower than this is a landing
ROUGHNESS = 1.0  # metres; the most by which a cloud's points may differ in height where the vehicle stands

Visit = tuple[Floats, Stop | None]


def check_exportable(world: World, amsl: bool) -> Origin:
    """Refuse a world in which the mission's heights would mean nothing."""
    origin = georeference(world, "an autopilot mission")
    if not world.has_ground and not amsl:
        raise InvalidInput(
            "this world has no ground, so the height of home is unsure; add an elevation layer, or export with --amsl"
        )
    if amsl and world.has_ground and not world.elevation and origin.amsl == 0:
        raise InvalidInput("heights above sea level need that of the ground; set amsl in the world's origin")
    return origin


def autopilot_mission(
    plan: Plan, planner: "Planner", *, amsl: bool = False, speed: float | None = None
) -> AutopilotMission:
    """Home is the ground under the start. Heights are relative to it, or with `amsl` above sea level."""
    world = planner.world
    origin = check_exportable(world, amsl)
    start, goal = plan.waypoints[[0, -1]]
    if plan.length_m < SAME_PLACE:
        raise InvalidInput("the goal is at the start, so there is nothing to fly; move it, or add a via point")
    home = _home(planner, start)
    lands = goal[2] - world.ground(goal) < ON_GROUND
    visits = _visits(plan, home[2], lands)
    if (count := 1 + len(visits) + (speed is not None) + int(lands)) > MAX_ITEMS:
        raise InvalidInput(
            f"the mission has {count} items, and a flight controller may hold only {MAX_ITEMS}; split it in parts"
        )

    def item(command: int, point: Floats, stop: Stop | None = None, hold: float = 0.0, radius: float = 0.0) -> Item:
        lat, lon, height = origin.to_geo(point).tolist()
        heading = math.nan if stop is None or stop.yaw_deg is None else (90 - stop.yaw_deg) % 360
        alt = height if amsl else float(point[2] - home[2])
        return Item(command, AMSL if amsl else RELATIVE, (hold, radius, 0.0, heading), lat, lon, alt)

    top, warnings = _takeoff(planner, home, visits[0][0])
    items = [item(TAKEOFF, top)]
    if speed is not None:
        items.append(Item(CHANGE_SPEED, NO_POSITION, (1.0, speed, -1.0, 0.0), 0.0, 0.0, 0.0))
    turns = _turns(planner, visits)
    for (point, stop), radius in zip(visits, turns, strict=True):
        hold = max(stop.hold_s if stop else 0.0, 0.0 if radius else SETTLE_S)
        items.append(item(WAYPOINT, point, stop, hold, radius or LEAST_RADIUS))
    if lands:
        items.append(item(LAND, goal, plan.stops[-1][1]))
    pauses = sum(not radius and not stop for (_, stop), radius in zip(visits[1:-1], turns[1:-1], strict=True))
    if pauses and planner.limits.margin < TRACKING_ERROR:
        warnings.append(f"the vehicle stops at {pauses} corner(s), as the margin leaves no room to round them")

    fence: list[FencePolygon | FenceCircle] = []
    if world.zones:
        from uav_planner.io.fence import geofence

        fence, omissions = geofence(world, origin, planner.limits, plan.waypoints)
        warnings += omissions
    lat, lon, height = origin.to_geo(home).tolist()
    mission = AutopilotMission((lat, lon, height), tuple(items), tuple(fence), warnings=tuple(warnings))
    route = route_of(mission, world)
    if found := confirmed(findings(planner, route), planner, route, margin=0):  # a start may lie inside the margin
        advice = "" if found[0].breach.leg else "; take-off is straight up to the start, so move it into the open"
        raise InvalidInput(f"as an autopilot mission, {found[0]}{advice}")
    return mission


def _home(planner: "Planner", start: Floats) -> Floats:
    """Where the vehicle stands: on the ground under the start, or without one on the lowest points there."""
    world = planner.world
    if world.has_ground:
        floor = float(world.ground(start))
    else:
        reach = planner.limits.clearance + planner.limits.margin
        columns = (cloud.xyz[np.hypot(*(cloud.xyz[:, :2] - start[:2]).T) <= reach, 2] for cloud in world.points)
        under = np.concatenate([np.empty(0), *(heights[heights < start[2]] for heights in columns)])
        floor = under.min(initial=math.inf)
    if floor < planner.extent[0, 2] - ON_GROUND:
        raise InvalidInput(
            f"the take-off would begin below the bounds; lower their min z to the ground, {floor:.2f}, "
            "and keep the flight up with min_agl"
        )
    if world.has_ground:
        return np.array([*start[:2], floor])
    roughness = ROUGHNESS + max((cloud.voxel or 0 for cloud in world.points), default=0)
    for height in floor + roughness * np.linspace(0.1, 1, 10 * bool((under <= floor + ROUGHNESS).all())):
        if height < start[2] and not planner.check(climb := np.array([[*start[:2], height], start]), margin=False):
            return np.array(climb[0])
    raise InvalidInput(
        "the points show no open, level ground under the start, so a take-off cannot be verified; "
        "put the start above such a place, or add an elevation layer"
    )


def _visits(plan: Plan, ground: float, lands: bool) -> list[Visit]:
    """The waypoints in the air, with more along any leg that is too long for PX4."""
    stops = dict(plan.stops)
    visits: list[Visit] = [(point, stops.get(row)) for row, point in enumerate(plan.waypoints)]
    if len(visits) > 1 and math.dist(visits[0][0][:2], visits[1][0][:2]) < SAME_PLACE and plan.cruise[0] > 0:
        del visits[0]  # the take-off item flies this climb
    if lands:
        del visits[-1]
    if not visits or visits[0][0][2] - ground < ON_GROUND:
        raise InvalidInput("the path begins too low for an autopilot's take-off; raise the start or min_agl")
    spaced = visits[:1]
    for (a, _), (b, stop) in pairwise(visits):
        between = np.linspace(a, b, math.ceil(math.dist(a[:2], b[:2]) / LONGEST_LEG) + 1)[1:-1]
        spaced += [*((point, None) for point in between), (b, stop)]
    return spaced


def _takeoff(planner: "Planner", home: Floats, first: Floats) -> tuple[Floats, list[str]]:
    """Where the take-off item leads, and what the pilot must know of it."""
    if first[2] - home[2] >= LEAST_TAKEOFF:
        return first, []
    high = np.array([*first[:2], home[2] + LEAST_TAKEOFF])
    if not planner.check(np.array([home, high])):
        return high, []
    room = first[2] - home[2]
    return first, [f"there is room for a take-off to only {room:.1f} m; lower PX4's MIS_TAKEOFF_ALT and NAV_ACC_RAD"]


def _turns(planner: "Planner", visits: list[Visit]) -> list[float]:
    """The acceptance radius of each waypoint, or 0 where the vehicle must stop.

    A wide radius must leave the margin whole. The least one may use it up, but keeps the limits themselves.
    """
    points = np.array([point for point, _ in visits])
    radii, position = [0.0] * len(points), points[0]
    for row in range(1, len(points) - 1):
        legs, stop = points[row - 1 : row + 2], visits[row][1]
        room = 0.0 if stop else np.linalg.norm(np.diff(legs, axis=0), axis=1).min() / 2
        choices = [*((radius, True) for radius in WIDE_RADII if radius <= room), (LEAST_RADIUS, False)]
        safe = (
            radius for radius, margin in choices if not cut_breaches(planner, legs, position, radius, margin=margin)
        )
        radii[row] = 0.0 if stop and stop.hold_s >= SETTLE_S else next(safe, 0.0)
        position = turning_point(position, points[row], radii[row]) if radii[row] else points[row]
    return radii
