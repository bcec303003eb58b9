"""A slow judge of paths, written from the documented geometry. It shares no code with the planner's own checks.

It samples a path densely and zooms in on the worst places. Every distance is one to a real point of a solid, so it
may miss a breach of a hair's breadth, but never invents one.
"""

import math
from functools import lru_cache

import numpy as np
import shapely
from scipy.ndimage import map_coordinates
from scipy.spatial import cKDTree

from uav_planner import Agl, Lattice

EVERYWHERE = shapely.box(-1e9, -1e9, 1e9, 1e9)
NAMES = ("solid", "ground", "min_agl", "max_agl", "bounds")
SOLID, GROUND, LOW, HIGH, BOUNDS = range(5)
STENCIL = np.stack(np.meshgrid(*[np.linspace(-1, 1, 5)] * 2), -1).reshape(-1, 2)
DISC = np.array([(x, y) for x in np.linspace(-1, 1, 9) for y in np.linspace(-1, 1, 9) if math.hypot(x, y) <= 1])
RESTING = 0.25  # metres by which a vehicle on the ground may seem to be below it


def cells_of(to_world, shape, x, y):
    """Invert a raster's placement, by fixed-point iteration from its affine part."""
    (a, b), (c, d) = _inverse(to_world, shape)
    col, row = shape[1] / 2, shape[0] / 2
    for _ in range(1 if isinstance(to_world, Lattice) else 4):
        at_x, at_y = to_world(col, row)
        dx, dy = x - at_x, y - at_y
        col, row = (col + a * dx + b * dy).clip(-1, shape[1] + 1), (row + c * dx + d * dy).clip(-1, shape[0] + 1)
    return col, row


@lru_cache
def _inverse(to_world, shape):
    probes = np.array(to_world(*(np.array(shape[::-1]) / 2 * [(2, 1), (1, 2), (0, 1), (1, 0)]).T))
    return np.linalg.inv((probes[:, :2] - probes[:, 2:]) / shape[::-1])


def bilinear(layer, xy):
    """One layer's ground; level across the outer half of its edge cells, and NaN where it is unknown."""
    rows, cols = layer.heights.shape
    col, row = cells_of(layer.to_world, (rows, cols), *xy.T)
    z = map_coordinates(layer.heights, [row - 0.5, col - 0.5], np.float64, order=1, mode="nearest")
    return np.where((col >= 0) & (col <= cols) & (row >= 0) & (row <= rows), z, np.nan)


def area_of(mask, grow=0.0):
    """The true cells of a mask, each grown by some cells, as one shape in columns and rows."""
    row, col = np.nonzero(np.diff(np.pad(mask, ((0, 0), (1, 1))), axis=1))
    return shapely.union_all(shapely.box(col[::2] - grow, row[::2] - grow, col[1::2] + grow, row[::2] + 1 + grow))


def placed(shape, to_world):
    shape = shape if isinstance(to_world, Lattice) else shapely.segmentize(shape, 0.25)
    return shapely.transform(shape, lambda cells: np.column_stack(to_world(*cells.T)))


def known_area(layer):
    outline = shapely.box(0, 0, *layer.heights.shape[::-1])
    return placed(outline.difference(area_of(np.isnan(layer.heights), 0.5)), layer.to_world)


def samples(path, step):
    """Places along a path, as leg number plus the share of that leg."""
    counts = np.clip(np.ceil(np.linalg.norm(np.diff(path, axis=0), axis=1) / step), 8, 4000).astype(int)
    return np.concatenate([*(leg + np.arange(count) / count for leg, count in enumerate(counts)), [len(counts)]])


def points_at(path, places):
    return np.column_stack([np.interp(places, np.arange(len(path)), axis) for axis in path.T])


def angles(path):
    """Each leg's length and climb, and the turns between legs, in degrees. Repeated points are skipped."""
    legs = np.diff(path, axis=0)
    legs = legs[np.linalg.norm(legs, axis=1) > 1e-9]
    turns = np.arctan2(np.linalg.norm(np.cross(legs[:-1], legs[1:]), axis=1), (legs[:-1] * legs[1:]).sum(1))
    climbs = np.arctan2(np.abs(legs[:, 2]), np.hypot(legs[:, 0], legs[:, 1]))
    return np.linalg.norm(legs, axis=1), np.degrees(climbs), np.degrees(turns)


class Oracle:
    def __init__(self, world, limits):
        self.world, self.limits = world, limits
        self.clearance = limits.clearance + limits.margin
        self.has_ground = bool(world.elevation) or world.keep_ground or not (world.points or world.boxes)
        self.extent = np.array([[-math.inf] * 3, [math.inf] * 3])
        self.prisms = []  # footprint, bottom, top
        self.boxes = [layer.corners for layer in world.boxes if len(layer.corners)]
        if world.elevation:
            self.prisms.append(
                (EVERYWHERE - shapely.union_all([*map(known_area, world.elevation)]), -math.inf, math.inf)
            )
        for grid in world.occupancy:
            top = Agl(grid.height) if grid.height < math.inf else math.inf
            self.prisms.append((placed(area_of(grid.blocked), grid.lattice), -math.inf, top))
            if grid.bounded:
                self._keep_in(placed(shapely.box(0, 0, *grid.blocked.shape[::-1]), grid.lattice), -math.inf, math.inf)
        for zone in world.zones:
            if zone.keep == "in":
                self._keep_in(zone.polygon, zone.floor, zone.ceiling)
            else:
                self.prisms.append((zone.polygon, zone.floor, zone.ceiling))
        for known in (layer.known for layer in world.boxes if layer.known):
            self._keep_in(shapely.box(*known.min[:2], *known.max[:2]), known.min[2], known.max[2])
        for cloud in world.points:
            self._add_cloud(cloud)
        if world.bounds:
            self.extent = np.array([world.bounds.min, world.bounds.max])
        self.prisms = [prism for prism in self.prisms if not prism[0].is_empty]
        shapely.prepare([prism[0] for prism in self.prisms])

    def _keep_in(self, shape, floor, ceiling):
        self.prisms.append((EVERYWHERE - shape, -math.inf, math.inf))
        self.prisms += [(shape, -math.inf, floor)] * (floor != -math.inf)
        self.prisms += [(shape, ceiling, math.inf)] * (ceiling != math.inf)

    def _add_cloud(self, cloud):
        low = np.floor(cloud.xyz / cloud.voxel) * cloud.voxel if cloud.voxel else cloud.xyz
        corners = np.hstack([low, low + (cloud.voxel or 0)])
        if cloud.solid_below:
            corners[:, 2] = -math.inf
            least, most = cloud.xyz.min(0), cloud.xyz.max(0)
            self.boxes.append(np.array([[*least[:2], -math.inf, *most[:2], least[2]]]))  # under the gaps
            if cloud.bounded:
                self.extent[:, :2] = least[:2], most[:2]
        self.boxes.append(corners)

    def ground(self, xy):
        xy = np.asarray(xy, float)[:, :2]
        if not self.world.elevation:
            return np.full(len(xy), 0.0 if self.has_ground else np.nan)
        return np.fmax.reduce([bilinear(layer, xy) for layer in self.world.elevation])

    def to_solids(self, points, reach):
        """Distances, 0 inside. Those beyond `reach` may read too large."""
        found = [np.full(len(points), math.inf), *(_to_boxes(corners, points, reach) for corners in self.boxes)]
        found += [self._to_prism(*prism, points, reach) for prism in self.prisms]
        if len(cylinders := self.world.cylinders):
            tops = np.nan_to_num(self.ground(cylinders), nan=math.inf if self.has_ground else 0) + cylinders[:, 3]
            beside = np.linalg.norm(points[:, None, :2] - cylinders[:, :2], axis=2) - cylinders[:, 2]
            found.append(np.hypot(beside.clip(0), (points[:, 2:] - tops).clip(0)).min(1))
        return np.min(found, axis=0)

    def to_ground(self, points, reach):
        if not self.has_ground:
            return np.full(len(points), math.inf)
        return self._to_prism(None, -math.inf, Agl(0), points, reach)

    def _to_prism(self, footprint, bottom, top, points, reach):
        follows = bool(self.world.elevation) and (isinstance(bottom, Agl) or isinstance(top, Agl))

        def to_columns(xy, p):
            ground = self.ground(xy) if follows else 0.0
            low, high = (ground + level.metres if isinstance(level, Agl) else level for level in (bottom, top))
            gap = np.maximum(np.maximum(low - p[:, 2], p[:, 2] - high), 0)
            return np.fmin(np.sqrt(gap**2 + (xy[:, 0] - p[:, 0]) ** 2 + (xy[:, 1] - p[:, 1]) ** 2), math.inf)

        nearest = points[:, :2].copy()
        if footprint is not None:
            outside = ~shapely.intersects_xy(footprint, *nearest.T)
            lines = shapely.shortest_line(footprint, shapely.points(nearest[outside]))
            nearest[outside] = shapely.get_coordinates(lines)[::2]
        distances = to_columns(nearest, points)
        near = np.flatnonzero((np.linalg.norm(nearest - points[:, :2], axis=1) < reach) & (distances > 0))
        if follows and len(near):  # the nearest column need not be the nearest as seen from above
            centres, radii = points[near, :2], np.minimum(distances[near], reach)
            for pattern, shrink in ((DISC, 4), (STENCIL, 3), (STENCIL, 3), (STENCIL, 3)):
                xy = (centres[:, None] + radii[:, None, None] * pattern).reshape(-1, 2)
                tried = to_columns(xy, np.repeat(points[near], len(pattern), axis=0))
                if footprint is not None:
                    tried[~shapely.intersects_xy(footprint, *xy.T)] = math.inf
                best = tried.reshape(len(near), -1).argmin(1) + len(pattern) * np.arange(len(near))
                distances[near] = np.minimum(distances[near], tried[best])
                keep = distances[near] < 1.1 * reach
                near, centres, radii = near[keep], xy[best][keep], radii[keep] / shrink
                if not len(near):
                    break
        return distances

    def excesses(self, points):
        """(n, 5): metres by which each point breaks each of NAMES; negative where there is room."""
        limits, reach = self.limits, 1.1 * self.clearance
        agl = points[:, 2] - self.ground(points)
        found = [
            self.clearance - np.minimum(self.to_solids(points, reach), reach),
            self.clearance - np.fmin(np.minimum(self.to_ground(points, reach), reach), agl),
            (-math.inf if limits.min_agl is None else limits.min_agl + limits.margin) - agl,
            agl - (120 if limits.max_agl is None else limits.max_agl) + limits.margin,
            np.maximum(self.extent[0] - points, points - self.extent[1]).max(1) + limits.margin,
        ]
        return np.fmax(np.column_stack(found), -1e12)

    def peaks(self, path, measure, step=None):
        """The greatest value along a path in each column of `measure(points)`."""
        places = samples(path, step or self.clearance / 3)
        values = measure(points_at(path, places))
        greatest = values.max(0)
        for count in (4, 1):
            padded = np.pad(values, ((1, 1), (0, 0)), constant_values=-math.inf)
            summits = np.where((values >= padded[:-2]) & (values >= padded[2:]), values, -math.inf)
            worst = np.unique(np.argsort(-summits, axis=0)[:count])
            before, after = places[np.maximum(worst - 1, 0)], places[np.minimum(worst + 1, len(places) - 1)]
            places = np.unique(np.linspace(before, after, 13))
            values = measure(points_at(path, places))
            greatest = np.maximum(greatest, values.max(0))
        return greatest

    def faults(self, path, tolerance=2e-6):
        """The limits that a path breaks, each with its excess; empty if the path is valid."""
        path = np.asarray(path, float)
        first, last = self.cruise(path, tolerance)
        found = dict(zip(NAMES, self.peaks(path[first : last + 1], self.excesses), strict=True))
        for leg in range(first):
            found[f"escape leg {leg}"] = self._leaving(path[leg : leg + 2], tolerance, landing=False)
        for leg in range(last, len(path) - 1):
            found[f"landing leg {leg}"] = self._leaving(path[leg : leg + 2][::-1], tolerance, landing=True)
        limits = self.limits
        if limits.max_climb_deg or limits.max_turn_deg:
            lengths, climbs, turns = angles(path[first : last + 1])
            found["leg_length"] = limits.clearance / 2 - lengths.min(initial=math.inf)
            found["max_climb_deg"] = climbs.max(initial=0) - (limits.max_climb_deg or 90)
            found["max_turn_deg"] = turns.max(initial=0) - (limits.max_turn_deg or 180)
        return {name: float(excess) for name, excess in found.items() if excess > tolerance}

    def cruise(self, path, tolerance=2e-6):
        """The first and the last waypoint that keep every limit; all of the path if none does."""
        legal = np.flatnonzero(self.excesses(path).max(1) <= tolerance)
        return (int(legal[0]), int(legal[-1])) if len(legal) else (0, len(path) - 1)

    def _leaving(self, leg, tolerance, landing):
        """The excess of a take-off, an escape or a landing in reverse: no breach may deepen along it."""
        found = self.excesses(points_at(leg, samples(leg, self.clearance / 20))).clip(0)
        rising = math.dist(leg[0, :2], leg[1, :2]) <= 0.01 and leg[1, 2] >= leg[0, 2]
        margin, inside = self.limits.margin, self.clearance - 2 * tolerance
        if rising:  # ground that is near a point is no farther from those below it, where sampling may have missed it
            found[:, GROUND] = np.maximum.accumulate(found[::-1, GROUND])[::-1]
            allowed = [
                0 if landing else inside,
                self.clearance + RESTING,
                math.inf,
                margin * (not landing),
                margin + RESTING,
            ]
        else:
            allowed = [0] * 5 if landing else [inside, self.clearance + RESTING, margin, margin, margin]
        deepening = found - np.minimum.accumulate(found)
        deepening[:, GROUND] -= 0.01 * self.clearance  # sampling noise
        return max(deepening.max(), (found - allowed).max())


def _to_boxes(corners, points, reach):
    low, high = corners[:, :3], corners[:, 3:]
    centres = cKDTree((low[:, :2] + high[:, :2]) / 2)
    radius = reach + np.linalg.norm(high[:, :2] - low[:, :2], axis=1).max() / 2
    pairs = cKDTree(points[:, :2]).sparse_distance_matrix(centres, radius, output_type="ndarray")
    p, box = points[pairs["i"]], pairs["j"]
    distances = np.full(len(points), math.inf)
    np.minimum.at(distances, pairs["i"], np.linalg.norm(p - np.clip(p, low[box], high[box]), axis=1))
    return distances
