"""Seeded random worlds and queries. In most, a valid path is planted with the room that the planner asks for.

The path is drawn first. Solids are then scattered or packed round it, and the limits are drawn in to fit it.
"""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter
from support.oracle import Oracle, angles, points_at, samples

from uav_planner import Agl, Bounds, Boxes, Elevation, Lattice, Limits, Occupancy, Points, World, Zone

ROOM = 0.25  # of clearance + margin: a path with this much to spare on every limit must be found
KEEP = 1 + ROOM + 0.02  # the rest covers the oracle's sampling
BASELINES = ("astar", "pso", "gwo", "woa", "gto", "de", "mopso", "nsga2", "mogwo")
OBJECTIVES = ("balanced", "shortest", "safest", "smoothest", "low_energy")


@dataclass
class Case:
    world: World
    limits: Limits
    stops: np.ndarray
    options: dict  # for Planner.plan
    planted: np.ndarray | None  # the path, without its take-off, escape or landing
    earlier: World | None  # the map before it changed
    tags: list

    def roomy_limits(self):
        limits = self.limits
        return dataclasses.replace(limits, margin=limits.margin + ROOM * (limits.clearance + limits.margin))

    def is_promised(self):
        """Whether the oracle confirms that the planted path has room to spare, and that the stops can reach it."""
        if self.planted is None:
            return False
        exact = Oracle(self.world, self.limits)
        roomy = Oracle(self.world, self.roomy_limits())
        steered = self.limits.max_climb_deg or self.limits.max_turn_deg
        if steered and angles(self.planted)[0].min() < exact.clearance:
            return False
        ends = [[self.stops[0], self.planted[0]], [self.planted[-1], self.stops[-1]]]
        return roomy.peaks(self.planted, roomy.excesses).max() <= 0 and not any(map(exact.faults, ends))


def random_case(seed):
    return _Builder(seed).case()


class _Builder:
    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.tags = []
        self.c = c = float(10 ** rng.uniform(-1.7, 1.7) if self.chance(0.4) else rng.uniform(0.3, 3))
        self.margin = c * rng.uniform(0.05, 0.6) if self.chance(0.35, "margin") else 0.0
        self.size = c * rng.uniform(14, 45)
        self.corner = np.array([5e5, 5.2e6]) * self.chance(0.2, "utm") + rng.uniform(-1, 1, 2) * self.size
        self.ground = rng.choice(["flat", "terrain", "none"], p=[0.4, 0.42, 0.18])
        self.tags.append(str(self.ground))
        self.base = 0.0 if self.ground == "flat" else float(rng.choice([0, -50, 2000]))
        self.layers = {"elevation": [], "occupancy": [], "points": [], "boxes": [], "zones": [], "cylinders": []}

    def chance(self, probability, tag=None):
        hit = bool(self.rng.random() < probability)
        self.tags += [tag] * (hit and tag is not None)
        return hit

    def place(self, count):
        return self.corner + self.rng.uniform(0, self.size, (count, 2))

    def world(self, bounds=None, **layers):
        layers = {"elevation": self.layers["elevation"], **layers}
        return World(bounds, **layers, keep_ground=self.ground == "flat")

    def oracle(self, **layers):
        return Oracle(self.world(**layers), Limits(self.c, max_agl=math.inf))

    def floor(self, xy):
        return (
            np.nan_to_num(self.bare.ground(xy), nan=self.base) if self.ground == "terrain" else self.base + 0 * xy[:, 0]
        )

    def case(self):
        rng = self.rng
        if self.ground == "terrain":
            self.add_terrain()
        self.bare = self.oracle()
        self.draw_path()
        stops = self.choose_stops()
        if self.ground == "terrain" and self.chance(0.3, "nodata"):
            self.punch_holes()
        makers = [self.add_cylinders, self.add_zones, self.add_fence, self.add_grid, self.add_cloud, self.add_boxes]
        if self.ground == "none":
            (self.add_survey if self.chance(0.4, "survey") else self.add_cloud)()
            makers = makers[1:3] + makers[4:]
        for i in rng.choice(len(makers), rng.integers(1, 4)):
            makers[i]()
        world = self.world(self.bounds(stops), **self.layers)
        limits = self.limits()
        planted = self.path
        if self.chance(0.12, "unplanted"):
            planted, stops[[0, -1]] = None, stops[[0, -1]] + rng.normal(size=(2, 3)) * self.c * rng.choice([1, 5])
        return Case(world, limits, stops, self.options(limits), planted, self.earlier(world), self.tags)

    def lattice(self, cell, reach):
        """A lattice, turned or not, and the number of cells each way with which it covers the site and `reach` more."""
        yaw = self.rng.uniform(-math.pi, math.pi) if self.chance(0.4) else 0.0
        cos, sin = math.cos(yaw), math.sin(yaw)
        count = math.ceil((self.size + 2 * reach) * (abs(cos) + abs(sin)) / cell)
        return Lattice(
            cell, self.corner + self.size / 2 - count * cell / 2 * np.array([cos - sin, sin + cos]), yaw
        ), count

    def add_terrain(self):
        rng, c = self.rng, self.c
        for extra in range(rng.integers(2, 4) if self.chance(0.2, "mosaic") else 1):
            cell = c * 10 ** rng.uniform(-0.3, 0.9)
            lattice, count = self.lattice(cell, -self.size / 4 if extra else 3 * c + cell)
            heights = gaussian_filter(rng.normal(size=(count, count)), rng.uniform(1, 5))
            heights *= rng.uniform(0, 1) * cell / max(np.abs(np.diff(heights)).max(initial=0), 1e-9)
            heights -= heights.mean()
            if self.chance(0.3, "rough"):
                heights += rng.normal(size=heights.shape) * min(cell, c) * rng.uniform(0.1, 0.8)
            if self.chance(0.15, "cliff"):
                heights[:, rng.integers(count) :][:, : rng.choice([1, count])] += c * rng.uniform(1, 6)
            warped = self.chance(0.25, "warped")
            self.layers["elevation"].append(
                Elevation(self.base + heights, _warp(lattice, count, rng) if warped else lattice)
            )

    def punch_holes(self):
        layer = self.layers["elevation"].pop()
        rows, cols = np.indices(layer.heights.shape).reshape(2, -1)
        centres = np.column_stack(layer.to_world(cols + 0.5, rows + 0.5))
        cell = math.dist(*np.transpose(layer.to_world(np.array([0.5, 1.5]), np.array([0.5, 0.5]))))
        far = self.beside(centres) > KEEP * self.c + 1.5 * cell
        holes = far & (self.rng.random(len(far)) < self.rng.choice([0.02, 0.2, 0.9]))
        holes[0] = False
        heights = np.where(holes.reshape(layer.heights.shape), np.nan, layer.heights)
        self.layers["elevation"].append(Elevation(heights, layer.to_world))

    def draw_path(self):
        rng, c = self.rng, self.c
        if self.chance(0.3, "winding"):
            turns = rng.integers(2, 5)
            shares = [(side, (i + 0.5) / turns) for i in range(turns) for side in (0.1, 0.9)[:: (-1) ** i]]
            xy = self.corner + self.size * (np.array(shares) + rng.uniform(-0.04, 0.04, (len(shares), 2)))
        else:
            xy = self.place(rng.integers(2, 6))
        heights = c * (1.5 + rng.uniform(0, rng.choice([0.01, 2, 10]), len(xy)))
        path = np.column_stack([xy, heights])
        if self.ground == "terrain":
            parts = np.maximum(np.linalg.norm(np.diff(xy, axis=0), axis=1) // (c * rng.uniform(2, 8)), 1)
            path = points_at(path, np.concatenate([*(i + np.arange(n) / n for i, n in enumerate(parts)), [len(parts)]]))
        path[:, 2] += self.floor(path)
        for _ in range(6 if self.ground == "terrain" else 0):
            least = self.bare.to_ground(points_at(path, samples(path, c / 4)), KEEP * c).min()
            if least >= KEEP * c:
                break
            path[:, 2] += (KEEP * c - least) * 1.2 + 0.02 * c + c * (least == 0)
        self.path = path

    def choose_stops(self):
        """The stops. Also the lane: the path with the legs that join it to them, which no solid may come near."""
        rng, c, path = self.rng, self.c, self.path
        inner = np.flatnonzero(rng.random(len(path) - 2) < 0.4 * self.chance(0.3, "via"))[:4] + 1
        stops = path[[0, *inner, -1]]
        self.steered = self.chance(0.3, "angles")
        self.pole = self.rim = None
        for end, tag in ((0, "takeoff"), (-1, "landing")):
            if self.ground != "none" and self.chance(0.03 if self.steered else 0.2, tag):
                stops[end, 2] = self.floor(stops[[end]])[0] + c * rng.choice([0, rng.uniform(0, 1)])
        away = (path[0] - path[1]) * (1, 1, 0) / math.dist(path[0, :2], path[1, :2])
        if not self.steered and "takeoff" not in self.tags and self.chance(0.2):
            gap = 1.0 if self.chance(0.3, "touching") else rng.uniform(0.05, 1)
            self.tags += ["too_close"] * (gap < 1)
            stops[0], self.pole = path[0] + away * c * (KEEP - gap), path[0] + away * c * KEEP
        elif not self.steered and "landing" not in self.tags and self.chance(0.2):
            self.rim = str(rng.choice(["bounds"] if self.ground == "none" else ["bounds", "min_agl", "max_agl"]))
            self.tags.append(f"on_{self.rim}")
        self.track = points_at(path, samples(path, c / 8))
        self.agl = self.track[:, 2] - self.floor(self.track)
        self.slack = c * (KEEP - 1 + rng.choice([0, 0, 1, 5]))
        if self.rim == "bounds":
            stops[-1, 2] = path[:, 2].max() + self.slack
        elif self.rim:
            level = self.agl.max() + self.slack if self.rim == "max_agl" else max(self.agl.min() - self.slack, c)
            stops[-1, 2] = self.floor(stops[-1:])[0] + level
        lane = np.vstack([stops[0], path, stops[-1]])
        self.lane, self.line = points_at(lane, samples(lane, c / 4)), shapely.LineString(lane[:, :2])
        if self.pole is not None and self.ground == "none":
            self.layers["points"].append(Points(self.pole[None]))
        elif self.pole is not None:
            radius = c * rng.uniform(0.02, 3)
            self.layers["cylinders"].append([*(self.pole + away * radius)[:2], radius, 40 * c])
        return stops

    def beside(self, xy):
        return shapely.distance(self.line, shapely.points(xy[:, :2]))

    def clear_of_lane(self, low, high):
        """Which of these boxes keep their distance."""
        gaps = np.zeros((len(low), len(self.lane)))
        for axis, lane in enumerate(self.lane.T):
            gaps += np.maximum(np.maximum(low[:, axis, None] - lane, lane - high[:, axis, None]), 0) ** 2
        return gaps.min(1) >= (KEEP * self.c) ** 2

    def add_cylinders(self):
        rng, c = self.rng, self.c
        self.tags.append("cylinders")
        xy = self.place(rng.choice([3, 20, 80]))
        radii, heights = c * 10 ** rng.uniform(-1.5, 0.7, len(xy)), c * rng.uniform(0.5, 25, len(xy))
        beside = (np.linalg.norm(xy[:, None] - self.lane[:, :2], axis=2) - radii[:, None]).clip(0)
        under = self.lane[:, 2] - np.sqrt(((KEEP * c) ** 2 - beside**2).clip(0))
        heights = np.minimum(heights, np.where(beside < KEEP * c, under, math.inf).min(1) - self.floor(xy))
        self.layers["cylinders"] += np.column_stack([xy, radii, heights])[heights > 0].tolist()

    def level(self, lane, side):
        """A floor above (side 1) or a ceiling below (side -1) these points, as z or above the ground."""
        if self.ground != "none" and self.chance(0.4, "agl_zone"):
            offset = side * KEEP * self.c
            level = side * (side * (lane[:, 2] - self.floor(lane))).max() + offset
            return Agl(level + (offset * self.rng.uniform(0.1, 1) if self.ground == "terrain" else 0))
        return side * ((side * lane[:, 2]).max() + KEEP * self.c)

    def add_zones(self):
        rng, c = self.rng, self.c
        self.tags.append("zones")
        for centre in self.place(rng.integers(1, 6)):
            around = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(3, 12)))
            spokes = (
                self.size * rng.uniform(0.05, 0.5, (len(around), 1)) * np.column_stack([np.cos(around), np.sin(around)])
            )
            shape = shapely.Polygon(centre + spokes).buffer(0)
            if self.chance(0.3):
                shape -= shapely.Point(centre).buffer(self.size / 15, quad_segs=2)
            near = self.lane[shapely.distance(shape, shapely.points(self.lane[:, :2])) < 1.5 * c]
            levels = {}
            if len(near) and self.chance(0.5):
                levels = {"floor": self.level(near, 1)} if self.chance(0.5) else {"ceiling": self.level(near, -1)}
            else:
                shape -= self.line.buffer(KEEP * c * 1.02, quad_segs=4)
            top = levels.get("ceiling", math.inf)
            if shape.area > c * c and shape.is_valid:
                corners = shapely.get_coordinates(shape)
                ground = self.floor(corners).min() if self.ground != "none" else -math.inf
                if self.ground == "terrain":  # the lowest corner may since have become a hole
                    ground = np.fmax(ground, np.fmin.reduce(self.oracle().ground(corners)))
                if top.metres > 0 if isinstance(top, Agl) else top > ground + c / 2:
                    self.layers["zones"].append(Zone(shape, **levels))

    def add_fence(self):
        self.tags.append("fence")
        shape = self.line.buffer(KEEP * self.c * self.rng.choice([1.02, 1.02, 2, 4]), quad_segs=4)
        levels = {
            name: self.level(self.lane, side) for name, side in (("floor", -1), ("ceiling", 1)) if self.chance(0.5)
        }
        self.layers["zones"].append(Zone(shape.convex_hull if self.chance(0.2) else shape, keep="in", **levels))

    def add_grid(self):
        rng, c = self.rng, self.c
        self.tags.append("grid")
        cell, bounded = max(c * 10 ** rng.uniform(-0.5, 0.5), self.size / 50), self.chance(0.6)
        lattice, count = self.lattice(cell, 3 * c if bounded else -self.size / 8)
        noise = gaussian_filter(rng.normal(size=(count, count)), rng.choice([0, 1, 3]))
        blocked = noise >= np.quantile(noise, rng.choice([0, 0.5, 0.9, 0.98]))
        row, col = np.nonzero(blocked)
        centres = np.column_stack(lattice(col + 0.5, row + 0.5))
        near = self.beside(centres) < KEEP * c + cell
        row, col = row[near], col[near]
        corners = np.stack(lattice(col[:, None] + [0, 1, 1, 0], row[:, None] + [0, 0, 1, 1]), -1)
        touched = shapely.distance(self.line, shapely.polygons(corners)) < KEEP * c
        height = c * rng.uniform(0.2, 8) if self.chance(0.4, "grid_height") else math.inf
        headroom = (self.lane[:, 2] - self.floor(self.lane)).min() - KEEP * c * (1 + (self.ground == "terrain") / 2)
        if height < math.inf and headroom > 0 and self.chance(0.5, "grid_below"):
            height = headroom
        else:
            blocked[row[touched], col[touched]] = False
        self.layers["occupancy"].append(Occupancy(blocked, lattice, height, bounded))

    def add_cloud(self):
        """Scattered points, or a sleeve of them round the path."""
        rng, c = self.rng, self.c
        voxel = c * 10 ** rng.uniform(-0.7, 0.4) if self.chance(0.5, "voxels") else None
        count = rng.choice([20, 200, 900])
        if self.chance(0.5, "sleeve"):
            ways = rng.normal(size=(count, 3))
            xyz = rng.choice(self.lane, count) + ways / np.linalg.norm(ways, axis=1)[:, None] * (1.4 * c + (voxel or 0))
        else:
            xy = self.place(count)
            xyz = np.column_stack([xy, self.floor(xy) + rng.uniform(0, 12 * c, count)])
        low = np.floor(xyz / voxel) * voxel if voxel else xyz
        xyz = np.vstack([xyz[self.clear_of_lane(low, low + (voxel or 0))], self.lane.min(0) - 5 * c])
        self.layers["points"].append(Points(xyz, voxel))
        self.tags.append("cloud")

    def add_survey(self):
        """Ground with trees on it, seen from above, with a gap or two away from the path."""
        rng, c = self.rng, self.c
        spacing = max(c * rng.uniform(0.5, 1.5), self.size / 40)
        axis = np.arange(-3 * c, self.size + 3 * c + spacing, spacing)
        xy = self.corner + np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2)
        xy += rng.uniform(-0.3, 0.3, xy.shape) * spacing
        voxel = c * rng.uniform(0.3, 1.5) if self.chance(0.4, "voxels") else None
        far = self.beside(xy) > KEEP * c + 1.5 * (voxel or 0) + 2 * spacing
        trees = far * (gaussian_filter(rng.normal(size=(len(axis),) * 2), 1.5).ravel() > 0) * rng.uniform(3, 15) * c
        xyz = np.column_stack([xy, self.base - (voxel or 0) + trees - rng.uniform(0, 0.2 * c, len(xy))])
        gaps = far & (np.linalg.norm(xy[:, None] - self.place(2), axis=2).min(1) < 4 * c)
        self.layers["points"].append(Points(xyz[~gaps], voxel, solid_below=True, bounded=self.chance(0.8)))

    def add_boxes(self):
        rng, c = self.rng, self.c
        self.tags.append("boxes")
        xy = self.place(rng.choice([10, 100, 400]))
        middles = np.column_stack([xy, self.floor(xy) + rng.uniform(0, 12 * c, len(xy))])
        halves = c * 10 ** rng.uniform(-1.5, 0.8, middles.shape)
        corners = np.hstack([middles - halves, middles + halves])
        known = None
        if self.chance(0.4, "known"):
            room = c * (KEEP + rng.choice([0, 3]))
            known = Bounds(self.lane.min(0) - room, self.lane.max(0) + room)
        self.layers["boxes"].append(Boxes(corners[self.clear_of_lane(corners[:, :3], corners[:, 3:])], known))

    def bounds(self, stops):
        if self.rim != "bounds" and not self.chance(0.5, "bounds"):
            return None
        room = self.margin + self.slack
        low, high = self.path.min(0) - room, self.path.max(0) + room
        return Bounds(np.minimum(low, stops.min(0) - self.margin), np.maximum(high, stops.max(0) + self.margin))

    def limits(self):
        rng, limits = self.rng, {}
        if self.ground != "none":
            top, bottom = self.agl.max() + self.slack + self.margin, self.agl.min() - self.slack - self.margin
            if self.rim == "max_agl" or top > 120 or self.chance(0.6):
                limits["max_agl"] = top
            if bottom > 0 and (self.rim == "min_agl" or self.chance(0.5)):
                limits["min_agl"] = bottom
        if self.steered:
            _, climbs, turns = angles(self.path)
            which = rng.integers(3)
            if which != 0:
                limits["max_climb_deg"] = min(climbs.max() + rng.uniform(5, 15), 90)
            if which != 1:
                limits["max_turn_deg"] = min(turns.max(initial=0) + rng.uniform(10, 20), 180)
        return Limits(self.c - self.margin, self.margin, **limits)

    def options(self, limits):
        rng = self.rng
        options = {
            "planner": str(rng.choice(BASELINES if self.chance(0.1) else ["aqgto", "ql_mopso"])),
            "objective": str(rng.choice(OBJECTIVES)),
            "seed": int(rng.integers(100)),
        }
        if self.ground != "none" and self.chance(0.2, "cruise"):
            options["cruise_agl"] = rng.uniform(*limits.band())
        return options

    def earlier(self, world):
        """The same world without one kind of layer."""
        if not self.chance(0.15, "replan"):
            return None
        kinds = ["cylinders", "zones", "occupancy"] + ["boxes", "points"] * (self.ground != "none")
        kind = self.rng.choice([kind for kind in kinds if len(getattr(world, kind))] or kinds)
        return dataclasses.replace(world, **{kind: ()})


def _warp(lattice, count, rng):
    """A lattice with oblong, sheared and slightly bent cells, as a projection gives. It covers no less."""
    stretch, shear, bend = rng.uniform(1.1, 2), rng.uniform(-0.03, 0.03), rng.uniform(-1e-3, 1e-3) / count

    def to_world(col, row):
        u, v = col - count / 2, row - count / 2
        return lattice(count / 2 + stretch * u + shear * v + bend * u * v, count / 2 - 1.01 * v + bend * u * u)

    return to_world
