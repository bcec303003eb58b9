"""Queries on the forest of convex solids: `nodes` from kernels.tree, and the shapes in `data`."""

import math
from typing import Any

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.jit import inner
from uav_planner.kernels.shapes import POST, PRISM, approach, box_round, from_footprint, from_shape, load, upright_box
from uav_planner.kernels.vectors import FAR, UP, Vector, along, between, dot, minus, put, vector

FREE, COLUMN, MIXED, BLOCKED = range(4)  # what a box of space is; a COLUMN is mixed, but alike at every height


@inner
def _reciprocal(leg: Vector) -> Vector:
    return 1 / (leg[0] + 1e-200), 1 / (leg[1] + 1e-200), 1 / (leg[2] + 1e-200)


@inner
def _crossing(node: Any, a: Vector, reciprocal: Vector, reach: float) -> tuple[float, float]:
    """The span of t in which a leg is inside a node's box grown by `reach`; reversed if it never is."""
    x0, x1 = (node.low[0] - reach - a[0]) * reciprocal[0], (node.high[0] + reach - a[0]) * reciprocal[0]
    y0, y1 = (node.low[1] - reach - a[1]) * reciprocal[1], (node.high[1] + reach - a[1]) * reciprocal[1]
    z0, z1 = (node.low[2] - reach - a[2]) * reciprocal[2], (node.high[2] + reach - a[2]) * reciprocal[2]
    return max(min(x0, x1), min(y0, y1), min(z0, z1), 0.0), min(max(x0, x1), max(y0, y1), max(z0, z1), 1.0)


@inner
def _is_beyond(node: Any, a: Vector, leg: Vector, t0: float, t1: float, reach: float) -> bool:
    """Whether a small box is out of reach after all. In a dense cloud, the corners of the grown ones hold many."""
    if max(node.high[0] - node.low[0], node.high[1] - node.low[1]) > reach:
        return False
    return approach(PRISM, upright_box(vector(node.low), vector(node.high)), a, leg, t0, t1, reach)[0] >= reach


@inner
def nearest_solid(
    nodes: Array, data: Floats, a: Vector, b: Vector, reach: float, enough: float, leaving: bool
) -> tuple[float, float, Vector]:
    """The least signed distance from leg ab to any solid, at most `reach`, with its t and normal.

    It returns as soon as it finds one under `enough`. With `leaving`, solids that the leg only moves away from do
    not count.
    """
    leg = minus(b, a)
    reciprocal = _reciprocal(leg)
    nearest = (reach, 0.0, UP)
    i = 0
    while i < len(nodes):
        node = nodes[i]
        t0, t1 = _crossing(node, a, reciprocal, max(nearest[0], 0.0))
        if t0 > t1 or (node.kind <= POST and _is_beyond(node, a, leg, t0, t1, nearest[0])):
            i += node.size
            continue
        i += 1
        for item in range(node.count):
            shape = load(data, node.kind, node.first, item)
            found = approach(node.kind, shape, a, leg, t0, t1, nearest[0])
            if found[0] < nearest[0] and not (leaving and found[0] > from_shape(node.kind, shape, a)[0] - 1e-6):
                nearest = found
                if nearest[0] < enough:
                    return nearest
    return nearest


@inner
def _gap(low: Vector, high: Vector, other_low: Vector, other_high: Vector) -> Vector:
    return (
        max(low[0] - other_high[0], other_low[0] - high[0], 0.0),
        max(low[1] - other_high[1], other_low[1] - high[1], 0.0),
        max(low[2] - other_high[2], other_low[2] - high[2], 0.0),
    )


@inner
def nearest_by_sample(nodes: Array, data: Floats, a: Vector, b: Vector, reach: float, samples: Floats) -> None:
    """Rows of `samples` are (normal, distance) at the middles of equal parts of leg ab. Lower them to the solids'.

    This feeds a cost and not a limit, so a small cluster of solids counts as its box.
    """
    leg, count = minus(b, a), len(samples)
    reciprocal = _reciprocal(leg)
    i = 0
    while i < len(nodes):
        node = nodes[i]
        t0, t1 = _crossing(node, a, reciprocal, reach)
        first, last = (math.ceil(t0 * count - 0.5), math.floor(t1 * count - 0.5)) if t0 <= t1 else (0, -1)
        low, high = vector(node.low), vector(node.high)
        size = minus(high, low)
        lump = node.count != 1 and max(size[0], size[1]) < reach / 4 and not reach / 4 < size[2] < FAR / 10
        descend = not (lump or node.count) and last - first > 8
        for k in range(first, first if descend else last + 1):
            p = along(a, leg, (k + 0.5) / count)
            gap = _gap(p, p, low, high)
            if samples[k, 3] <= 0 or dot(gap, gap) >= samples[k, 3] ** 2:
                continue
            if not (lump or node.count):
                descend = True
                break
            for item in range(1 if lump else node.count):
                kind = PRISM if lump else node.kind
                shape = upright_box(low, high) if lump else load(data, kind, node.first, item)
                distance, normal = from_shape(kind, shape, p)
                if distance < samples[k, 3]:
                    samples[k, 3] = distance
                    put(samples, k, normal)
        i += 1 if descend else node.size


@inner
def survey(nodes: Array, data: Floats, low: Vector, high: Vector, clearance: float) -> int:
    """What a box of space is. FREE and BLOCKED are certain; so is COLUMN, in a box no wider than two clearances."""
    centre = between(low, high, 0.5)
    radius = math.hypot(high[0] - low[0], high[1] - low[1]) / 2
    narrow = max(high[0] - low[0], high[1] - low[1]) <= 2 * clearance
    state = FREE
    i = 0
    while i < len(nodes):
        node = nodes[i]
        # Once its kind is settled, only a solid that reaches its farthest corner can tell more.
        unsettled = state == FREE or (state == COLUMN and narrow)
        inner_low, inner_high = (low, high) if unsettled else (high, low)
        x, y, z = _gap(inner_low, inner_high, vector(node.low), vector(node.high))
        if x * x + y * y + z * z >= clearance * clearance:
            i += node.size
            continue
        i += 1
        for item in range(node.count):
            shape = load(data, node.kind, node.first, item)
            if unsettled:
                shape_low, shape_high = box_round(node.kind, shape)
                x, y, z = _gap(low, high, shape_low, shape_high)
                flat = max(math.sqrt(x * x + y * y), from_footprint(node.kind, shape, centre[0], centre[1])[0] - radius)
                if flat * flat + z * z >= clearance * clearance:
                    continue
                state = max(state, COLUMN if shape[7] <= low[2] and shape[8] >= high[2] else MIXED)
            z = max(shape[7] - low[2], high[2] - shape[8], 0.0)
            for corner in range(4):
                x, y = high[0] if corner & 1 else low[0], high[1] if corner & 2 else low[1]
                flat = max(from_footprint(node.kind, shape, x, y)[0], 0.0)
                if flat * flat + z * z >= clearance * clearance:
                    break
            else:
                return BLOCKED
    return state
