"""The only way out: a whole-leg check of every limit, which shares none of the search's rules or shortcuts."""

import math
from collections.abc import Iterator

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.gauge import GROUND, HIGHEST, LOWEST, SOLIDS, gauge
from uav_planner.kernels.legs import ROUNDING
from uav_planner.kernels.vectors import FAR
from uav_planner.limits import Limits
from uav_planner.result import Breach, Figures, Point
from uav_planner.stages.space import band_of
from uav_planner.world.geometry import Geometry

TOLERANCE = 1e-6  # metres or degrees; rounding
VERTICAL = 0.01  # metres by which a take-off or landing may lean, as one read from latitude and longitude does
SUNKEN = 0.25  # metres by which a vehicle that rests on the ground may seem to be below it


class Verifier:
    def __init__(self, geometry: Geometry, limits: Limits) -> None:
        self.geometry, self.limits = geometry, limits
        self.clearance = limits.clearance + limits.margin
        self.band = band_of(geometry, limits)
        self.min_agl = -math.inf if limits.min_agl is None else limits.min_agl + limits.margin
        self.box = geometry.extent + [[limits.margin], [-limits.margin]]  # noqa: RUF005 (arrays)
        self._is_fenced = bool(np.isfinite(geometry.coverage).any())

    def read(
        self, starts: Floats, ends: Floats, reach: float = 0, least_only: bool = False, leaving: bool = False
    ) -> Floats:
        """(legs, 4, 2): the value and t of each of kernels.gauge's quantities."""
        readings = np.zeros((len(starts), 4, 2))
        starts, ends = np.array(starts, order="C"), np.array(ends, order="C")
        geometry = self.geometry
        gauge(
            *geometry.forest,
            geometry.terrain,
            starts,
            ends,
            self.clearance,
            float(reach),
            least_only,
            leaving,
            readings,
        )
        if self._is_fenced:
            for t, end in enumerate((starts, ends)):
                readings[((end < geometry.coverage[0]) | (end > geometry.coverage[1])).any(axis=1), SOLIDS] = 0, t
        if not geometry.world.has_ground:
            readings[:, GROUND:, 0] = math.inf, math.inf, -math.inf
        elif geometry.world.elevation:
            readings[:, GROUND:, 0] += geometry.terrain.placement["error"] * (-1, -1, 1)
        else:
            readings[:, GROUND, 0] = readings[:, LOWEST, 0] = np.minimum(starts[:, 2], ends[:, 2])
            readings[:, GROUND, 1] = readings[:, LOWEST, 1] = ends[:, 2] < starts[:, 2]
            readings[:, HIGHEST, 0], readings[:, HIGHEST, 1] = (
                np.maximum(starts[:, 2], ends[:, 2]),
                ends[:, 2] > starts[:, 2],
            )
        return readings

    def excesses(self, starts: Floats, ends: Floats, readings: Floats) -> Floats:
        """(legs, 5, 2): the excess and t for each of LIMITS. An excess is negative where there is room."""
        found = np.empty((len(starts), 5, 2))
        found[:, :4, 1] = readings[:, :, 1]
        found[:, :HIGHEST, 0] = (self.clearance, self.clearance, max(self.min_agl, -FAR)) - readings[:, :HIGHEST, 0]
        found[:, HIGHEST, 0] = readings[:, HIGHEST, 0] - self.band[1]
        before, after = (np.maximum(self.box[0] - end, end - self.box[1]).max(axis=1) for end in (starts, ends))
        found[:, BOUNDS, 0], found[:, BOUNDS, 1] = np.maximum(before, after), after > before
        return found

    def at_points(self, points: Floats) -> Floats:
        """(n, 5): each point's excess for each of LIMITS."""
        return self.excesses(points, points, self.read(points, points))[:, :, 0]

    def easing(self, starts: Floats, ends: Floats, landing: bool = False, chained: bool = False) -> Floats:
        """`excesses` for legs that begin in breach of a limit: each may only get better.

        A leg may rise from the ground. Unless it is a `landing` in reverse, it may also move away from a solid, or
        in from the margin. `chained` legs follow one another.
        """
        depths = np.maximum(self.at_points(starts), 0)
        excused = depths.copy()
        found = self.excesses(starts, ends, self.read(starts, ends, leaving=not landing))
        rising = (np.linalg.norm(ends[:, :2] - starts[:, :2], axis=1) <= VERTICAL) & (ends[:, 2] > starts[:, 2])
        if landing:
            excused[~rising] = 0
        # Being in a solid is never excused, nor is a breach of the user's own ceiling or bounds.
        inside = excused[:, SOLIDS] >= self.clearance
        found[inside, SOLIDS, 0] = excused[inside, SOLIDS]
        excused[:, SOLIDS] = 0
        excused[:, HIGHEST] = np.minimum(excused[:, HIGHEST], self.limits.margin * (not landing))
        excused[:, BOUNDS] = np.minimum(excused[:, BOUNDS], self.limits.margin + SUNKEN * rising)
        excused[:, GROUND] = np.minimum(excused[:, GROUND], self.clearance + SUNKEN + self._slack(starts))
        excused[np.isnan(self.geometry.world.ground(starts)), GROUND] = 0  # unknown ground is a solid
        excused[~rising, LOWEST] = np.minimum(excused[~rising, LOWEST], self.limits.margin)
        # Only a short way can be an escape: along a longer one, the ground could come close again.
        lengths = np.linalg.norm(ends - starts, axis=1) * ~rising
        far = ((lengths.cumsum() if chained else lengths) > 5 * self.clearance) & ~rising
        excused[far, :BOUNDS] = 0
        found[far, SOLIDS, 0] = np.maximum(found[far, SOLIDS, 0], depths[far, SOLIDS])
        found[:, :, 0] -= excused * (1 + 1e-4)
        return found

    def _slack(self, points: Floats) -> Floats:
        """How far the combined elevation layers, which err upward, are above the true ground."""
        if len(self.geometry.world.elevation) < 2:
            return np.zeros(len(points))
        true_height = points[:, 2] - self.geometry.world.ground(points)
        slack: Floats = np.fmax(true_height - self.read(points, points)[:, LOWEST, 0], 0)
        return slack

    def inspect(self, path: Floats) -> tuple[list[Breach], Figures]:
        starts, ends = path[:-1], path[1:]
        readings = self.read(starts, ends, FAR, least_only=True)
        found = self.excesses(starts, ends, readings)
        first, last = 0, len(starts)  # the legs between take-off or escape, and landing
        if found[[0, -1], :, 0].max() > ROUNDING:
            breaks = self.at_points(path)
            first, last = self._ends(path, breaks)
            if first:
                found[:first] = self.easing(starts[:first], ends[:first], chained=True)
                found[first - 1, :, 0] = np.maximum(found[first - 1, :, 0], breaks[first])
            if last < len(starts):
                found[last:] = self.easing(ends[last:], starts[last:], landing=True)
                found[last:, :, 1] = 1 - found[last:, :, 1]
                found[last, :, 0] = np.maximum(found[last, :, 0], breaks[last])

        breaches = [
            Breach(LIMITS[limit], int(leg), _along(path, leg, found[leg, limit, 1]), float(found[leg, limit, 0]))
            for leg, limit in zip(*np.nonzero(~(found[:, :, 0] <= TOLERANCE)), strict=True)
        ]
        legs, lengths, climbs, turns = _angles(path, first, last)
        breaches += self._angle_breaches(path, legs, lengths, climbs, turns)

        distances = readings[:, :LOWEST].copy()
        distances[:first, GROUND, 0] = distances[last:, GROUND, 0] = math.inf
        if self.geometry.world.elevation and (first, last) != (0, len(starts)) and first < last:
            distances[first:last, GROUND] = self.read(starts[first:last], ends[first:last], FAR, True)[:, GROUND]
        leg, kind = np.unravel_index(distances[:, :, 0].argmin(), distances.shape[:2])
        heights = readings[first:last] if first < last else readings
        figures = Figures(
            length_m=float(np.linalg.norm(ends - starts, axis=1).sum()),
            min_clearance_m=max(float(distances[leg, kind, 0]), 0.0),
            min_clearance_at=_along(path, int(leg), distances[leg, kind, 1]),
            agl_range_m=(float(heights[:, LOWEST, 0].min()), float(heights[:, HIGHEST, 0].max()))
            if self.geometry.world.has_ground
            else None,
            steepest_climb_deg=float(climbs.max(initial=0)),
            sharpest_turn_deg=float(turns.max(initial=0)),
        )
        return sorted(breaches, key=lambda breach: breach.leg), figures

    @staticmethod
    def _ends(path: Floats, breaks: Floats) -> tuple[int, int]:
        """The waypoints at which a path first and last keeps every limit; the last only before a vertical descent."""
        broken = breaks.max(axis=1) > ROUNDING
        first = int(np.append(broken[:-1], False).argmin())
        last = len(path) - 1
        while last > first and broken[last] and math.dist(path[last, :2], path[last - 1, :2]) <= VERTICAL:
            last -= 1
        return first, last

    def _angle_breaches(
        self, path: Floats, legs: Array, lengths: Floats, climbs: Floats, turns: Floats
    ) -> Iterator[Breach]:
        limits = self.limits
        if limits.max_climb_deg is None and limits.max_turn_deg is None:
            return
        for name, numbers, excesses, t in (
            ("leg_length", legs, limits.clearance / 2 - lengths, 0.5),
            ("max_climb_deg", legs, climbs - (limits.max_climb_deg or 90), 0.5),
            ("max_turn_deg", legs[1:], turns - (limits.max_turn_deg or 180), 0.0),
        ):
            for leg, excess in zip(numbers[excesses > TOLERANCE], excesses[excesses > TOLERANCE], strict=True):
                yield Breach(name, int(leg), _along(path, leg, t), float(excess))


BOUNDS = 4
LIMITS = ("clearance", "clearance", "min_agl", "max_agl", "bounds")  # from solids, then from the ground


def _angles(path: Floats, first: int, last: int) -> tuple[Array, Floats, Floats, Floats]:
    """The numbers, lengths and climbs of the legs that have a length, and the turns between them, in degrees."""
    steps = path[first + 1 : last + 1] - path[first:last]
    lengths = np.sqrt((steps * steps).sum(axis=1))
    legs = np.flatnonzero(lengths > 1e-9)
    headings = steps[legs] / lengths[legs, None]
    climbs = np.arctan2(np.abs(headings[:, 2]), np.hypot(headings[:, 0], headings[:, 1]))
    change, mean = headings[1:] - headings[:-1], headings[1:] + headings[:-1]
    turns = 2 * np.arctan2(np.sqrt((change * change).sum(axis=1)), np.sqrt((mean * mean).sum(axis=1)))
    return legs + first, lengths[legs], np.degrees(climbs), np.degrees(turns)


def _along(path: Floats, leg: int, t: float) -> Point:
    x, y, z = (path[leg] + t * (path[leg + 1] - path[leg])).tolist()
    return x, y, z
