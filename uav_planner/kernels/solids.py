"""Queries on the forest of convex solids: `nodes` from kernels.tree, and the shapes in `data`."""

import math
from typing import Any

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.jit import inner
from uav_planner.kernels.shapes import PRISM, approach, box_round, from_footprint, from_shape, load, upright_box
from uav_planner.kernels.vectors import UP, Vector, along, between, minus, vector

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
        if t0 > t1:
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
def nearest_by_piece(
    nodes: Array, data: Floats, a: Vector, b: Vector, piece: float, reach: float, grain: float, gaps: Floats
) -> None:
    """Lower `gaps[k]` to the distance from the k-th piece of leg ab, each `piece` long in t, to the nearest solid.

    This feeds a cost and not a limit, so a cluster of solids less than `grain` wide counts as its box.
    """
    leg = minus(b, a)
    reciprocal = _reciprocal(leg)
    i = 0
    while i < len(nodes):
        node = nodes[i]
        t0, t1 = _crossing(node, a, reciprocal, reach)
        if t0 > t1:
            i += node.size
            continue
        size = minus(vector(node.high), vector(node.low))
        lump = node.count != 1 and max(size[0], size[1]) < grain and not grain < size[2] < 1e8
        i += node.size if lump else 1
        for item in range(1 if lump else node.count):
            kind = PRISM if lump else node.kind
            shape = upright_box(vector(node.low), vector(node.high)) if lump else load(data, kind, node.first, item)
            distance, t, _ = approach(kind, shape, a, leg, t0, t1, reach)
            if distance >= reach:
                continue
            closest = min(int(t / piece), len(gaps) - 1)
            gaps[closest] = min(gaps[closest], distance)
            for step in (-1, 1):  # by convexity, any other piece is nearest at its end that faces the closest
                k = closest + step
                while 0 <= k < len(gaps):
                    if gaps[k] > distance:
                        gap = from_shape(kind, shape, along(a, leg, (k + (step < 0)) * piece))[0]
                        if gap >= reach:
                            break
                        gaps[k] = min(gaps[k], gap)
                    k += step


@inner
def _gap(low: Vector, high: Vector, other_low: Vector, other_high: Vector) -> Vector:
    return (
        max(low[0] - other_high[0], other_low[0] - high[0], 0.0),
        max(low[1] - other_high[1], other_low[1] - high[1], 0.0),
        max(low[2] - other_high[2], other_low[2] - high[2], 0.0),
    )


@inner
def survey(nodes: Array, data: Floats, low: Vector, high: Vector, clearance: float) -> int:
    """What a box of space is. FREE and BLOCKED are certain."""
    centre = between(low, high, 0.5)
    radius = math.hypot(high[0] - low[0], high[1] - low[1]) / 2
    state = FREE
    i = 0
    while i < len(nodes):
        node = nodes[i]
        # Once the box is touched, only a solid that reaches its farthest corner can tell more.
        inner_low, inner_high = (low, high) if state == FREE else (high, low)
        x, y, z = _gap(inner_low, inner_high, vector(node.low), vector(node.high))
        if x * x + y * y + z * z >= clearance * clearance:
            i += node.size
            continue
        i += 1
        for item in range(node.count):
            shape = load(data, node.kind, node.first, item)
            if state == FREE:
                shape_low, shape_high = box_round(node.kind, shape)
                x, y, z = _gap(low, high, shape_low, shape_high)
                flat = max(math.sqrt(x * x + y * y), from_footprint(node.kind, shape, centre[0], centre[1])[0] - radius)
                if flat * flat + z * z >= clearance * clearance:
                    continue
                state = COLUMN if shape[7] <= low[2] and shape[8] >= high[2] else MIXED
            z = max(shape[7] - low[2], high[2] - shape[8], 0.0)
            for corner in range(4):
                x, y = high[0] if corner & 1 else low[0], high[1] if corner & 2 else low[1]
                flat = max(from_footprint(node.kind, shape, x, y)[0], 0.0)
                if flat * flat + z * z >= clearance * clearance:
                    break
            else:
                return BLOCKED
    return state
