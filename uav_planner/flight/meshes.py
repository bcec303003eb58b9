"""The world's layers as triangles, in arrays of shape (n, 3 corners, 3) that wind anticlockwise seen from outside.

Each kind of layer is cut to a budget, which keeps what lies nearest to the flight.
"""

import logging
import math
from collections.abc import Iterator

import numpy as np
import shapely
from scipy.ndimage import map_coordinates
from scipy.spatial import cKDTree

from uav_planner.arrays import Array, Floats
from uav_planner.world import Agl, Elevation, Occupancy, Points, World, Zone

MAX_TERRAIN_CELLS = 150_000
MAX_BLOCKS = 25_000
TILE = 16  # cells on the side of a piece of terrain
FINE = 8  # cuts of each cell where the vehicle may stand, since flat triangles are not the bilinear ground
POINT_SIZE = 0.1
SIDES = 16  # of a cylinder
UNBOUNDED = 20.0  # how far an endless solid reaches above and below the flight


class Meshes:
    """`way` is the polyline that will be flown, or a guess at it."""

    def __init__(self, world: World, way: Floats) -> None:
        self._world, self._way = world, way
        along = np.append(0, np.cumsum(np.linalg.norm(np.diff(way, axis=0), axis=1)))
        steps = np.linspace(0, along[-1], 2000)
        samples = np.stack([np.interp(steps, along, axis) for axis in way.T], axis=1)
        self._near = cKDTree(np.unique(samples[:, :2], axis=0))
        self._bottom = np.nanmin([*way[:, 2], *world.ground(samples)]) - UNBOUNDED
        self._top = max(way[:, 2].max() + UNBOUNDED, world.bounds.max[2] if world.bounds else -math.inf)

    def terrain(self) -> Iterator[Floats]:
        for layer in self._world.elevation:
            yield from self._surface(layer)

    def trees(self) -> Iterator[Floats]:
        cylinders = self._world.cylinders
        x, y, radius, height = cylinders[self._nearest(cylinders, MAX_BLOCKS // 4, "cylinders")].T[..., None]
        angles = np.linspace(0, math.tau, SIDES, endpoint=False)
        rings = np.stack([x + radius * np.cos(angles), y + radius * np.sin(angles)], axis=-1)
        yield self._standing(rings, self._world.ground(np.hstack([x, y]))[:, None] + height)

    def obstacles(self) -> Iterator[Floats]:
        for grid in self._world.occupancy:
            yield self._columns(grid)
        for corners in (*map(self._cubes, self._world.points), *(layer.corners for layer in self._world.boxes)):
            corners = corners[self._nearest((corners[:, :2] + corners[:, 3:5]) / 2, MAX_BLOCKS, "boxes")]
            yield _prisms(corners[:, [[0, 1], [3, 1], [3, 4], [0, 4]]], corners[:, 2:3], corners[:, 5:])

    def zones(self) -> Iterator[Floats]:
        for zone in self._world.zones:
            shape = zone.polygon
            if self._world.elevation and Agl in (type(zone.floor), type(zone.ceiling)):
                shape = shape.segmentize(shape.length / 200)
            if zone.keep == "in":  # a wall round it, a metre thick
                shape = shape.buffer(1.0, join_style="mitre").difference(shape)
            triangles = shapely.orient_polygons(shapely.get_parts(shapely.constrained_delaunay_triangles(shape)))
            rings = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
            yield _prisms(rings, *self._levels(zone, rings))

    def _levels(self, zone: Zone, rings: Floats) -> list[Floats]:
        levels = []
        for level, endless in ((zone.floor, self._bottom), (zone.ceiling, self._top)):
            z = self._world.ground(rings) + level.metres if isinstance(level, Agl) else np.full(rings.shape[:2], level)
            levels.append(np.where(np.isfinite(z), z, endless))
        return levels

    def _surface(self, layer: Elevation) -> Iterator[Floats]:
        last = np.array(layer.heights.shape) - 1
        firsts = np.mgrid[: last[0] : TILE, : last[1] : TILE].reshape(2, -1).T
        centres = _place(layer, *(firsts + TILE / 2).T)
        radii = np.linalg.norm(centres - _place(layer, *firsts.T), axis=1)
        stood_on = np.linalg.norm(centres[:, None] - self._way[[0, -1], :2], axis=2).min(axis=1) <= 1.1 * radii
        for tile in self._nearest(centres, MAX_TERRAIN_CELLS // TILE**2, "terrain tiles"):
            cuts = FINE if stood_on[tile] else 1
            row, col = firsts[tile]
            known = layer.heights[row : row + TILE + 1, col : col + TILE + 1]
            cells = np.mgrid[: (len(known) - 1) * cuts + 1, : (known.shape[1] - 1) * cuts + 1] / cuts
            heights, holes = (map_coordinates(v, cells, float, 1) for v in (np.nan_to_num(known), np.isnan(known)))
            grid = np.dstack([_place(layer, row + cells[0], col + cells[1]), np.where(holes > 0, np.nan, heights)])
            triangles = _quads(grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1])
            triangles = triangles[np.isfinite(triangles).all(axis=(1, 2))]
            yield np.where(normals(triangles)[:, 2, None, None] < 0, triangles[:, ::-1], triangles)

    def _columns(self, grid: Occupancy) -> Floats:
        """Runs of blocked cells along each row, merged with equal runs in the rows that follow."""
        rows, cols = np.nonzero(np.diff(grid.blocked, axis=1, prepend=False, append=False))
        runs = np.stack([rows[::2], cols[1::2], cols[::2]])
        row, right, left = runs[:, np.lexsort(runs)]
        begins = np.flatnonzero(np.diff([row - np.arange(len(row)), right, left], prepend=-1).any(axis=0))
        low, left, right = row[begins], left[begins], right[begins]
        high = low + np.diff(begins, append=len(row))
        rings = np.dstack(grid.lattice(np.stack([left, right, right, left], 1), np.stack([low, low, high, high], 1)))
        rings = rings[self._nearest(rings.mean(axis=1), MAX_BLOCKS, "occupied blocks")]
        return self._standing(rings, np.nan_to_num(self._world.ground(rings), nan=0.0) + grid.height)

    def _cubes(self, cloud: Points) -> Floats:
        if cloud.voxel is None:
            low, size = cloud.xyz - POINT_SIZE / 2, POINT_SIZE
        else:
            low, size = np.unique(np.floor(cloud.xyz / cloud.voxel), axis=0) * cloud.voxel, cloud.voxel
        corners = np.hstack([low, low + size])
        if cloud.solid_below:
            corners[:, 2] = low[:, 2].min()
            if cloud.voxel:  # sorted by x, y and z: the last cube of each column stands for it
                corners = corners[np.diff(low[:, :2], axis=0, append=math.inf).any(axis=1)]
        return corners

    def _standing(self, rings: Floats, tops: Floats) -> Floats:
        feet = np.fmin.reduce(self._world.ground(rings), axis=1, keepdims=True) - 0.5
        return _prisms(rings, np.nan_to_num(feet, nan=self._bottom), np.where(np.isfinite(tops), tops, self._top))

    def _nearest(self, places: Floats, budget: int, name: str) -> Array:
        if len(places) <= budget:
            return np.arange(len(places))
        distances = self._near.query(places[:, :2], eps=0.05)[0]
        kept = np.argpartition(distances, budget)[:budget]
        logging.getLogger(__name__).warning(
            f"the Gazebo world holds {budget:,} of {len(places):,} {name}: "
            f"those within {distances[kept].max():.0f} m of the flight"
        )
        return kept


def normals(triangles: Floats) -> Floats:
    """Not of unit length."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def _place(layer: Elevation, rows: Array, cols: Array) -> Floats:
    x, y = layer.to_world(cols.ravel() + 0.5, rows.ravel() + 0.5)
    return np.stack([x, y], axis=-1).reshape(*rows.shape, 2)


def _quads(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    return np.stack([a, b, c, a, c, d], axis=-2).reshape(-1, 3, 3)


def _prisms(rings: Floats, bottoms: Floats, tops: Floats) -> Floats:
    """`rings` is (n, corners, 2), each convex and anticlockwise."""
    low, high = (np.dstack([rings, np.broadcast_to(z, rings.shape[:2])]) for z in (bottoms, tops))
    walls = _quads(low, np.roll(low, -1, axis=1), np.roll(high, -1, axis=1), high)
    fan = np.array([[0, corner, corner + 1] for corner in range(1, rings.shape[1] - 1)])
    return np.concatenate([walls, high[:, fan].reshape(-1, 3, 3), low[:, fan[:, ::-1]].reshape(-1, 3, 3)])
