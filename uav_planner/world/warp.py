"""A polynomial from the world frame to a raster's cells, so that kernels need no projection library."""

from dataclasses import dataclass

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.errors import InvalidInput
from uav_planner.world.layers import Elevation

DEGREE = 4
POWERS = [(i, j) for i in range(DEGREE + 1) for j in range(DEGREE + 1 - i)]


@dataclass(frozen=True, eq=False)
class Warp:
    box: Floats  # (2, 2): the least and greatest x, y of the raster
    coefficients: Floats  # (len(POWERS), 2), over x and y scaled to [-1, 1] within `box`
    error: float  # the largest residual, in cells
    cell: tuple[float, float]  # metres that a column and a row span at the least, allowing for shear
    curvature: float  # a straight line of length L strays at most curvature * L^2 / 8 metres from its chord in cells

    def to_cells(self, xy: Floats) -> Floats:
        """(n, 2) x, y to col, row, where cell (0, 0) spans 0 to 1. Only meaningful within or near `box`."""
        return _monomials(xy, self.box) @ self.coefficients


def _monomials(xy: Floats, box: Floats) -> Floats:
    x, y = (np.vander(axis, DEGREE + 1, increasing=True) for axis in ((xy - box.mean(0)) * 2 / (box[1] - box[0])).T)
    return np.column_stack([x[:, i] * y[:, j] for i, j in POWERS])


def fit_warp(layer: Elevation) -> Warp:
    """Fit the inverse of `layer.to_world` on a lattice of samples."""
    samples = 13
    rows, cols = layer.heights.shape
    cells = np.stack(np.meshgrid(np.linspace(0, cols, samples), np.linspace(0, rows, samples)), axis=-1).reshape(-1, 2)
    xy = np.column_stack(layer.to_world(cells[:, 0], cells[:, 1]))
    box = np.array([xy.min(0), xy.max(0)])
    if not np.isfinite(xy).all() or (box[0] == box[1]).any():
        raise InvalidInput("the elevation layer cannot be placed in the world frame; check its CRS and the origin")
    monomials = _monomials(xy, box)
    coefficients = np.zeros((len(POWERS), 2))
    for degree in (1, DEGREE):  # a long, thin, rotated raster is ill-conditioned, but affine
        used = [sum(power) <= degree for power in POWERS]
        coefficients[used] = np.linalg.lstsq(monomials[:, used], cells, rcond=None)[0]
        error = float(np.abs(monomials @ coefficients - cells).max())
        if error < 1e-6:
            break

    grid = xy.reshape(samples, samples, 2)
    along = np.diff(grid, axis=1)[:-1] * (samples - 1) / cols
    across = np.diff(grid, axis=0)[:, :-1] * (samples - 1) / rows
    width, height = np.linalg.norm(along, axis=-1), np.linalg.norm(across, axis=-1)
    shear = np.sqrt(1 - np.abs((along * across).sum(-1) / (width * height)).max())
    cell = (float(shear * width.min()), float(shear * height.min()))
    bends = np.array([sum(power) * (sum(power) - 1) for power in POWERS]) @ np.abs(coefficients)
    return Warp(box, coefficients, error, cell, float(np.hypot(*(bends * cell)) * (2 / (box[1] - box[0]).min()) ** 2))
