"""Prepares elevation layers for the kernels."""

import math
from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary, ref

import numpy as np

from uav_planner.arrays import Array, Floats, frozen
from uav_planner.errors import InvalidInput
from uav_planner.kernels.jit import clock
from uav_planner.kernels.terrain import BASE_LEVEL, PLACEMENT, Terrain, fill_pyramid, sample_ground
from uav_planner.world.layers import Elevation
from uav_planner.world.warp import fit_warp

CHORD_ERROR = 2e-4  # metres of height that taking a short leg as straight in the raster may cost
MAX_WARP_ERROR = 0.01  # metres of height

_NO_HEIGHTS = frozen(np.empty((0, 0), np.float32))
NO_TERRAIN = Terrain(np.empty(0, PLACEMENT), _NO_HEIGHTS, _NO_HEIGHTS, np.empty((0, 4)))

# By last layer, which owns the entry: the layers before it, and their terrain.
_prepared: WeakKeyDictionary[Elevation, dict[tuple[ref[Elevation], ...], Terrain]] = WeakKeyDictionary()
_seconds: WeakKeyDictionary[Elevation, float] = WeakKeyDictionary()


def seconds_spent_on(layers: Iterable[Elevation]) -> float:
    """Asking for the ground prepares a layer, which can be long before a planner is made."""
    return sum(_seconds.get(layer, 0.0) for layer in layers)


def terrain_of(layers: Sequence[Elevation]) -> Terrain:
    """The layers as one surface, prepared once."""
    if not layers:
        return NO_TERRAIN
    known, others = _prepared.get(layers[-1], {}), tuple(map(ref, layers[:-1]))
    if others in known:
        return known[others]
    if others:
        from uav_planner.world.mosaic import mosaic

        terrain = _prepare(*mosaic(layers))
    else:
        began = clock()
        terrain = _prepare(layers[0], layers[0].heights)
        _seconds[layers[0]] = clock() - began
    _prepared[layers[-1]] = {key: kept for key, kept in known.items() if not key} | {others: terrain}
    return terrain


def _prepare(layer: Elevation, low: Array) -> Terrain:
    warp = fit_warp(layer)
    placement = np.zeros(1, PLACEMENT)
    placement["centre"], placement["half_size"] = warp.box.mean(0), (warp.box[1] - warp.box[0]) / 2
    placement["warp"], placement["cell"] = warp.coefficients, warp.cell
    blocks = 0
    for level in range(BASE_LEVEL, len(placement["levels"][0])):
        rows, cols = ((side >> level) + 1 for side in layer.heights.shape)
        placement["levels"][0, level] = blocks, cols
        blocks += rows * cols
    pyramid = np.tile([math.inf, -math.inf, 0.0, 0.0], (blocks, 1))
    terrain = Terrain(placement, frozen(layer.heights), frozen(np.ascontiguousarray(low, np.float32)), pyramid)
    fill_pyramid(terrain)

    steepest = max(pyramid[-1, 2], 0.01)
    placement["straight"] = math.sqrt(8 * CHORD_ERROR / (steepest * warp.curvature + 1e-30))
    placement["error"] = error = max(steepest * warp.error * max(warp.cell) - CHORD_ERROR, 0.0)
    if error > max(MAX_WARP_ERROR, 0.01 * min(warp.cell)):
        raise InvalidInput(
            f"the elevation layer is too large for one flat frame (heights could be {error:.2g} m off); "
            "give `bounds`, or crop it to a few hundred kilometres"
        )
    return terrain


def ground_round(terrain: Terrain, xy: Floats, radius: Floats | float) -> Floats:
    """Rows of: the ground at each place, and bounds on the lowest and highest within `radius` of it."""
    discs, heights = np.empty((2, len(xy), 3))
    discs[:, :2], discs[:, 2] = xy, radius
    sample_ground(terrain, discs, heights)
    return heights


def ground_heights(layers: Sequence[Elevation], xy: Floats) -> Floats:
    """The highest of the layers that have data at each place."""
    heights: Floats = np.fmax.reduce([ground_round(terrain_of([layer]), xy, 0.0)[:, 0] for layer in layers])
    return heights
