"""Turns point clouds into solids."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

import numpy as np

from uav_planner.arrays import Array, Floats, frozen
from uav_planner.errors import InvalidInput
from uav_planner.kernels.rasters import box_of_points, lowest_in_cells, points_in_mask, sort_into_tiles
from uav_planner.kernels.shapes import POINT, POST, PRISM
from uav_planner.kernels.vectors import FAR
from uav_planner.world.forest import Forest, Tiles, plant, upright_prisms
from uav_planner.world.layers import Points

TILES = 8  # each way; a power of two
LONGEST_BOX = 16  # voxels; longer ones would overlap in the tree
MAX_FLOOR_CELLS = 2_000_000


def box_of(xyz: Floats) -> Floats:
    box = np.array([[math.inf] * 3, [-math.inf] * 3])
    box_of_points(frozen(xyz), box)
    return box


def tiles_of(cloud: Points, box: Floats) -> Tiles:
    """A map that arrives anew with a few points changed has the same keys for all other tiles."""
    side = TILES if len(cloud.xyz) > 50_000 else 1
    size = 2.0 ** math.ceil(math.log2(max((box[1] - box[0])[:2].max(), 1.0) / (side - 0.999)))
    digests, ends = np.zeros((2, side, side), np.int64)
    order, xyz = np.empty(len(cloud.xyz), np.int32), frozen(cloud.xyz)
    sort_into_tiles(xyz, xyz.view(np.int64), size, digests, ends, order)

    def solids(rows: Array) -> Forest:
        return cloud_solids(cloud, xyz.take(rows, 0))

    tiles: list[tuple[Hashable, Callable[[], Forest]]] = [
        ((cloud.voxel, cloud.solid_below, digest, len(rows)), partial(solids, rows))
        for digest, rows in zip(digests.ravel().tolist(), np.split(order, ends.ravel()[:-1]), strict=True)
    ]
    return [tiles[first : first + side] for first in range(0, len(tiles), side)]


def cloud_solids(cloud: Points, xyz: Floats) -> Forest:
    """The solids of `xyz`, some or all of the cloud's points."""
    if cloud.voxel is None or not len(xyz):
        return plant(xyz, POST if cloud.solid_below else POINT, crowded=len(cloud.xyz) > 500_000)
    first, last = np.floor(box_of(xyz) / cloud.voxel).astype(np.int64)
    spans = last - first + 2  # a spare layer keeps runs in neighbouring columns apart
    if math.prod(spans.tolist()) >= 2**62:
        raise InvalidInput(f"voxel {cloud.voxel:g} m is too small for a cloud this large; raise it, or leave it out")
    keys = np.zeros(len(xyz), np.int64)
    for axis in range(3):
        keys *= spans[axis]
        keys += np.floor(xyz[:, axis] / cloud.voxel).astype(np.int64) - first[axis]
    keys.sort()
    # One box for each column, or for each unbroken vertical run.
    ends = np.flatnonzero(np.diff(keys // spans[2]) if cloud.solid_below else np.diff(keys) > 1)
    low, high = (
        np.column_stack(np.unravel_index(keys[rows], spans)) + first + side
        for side, rows in enumerate((np.append(0, ends + 1), np.append(ends, len(keys) - 1)))
    )
    if not cloud.solid_below:
        low, high = _joined_along_y(low, high)
    low, high = low * cloud.voxel, high * cloud.voxel
    if cloud.solid_below:
        low[:, 2] = -FAR
    return plant(upright_prisms(low, high), PRISM, crowded=len(cloud.xyz) > 500_000)


def _joined_along_y(low: Array, high: Array) -> tuple[Array, Array]:
    """Join rows of like runs of voxels, which come sorted by x and y."""
    rest = low[:, 0], low[:, 2], high[:, 2]
    order = np.lexsort(rest)
    place = low[order, 1]
    differs = np.any([np.diff(values[order]) for values in rest], axis=0)
    ends = np.flatnonzero(differs | (np.diff(place) != 1) | (place[1:] % LONGEST_BOX == 0))
    return low[order[np.append(0, ends + 1)]], high[order[np.append(ends, len(order) - 1)]]


def near_path(xyz: Floats, path: Floats, reach: float) -> Floats:
    """The points that may be within `reach` of the path, as seen from above."""
    lengths = np.append(0, np.linalg.norm(np.diff(path[:, :2], axis=0), axis=1).cumsum())
    size = max(2 * reach, lengths[-1] / 500)
    places = np.linspace(0, lengths[-1], int(lengths[-1] / size) + 2)
    corner = path[:, :2].min(0) - 2 * size
    col, row = (((np.interp(places, lengths, path[:, axis]) - corner[axis]) / size).astype(int) for axis in (0, 1))
    mask = np.zeros((row.max() + 2, col.max() + 2), bool)
    for down, across in np.ndindex(3, 3):
        mask[row + down - 1, col + across - 1] = True
    chosen = np.empty(len(xyz), bool)
    points_in_mask(frozen(xyz), corner[0], corner[1], size, mask, chosen)
    return xyz.compress(chosen, axis=0)


class Floor(NamedTuple):
    """The lowest point in each cell of a survey. A gap takes the nearest cell's, so it is no way underground."""

    heights: Floats
    corner: Floats
    size: float
    leaky: Array  # the cells in which a vehicle could sink between the points

    def at(self, xy: Floats) -> Floats:
        col, row = np.clip((xy - self.corner) // self.size, 0, np.array(self.heights.shape[::-1]) - 1).astype(int).T
        heights: Floats = self.heights[row, col]
        return heights

    def solids(self) -> Forest:
        row, col = np.nonzero(self.leaky)
        xy = self.corner + self.size * np.column_stack([col, row])
        low, high = (
            np.column_stack([xy, np.full(len(xy), -FAR)]),
            np.column_stack([xy + self.size, self.heights[row, col]]),
        )
        return plant(upright_prisms(low, high), PRISM)


def floor_of(cloud: Points, clearance: float) -> Floor:
    low, high = box_of(cloud.xyz)[:, :2]
    sealed = 0.7 * clearance  # no vehicle fits beside a point in a cell of this size
    cells = min(len(cloud.xyz), MAX_FLOOR_CELLS)
    size = max(sealed, math.sqrt((high - low).prod() / cells), (high - low).max() / cells)
    heights = np.full(((high - low)[::-1] / size).astype(int) + 1, math.inf)
    lowest_in_cells(frozen(cloud.xyz), low[0], low[1], size, heights)
    gaps = np.isinf(heights)
    if gaps.any():
        from scipy.ndimage import distance_transform_edt

        heights = heights[tuple(distance_transform_edt(gaps, return_distances=False, return_indices=True))]
    return Floor(heights, low, size, gaps | (size > sealed))
