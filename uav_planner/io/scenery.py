"""A world reduced to what a picture can show. A solid never shrinks away: a pixel that it touches is solid."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import maximum_filter

from uav_planner.arrays import Floats
from uav_planner.world import Occupancy, Points, World

CHUNK = 1_000_000  # points binned at a time, to bound the memory


@dataclass(frozen=True)
class View:
    """A rectangle of the world, in square pixels. Row 0 is the southernmost."""

    low: Floats
    high: Floats
    pixels: int  # along the longer side

    @cached_property
    def step(self) -> float:
        return float((self.high - self.low).max()) / self.pixels

    @cached_property
    def shape(self) -> tuple[int, int]:
        cols, rows = np.maximum(np.round((self.high - self.low) / self.step), 2).astype(int)
        return rows, cols

    @cached_property
    def centres(self) -> Floats:
        """(rows, cols, 2) x and y."""
        return self.low + (np.moveaxis(np.indices(self.shape)[::-1], 0, -1) + 0.5) * self.step

    @property
    def extent(self) -> tuple[float, float, float, float]:
        (x, y), (rows, cols) = self.low, self.shape
        return x, x + cols * self.step, y, y + rows * self.step


def frame(points: Floats, extent: Floats, clearance: float, pixels: int, aspect: float = 1.0) -> View:
    """The view round `points`, with as much of the extent as leaves them large, and near `aspect` in shape."""
    low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    size = max((high - low).max(), 5 * clearance)
    half = (high - low) / 2 + 0.2 * size
    half = np.maximum(half, 0.75 * np.array([half[1] * aspect, half[0] / aspect]))
    middle, rim = (low + high) / 2, 0.03 * size
    inner = np.minimum(np.maximum(middle - half, extent[0, :2]), low) - rim
    return View(inner, np.maximum(np.minimum(middle + half, extent[1, :2]), high) + rim, pixels)


def solid_tops(world: World, view: View, ground: Floats, below: float = math.inf) -> Floats:
    """The highest z of occupancy, points and boxes in each pixel: -inf where there is none, inf without a top.

    What floats wholly above `below` is cut away, so that a ceiling does not hide the room.
    """
    tops = np.full(view.shape, -np.inf)
    for grid in world.occupancy:
        tops = np.maximum(tops, np.nan_to_num(ground) + _grid_heights(grid, view))
    for cloud in world.points:
        tops = np.maximum(tops, _cloud_tops(cloud, view, math.inf if cloud.solid_below else below))
    for boxes in world.boxes:
        tops = np.maximum(tops, _box_tops(boxes.corners[boxes.corners[:, 2] <= below], view))
    return tops


def _grid_heights(grid: Occupancy, view: View) -> Floats:
    lattice, (rows, cols) = grid.lattice, grid.blocked.shape
    cos, sin = math.cos(lattice.yaw), math.sin(lattice.yaw)
    place = (view.centres - lattice.origin) @ np.array([[cos, -sin], [sin, cos]]) / lattice.resolution
    inside = ((place >= 0) & (place < (cols, rows))).all(axis=-1)
    # Blocks at least a pixel wide: each holds a pixel's centre, so no thin wall falls between two.
    block = math.ceil(view.step / lattice.resolution * (abs(cos) + abs(sin)) - 1e-9)
    pooled = grid.blocked
    for _ in range(2):
        whole = len(pooled) // block * block
        rest = [pooled[whole:].any(axis=0, keepdims=True)] if whole < len(pooled) else []
        pooled = np.concatenate([pooled[:whole].reshape(-1, block, pooled.shape[1]).any(axis=1), *rest]).T
    heights = np.full(view.shape, np.inf if grid.bounded else -np.inf)
    col, row = (place[inside] // block).astype(int).T
    heights[inside] = np.where(pooled[row, col], grid.height, -np.inf)
    return heights


def _cloud_tops(cloud: Points, view: View, below: float) -> Floats:
    tops, seen = np.full(view.shape, -np.inf), 0
    for first in range(0, len(cloud.xyz), CHUNK):
        points = cloud.xyz[first : first + CHUNK]
        if cloud.voxel:
            points = (np.floor(points / cloud.voxel) + np.array([0.5, 0.5, 1.0])) * cloud.voxel
        col, row = np.floor((points[:, :2] - view.low) / view.step).astype(int).T
        shown = (col >= 0) & (row >= 0) & (row < view.shape[0]) & (col < view.shape[1]) & (points[:, 2] <= below)
        np.maximum.at(tops.reshape(-1), (row * view.shape[1] + col)[shown], points[shown, 2])
        seen += int(shown.sum())
    # A survey is drawn as a surface, with each point as wide as the gaps between points.
    gaps = min(1.8 * math.sqrt(tops.size / max(seen, 1)), 12) if cloud.solid_below else 2
    return maximum_filter(tops, math.ceil(cloud.voxel / view.step if cloud.voxel else gaps))


def _box_tops(corners: Floats, view: View) -> Floats:
    tops, size = np.full(view.shape, -np.inf), view.shape[::-1]
    low = np.floor((corners[:, :2] - view.low) / view.step).clip(0, size).astype(int)
    high = np.ceil((corners[:, 3:5] - view.low) / view.step).clip(0, size).astype(int)
    span, z = high - low, corners[:, 5]
    small = span.max(axis=1, initial=0) <= 8
    for across, up in np.ndindex(*span[small].max(axis=0, initial=0)):
        covers = small & (span[:, 0] > across) & (span[:, 1] > up)
        np.maximum.at(tops, (low[covers, 1] + up, low[covers, 0] + across), z[covers])
    for index in np.flatnonzero(~small):
        patch = tops[low[index, 1] : high[index, 1], low[index, 0] : high[index, 0]]
        np.maximum(patch, z[index], out=patch)
    return tops


def cylinders_in(world: World, view: View) -> Floats:
    """Rows of x, y, radius, foot z and top z."""
    xy, radius = world.cylinders[:, :2], world.cylinders[:, 2:3]
    near = world.cylinders[((xy + radius >= view.low) & (xy - radius <= view.high)).all(axis=1)]
    foot = np.nan_to_num(world.ground(near))
    return np.column_stack([near[:, :3], foot, foot + near[:, 3]])


def along(waypoints: Floats, count: int) -> tuple[Floats, Floats]:
    """About `count` points of a path, the waypoints among them, and each one's distance over the ground."""
    legs = np.diff(waypoints, axis=0)
    flown = np.r_[0, np.linalg.norm(legs, axis=1).cumsum()]
    level = np.r_[0, np.hypot(legs[:, 0], legs[:, 1]).cumsum()]
    at = np.union1d(flown, np.linspace(0, flown[-1], count))
    return np.column_stack([np.interp(at, flown, axis) for axis in waypoints.T]), np.interp(at, flown, level)
