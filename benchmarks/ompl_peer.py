"""C++ OMPL as a peer: turns a world into the input of ompl/driver.cpp, and talks to it."""

import math
import subprocess
import tempfile

import numpy as np
import shapely
from harness import PEERS, timed
from scipy import ndimage

from uav_planner.world import Agl
from uav_planner.world.warp import fit_warp

FAR = 1e9
MAX_CELLS = 8e6
SPARE = 0.005  # metres kept from the terrain's limits, for rounding
EXCUSED = ("max_turn_deg", "leg_length")  # a geometric planner cannot keep these
# RRTs by their range, as a share of the space's diagonal; BIT* by its batch size.
SETUPS = {"RRTConnect": (0.2, 0.05, 0.01), "InformedRRT*": (0.2, 0.05), "BIT*": (30, 200, 2000)}


class Unsuited(Exception):
    """The two sides cannot be compared on this query."""


class Ompl:
    """One driver process with one world. `box` is the space that it samples."""

    def __init__(self, planner, stops):
        self.planner = planner
        with tempfile.NamedTemporaryFile() as file:
            python_ms, (self.box, arrays) = timed(_describe, planner, stops)
            file.writelines(array.tobytes() for array in arrays)
            file.flush()
            pipe = subprocess.PIPE
            self.process = subprocess.Popen([PEERS / "driver", file.name], stdin=pipe, stdout=pipe, text=True)
            self.prepare_ms = python_ms + float(self.process.stdout.readline())
        self.refused = 0  # paths that the verifier turned down

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.communicate()

    def run(self, setup, stops, seed, cap_ms, target):
        """(CPU ms, length) of each verified path, up to the first that is no longer than `target`."""
        self._send(*setup, seed, cap_ms, target, len(stops), *stops.ravel())
        trace = []
        while (line := self.process.stdout.readline()) != "done\n":
            if line == "blocked\n":
                raise Unsuited("OMPL's checker refuses a stop")
            if not line:
                raise RuntimeError(f"the OMPL driver ended during {setup}")
            ms, within, *numbers = map(float, line.split())
            path = np.reshape(numbers, (-1, 3))
            valid = all(breach.limit in EXCUSED for breach in self.planner.check(path))
            self.refused += not valid
            if valid:
                trace.append((ms, float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())))
            if within:
                self._send(int(valid))
        return trace

    def _send(self, *words):
        print(*words, file=self.process.stdin, flush=True)


def _describe(planner, stops):
    """The space's box, and the arrays that checker.hpp reads. The space is 2D if height makes no difference."""
    world, limits = planner.world, planner.limits
    clearance = limits.clearance + limits.margin
    solids = np.vstack([np.empty((0, 10)), *_solids(world)])
    box = _box(planner, solids, stops)
    terrain = [np.zeros(1)]
    if world.elevation:
        heights, terrain = _terrain(world.elevation[0], clearance, *limits.band())
        box[:, 2] = box[:, 2].clip(*heights)
    elif world.has_ground:
        box[:, 2] = box[:, 2].clip(*limits.band())
    box = np.array([np.minimum(box[0], stops.min(0)), np.maximum(box[1], stops.max(0))])

    floating, stumpy = (solids[:, 8] > box[0, 2]).any(), (solids[:, 9] < box[1, 2]).any()
    planar = not (floating or stumpy or world.elevation or limits.max_climb_deg)
    span, axes = box[1] - box[0], 3 if floating and (world.points or world.boxes) else 2
    sizes = [grid.lattice.resolution for grid in world.occupancy] + [cloud.voxel or 0 for cloud in world.points]
    cell = max(clearance / 2, (span[:axes].prod() / (MAX_CELLS if sizes else 1 << 16)) ** (1 / axes), *sizes)
    cells = [cell, cell, cell if axes == 3 else span[2] + 1e-9]
    header = [2 if planar else 3, math.sin(math.radians(limits.max_climb_deg or 90)), *box.ravel(), clearance, *cells]
    return box, [np.array([*header, len(solids)], float), solids, *terrain]


def _box(planner, solids, stops):
    """The planner's extent, cut to the known part of each map, and closed round the solids where it is open."""
    world, limits = planner.world, planner.limits
    box = planner.extent + np.array([[1], [-1]]) * limits.margin
    known = [(~grid.blocked, grid.lattice) for grid in world.occupancy if grid.bounded and grid.height == math.inf]
    known += [(np.isfinite(layer.heights), layer.to_world) for layer in world.elevation]
    outlines = [shapely.get_coordinates(zone.polygon) for zone in world.zones if zone.keep == "in"]
    for cells, to_world in known:
        cols, rows = (np.flatnonzero(cells.any(axis))[[0, -1]] + np.array([0.0, 1]) for axis in (0, 1))
        outlines.append(np.column_stack(to_world(cols.repeat(2), np.tile(rows, 2))))
    for outline in outlines:
        box[:, :2] = box[:, :2].clip(outline.min(0), outline.max(0))
    triangles, boxes = solids[solids[:, 0] == 1], solids[solids[:, 0] == 0]
    half = boxes[:, 5:7] + boxes[:, 7:8]
    xy = np.vstack([stops[:, :2], triangles[:, 1:7].reshape(-1, 2), boxes[:, 1:3] - half, boxes[:, 1:3] + half])
    z = np.append(stops[:, 2], solids[:, 8:][np.abs(solids[:, 8:]) < FAR / 2])
    room = 2 * (limits.clearance + limits.margin)
    content = np.array([[*xy.min(0), z.min()], [*xy.max(0), z.max()]]) + np.array([[-room], [room]])
    if world.has_ground:
        content[:, 2] = -FAR, FAR
    return np.where(np.isfinite(box), box, content)


def _boxes(centres, halves, bottom, top, radius=0.0, yaw=0.0):
    columns = 0, *centres.T, math.cos(yaw), math.sin(yaw), *np.transpose(halves), radius, bottom, top
    return np.column_stack(np.broadcast_arrays(*columns))


def _runs(cells):
    """The first and last of each unbroken run along the last column of sorted integer rows."""
    steps = np.diff(cells, axis=0)
    breaks = np.flatnonzero(steps[:, :-1].any(axis=1) | (steps[:, -1] != 1))
    return cells[np.append(0, breaks + 1)], cells[np.append(breaks, -1)]


def _solids(world):
    """Rows of checker.hpp's Solid."""

    def level(height, xy):
        return np.fmin(np.nan_to_num(world.ground(xy), nan=FAR if world.has_ground else 0) + height, FAR)

    x, y, radius, height = world.cylinders.T
    yield _boxes(np.column_stack([x, y]), (0, 0), -FAR, level(height, world.cylinders), radius)
    for grid in world.occupancy:
        padded = np.pad(np.pad(grid.blocked, 1, constant_values=grid.bounded), ((0, 0), (1, 1)))
        row, col = np.nonzero(padded[:, 1:] != padded[:, :-1])
        runs = np.column_stack([col[::2], col[1::2], row[::2]]) - 1
        if len(runs):
            first, last = _runs(runs[np.lexsort(runs.T[::-1])])
            low, high = first[:, [0, 2]], last[:, 1:] + np.array([0, 1])
            centres = np.column_stack(grid.lattice(*((low + high) / 2).T))
            halves = (high - low) / 2 * grid.lattice.resolution
            yield _boxes(centres, halves, -FAR, level(grid.height, centres), yaw=grid.lattice.yaw)
    corners = [layer.corners for layer in world.boxes]
    for cloud in world.points:
        low = high = cloud.xyz
        if cloud.voxel:
            first, last = _runs(np.unique(np.floor(cloud.xyz / cloud.voxel).astype(int), axis=0))
            low, high = first * cloud.voxel, (last + 1) * cloud.voxel
        corners.append(np.hstack([low - [0, 0, FAR * cloud.solid_below], high]))
    for low, high in (np.hsplit(rows, 2) for rows in corners):
        yield _boxes((low + high)[:, :2] / 2, (high - low)[:, :2] / 2, np.maximum(low[:, 2], -FAR), high[:, 2])
    for zone in world.zones:
        shape, floor, ceiling = zone.polygon, zone.floor, zone.ceiling
        prisms = [(shape, floor, ceiling)]
        if zone.keep == "in":
            outside = shape.envelope.buffer(1, join_style="mitre") - shape
            prisms = [(outside, -FAR, FAR), (shape, -math.inf, floor), (shape, ceiling, math.inf)]
        for footprint, *heights in (prism for prism in prisms if prism[1] != prism[2]):
            triangles = shapely.get_coordinates(shapely.constrained_delaunay_triangles(footprint)).reshape(-1, 4, 2)
            middles, count = triangles[:, :3].mean(1), len(triangles)
            levels = (level(z.metres, middles) if isinstance(z, Agl) else np.full(count, z) for z in heights)
            rows = np.column_stack([np.ones(count), triangles[:, :3].reshape(-1, 6), np.zeros(count), *levels])
            yield rows.clip(-FAR, FAR)


def _terrain(layer, clearance, min_agl, max_agl):
    """The range of heights, and a floor and a ceiling on the raster's own nodes."""
    warp, ground = fit_warp(layer), layer.heights
    width, depth = warp.cell

    def slope(surface, scales, reach):
        parts = (np.abs(np.diff(surface, axis=axis, append=np.nan)) / scales[axis] for axis in (0, 1))
        return np.hypot(*(ndimage.maximum_filter(np.nan_to_num(part), 2 * reach + 1) for part in parts))

    # The clearance from a slope is kept by the lower of a tilted plane's offset and a ball rolled over the nodes.
    reach = math.ceil(clearance / min(warp.cell))
    above = ground + clearance * np.hypot(1, slope(ground, (depth, width), reach + 1))
    if reach > 1:
        rows, cols = np.abs(np.mgrid[-reach - 1 : reach + 2, -reach - 1 : reach + 2])
        squares = clearance**2 - ((rows - 0.5).clip(0) * depth) ** 2 - ((cols - 0.5).clip(0) * width) ** 2
        ball = {"footprint": squares >= 0, "structure": np.sqrt(squares.clip(0))}
        above = np.minimum(above, ndimage.grey_dilation(np.nan_to_num(ground, nan=-FAR), **ball))
    floor, ceiling = np.maximum(ground + min_agl, above) + SPARE, ground + min(max_agl, 1e4) - SPARE
    unknown = ndimage.maximum_filter(np.isnan(ground), 2 * reach + 1, mode="constant", cval=True)
    steepest = np.maximum(slope(floor, (1, 1), 9), slope(ceiling, (1, 1), 9))
    steepest[ndimage.maximum_filter(unknown, 19)] = FAR
    floor[unknown] = np.nan
    nodes = np.dstack([floor, ceiling, steepest]).astype(np.float32)
    place = [*ground.shape[::-1], *warp.box.mean(0), *(warp.box[1] - warp.box[0]) / 2, *warp.coefficients.ravel()]
    return (np.nanmin(floor), np.nanmax(ceiling)), [np.array([ground.size], float), nodes, np.array(place, float)]
