"""Distances to one convex solid. Every layer but the terrain is a union of these.

A shape is nine numbers, the last three being (radius, bottom, top):

    PRISM     x, y, cos, sin, half width, half depth    a rotated rectangle, rounded by the radius
    TRIANGLE  x0, y0, x1, y1, x2, y2                    counter-clockwise
    SLOPE     x, y, dz/dx, dz/dy, half width, half depth    a tilted sheet whose centre is at `top`

POINT and POST (a point, and all below it) are stored as three numbers and load as a PRISM.
"""

import math

from uav_planner.arrays import Floats
from uav_planner.kernels.jit import inner
from uav_planner.kernels.vectors import FAR, UP, Vector, along, clamp, dot, minus, norm, unit

Shape = tuple[float, float, float, float, float, float, float, float, float]

POINT, POST, PRISM, TRIANGLE, SLOPE = range(5)
PRECISION = 1e-8  # metres


@inner
def load(data: Floats, kind: int, first: int, item: int) -> Shape:
    """Shape number `item` of those of one kind that begin at `data[first]`."""
    i = max(first + (3 if kind <= POST else 9) * item, 0)  # which spares each number the test for a negative index
    if kind <= POST:
        return data[i], data[i + 1], 1.0, 0.0, 0.0, 0.0, 0.0, -FAR if kind == POST else data[i + 2], data[i + 2]
    return (
        data[i], data[i + 1], data[i + 2], data[i + 3], data[i + 4], data[i + 5], data[i + 6], data[i + 7], data[i + 8]
    )  # fmt: skip


@inner
def upright_box(low: Vector, high: Vector) -> Shape:
    width, depth = (high[0] - low[0]) / 2, (high[1] - low[1]) / 2
    return low[0] + width, low[1] + depth, 1.0, 0.0, width, depth, 0.0, low[2], high[2]


@inner
def box_round(kind: int, s: Shape) -> tuple[Vector, Vector]:
    if kind == TRIANGLE:
        return (min(s[0], s[2], s[4]), min(s[1], s[3], s[5]), s[7]), (
            max(s[0], s[2], s[4]),
            max(s[1], s[3], s[5]),
            s[8],
        )
    x, y = abs(s[2]) * s[4] + abs(s[3]) * s[5] + s[6], abs(s[3]) * s[4] + abs(s[2]) * s[5] + s[6]
    return (s[0] - x, s[1] - y, s[7]), (s[0] + x, s[1] + y, s[8])


@inner
def _corner(u: float, v: float) -> Vector:
    """Signed distance and normal, given how far a point is beyond each of two perpendicular faces."""
    if u > 0 and v > 0:
        distance = math.sqrt(u * u + v * v)
        return distance, u / distance, v / distance
    return (u, 1.0, 0.0) if u > v else (v, 0.0, 1.0)


@inner
def _from_edge(x: float, y: float, dx: float, dy: float) -> Vector:
    """Like `_corner`, for a point (x, y) from the start of a counter-clockwise edge; negative on its inner side."""
    squared = dx * dx + dy * dy
    t = (x * dx + y * dy) / squared
    length = math.sqrt(squared)
    side = (x * dy - y * dx) / length
    if side <= 0 or 0 <= t <= 1:
        return side, dy / length, -dx / length
    if t > 1:
        x, y = x - dx, y - dy
    distance = math.sqrt(x * x + y * y)
    return distance, x / distance, y / distance


@inner
def from_footprint(kind: int, s: Shape, x: float, y: float) -> Vector:
    """Signed distance from the shape as seen from above, and the outward normal's x and y."""
    if kind != TRIANGLE:
        u, v = (x - s[0]) * s[2] + (y - s[1]) * s[3], (y - s[1]) * s[2] - (x - s[0]) * s[3]
        distance, nu, nv = _corner(abs(u) - s[4], abs(v) - s[5])
        nu, nv = math.copysign(nu, u), math.copysign(nv, v)
        return distance - s[6], nu * s[2] - nv * s[3], nu * s[3] + nv * s[2]
    best = _from_edge(x - s[0], y - s[1], s[2] - s[0], s[3] - s[1])
    for edge in (
        _from_edge(x - s[2], y - s[3], s[4] - s[2], s[5] - s[3]),
        _from_edge(x - s[4], y - s[5], s[0] - s[4], s[1] - s[5]),
    ):
        if 0 < edge[0] < best[0] if best[0] > 0 else edge[0] > best[0]:
            best = edge
    return best


@inner
def _from_slope(s: Shape, p: Vector) -> tuple[float, Vector]:
    x, y, z, gx, gy = p[0] - s[0], p[1] - s[1], p[2] - s[8], s[2], s[3]
    rise = (z - gx * x - gy * y) / (1 + gx * gx + gy * gy)
    # The nearest point is the foot of the perpendicular, or lies on one of the edges that the foot is beyond.
    u, v = clamp(x + gx * rise, -s[4], s[4]), clamp(y + gy * rise, -s[5], s[5])
    v_on_u = clamp((y + gy * (z - gx * u)) / (1 + gy * gy), -s[5], s[5])
    u_on_v = clamp((x + gx * (z - gy * v)) / (1 + gx * gx), -s[4], s[4])
    first, second = (x - u, y - v_on_u, z - gx * u - gy * v_on_u), (x - u_on_v, y - v, z - gx * u_on_v - gy * v)
    away = first if dot(first, first) < dot(second, second) else second
    distance = norm(away)
    return distance, (away[0] / distance, away[1] / distance, away[2] / distance) if distance > 0 else UP


@inner
def from_shape(kind: int, s: Shape, p: Vector) -> tuple[float, Vector]:
    """Signed distance from a point to the shape, and its gradient."""
    if kind == SLOPE:
        return _from_slope(s, p)
    sideways, nx, ny = from_footprint(kind, s, p[0], p[1])
    above, below = p[2] - s[8], s[7] - p[2]
    distance, flat, upright = _corner(sideways, max(above, below))
    return distance, (nx * flat, ny * flat, upright if above > below else -upright)


@inner
def approach(
    kind: int, s: Shape, a: Vector, leg: Vector, t0: float, t1: float, reach: float
) -> tuple[float, float, Vector]:
    """The least signed distance of a + t leg, t0 <= t <= t1, with its t and normal; never an overestimate.

    Distance to a convex shape is convex in t, so the tangents at both ends of a bracket bound it from below. The
    search ends when that bound is tight, or exceeds `reach`.
    """
    if kind == POINT:
        away = minus(a, (s[0], s[1], s[8]))
        t = clamp(-dot(away, leg) / max(dot(leg, leg), 1e-300), t0, t1)
        away = along(away, leg, t)
        return norm(away), t, unit(away) if dot(away, away) < reach * reach else UP
    d0, normal0 = from_shape(kind, s, along(a, leg, t0))
    slope0 = dot(normal0, leg)
    if slope0 >= 0:
        return d0, t0, normal0
    d1, normal1 = from_shape(kind, s, along(a, leg, t1))
    slope1 = dot(normal1, leg)
    if slope1 <= 0:
        return d1, t1, normal1
    bound = -FAR
    for step in range(60):
        t = clamp(t0 + (d0 - d1 + slope1 * (t1 - t0)) / (slope1 - slope0), t0, t1)
        bound = d0 + slope0 * (t - t0)
        if bound >= reach or min(d0, d1) - bound < PRECISION:
            break
        if step % 2 == 0 and d0 > 0 and d1 > 0:  # the secant on the squared distance is exact for a corner
            t = t0 + (t1 - t0) * d0 * slope0 / (d0 * slope0 - d1 * slope1)
        d, normal = from_shape(kind, s, along(a, leg, t))
        slope = dot(normal, leg)
        if slope < 0:
            t0, d0, slope0, normal0 = t, d, slope, normal
        else:
            t1, d1, slope1, normal1 = t, d, slope, normal
    # This blend of the two normals is square to the leg, even where the leg passes through the shape.
    share = slope1 / (slope1 - slope0)
    return bound, t0 if d0 < d1 else t1, along(along((0.0, 0.0, 0.0), normal0, share), normal1, 1 - share)
