"""The compiled geometry against naive NumPy and shapely."""

import math

import numpy as np
import pytest
import shapely
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial import cKDTree
from support.oracle import Oracle

from uav_planner import Boxes, Elevation, Lattice, Limits, Occupancy, Planner, Points, World, Zone
from uav_planner.kernels.rasters import cover_with_rectangles, digest_tiles

LIMITS = Limits(0.5, max_agl=math.inf)
HIGH = 1000.0  # solids float here, so that the ground is never the nearest


def boxes(rng):
    low = rng.uniform(0, 40, (60, 3)) + np.array([0, 0, HIGH])
    return World(boxes=Boxes(np.hstack([low, low + rng.uniform(0, 5, low.shape)])))


def cloud(rng, **options):
    return World(points=Points(rng.uniform(0, 40, (300, 3)) + np.array([0, 0, HIGH]), **options))


def zones(rng):
    shape = shapely.MultiPoint(rng.uniform(0, 40, (12, 2))).buffer(7, quad_segs=1).buffer(-4, quad_segs=1)
    return World(zones=Zone(shape, HIGH + 10, HIGH + 25))


SOLIDS = {
    "cylinders": lambda rng: World(cylinders=rng.uniform((0, 0, 0.05, HIGH), (40, 40, 3, HIGH + 30), (15, 4))),
    "boxes": boxes,
    "points": cloud,
    "voxels": lambda rng: cloud(rng, voxel=1.3),
    "triangles": zones,
    "turned cells": lambda rng: World(
        occupancy=Occupancy(rng.random((40, 50)) < 0.03, Lattice(0.7, (15, -5), 0.6), HIGH + 20, bounded=False)
    ),
}


@pytest.mark.parametrize("make", SOLIDS.values(), ids=SOLIDS)
def test_distances_from_points_and_legs_to_solids(make):
    rng = np.random.default_rng(1)
    world = make(rng)
    planner, oracle = Planner(world, LIMITS), Oracle(world, LIMITS)
    points = rng.uniform(-5, 45, (300, 3)) + np.array([0, 0, HIGH])
    assert planner.clearance(points) == pytest.approx(oracle.to_solids(points, 100), abs=1e-7)

    legs = points[:60].reshape(-1, 2, 3)
    legs[:5, 1, :2], legs[5:10, 1, 1:], legs[10, 1] = legs[:5, 0, :2], legs[5:10, 0, 1:], legs[10, 0]  # degenerate
    for leg in legs:
        figures = planner.measure(leg)
        nearest = -oracle.peaks(leg, lambda places: -oracle.to_solids(places, 100)[:, None], 0.3)[0]
        assert nearest - 0.01 <= figures.min_clearance_m <= nearest + 1e-9
        there = oracle.to_solids(np.array([figures.min_clearance_at]), 100)[0]
        assert there == pytest.approx(figures.min_clearance_m, abs=1e-3)


@pytest.mark.parametrize("count", [1, 2, 17, 5_000, 520_000])
def test_the_tree_finds_the_nearest_point_at_every_size(count):
    rng = np.random.default_rng(count)
    xyz = rng.normal(size=(count, 3)) * (100, 30, 3)
    xyz[count // 2 :: 7] = xyz[0]  # equal keys
    places = rng.normal(size=(200, 3)) * 60
    nearest = cKDTree(xyz, balanced_tree=False).query(places)[0]
    assert Planner(World(points=Points(xyz))).clearance(places) == pytest.approx(nearest, abs=1e-9)


@pytest.mark.parametrize("roughness", [0.2, 4.0])
def test_height_above_terrain_and_distance_from_it(roughness):
    rng = np.random.default_rng(2)
    heights = (rng.normal(size=(40, 50)) * roughness).astype(np.float32)
    lattice = Lattice(2.0, (30, -70), 0.8)
    surface = RegularGridInterpolator((np.arange(40) + 0.5, np.arange(50) + 0.5), heights.astype(float))
    row, col = np.mgrid[8:32:0.05, 8:42:0.05].reshape(2, -1)
    mesh = cKDTree(np.column_stack([*lattice(col, row), surface((row, col))]), balanced_tree=False)
    planner = Planner(World(elevation=Elevation(heights, lattice)), Limits(0.01))
    for _ in range(20):
        row, col = np.linspace(*rng.uniform(12, (28, 38), (2, 2)), 4001).T
        ground, z = surface((row, col)), np.linspace(*rng.uniform(0, 5, 2), 4001)
        z += (ground - z).max() + rng.uniform(0.5, 3)
        leg = np.column_stack([*lattice(col, row), z])
        figures = planner.measure(leg[[0, -1]])
        assert planner.world.ground(leg) == pytest.approx(ground, abs=1e-5)
        assert figures.agl_range_m == pytest.approx(((z - ground).min(), (z - ground).max()), abs=0.01 * roughness)
        nearest = mesh.query(leg[::20], distance_upper_bound=3.1)[0].min()
        assert nearest - 0.15 <= figures.min_clearance_m <= nearest + 1e-5


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (32, 64), (33, 65), (97, 131)])
@pytest.mark.parametrize("share", [0, 0.1, 0.9, 1])
def test_rectangles_cover_each_blocked_cell_once_and_no_other(shape, share):
    coarse = np.random.default_rng(3).random(shape) < share
    for blocked in (coarse, coarse.repeat(5, 0).repeat(3, 1)):
        covered, (digest, count) = np.zeros(blocked.shape, int), np.zeros((2, 1, 1), np.int64)
        padded = np.pad(blocked, ((0, 0), (0, -blocked.shape[1] % 32)))
        words = np.packbits(padded, axis=1, bitorder="little").view("<u4")
        digest_tiles(words, 100, digest, count)
        rectangles = np.empty((count.item(), 4))
        cover_with_rectangles(words, np.empty(blocked.shape[1], np.int64), 0, 0, rectangles)
        for col, row, end_col, end_row in rectangles.astype(int):
            covered[row:end_row, col:end_col] += 1
        assert np.array_equal(covered, blocked)
