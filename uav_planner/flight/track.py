"""A polyline made flyable: corners rounded by arcs, and the greatest safe speed at every point."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from uav_planner.arrays import Floats, number
from uav_planner.limits import TRACKING_ERROR

CORNER_CUT = 0.3 * TRACKING_ERROR  # the rest of the tracking error is left to the vehicle
VIA_CUT = 0.03
WOBBLE = 0.02  # a waypoint this close to the line past it is no corner
TURN_SHARE = 0.8  # of the acceleration, for turning; 0.6 of it then remains for changing speed
REVERSAL = math.radians(170)  # sharper turns have no arc: the vehicle stops at the corner


def _rate(default: float, high: float, text: str) -> Any:
    return field(default=default, metadata={"range": (0.1, high), "help": text})


@dataclass(frozen=True)
class Envelope:
    """How briskly to fly. The fields' metadata also describes the ROS parameters."""

    max_speed: float = _rate(5.0, 20.0, "Greatest speed (m/s)")
    max_accel: float = _rate(2.5, 5.0, "Greatest acceleration (m/s^2), turning and braking together")
    max_climb_rate: float = _rate(2.5, 10.0, "Greatest upward speed (m/s)")
    max_descent_rate: float = _rate(1.5, 10.0, "Greatest downward speed (m/s)")
    max_yaw_rate_deg: float = _rate(45.0, 90.0, "Fastest change of heading (degrees/s)")

    def __post_init__(self) -> None:
        for rate in fields(self):
            object.__setattr__(self, rate.name, number(getattr(self, rate.name), rate.name, *rate.metadata["range"]))


class Track:
    """Straight pieces and arcs in turn, addressed by the distance along them. It ends at rest.

    The rows of `points` named in `vias` are passed within VIA_CUT, all others within CORNER_CUT.
    """

    def __init__(self, points: Floats, envelope: Envelope, vias: Collection[int] = ()) -> None:
        rows = _corners(points, vias)
        corners, is_via = points[rows], np.isin(rows, list(vias))
        legs = np.diff(corners, axis=0)
        spans = np.linalg.norm(legs, axis=1)
        ways = _unit(legs)

        cosines = np.clip(np.sum(ways[:-1] * ways[1:], axis=1), -1, 1)
        turns = np.maximum(np.arccos(cosines), 1e-6)
        cuts = np.where(is_via[1:-1], VIA_CUT, CORNER_CUT - WOBBLE)
        reach = np.minimum(cuts / np.tan(turns / 4), np.minimum(spans[:-1], spans[1:]) / 2)  # corner to end of arc
        reach[turns > REVERSAL] = 0
        radii = reach / np.tan(turns / 2)
        trims = np.pad(reach, 1)

        self._starts = _alternate(corners[:-1] + ways * trims[:-1, None], corners[1:-1] - ways[:-1] * reach[:, None])
        self._tangents = _alternate(ways, ways[:-1])
        self._normals = _alternate(0 * ways, _unit(ways[1:] - ways[:-1] * cosines[:, None]))
        self._curvatures = _alternate(0 * spans, 1 / np.maximum(radii, 1e-12))
        self._lengths = _alternate(np.maximum(spans - trims[:-1] - trims[1:], 0), radii * turns)
        self._ends = np.cumsum(self._lengths)
        self.length = float(self._ends[-1])
        self._vias = np.append(2 * np.flatnonzero(is_via[1:-1]) + 1, len(self._ends))  # their arcs, and the end

        # Speed per unit of the vertical limit that applies; an arc can be steeper than both of its legs.
        steep = np.maximum(ways[:, 2] / envelope.max_climb_rate, -ways[:, 2] / envelope.max_descent_rate)
        steep = _alternate(steep, np.maximum(steep[:-1], steep[1:]) / np.maximum(np.cos(turns / 2), 1e-3))
        bend = np.sqrt(self._curvatures / (TURN_SHARE * envelope.max_accel))
        self._caps = 1 / np.maximum(np.maximum(steep, bend), 1 / envelope.max_speed)
        self._accels = np.sqrt(envelope.max_accel**2 - (self._caps**2 * self._curvatures) ** 2)
        self._exits = np.zeros_like(self._caps)
        for piece in range(len(self._caps) - 1, 0, -1):
            self._exits[piece - 1] = self._limit(piece, self._lengths[piece])

    @classmethod
    def braking(cls, position: Floats, velocity: Floats, envelope: Envelope) -> "Track":
        """The straight line on which a vehicle comes to rest, however fast it is."""
        speed = np.linalg.norm(velocity)
        track = cls(np.array([position, position + velocity * speed / (2 * envelope.max_accel)]), envelope)
        track._caps[:] = speed
        return track

    def at(self, distance: float) -> tuple[Floats, Floats, Floats]:
        """Position, unit tangent, and the curvature vector."""
        piece = self._piece(distance)
        run = distance - self._ends[piece] + self._lengths[piece]
        start, tangent, normal = self._starts[piece], self._tangents[piece], self._normals[piece]
        if (curvature := self._curvatures[piece]) == 0:
            return start + run * tangent, tangent, normal
        sin, cos = math.sin(run * curvature), math.cos(run * curvature)
        position = start + (sin * tangent + (1 - cos) * normal) / curvature
        return position, cos * tangent + sin * normal, curvature * (cos * normal - sin * tangent)

    def speed_limit(self, distance: float) -> float:
        """The greatest speed from which every corner ahead, and the end, can still be made."""
        piece = self._piece(distance)
        return self._limit(piece, max(self._ends[piece] - distance, 0.0))

    def accel_limit(self, distance: float) -> float:
        """The acceleration that turning leaves for changing speed."""
        return float(self._accels[self._piece(distance)])

    def locate(self, position: Floats, after: float = 0.0) -> float:
        """The distance along the track of its point nearest to `position`, from `after` to the next via point."""
        first = self._piece(after)
        some = slice(first, self._vias[self._vias.searchsorted(first)] + 1)
        offsets, curvatures, lengths = position - self._starts[some], self._curvatures[some], self._lengths[some]
        ahead, aside = np.sum(offsets * self._tangents[some], axis=1), np.sum(offsets * self._normals[some], axis=1)
        round_arc = np.arctan2(ahead * curvatures, 1 - aside * curvatures) / np.maximum(curvatures, 1e-300)
        runs = np.clip(np.where(curvatures > 0, round_arc, ahead), 0, lengths)
        angles = runs * curvatures
        forward, inward = runs * np.sinc(angles / np.pi), runs * np.sin(angles / 2) * np.sinc(angles / math.tau)
        gaps = offsets - forward[:, None] * self._tangents[some] - inward[:, None] * self._normals[some]
        piece = np.argmin(np.linalg.norm(gaps, axis=1))
        return float(self._ends[first + piece] - lengths[piece] + runs[piece])

    def _piece(self, distance: float) -> int:
        return min(int(self._ends.searchsorted(distance)), len(self._ends) - 1)

    def _limit(self, piece: int, remaining: float) -> float:
        return min(float(self._caps[piece]), math.sqrt(self._exits[piece] ** 2 + 2 * self._accels[piece] * remaining))


def _corners(points: Floats, vias: Collection[int]) -> list[int]:
    """The rows that shape the polyline (Douglas-Peucker), so that close-spaced poses do not shrink the arcs."""
    pending = sorted({*vias, len(points) - 1}, reverse=True)
    rows = [0]
    while pending:
        first, last = rows[-1], pending[-1]
        chord, offsets = points[last] - points[first], points[first : last + 1] - points[first]
        along = np.clip(offsets @ chord / max(chord @ chord, 1e-18), 0, 1)
        gaps = np.linalg.norm(offsets - along[:, None] * chord, axis=1)
        if gaps.max() > WOBBLE:
            pending.append(first + int(gaps.argmax()))
        else:
            rows.append(pending.pop())
    return rows


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def _alternate(lines: Floats, arcs: Floats) -> Floats:
    pieces = np.empty((len(lines) + len(arcs), *lines.shape[1:]))
    pieces[::2], pieces[1::2] = lines, arcs
    return pieces
