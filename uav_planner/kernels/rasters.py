"""Turns rasters into few rectangles, and clouds into rasters."""

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.jit import kernel

TILE = 32  # cells; no rectangle is longer, so that their bounding boxes stay compact


@kernel
def cover_with_rectangles(blocked: Array, open_at: Array, rectangles: Array) -> int:
    """Write (col, row, end col, end row) of rectangles that cover exactly the blocked cells, and return how many.

    `open_at` is one integer of scratch for each column. Those for which `rectangles` has no room are only counted.
    """
    rows, cols = blocked.shape
    count = 0
    for row in range(rows):
        line, before = blocked[row], blocked[max(row - 1, 0)]
        for left in range(0, cols, TILE):
            right = min(left + TILE, cols)
            changes = np.uint8(row % TILE == 0)
            if right - left == TILE:  # a fixed length and unsigned indices let this loop be vectorized
                for offset in range(TILE):
                    changes |= line[np.uint64(left + offset)] ^ before[np.uint64(left + offset)]
                if not changes:
                    continue
            begin = was = -1  # where the run in this row, and the one in the row before, began
            for col in range(left, right + 1):
                now = col < right and line[col] != 0
                then = col < right and row % TILE != 0 and before[col] != 0
                run_ends, old_ends = begin >= 0 and not now, was >= 0 and not then
                if not (run_ends and old_ends and begin == was):
                    if old_ends and open_at[col - 1] < len(rectangles):
                        rectangles[open_at[col - 1], 3] = row
                    if run_ends:
                        if count < len(rectangles):
                            rectangles[count, 0], rectangles[count, 1], rectangles[count, 2] = begin, row, col
                            rectangles[count, 3] = min(row - row % TILE + TILE, rows)
                        open_at[col - 1] = count
                        count += 1
                begin = (col if begin < 0 else begin) if now else -1
                was = (col if was < 0 else was) if then else -1
    return count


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
