"""Seeded worlds of the dimensions that the papers state. Neither paper gives its maps."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import ndimage

from uav_planner.arrays import Array, Floats
from uav_planner.limits import Limits
from uav_planner.planner import Planner
from uav_planner.world.layers import Bounds, Elevation, Lattice
from uav_planner.world.world import World

HEIGHT_MARGIN = 2.0  # AQGTO's delta_h
GRID_CELLS, GRID_SCALE = 10, 75.0  # QL-MOPSO's Table 2 implies 954 m from corner cell to corner cell
THREAT_RADIUS, DRONE_SIZE, BAND = 30.0, 1.0, (100.0, 200.0)
GROUND_CELL = 5.0


@dataclass(frozen=True, eq=False)
class Scenario:
    world: World
    limits: Limits
    bounds: Bounds
    start: Floats
    goal: Floats
    blocked: Array | None = None  # QL-MOPSO's grid; rows run along x, as in its Algorithm 1

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.world, self.limits)


def _elevation(heights: Floats) -> Elevation:
    """`heights[j, i]` lies at (i, j) x GROUND_CELL."""
    return Elevation(heights, Lattice(GROUND_CELL, (-GROUND_CELL / 2, -GROUND_CELL / 2)))


def _hills(side: float, hills: Floats) -> Floats:
    """Gaussian hills, from rows of x, y, width and height."""
    y, x = np.mgrid[0 : side + 1 : GROUND_CELL, 0 : side + 1 : GROUND_CELL]
    return np.max([top * np.exp(-((x - cx) ** 2 + (y - cy) ** 2) / (2 * width**2)) for cx, cy, width, top in hills], 0)


def _lattice(places: list[int]) -> Floats:
    return np.array([(x, y) for x in places for y in places], dtype=float)


def farm(kind: str, seed: int = 0) -> Scenario:
    """AQGTO's Table 1: `row_crop`, `orchard`, `hilly`, or the orchard under a `low_ceiling`."""
    rng = np.random.default_rng(seed)
    ground = []
    if kind == "row_crop":
        places = _lattice([55, 85, 115, 145]) + rng.uniform(-6, 6, (16, 2)) * [1, 0]
    elif kind == "hilly":
        places = np.linspace(40, 160, 8)[:, None] + rng.uniform(-20, 20, (8, 2))
        hills = np.array([[95, 105, 24, 18], [50, 140, 25, 14], [150, 65, 28, 20]])
        ground = [_elevation(_hills(200, hills))]
    else:
        places = _lattice([40, 70, 100, 130, 160]) + rng.uniform(-3, 3, (25, 2))
    ceiling, shortest = (21, 22) if kind == "low_ceiling" else (60, 18)
    radii, heights = rng.uniform(3, 5, len(places)), rng.uniform(shortest, 30, len(places))
    bounds = Bounds((0, 0, 5), (200, 200, ceiling))
    world = World(bounds, elevation=ground, cylinders=np.column_stack([places, radii, heights + HEIGHT_MARGIN]))
    limits = Limits(clearance=0.01, min_agl=5, max_turn_deg=120)
    return Scenario(world, limits, bounds, np.array([10.0, 10.0, 10.0]), np.array([190.0, 190.0, 20.0]))


def threats(seed: int = 0) -> Scenario:
    """QL-MOPSO's Algorithm 1: a peak and a threat on a fifth of the cells, drawn until the corners are connected."""
    rng = np.random.default_rng(seed)
    while True:
        blocked = (rng.permutation(GRID_CELLS**2) < GRID_CELLS**2 // 5).reshape(GRID_CELLS, GRID_CELLS)
        regions = ndimage.label(~blocked)[0]
        if regions[0, 0] == regions[-1, -1] != 0:
            break
    side, centres = GRID_CELLS * GRID_SCALE, (np.argwhere(blocked) + 0.5) * GRID_SCALE
    each = np.ones(len(centres))
    peaks = _hills(side, np.column_stack([centres, 25 * each, rng.uniform(60, 120, len(centres))]))
    base = ndimage.zoom(rng.uniform(0, 10, blocked.shape), len(peaks) / GRID_CELLS, order=1, mode="nearest")
    ground = base + np.maximum(peaks, rng.uniform(0, 1, peaks.shape))
    bounds = Bounds((0, 0, BAND[0]), (side, side, float(ground.max()) + BAND[1]))
    cylinders = np.column_stack([centres, THREAT_RADIUS * each, 1000 * each])  # taller than the band
    world = World(bounds, elevation=[_elevation(ground)], cylinders=cylinders)
    ends = np.array([[0.5, 0.5], [GRID_CELLS - 0.5, GRID_CELLS - 0.5]]) * GRID_SCALE
    start, goal = mid_band(world, ends)
    return Scenario(world, Limits(DRONE_SIZE, min_agl=BAND[0], max_agl=BAND[1]), bounds, start, goal, blocked)


def mid_band(world: World, xy: Floats) -> Floats:
    return np.column_stack([xy, world.ground(xy) + sum(BAND) / 2])


@cache
def scenario(name: str) -> Scenario:
    """Built once in each process."""
    return threats() if name == "threats" else farm(name)
