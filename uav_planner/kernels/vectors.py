"""3D vectors as tuples, which stay in registers."""

import math

from uav_planner.arrays import Floats
from uav_planner.kernels.jit import inner

Vector = tuple[float, float, float]

FAR = 1e9  # stands for "unbounded" where infinity would turn arithmetic into NaN
ZERO = (0.0, 0.0, 0.0)
UP = (0.0, 0.0, 1.0)


@inner
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inner
def along(a: Vector, direction: Vector, distance: float) -> Vector:
    return a[0] + distance * direction[0], a[1] + distance * direction[1], a[2] + distance * direction[2]


@inner
def between(a: Vector, b: Vector, t: float) -> Vector:
    return a[0] + t * (b[0] - a[0]), a[1] + t * (b[1] - a[1]), a[2] + t * (b[2] - a[2])


@inner
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inner
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inner
def norm(a: Vector) -> float:
    return math.sqrt(a[0] * a[0] + a[1] * a[1] + a[2] * a[2])


@inner
def unit(a: Vector) -> Vector:
    """`a` scaled to length 1; the zero vector stays zero."""
    scale = 1 / max(norm(a), 1e-300)
    return a[0] * scale, a[1] * scale, a[2] * scale


@inner
def angle(a: Vector, b: Vector) -> float:
    sine, cosine = norm(cross(a, b)), dot(a, b)
    if not sine < 0.2 * cosine:
        return math.atan2(sine, cosine)
    t = sine / cosine  # most turns are slight, and this series is exact to 1e-12 and far quicker
    s = t * t
    return t * (1 - s * (1 / 3 - s * (1 / 5 - s * (1 / 7 - s * (1 / 9 - s * (1 / 11 - s * (1 / 13 - s / 15)))))))


@inner
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inner
def into_box(p: Vector, low: Vector, high: Vector) -> Vector:
    return clamp(p[0], low[0], high[0]), clamp(p[1], low[1], high[1]), clamp(p[2], low[2], high[2])


@inner
def nearest_on_leg(p: Vector, a: Vector, b: Vector) -> Vector:
    leg = minus(b, a)
    return along(a, leg, clamp(dot(minus(p, a), leg) / max(dot(leg, leg), 1e-300), 0.0, 1.0))


@inner
def vector(values: Floats) -> Vector:
    return values[0], values[1], values[2]


@inner
def row(points: Floats, i: int) -> Vector:
    return points[i, 0], points[i, 1], points[i, 2]


@inner
def put(points: Floats, i: int, p: Vector) -> None:
    points[i, 0], points[i, 1], points[i, 2] = p


@inner
def mixed(key: int) -> int:
    """A 64-bit hash step."""
    key = (key ^ key >> 32 & 0xFFFFFFFF) * 0x5851F42D4C957F2D
    return (key ^ key >> 29 & 0x7FFFFFFFF) * 0x2545F4914F6CDD1D + 1
