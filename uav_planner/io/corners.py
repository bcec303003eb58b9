"""The corners that PX4 cuts.

A multicopter turns toward the next waypoint as soon as it is within the acceptance radius of this one, measured
level, and within NAV_MC_ALT_RAD of its height. It then flies somewhere in the triangle between that place, the
waypoint and the next. At a waypoint with a hold time it brakes instead, and cuts nothing.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.result import Breach

if TYPE_CHECKING:
    from uav_planner.planner import Planner

HEIGHT_ACCEPTANCE = 0.8  # metres; the default of NAV_MC_ALT_RAD
SHAPE_LIMITS = ("max_climb_deg", "max_turn_deg", "leg_length")  # these hold for the waypoints, not for a rounded turn
MAX_RAYS = 200


def turning_point(position: Floats, corner: Floats, radius: float) -> Floats:
    """Where a vehicle that flies from `position` straight at `corner` counts it as reached."""
    back = position - corner
    return corner + back / max(1.0, math.hypot(back[0], back[1]) / radius, abs(back[2]) / HEIGHT_ACCEPTANCE)


def cut_breaches(
    planner: "Planner", legs: Floats, position: Floats, radius: float, *, margin: bool = False
) -> list[Breach]:
    """The worst breach of each limit in the turn at the middle one of three waypoints, `legs`.

    The vehicle comes either along the leg, or straight from `position`, where it left the last corner.
    """
    before, corner, after = legs
    rays: list[Floats] = []
    for source in np.unique([before, position], axis=0):
        turn = turning_point(source, corner, radius)
        count = min(math.ceil(8 * math.dist(turn, corner) / planner.limits.clearance), MAX_RAYS)
        rays.extend(np.linspace(turn, corner, count, endpoint=False))
    # One polyline sweeps the triangle. It begins and ends at the corner, so that no ray is excused as an escape.
    sweep = [corner, after, *(point for start in rays for point in (start, after)), corner]
    worst: dict[str, Breach] = {}
    for breach in sorted(planner.check(np.array(sweep), margin=margin), key=lambda breach: breach.excess):
        if breach.limit not in SHAPE_LIMITS:
            worst[breach.limit] = breach
    return list(worst.values())
