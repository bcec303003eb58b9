"""Moves on a stretch of neighbouring waypoints, which both hybrids use.

Next to a good path, a step that moves every waypoint almost always collides or lengthens it. A `path` here is the
(n, 3) free waypoints, and `ends` holds the start and the goal.
"""

import math

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.chance import below, log_uniform, uniform
from uav_planner.kernels.jit import inner


@inner
def copy_row(source: Floats, row: int, target: Floats, target_row: int) -> None:
    """Copy one path between populations. Slice assignment takes seconds to compile."""
    for point in range(source.shape[1]):
        for axis in range(3):
            target[target_row, point, axis] = source[row, point, axis]


@inner
def stretch(stream: Array, count: int) -> tuple[int, int]:
    """A random range of waypoints. Short ones and long ones are both common."""
    width = int(log_uniform(stream, 1.0, count + 0.99)) if uniform(stream) < 0.4 else 1 + below(stream, count)
    first = below(stream, count + width - 1) - width + 1
    return (first if first > 0 else 0), (first + width if first + width < count else count)


@inner
def approach(path: Floats, target: Floats, first: int, stop: int, share: float) -> None:
    """X + r (target - X) on a stretch. With r = 1 it splices the target's stretch in."""
    for point in range(first, stop):
        for axis in range(3):
            path[point, axis] += share * (target[point, axis] - path[point, axis])


@inner
def reshape(path: Floats, ends: Floats, stream: Array, least: float, most: float) -> None:
    """Straighten a stretch, swell it, or shift it by `least` to `most` of its chord.

    Most moves are only horizontal or only vertical, since a path is often already right in the other plane.
    """
    first, stop = stretch(stream, len(path))
    before = path[first - 1] if first > 0 else ends[0]
    after = path[stop] if stop < len(path) else ends[1]
    plane = uniform(stream)
    axes = range(2 if plane < 0.2 else 0, 2 if plane > 0.45 else 3)
    chord = math.sqrt((after[0] - before[0]) ** 2 + (after[1] - before[1]) ** 2 + (after[2] - before[2]) ** 2)
    if uniform(stream) < 0.4:
        kind, share = uniform(stream), log_uniform(stream, 0.1, 1.0)
        share = 1.0 if kind < 0.3 else -share / 2 if kind < 0.7 else share
        for point in range(first, stop):
            along = (point - first + 1) / (stop - first + 1)
            for axis in axes:
                path[point, axis] += share * (before[axis] + along * (after[axis] - before[axis]) - path[point, axis])
        return
    size = chord * log_uniform(stream, least, most)
    peak = first + below(stream, stop - first)
    flat = uniform(stream) < 0.5
    for axis in axes:
        step = size * (2 * uniform(stream) - 1)
        for point in range(first, stop):
            tent = (point - first + 1) / (peak - first + 1) if point <= peak else (stop - point) / (stop - peak)
            path[point, axis] += step if flat else step * tent
