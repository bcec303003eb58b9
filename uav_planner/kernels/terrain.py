"""The ground: a bilinear surface on a raster's own lattice.

Positions on it are (u, v), in cells, shifted so that patch (j, i) spans [i, i + 1] x [j, j + 1] and has the heights
of rows j - 1, j and columns i - 1, i at its corners. A pyramid holds the lowest, highest and steepest known
ground in square blocks of patches, and whether any is unknown.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.jit import inner, kernel
from uav_planner.kernels.vectors import FAR, Vector, clamp

BASE_LEVEL = 2  # the pyramid's smallest blocks are 2^2 patches wide

PLACEMENT = np.dtype(
    [
        ("centre", "f8", 2),
        ("half_size", "f8", 2),
        ("warp", "f8", (15, 2)),  # see world.warp
        ("cell", "f8", 2),  # metres
        ("straight", "f8"),  # metres over which a leg may be taken as straight in (u, v)
        ("error", "f8"),  # metres of height that the warp may be off, beyond rounding
        ("levels", "i8", (32, 2)),  # each level's first row in the pyramid, and its width
    ],
    align=True,
)


class Terrain(NamedTuple):
    """Empty arrays mean that there is none. `high` and `low` differ only where layers had to be resampled."""

    placement: Array
    high: Array
    low: Array
    pyramid: Array


@inner
def locate(placement: Array, x: float, y: float) -> tuple[float, float]:
    place = placement[0]
    x, y = (x - place.centre[0]) / place.half_size[0], (y - place.centre[1]) / place.half_size[1]
    if not max(abs(x), abs(y)) < 1.5:  # the polynomial could bend back from afar
        return -FAR, -FAR
    u = v = 0.0
    term = 14
    for i in range(5):  # Horner's rule in x, over Horner's rule in y
        inner_u = inner_v = 0.0
        for _ in range(i + 1):
            inner_u, inner_v = inner_u * y + place.warp[term, 0], inner_v * y + place.warp[term, 1]
            term -= 1
        u, v = u * x + inner_u, v * x + inner_v
    return u + 0.5, v + 0.5


@inner
def patch(heights: Array, i: int, j: int) -> tuple[float, float, float, float]:
    """(h, hu, hv, twist): the height at (u, v) from the patch's corner is h + hu u + hv v + twist u v."""
    rows, cols = heights.shape
    i0, i1 = np.uint64(min(max(i - 1, 0), cols - 1)), np.uint64(min(max(i, 0), cols - 1))
    j0, j1 = np.uint64(min(max(j - 1, 0), rows - 1)), np.uint64(min(max(j, 0), rows - 1))
    h, east, north = np.float64(heights[j0, i0]), np.float64(heights[j0, i1]), np.float64(heights[j1, i0])
    return h, east - h, north - h, heights[j1, i1] - east - north + h


@inner
def inside_by(terrain: Terrain, u: float, v: float) -> float:
    """Metres to the raster's edge; negative beyond it."""
    rows, cols = terrain.high.shape
    cell = terrain.placement[0].cell
    return min(min(u - 0.5, cols + 0.5 - u) * cell[0], min(v - 0.5, rows + 0.5 - v) * cell[1])


@inner
def _bilinear(heights: Array, u: float, v: float) -> float:
    h, hu, hv, twist = patch(heights, int(u), int(v))
    u, v = u - int(u), v - int(v)
    return h + hu * u + (hv + twist * u) * v


@inner
def height_at(terrain: Terrain, x: float, y: float) -> float:
    """NaN where unknown."""
    u, v = locate(terrain.placement, x, y)
    return math.nan if inside_by(terrain, u, v) < -1e-6 else _bilinear(terrain.high, u, v)


@inner
def blocks_round(terrain: Terrain, u0: float, v0: float, u1: float, v1: float, reach: float) -> tuple[int, ...]:
    """(level, first i, first j, last i, last j) of up to 3 x 3 blocks that hold all within `reach` metres of a box."""
    cell = terrain.placement[0].cell
    rows, cols = terrain.high.shape
    du, dv = reach / cell[0] + 0.05, reach / cell[1] + 0.05
    i0, i1 = int(clamp(min(u0, u1) - du, 0.0, cols)), int(clamp(max(u0, u1) + du, 0.0, cols))
    j0, j1 = int(clamp(min(v0, v1) - dv, 0.0, rows)), int(clamp(max(v0, v1) + dv, 0.0, rows))
    level = BASE_LEVEL
    while max((i1 >> level) - (i0 >> level), (j1 >> level) - (j0 >> level)) > 2:
        level += 1
    return level, i0 >> level, j0 >> level, i1 >> level, j1 >> level


@inner
def relief(terrain: Terrain, u0: float, v0: float, u1: float, v1: float, reach: float) -> tuple[float, ...]:
    """Bounds on (lowest, highest, steepest, unknown) within `reach` metres of the box with these corners."""
    place = terrain.placement[0]
    level, i0, j0, i1, j1 = blocks_round(terrain, u0, v0, u1, v1, reach)
    lowest, highest, steepest, unknown = math.inf, -math.inf, 0.0, 0.0
    for j in range(j0, j1 + 1):
        for i in range(i0, i1 + 1):
            block = place.levels[level, 0] + j * place.levels[level, 1] + i
            lowest, unknown = min(lowest, terrain.pyramid[block, 0]), max(unknown, terrain.pyramid[block, 3])
            highest, steepest = max(highest, terrain.pyramid[block, 1]), max(steepest, terrain.pyramid[block, 2])
    return lowest, highest, steepest, unknown


@inner
def _is_whole(terrain: Terrain, u: float, v: float, radius: float) -> bool:
    """Whether no hole within `radius` of known ground could hide a jump in height. Only a few cells are looked at."""
    du, dv = radius / terrain.placement[0].cell[0], radius / terrain.placement[0].cell[1]
    if not 1 <= max(du, dv) <= 4:
        return max(du, dv) < 1
    for j in range(math.floor(v - dv - 0.05), math.floor(v + dv + 0.05) + 1):
        for i in range(math.floor(u - du - 0.05), math.floor(u + du + 0.05) + 1):
            if math.isnan(patch(terrain.high, i, j)[3]):
                return False
    return True


@inner
def ground_round(terrain: Terrain, x: float, y: float, radius: float) -> Vector:
    """The ground at a place, and bounds on the lowest and highest within `radius` of it."""
    u, v = locate(terrain.placement, x, y)
    lowest, highest, steepest, unknown = relief(terrain, u, v, u, v, radius)
    ground = height_at(terrain, x, y)
    if ground == ground and (not unknown or _is_whole(terrain, u, v, radius)):
        slack = steepest * radius
        return ground, max(lowest, _bilinear(terrain.low, u, v) - slack), min(highest, ground + slack)
    return ground, lowest, highest


@kernel
def sample_ground(terrain: Terrain, discs: Floats, heights: Floats) -> None:
    """`ground_round` for rows of (x, y, radius)."""
    for i in range(len(discs)):
        heights[i, 0], heights[i, 1], heights[i, 2] = ground_round(terrain, discs[i, 0], discs[i, 1], discs[i, 2])


@inner
def _steepest(place: Any, hu: float, hv: float, twist: float) -> float:
    gu, gv = max(abs(hu), abs(hu + twist)) / place.cell[0], max(abs(hv), abs(hv + twist)) / place.cell[1]
    return math.sqrt(gu * gu + gv * gv) * 1.000001


@kernel
def fill_pyramid(terrain: Terrain) -> None:
    """Fill a pyramid that starts as (inf, -inf, 0, 0)."""
    place, pyramid = terrain.placement[0], terrain.pyramid
    rows, cols = terrain.high.shape
    for j in range(rows + 1):
        for i in range(cols + 1):
            block = (j >> BASE_LEVEL) * place.levels[BASE_LEVEL, 1] + (i >> BASE_LEVEL)
            h, hu, hv, twist = patch(terrain.high, i, j)
            if twist != twist:
                pyramid[block, 3] = 1
                continue
            pyramid[block, 1] = max(pyramid[block, 1], h + max(0.0, hu, hv, hu + hv + twist))
            pyramid[block, 2] = max(pyramid[block, 2], _steepest(place, hu, hv, twist))
            if terrain.low.ctypes.data != terrain.high.ctypes.data:
                h, hu, hv, twist = patch(terrain.low, i, j)
                pyramid[block, 2] = max(pyramid[block, 2], _steepest(place, hu, hv, twist))
            pyramid[block, 0] = min(pyramid[block, 0], h + min(0.0, hu, hv, hu + hv + twist))
    for level in range(BASE_LEVEL, len(place.levels) - 1):
        for j in range((rows >> level) + 1):
            for i in range((cols >> level) + 1):
                child = place.levels[level, 0] + j * place.levels[level, 1] + i
                block = place.levels[level + 1, 0] + (j >> 1) * place.levels[level + 1, 1] + (i >> 1)
                pyramid[block, 0] = min(pyramid[block, 0], pyramid[child, 0])
                for column in range(1, 4):
                    pyramid[block, column] = max(pyramid[block, column], pyramid[child, column])
