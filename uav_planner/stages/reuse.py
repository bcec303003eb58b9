"""Fits an earlier path to a new query."""

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.stages.space import Space


def rejoined(space: Space, path: Floats, pins: Floats) -> Floats | None:
    """The rest of `path` from the first pin on, less the waypoints that are now blocked. Its legs may not be clear.

    None unless the path ends with the other pins.
    """
    old_pins = np.flatnonzero(path[:, 3])[-len(pins) :]
    if len(pins) < 2 or len(old_pins) < len(pins) or abs(path[old_pins[1:]] - pins[1:]).max() > 1e-3:
        return None
    section = path[old_pins[0] : old_pins[1] + 1, :3]
    legs, offsets = np.diff(section, axis=0), pins[0, :3] - section[:-1]
    shares = np.clip((offsets * legs).sum(axis=1) / ((legs * legs).sum(axis=1) + 1e-30), 0, 1)
    nearest = np.linalg.norm(offsets - shares[:, None] * legs, axis=1).argmin()
    rest = np.vstack([pins[:1], path[old_pins[0] + nearest + 1 :]])
    rest[rest[:, 3] > 0] = pins
    kept: Floats = rest[(rest[:, 3] > 0) | space.legs_clear(rest, rest)]
    return kept


def disturbed(path: Floats, settled: Floats) -> Array:
    """Whether each waypoint, or a neighbour of it, is not one of `settled`."""
    old = {tuple(waypoint) for waypoint in settled[:, :3].tolist()}
    new = [tuple(waypoint) not in old for waypoint in path[:, :3].tolist()]
    return np.convolve(new, (1, 1, 1))[1:-1] > 0
