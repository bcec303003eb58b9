"""Turns occupancy grids into solids, tile by tile, so that a small change to a large grid costs a small rebuild."""

import math
from collections.abc import Hashable
from functools import partial

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.errors import InvalidInput
from uav_planner.kernels.rasters import WORD, cover_with_rectangles, digest_tiles
from uav_planner.kernels.shapes import PRISM
from uav_planner.kernels.vectors import FAR
from uav_planner.world.forest import EMPTY, Forest, Tiles, plant, prisms
from uav_planner.world.layers import Lattice, Occupancy
from uav_planner.world.solids import MAX_PIECES, GroundRange, cut_up

MAX_RECTANGLES = 8_000_000
CROWDED = 200_000  # rectangles


def tiles_of(layer: Occupancy, ground: GroundRange, ground_key: Hashable, clearance: float) -> Tiles:
    """A grid that arrives anew with a few cells changed has the same keys for all other tiles."""
    rows, cols = layer.blocked.shape
    words = np.zeros((rows, -(-cols // WORD)), "<u4")
    words.view(np.uint8)[:, : -(-cols // 8)] = np.packbits(layer.blocked, axis=1, bitorder="little")
    span = max(512, math.ceil(max(rows, cols) / 8 / WORD) * WORD)
    digests, counts = np.zeros((2, -(-rows // span), -(-cols // span)), np.int64)
    digest_tiles(words, span // WORD, digests, counts)
    if (total := int(counts.sum())) > MAX_RECTANGLES:
        raise InvalidInput(
            f"the occupancy map has {total:,} separate patches; remove its noise or coarsen it, "
            f"to {MAX_RECTANGLES:,} or fewer"
        )

    def solids(row: int, col: int) -> Forest:
        if not (count := counts.item(row, col)):
            return EMPTY
        tile = np.ascontiguousarray(words[row * span : (row + 1) * span, col * span // WORD : (col + 1) * span // WORD])
        cells = np.empty((count, 4))
        cover_with_rectangles(tile, np.empty(span, np.int64), col * span, row * span, cells)
        return _columns(cells, layer.lattice, layer.height, ground, clearance, count / total, total > CROWDED)

    kind = (layer.lattice, rows, cols, layer.height, (ground_key, clearance) if layer.height < math.inf else None)
    tiles: Tiles = [
        [((kind, row, col, digest), partial(solids, row, col)) for col, digest in enumerate(line)]
        for row, line in enumerate(digests.tolist())
    ]
    return tiles + [[((layer.lattice, rows, cols), partial(_beyond, layer.lattice, rows, cols))]] * layer.bounded


def _columns(
    cells: Floats, lattice: Lattice, height: float, ground: GroundRange, clearance: float, share: float, crowded: bool
) -> Forest:
    """`cells`, rows of (col, row, end col, end row), are this `share` of their grid's."""
    top: Floats | float = FAR
    if height < math.inf:
        cells = cut_up(cells, partial(_discs, lattice), _halves, ground, clearance, int(share * MAX_PIECES))
        centres, radii = _discs(lattice, cells)  # as high above the ground under a vehicle beside it, too
        top = np.clip(ground(centres, radii + clearance)[:, 2] + height, -FAR / 2, FAR)
    return plant(prisms(*_placed(lattice, cells), -FAR, top, lattice.yaw), PRISM, crowded)


def _beyond(lattice: Lattice, rows: int, cols: int) -> Forest:
    wide = rows + cols
    sides = [
        [-wide, -wide, 0, 2 * wide],
        [cols, -wide, 2 * wide, 2 * wide],
        [0, -wide, cols, 0],
        [0, rows, cols, 2 * wide],
    ]
    return plant(prisms(*_placed(lattice, np.array(sides, float)), -FAR, FAR, lattice.yaw), PRISM)


def _placed(lattice: Lattice, cells: Floats) -> tuple[Floats, Floats]:
    """The centres and half sizes of rectangles of cells."""
    col, row, end_col, end_row = cells.T
    centres = np.array(lattice((col + end_col) / 2, (row + end_row) / 2))
    return centres.T, np.array([end_col - col, end_row - row]).T * (lattice.resolution / 2)


def _discs(lattice: Lattice, cells: Floats) -> tuple[Floats, Floats]:
    centres, half_sizes = _placed(lattice, cells)
    return centres, np.hypot(*half_sizes.T)


def _halves(rectangles: Floats) -> Floats:
    """Rows of (x0, y0, x1, y1), each cut across its longer side."""
    rows, axis = np.arange(len(rectangles)), (rectangles[:, 2:] - rectangles[:, :2]).argmax(axis=1)
    first, second = rectangles.copy(), rectangles.copy()
    first[rows, axis + 2] = second[rows, axis] = (rectangles[rows, axis] + rectangles[rows, axis + 2]) / 2
    return np.vstack([first, second])
