"""The mosaic's two surfaces against dense samples of the layers themselves."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from uav_planner import Elevation, Lattice
from uav_planner.world import mosaic as module
from uav_planner.world.mosaic import mosaic


def bilinear(heights, cells):
    """Level over the outer half of the edge cells, and unknown beyond."""
    inside = ((cells >= 0) & (cells <= heights.shape[::-1])).all(axis=1)
    (col, row), heights = (cells + 0.5).T, np.pad(heights, 1, "edge")
    j, i = np.where(inside, [col, row], 0).astype(int)
    u, v, z = col - j, row - i, heights.astype(float)
    top, bottom = z[i, j] * (1 - u) + z[i, j + 1] * u, z[i + 1, j] * (1 - u) + z[i + 1, j + 1] * u
    return np.where(inside, top * (1 - v) + bottom * v, np.nan)


def cells_on(lattice, xy):
    turned = ((xy - lattice.origin) @ [1, 1j]) * np.exp(-1j * lattice.yaw) / lattice.resolution
    return np.column_stack([turned.real, turned.imag])


def sample(layers, rng, inverses=None):
    """The upper surface, the ground and the lower surface at random places on the mosaic and just beyond it."""
    merged, lower = mosaic(layers)
    assert lower.shape == merged.heights.shape and lower.dtype == np.float32
    assert (np.isnan(lower) == np.isnan(merged.heights)).all()
    cells = rng.uniform(-2, np.add(lower.shape[::-1], 2), (100_000, 2))
    xy = np.column_stack(merged.to_world(*cells.T))
    inverses = inverses or [lambda xy, layer=layer: cells_on(layer.to_world, xy) for layer in layers]
    ground = np.fmax.reduce([bilinear(layer.heights, at(xy)) for layer, at in zip(layers, inverses, strict=True)])
    return bilinear(merged.heights, cells), ground, bilinear(lower, cells)


def terrain(rng, shape):
    heights = gaussian_filter(rng.normal(0, 30, shape), rng.choice([0, 1, 3])) + rng.uniform(-5, 5)
    heights[rng.random(shape) < rng.choice([0, 0.01])] += 40
    heights[rng.random(shape) < rng.choice([0, 0.01])] = np.nan
    return heights


def assert_encloses(upper, ground, lower):
    known = ~np.isnan(upper)
    assert known.any()
    assert (upper[known] >= ground[known] - 1e-4).all()
    assert (lower[known] <= ground[known] + 1e-4).all()


@pytest.mark.parametrize("seed", range(40))
def test_random_layers_are_enclosed(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(module, "MAX_REFINED_CELLS", rng.choice([0, 50_000]))
    monkeypatch.setattr(module, "MAX_RESAMPLED_CELLS", rng.choice([900, 50_000]))
    layers = [
        Elevation(
            terrain(rng, rng.integers(12, 50, 2)),
            Lattice(rng.choice([0.3, 1, 2, 5.5]), rng.uniform(-20, 20, 2), rng.choice([0, rng.uniform(0, 7)])),
        )
        for _ in range(rng.integers(2, 5))
    ]
    upper, ground, lower = sample(layers, rng)
    assert_encloses(upper, ground, lower)
    assert mosaic(layers)[1].size <= module.MAX_RESAMPLED_CELLS


def test_the_edge_of_a_tile_beside_a_gap_is_cleared():
    tiles = [Elevation(np.full((5, 5), 30), Lattice(4, (x, x))) for x in (0, 20)]
    upper, ground, _ = sample(
        [*tiles, Elevation(np.zeros((50, 50)), Lattice(1, (-3.3, -3.3)))], np.random.default_rng(0)
    )
    assert (upper[ground > 1] >= 30).all()


def test_a_bent_lattice_is_enclosed():
    rng = np.random.default_rng(0)
    polar = Elevation(terrain(rng, (40, 40)), lambda c, r: ((200 + r) * np.sin(c / 200), (200 + r) * np.cos(c / 200)))
    flat = Elevation(terrain(rng, (40, 40)), Lattice(0.8, (10, 190)))

    def to_polar(xy):
        return np.column_stack([200 * np.arctan2(*xy.T), np.hypot(*xy.T) - 200])

    assert_encloses(*sample([polar, flat], rng, [to_polar, lambda xy: cells_on(flat.to_world, xy)]))


def test_tiles_join_without_a_seam():
    whole = np.random.default_rng(0).normal(500, 20, (30, 40)).astype(np.float32)
    lattice = Lattice(2.0, (100, -50), 0.4)
    tiles = [
        Elevation(whole[row : row + 15, col : col + 22], Lattice(2.0, lattice(col, row), 0.4))
        for row, col in [(15, 18), (0, 0), (15, 0), (0, 18)]
    ]
    merged, lower = mosaic(tiles)
    assert (merged.heights == whole).all() and (lower == whole).all()
    assert merged.to_world(3.0, 7.0) == pytest.approx(lattice(3.0, 7.0))


@pytest.mark.parametrize("seed", range(5))
def test_overlapping_tiles_that_disagree_are_enclosed(seed):
    rng = np.random.default_rng(seed)
    upper, ground, lower = sample([Elevation(terrain(rng, (30, 30)), Lattice(1, (x, x))) for x in (0, 9)], rng)
    assert np.isfinite(upper).sum() > 0.97 * np.isfinite(ground).sum()
    assert_encloses(np.where(np.isnan(ground), np.nan, upper), ground, lower)


def test_a_survey_on_a_coarse_slope_stays_tight_and_whole():
    def hill(lattice, size, lift):
        x, y = lattice(*np.meshgrid(np.arange(size) + 0.5, np.arange(size) + 0.5))
        return Elevation(0.6 * x + 20 * np.sin(y / 90) + lift, lattice)

    layers = [hill(Lattice(30, (0, 0)), 12, 0), hill(Lattice(1, (150, 100), 0.3), 150, 0.5)]
    upper, ground, lower = sample(layers, np.random.default_rng(0))
    assert_encloses(upper, ground, lower)
    assert np.isfinite(upper).sum() > 0.98 * np.isfinite(ground).sum()
    assert np.nanpercentile(upper - lower, 95) < 0.1
    assert np.nanmax(upper - lower) < 2.5
