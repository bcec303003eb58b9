"""Turns cylinders, boxes and zones into solids."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.errors import InvalidInput
from uav_planner.kernels.shapes import PRISM, TRIANGLE
from uav_planner.kernels.vectors import FAR
from uav_planner.world.forest import Forest, join, plant, prisms, upright_prisms
from uav_planner.world.layers import Agl, Boxes, Zone

# For (n, 2) places and radii: rows of the ground there, and the lowest and highest that it may be within the radius.
GroundRange = Callable[[Floats, Floats | float], Floats]

OUTSIDE = 1e3  # metres; the thickness of what surrounds a keep-in zone, whose box also limits the extent
STEP = 0.1  # clearances; what follows the terrain is cut into pieces over which the ground varies this little,
MAX_PIECES = 200_000  # or else into this many


def cylinder_solids(cylinders: Floats, ground: Callable[[Floats], Floats]) -> Forest:
    """A cylinder on unknown ground has no top."""
    axes = cylinders[:, :2]
    rows = prisms(axes, np.zeros_like(axes), -FAR, np.fmin(ground(axes) + cylinders[:, 3], FAR))
    rows[:, 6] = cylinders[:, 2]
    return plant(rows, PRISM)


def box_solids(layer: Boxes) -> Forest:
    solids = [plant(upright_prisms(layer.corners[:, :3], layer.corners[:, 3:]), PRISM)]
    if layer.known:
        known = np.array([layer.known.min, layer.known.max])
        slabs = np.tile(known + [[-OUTSIDE], [OUTSIDE]], (6, 1, 1))  # noqa: RUF005 (arrays)
        for slab, (side, axis) in zip(slabs, np.ndindex(2, 3), strict=True):
            slab[1 - side, axis] = known[side, axis]
        solids.append(plant(upright_prisms(slabs[:, 0], slabs[:, 1]), PRISM))
    return join(solids)


def zone_solids(zones: Sequence[Zone], ground: GroundRange | None, clearance: float) -> Forest:
    """`ground` is None in a world that has none."""
    return plant(np.vstack([_zone_triangles(zone, ground, clearance) for zone in zones]), TRIANGLE)


def _zone_triangles(zone: Zone, ground: GroundRange | None, clearance: float) -> Floats:
    import shapely

    levels = (zone.floor, zone.ceiling)
    if ground is None and any(isinstance(level, Agl) for level in levels):
        raise InvalidInput("a zone has an agl height, but a world of points has no ground; give it as z or amsl")
    shape = zone.polygon
    x0, y0, x1, y1 = shape.bounds
    inside = _triangles(shape)
    lowest = highest = np.zeros(len(inside))
    if ground is not None:
        if any(isinstance(level, Agl) for level in levels):
            inside = cut_up(inside, _discs_round, _half_triangles, ground, clearance)
        _, lowest, highest = ground(*_discs_round(inside)).T
        if zone.ceiling.metres <= 0 if isinstance(zone.ceiling, Agl) else _buried(zone, ground):
            raise InvalidInput("a zone lies wholly underground; its floor and ceiling are z unless given as {agl: N}")

    def level(value: float | Agl, ground_z: Floats) -> Floats:
        heights: Floats = np.clip(ground_z + value.metres if isinstance(value, Agl) else value, -FAR, FAR)
        return heights

    def extruded(triangles: Floats, bottom: Floats | float, top: Floats | float) -> Floats:
        rows = triangles.copy()
        rows[:, 7], rows[:, 8] = bottom, top
        solid: Floats = rows[rows[:, 7] < rows[:, 8]]
        return solid

    if zone.keep == "out":
        return extruded(inside, level(zone.floor, lowest), level(zone.ceiling, highest))
    outside = _triangles(shapely.box(x0 - OUTSIDE, y0 - OUTSIDE, x1 + OUTSIDE, y1 + OUTSIDE) - shape)
    under, over = extruded(inside, -FAR, level(zone.floor, highest)), extruded(inside, level(zone.ceiling, lowest), FAR)
    return np.vstack([extruded(outside, -FAR, FAR), under, over])


def cut_up(
    pieces: Floats,
    discs: Callable[[Floats], tuple[Floats, Floats]],
    halve: Callable[[Floats], Floats],
    ground: GroundRange,
    clearance: float,
    most: int = MAX_PIECES,
) -> Floats:
    """Halve the pieces with uneven ground in the `discs` round them, until it is even or they are too many."""
    done: list[Floats] = []
    count = len(pieces)
    while len(pieces):
        centres, radii = discs(pieces)
        _, lowest, highest = ground(centres, radii).T
        uneven = (highest > lowest + 2 * STEP * clearance) & (radii > STEP * clearance / 2)
        count += int(uneven.sum())
        uneven &= count <= most
        done.append(pieces[~uneven])
        pieces = halve(pieces[uneven])
    return np.vstack([pieces, *done])


def _discs_round(triangles: Floats) -> tuple[Floats, Floats]:
    corners = triangles[:, :6].reshape(-1, 3, 2)
    centres = (corners.min(1) + corners.max(1)) / 2
    return centres, np.linalg.norm(corners - centres[:, None], axis=2).max(1)


def _half_triangles(triangles: Floats) -> Floats:
    """Rows of kind TRIANGLE, each cut across its longest edge."""
    rows, corners = np.arange(len(triangles)), triangles[:, :6].reshape(-1, 3, 2)
    longest = np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2).argmax(axis=1)
    a, b, c = (corners[rows, (longest + turn) % 3] for turn in range(3))
    return np.vstack([np.hstack([*half, triangles[:, 6:]]) for half in ((a, (a + b) / 2, c), ((a + b) / 2, b, c))])


def _buried(zone: Zone, ground: GroundRange) -> bool:
    """Whether the ground is above the ceiling all round the outline, and on a lattice inside it."""
    import shapely

    if zone.ceiling == math.inf:
        return False
    x0, y0, x1, y1 = zone.polygon.bounds
    x, y = (axis.ravel() for axis in np.meshgrid(np.linspace(x0, x1, 32), np.linspace(y0, y1, 32)))
    outline = shapely.get_coordinates(shapely.segmentize(zone.polygon, zone.polygon.length / 256))
    heights = ground(np.vstack([outline, np.column_stack([x, y])[shapely.contains_xy(zone.polygon, x, y)]]), 0.0)[:, 0]
    return bool(zone.ceiling <= np.fmin.reduce(heights))


def _triangles(shapes: Any) -> Floats:
    import shapely

    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(shapes))
    corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
    (ux, uy), (vx, vy) = (corners[:, 1] - corners[:, 0]).T, (corners[:, 2] - corners[:, 0]).T
    area = ux * vy - uy * vx
    corners = np.where(area[:, None, None] < 0, corners[:, ::-1], corners)[area != 0]
    return np.column_stack([corners.reshape(-1, 6), np.zeros((len(corners), 3))])
