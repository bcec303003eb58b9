"""Turns rasters into few rectangles, and clouds into rasters."""

import math
from typing import Any

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.jit import inner, kernel
from uav_planner.kernels.vectors import mixed

WORD = 32  # cells, and bits in a word; no rectangle is longer, so that their bounding boxes stay compact


@inner
def _first_run(bits: Any) -> Any:
    """The lowest unbroken run of set bits."""
    return bits & ~(bits + (bits & -bits))


@inner
def _bit_length(bits: Any) -> int:
    return math.frexp(float(bits))[1]


@inner
def _next_run(bits: Any, other: Any) -> tuple[Any, Any]:
    """The lowest run in `bits` that the row `other` does not have just so, or 0; and the bits above it."""
    while bits:
        run = _first_run(bits)
        bits ^= run
        if other & (run | run << 1 | run >> 1) != run:
            return run, bits
    return bits, bits


@inner
def _with_row_before(words: Array, row: int, word: int) -> tuple[Any, Any]:
    return np.int64(words[row, word]), np.int64(words[row - 1, word] if row % WORD else 0)


@kernel
def digest_tiles(words: Array, span: int, digests: Array, counts: Array) -> None:
    """Hash each square of `span` words a side, and count the rectangles that cover it. Both arrays start at 0.

    `words` is a grid, packed WORD cells to a word.
    """
    for row in range(len(words)):
        down = row // (span * WORD)
        for word in range(words.shape[1]):
            now, before = _with_row_before(words, row, word)
            if now != before:
                across = word // span
                digests[down, across] += mixed(mixed(row * words.shape[1] + word) + now)
                run, now = _next_run(now, before)
                while run:
                    counts[down, across] += 1
                    run, now = _next_run(now, before)


@kernel
def cover_with_rectangles(words: Array, open_at: Array, left: int, bottom: int, rectangles: Floats) -> None:
    """Write (col, row, end col, end row) of rectangles that cover exactly the set bits of a tile.

    `open_at` is an integer of scratch for each bit of a row. The tile begins at column `left` and row `bottom`.
    """
    count = 0
    for row in range(len(words)):
        for word in range(words.shape[1]):
            now, before = _with_row_before(words, row, word)
            if now == before:
                continue
            run, rest = _next_run(before, now)
            while run:
                rectangles[open_at[word * WORD + _bit_length(run & -run) - 1], 3] = bottom + row
                run, rest = _next_run(rest, now)
            run, rest = _next_run(now, before)
            while run:
                col = word * WORD + _bit_length(run & -run) - 1
                rectangles[count, 0], rectangles[count, 2] = left + col, left + word * WORD + _bit_length(run)
                rectangles[count, 1], rectangles[count, 3] = (
                    bottom + row,
                    bottom + min(row - row % WORD + WORD, len(words)),
                )
                open_at[col], count = count, count + 1
                run, rest = _next_run(rest, before)


@kernel
def lowest_in_cells(xyz: Floats, x0: float, y0: float, size: float, lowest: Floats) -> None:
    for i in range(len(xyz)):
        row, col = int((xyz[i, 1] - y0) / size), int((xyz[i, 0] - x0) / size)
        lowest[row, col] = min(lowest[row, col], xyz[i, 2])


@kernel
def points_in_mask(xyz: Floats, x0: float, y0: float, size: float, mask: Array, chosen: Array) -> None:
    for i in range(len(xyz)):
        row, col = (xyz[i, 1] - y0) / size, (xyz[i, 0] - x0) / size
        chosen[i] = 0 <= row < mask.shape[0] and 0 <= col < mask.shape[1] and mask[int(row), int(col)]


@kernel
def box_of_points(xyz: Floats, box: Floats) -> None:
    """Widen the (2, 3) `box` to hold the points; NumPy takes ten times as long over such narrow rows."""
    for i in range(len(xyz)):
        for axis in range(3):
            box[0, axis], box[1, axis] = min(box[0, axis], xyz[i, axis]), max(box[1, axis], xyz[i, axis])


@kernel
def sort_into_tiles(xyz: Floats, bits: Array, size: float, digests: Array, ends: Array, order: Array) -> None:
    """List the points tile by tile in `order`, and sum a hash of each tile's, which ignores their order.

    `bits` is `xyz` read as integers. The square of tiles repeats over the plane.
    `digests` and `ends` start at 0; a tile's points end at its `ends`.
    """
    side = len(digests)
    for sweep in range(2):
        for i in range(len(xyz)):
            row, col = math.floor(xyz[i, 1] / size) & (side - 1), math.floor(xyz[i, 0] / size) & (side - 1)
            if sweep:
                order[ends[row, col]] = i
            else:
                digests[row, col] += mixed(mixed(mixed(bits[i, 0]) + bits[i, 1]) + bits[i, 2])
            ends[row, col] += 1
        total = 0
        for row in range(0 if sweep else side):
            for col in range(side):
                ends[row, col], total = total, total + ends[row, col]
