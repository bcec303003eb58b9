"""Checks the stops, and finds the take-off, escape and landing legs that lead to and from legal airspace."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.errors import GoalBlocked, GoalOutside, StartBlocked, StartOutside
from uav_planner.kernels.gauge import GROUND, HIGHEST, LOWEST, SOLIDS
from uav_planner.kernels.legs import ROUNDING
from uav_planner.stages.space import SPARE
from uav_planner.stages.verify import BOUNDS, SUNKEN, TOLERANCE, Verifier


@dataclass(frozen=True)
class Ends:
    head: Floats  # the waypoints before the first pin
    pins: Floats  # legal places to pass through: where cruising begins, the via points, and where it ends
    pin_of_stop: Array  # a stop that repeats the one before shares its pin
    tail: Floats  # the waypoints after the last pin
    warnings: tuple[str, ...]


def find_ends(verifier: Verifier, stops: Floats, rise: float = 0.0) -> Ends:
    """A take-off or landing reaches up to `rise` higher than it must."""
    excesses = verifier.at_points(stops)
    pins, head, tail = stops.copy(), [], []
    warnings: list[str] = []
    broken = np.flatnonzero(~(excesses.max(axis=1) <= ROUNDING))
    names = ["start", *(f"via point {i}" for i in range(1, len(stops) - 1)), "goal"]
    for i in broken:
        _require_inside(verifier, stops[i], names[i])
    for i in broken:
        point, name = stops[i], names[i]
        if i == 0:
            way = _way_in(verifier, point, excesses[i], rise, warnings)
            head, pins[0] = way[:-1], way[-1]
            continue
        top = _lift(verifier, point, excesses[i]) if name == "goal" else None
        if top is None or not _eases(verifier, point, top, landing=True):
            raise GoalBlocked(_complaint(verifier, name, point, top))
        if verifier.at_points(top[None]).max() > ROUNDING:
            raise GoalBlocked(_complaint(verifier, name, point, top))
        top = _raised(verifier, top, rise)
        tail, pins[-1] = [point], top
        warnings.append(
            f"the goal is below the flight band: the path ends with a vertical descent of {top[2] - point[2]:.2f} m"
        )
    distinct = np.append(True, np.diff(pins, axis=0).any(axis=1))
    return Ends(
        np.reshape(head, (-1, 3)), pins[distinct], np.cumsum(distinct) - 1, np.reshape(tail, (-1, 3)), tuple(warnings)
    )


def _require_inside(verifier: Verifier, point: Floats, name: str) -> None:
    geometry = verifier.geometry
    low, high = geometry.extent
    on_ground = abs(point[2] - geometry.world.ground(point)) <= SUNKEN
    within = (point >= low - (0, 0, SUNKEN * on_ground) - TOLERANCE).all() and (point <= high + TOLERANCE).all()
    if within and (geometry.world.bounds or geometry.covers(point)):
        return
    spans = ", ".join(
        f"{axis} {a:.6g} to {b:.6g}" for axis, a, b in zip("xyz", low, high, strict=True) if b - a < math.inf
    )
    what = "the bounds" if geometry.world.bounds else "the map"
    error = StartOutside if name == "start" else GoalOutside
    raise error(f"{name} {_place(point)} is outside {what} ({spans}); move it inside, or extend {what}")


def _way_in(verifier: Verifier, start: Floats, excess: Floats, rise: float, warnings: list[str]) -> list[Floats]:
    """Waypoints from a start that breaks a limit to a place that keeps them all."""
    way = [start]
    top = _lift(verifier, start, excess)
    if top is not None and _eases(verifier, start, top):
        way.append(top := _raised(verifier, top, rise))
        warnings.append(
            f"the start is below the flight band: the path begins with a vertical climb of {top[2] - start[2]:.2f} m"
        )
    excess = verifier.at_points(way[-1][None])[0]
    if excess.max() > ROUNDING:
        refuge = _escape(verifier, way[-1], float(excess.max()))
        if refuge is None:
            raise StartBlocked(_complaint(verifier, "start", start, top))
        warnings.append(
            f"{_fault(verifier, 'the start', way[-1])}: the path first moves {math.dist(way[-1], refuge):.2f} m away"
        )
        way.append(refuge)
    return way


def _raised(verifier: Verifier, top: Floats, rise: float) -> Floats:
    """The highest place, up to `rise` above a legal `top`, that has some room and a legal way up to it."""
    if not rise:
        return top
    tops, places = np.tile(top, (17, 1)), np.linspace(top, top + (0, 0, rise), 17)  # noqa: RUF005 (arrays)
    legal = verifier.excesses(tops, places, verifier.read(tops, places))[:, :, 0].max(axis=1) <= ROUNDING
    return np.array(places[max(legal.sum() - (1 if legal.all() else 2), 0)])


def _eases(verifier: Verifier, point: Floats, top: Floats, landing: bool = False) -> bool:
    return bool(verifier.easing(point[None], top[None], landing)[:, :, 0].max() <= ROUNDING)


def _lift(verifier: Verifier, point: Floats, excess: Floats) -> Floats | None:
    """The lowest place straight above a point that is high enough; None if the point is not too low."""
    if not verifier.geometry.world.has_ground or max(excess[GROUND], excess[LOWEST]) <= ROUNDING:
        return None
    spare = 2 * SPARE * verifier.clearance if verifier.geometry.world.elevation else 0.0
    agl = verifier.read(point[None], point[None])[0, LOWEST, 0]
    if not abs(agl) < 1e5:  # unknown ground
        return None
    ground = point[2] - agl
    low = max(point[2], ground + verifier.band[0] + spare, verifier.box[0, 2])
    high = min(ground + verifier.band[1], verifier.box[1, 2], low + 100 * verifier.clearance)
    for _ in range(3 if spare and low < high else 0):  # beside a slope, the clearance asks for more
        column = np.linspace([*point[:2], low], [*point[:2], high], 12)
        clear = verifier.read(column, column, verifier.clearance + spare)[:, GROUND, 0] >= verifier.clearance + spare
        if clear[0] or not clear.any():
            break
        low, high = column[clear.argmax() - 1 : clear.argmax() + 1, 2]
    else:
        low = high if spare and low < high else low
    return np.array([*point[:2], low]) if low > point[2] else None


def _escape(verifier: Verifier, point: Floats, depth: float) -> Floats | None:
    """The nearest legal place that a straight leg reaches without coming closer to anything."""
    if not depth < 2 * verifier.clearance:
        return None
    azimuths = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    pitches = np.radians([0, 20, -20, 45, -45, 70, -70])[:, None]
    ring = np.broadcast_arrays(np.cos(pitches) * np.cos(azimuths), np.cos(pitches) * np.sin(azimuths), np.sin(pitches))
    directions = np.insert(np.stack(ring, -1).reshape(-1, 3), len(azimuths), [[0, 0, 1], [0, 0, -1]], axis=0)
    least = depth + 3 * SPARE * verifier.clearance
    for distance in np.geomspace(1.005 * least, 2 * depth + 0.9 * verifier.clearance, 7):
        places = point + distance * directions
        readings = verifier.read(places, places, 2 * verifier.clearance)
        excesses = verifier.excesses(places, places, readings)[:, :, 0]
        room = np.minimum(-excesses[:, :BOUNDS].max(axis=1), verifier.clearance)
        legal = np.flatnonzero((excesses[:, :LOWEST].max(axis=1) <= 0) & (excesses.max(axis=1) <= 0))
        easing = verifier.easing(np.tile(point, (len(legal), 1)), places[legal])[:, :, 0].max(axis=1, initial=0)
        legal = legal[easing <= ROUNDING]
        for refuge in places[legal[np.argsort(-room[legal].round(9), kind="stable")[:8]]]:
            if _only_recedes(verifier, point, refuge):
                return np.array(refuge)
    return None


def _only_recedes(verifier: Verifier, point: Floats, refuge: Floats) -> bool:
    """Terrain is not convex, so a leg that is never nearer to it than at first may still come nearer again."""
    if not verifier.geometry.world.elevation:
        return True
    way = np.linspace(point, refuge, 65)
    return bool(np.diff(verifier.at_points(way)[:, GROUND].clip(0)).max() <= 0)


def _fault(verifier: Verifier, name: str, point: Floats) -> str:
    """Which limit a point breaks, and by how much."""
    limits = verifier.limits
    excess = verifier.at_points(point[None])[0]
    solid, ground, agl, highest = verifier.read(point[None], point[None])[0, :, 0]
    margin = f" plus a margin of {limits.margin:g} m" if limits.margin else ""
    clearance = f"clearance is {limits.clearance:g} m{margin}"
    if solid <= 0:
        return f"{name} is inside an obstacle, a zone or unknown space"
    if verifier.geometry.world.has_ground and np.isnan(verifier.geometry.world.ground(point)):
        return f"{name} is over ground of unknown height"
    if agl < -SUNKEN:
        return f"{name} is {-agl:.3g} m below the ground"
    if excess[HIGHEST] > ROUNDING:
        less = f" less a margin of {limits.margin:g} m" if limits.margin else ""
        about = "up to " if highest > agl + TOLERANCE else ""  # merged elevation layers
        max_agl = verifier.band[1] + limits.margin
        return f"{name} is {about}{highest:.5g} m above the ground; max_agl is {max_agl:g} m{less}"
    if excess[SOLIDS] > ROUNDING:
        return f"{name} is {solid:.3g} m from an obstacle; {clearance}"
    if excess[LOWEST] > ROUNDING:
        return f"{name} is {agl:.3g} m above the ground; min_agl is {limits.min_agl:g} m{margin}"
    if excess[GROUND] > ROUNDING:
        return f"{name} is {ground:.3g} m from the ground or the edge of its data; {clearance}"
    return f"{name} is {limits.margin - excess[BOUNDS]:.3g} m inside the bounds; margin is {limits.margin:g} m"


def _complaint(verifier: Verifier, name: str, point: Floats, top: Floats | None) -> str:
    excess = verifier.at_points(point[None])[0]
    sunken = verifier.read(point[None], point[None])[0, LOWEST, 0] < -SUNKEN
    if top is None or excess[SOLIDS] > ROUNDING or sunken:
        fault = _fault(verifier, f"{name} {_place(point)}", point)
    elif verifier.at_points(top[None]).max() > ROUNDING:
        fault = _fault(verifier, f"the lowest flight level above {name} {_place(point)}", top)
    else:
        fault = f"an obstacle is in the way between {name} {_place(point)} and the flight band above it"
    return f"{fault}; move it, or change the limits"


def _place(point: Sequence[float] | Floats) -> str:
    return "({:.2f}, {:.2f}, {:.2f})".format(*point)
