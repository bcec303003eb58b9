"""Several elevation layers as one raster, between two surfaces that enclose their ground.

The ground is the highest layer that has data, and a layer continues level over the outer half of its edge cells.
Tiles on one lattice are stitched exactly. Layers on different lattices are resampled on the finest one. There, each
*quad* (the square between four cell centres) states how high its corners must be for the bilinear surface to clear
a layer, and how low for it to stay under one.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.interpolate import RectBivariateSpline

from uav_planner.arrays import Array, Floats
from uav_planner.errors import InvalidInput
from uav_planner.world.layers import Elevation

MAX_STITCHED_CELLS = 120_000_000
MAX_RESAMPLED_CELLS = 4_000_000  # beyond this the lattice is coarsened
MAX_REFINED_CELLS = 500_000  # up to this it is subdivided, which brings the two surfaces closer
_SAME_LATTICE = 1e-4  # cells
_CORNERS = (np.s_[:-1, :-1], np.s_[:-1, 1:], np.s_[1:, :-1], np.s_[1:, 1:])

ToWorld = Callable[[Floats, Floats], tuple[Floats, Floats]]
Region = tuple[slice, slice]


class _Sheet(NamedTuple):
    upper: Array
    lower: Array
    to_world: ToWorld
    tiled: bool = False  # then the edge of a tile may lie beside a gap, anywhere


def mosaic(layers: Sequence[Elevation]) -> tuple[Elevation, Array]:
    """A layer that is nowhere below the ground, and heights on its lattice that are nowhere above it."""
    sheets = [_stitch(tiles) for tiles in _tilings(layers)]
    sheet = sheets[0] if len(sheets) == 1 else _resample(sheets)
    return Elevation(sheet.upper, sheet.to_world), sheet.lower


def join_tiles(layers: Sequence[Elevation]) -> list[Elevation]:
    """The same ground in fewer layers, and without seams: tiles that agree wherever they overlap become one."""
    joined = []
    for tiles in _tilings(layers):
        sheet = _stitch(tiles)
        joined += [Elevation(sheet.upper, sheet.to_world)] if sheet.lower is sheet.upper else [t for t, _ in tiles]
    return joined


def _to_cells(to_world: ToWorld, xy: Floats) -> Floats:
    """Invert `to_world` by Newton's method which, unlike a fitted polynomial, also holds far beyond the raster."""
    cells = np.zeros_like(xy)
    for _ in range(20):
        here, across, down = (np.column_stack(to_world(*(cells + step).T)) for step in ([0, 0], [1, 0], [0, 1]))
        if not np.isfinite([here, across, down]).all():
            break
        change = np.linalg.solve(np.stack([across - here, down - here], axis=-1), (xy - here)[..., None])[..., 0]
        cells += change
        if np.abs(xy - here).max() < 1e-4:
            return cells
    raise InvalidInput("the elevation layers lie too far apart to be combined; check their CRSs, or remove one")


def _samples(heights: Array, count: int) -> Floats:
    """Columns and rows spread from edge to edge."""
    rows, cols = (np.linspace(0, size, count) for size in heights.shape)
    return np.stack(np.meshgrid(cols, rows), axis=-1).reshape(-1, 2)


def _seen_from(base: ToWorld, to_world: ToWorld, cells: Floats) -> Floats:
    return _to_cells(base, np.column_stack(to_world(cells[:, 0], cells[:, 1])))


def _tilings(layers: Sequence[Elevation]) -> list[list[tuple[Elevation, Array]]]:
    """Groups of layers that share a lattice, each layer with the row and column at which it begins there."""
    groups: list[list[tuple[Elevation, Array]]] = []
    for layer in layers:
        cells = np.vstack([_samples(layer.heights, 3), [[1, 0], [0, 1]]])
        for tiles in groups:
            shifts = _seen_from(tiles[0][0].to_world, layer.to_world, cells) - cells
            tile = layer, np.rint(shifts[0, ::-1]).astype(int)
            aligned = np.abs(shifts[:, ::-1] - tile[1]).max() < _SAME_LATTICE
            if aligned and math.prod(_span([*tiles, tile])[1].tolist()) <= MAX_STITCHED_CELLS:
                tiles.append(tile)
                break
        else:
            groups.append([(layer, np.zeros(2, int))])
    return groups


def _span(tiles: list[tuple[Elevation, Array]]) -> tuple[Array, Array]:
    first = np.min([start for _, start in tiles], axis=0)
    return first, np.max([start + layer.heights.shape for layer, start in tiles], axis=0) - first


def _region(start: Array, shape: Sequence[int] | Array) -> Region:
    return np.s_[start[0] : start[0] + shape[0], start[1] : start[1] + shape[1]]


def _stitch(tiles: list[tuple[Elevation, Array]]) -> _Sheet:
    base = tiles[0][0]
    if len(tiles) == 1:
        return _Sheet(base.heights, base.heights, base.to_world)
    first, shape = _span(tiles)
    placed = [(_region(start - first, layer.heights.shape), layer.heights) for layer, start in tiles]
    lower = upper = np.full(shape, np.nan, np.float32)
    for region, heights in placed:
        np.fmax(upper[region], heights, out=upper[region])
    if any((heights < upper[region]).any() for region, heights in placed):
        lower, offered = _under(upper, [(region, [z[corner] for corner in _CORNERS]) for region, z in placed])
        seams = _corners_of(~offered & ~np.isnan(sum(upper[corner] for corner in _CORNERS)))
        np.minimum(lower, _with_edges(np.fmin, placed, shape), out=lower, where=seams)
        np.maximum(upper, _with_edges(np.fmax, placed, shape), out=upper)
    return _Sheet(upper, lower, lambda col, row: base.to_world(col + first[1], row + first[0]), tiled=True)


def _with_edges(pick: np.ufunc, placed: list[tuple[Region, Array]], shape: Array) -> Array:
    """The highest or lowest of the tiles, each continued level for one more cell."""
    picked = np.full(shape + 2, np.nan, np.float32)
    for (rows, cols), heights in placed:
        part = picked[rows.start : rows.stop + 2, cols.start : cols.stop + 2]
        pick(part, np.pad(heights, 1, "edge"), out=part)
    return picked[1:-1, 1:-1]


def _corners_of(quads: Array) -> Array:
    centres = np.zeros(np.add(quads.shape, 1), bool)
    for corner in _CORNERS:
        centres[corner] |= quads
    return centres


def _under(upper: Array, offers: list[tuple[Region, list[Array]]]) -> tuple[Array, Array]:
    """Lower `upper` to the highest of the corner heights that layers offer for each quad; and which quads had one."""
    lower, best = upper.copy(), np.full_like(upper, np.nan)
    for region, corners in offers:
        np.fmax(best[region][:-1, :-1], sum(corners), out=best[region][:-1, :-1])
    for region, corners in offers:
        chosen = best[region][:-1, :-1] == sum(corners)
        for corner, heights in zip(_CORNERS, corners, strict=True):
            np.minimum(lower[region][corner], heights, out=lower[region][corner], where=chosen)
    return lower, ~np.isnan(best[:-1, :-1])


def _cell_area(sheet: _Sheet) -> float:
    x, y = sheet.to_world(np.array([0.0, 1.0, 0.0]), np.array([0.0, 0.0, 1.0]))
    return abs(np.linalg.det([x[1:] - x[0], y[1:] - y[0]]))


def _resample(sheets: list[_Sheet]) -> _Sheet:
    # Places are (row, column) with whole numbers at cell centres. The new centres lie at `first + step * index`.
    base = min(sheets, key=_cell_area)
    outlines = [_seen_from(base.to_world, s.to_world, _samples(s.upper, 33))[:, ::-1] - 0.5 for s in sheets]
    first = np.floor(np.vstack(outlines).min(axis=0))
    size = np.vstack(outlines).max(axis=0) - first + 1
    step = next((step for step in (1 / 8, 1 / 4, 1 / 2) if size.prod() / step**2 <= MAX_REFINED_CELLS), 1.0)
    while (size / step + 4).prod() > MAX_RESAMPLED_CELLS:
        step = math.ceil(step * 1.05)
    first -= step  # with a border that has no data, this raster's own edge adds no ground
    shape = np.ceil(size / step).astype(int) + 3

    def to_world(col: Floats, row: Floats) -> tuple[Floats, Floats]:
        return base.to_world(first[1] + step * (col - 0.5) + 0.5, first[0] + step * (row - 0.5) + 0.5)

    upper, offers = np.full(shape, np.nan, np.float32), []
    for sheet, outline in zip(sheets, outlines, strict=True):
        start = np.maximum(np.floor((outline.min(axis=0) - first) / step).astype(int) - 2, 0)
        stop = np.minimum(np.ceil((outline.max(axis=0) - first) / step).astype(int) + 3, shape)
        region = _region(start, stop - start)
        if sheet is base:
            places, slack = np.mgrid[region] * step + first[:, None, None], 0.0
        else:
            places, slack = _places(to_world, region, sheet.to_world)
        quads = _Quads(places, slack, sheet.upper.shape, exact=sheet is base and step <= 1)
        tops = _widened(sheet.upper) if sheet.tiled else sheet.upper
        for corner, heights in zip(_CORNERS, quads.above(tops, whole=False), strict=True):
            np.fmax(upper[region][corner], heights, out=upper[region][corner])
        offers.append((region, [-heights for heights in quads.above(-sheet.lower, whole=True)]))
    lower, known = _under(upper, offers)

    # A centre has data if a known quad needs it; and every other quad must keep one corner without.
    needed = _corners_of(known)
    needed[:-1, :-1] &= known | ~np.all([needed[corner] for corner in _CORNERS], axis=0)
    upper[~needed] = lower[~needed] = np.nan
    return _Sheet(upper, lower, to_world)


def _places(to_world: ToWorld, region: Region, source: ToWorld) -> tuple[Floats, float]:
    """Where the centres of `region` lie in `source`, as (2, rows, cols); and how far a quad may be from affine."""

    def exact(rows: Floats, cols: Floats) -> Floats:
        cells = np.stack(np.meshgrid(cols + 0.5, rows + 0.5), axis=-1).reshape(-1, 2)
        return _seen_from(source, to_world, cells).T[::-1].reshape(2, len(rows), len(cols)) - 0.5

    rows, cols = (np.linspace(axis.start, axis.stop, 25) for axis in region)
    wanted = exact(rows, cols)
    splines = [RectBivariateSpline(rows[::2], cols[::2], axis[::2, ::2]) for axis in wanted]
    misfit = np.abs([spline(rows, cols) for spline in splines] - wanted).max()
    bends = ({"dx": 2}, {"dx": 1, "dy": 1}, {"dy": 2})
    bend = max(sum(np.abs(spline(rows, cols, **order)).max() for order in bends) for spline in splines)
    places = np.array([spline(*(np.arange(axis.start, axis.stop) for axis in region)) for spline in splines])
    return places, float(2 * misfit + bend + 1e-6)


class _Quads:
    """The quads of the new lattice, laid over one layer. If `exact`, none straddles two quads of the layer's own."""

    def __init__(self, places: Floats, slack: float, shape: tuple[int, ...], exact: bool) -> None:
        self.slack, self.exact = slack, exact
        self.reach = np.sum([np.abs(np.diff(places, axis=axis)).max(axis=(1, 2)) for axis in (1, 2)], axis=0)
        corners = [places[(slice(None), *corner)] for corner in _CORNERS]
        low, high = reduce(np.minimum, corners) - slack, reduce(np.maximum, corners) + slack
        edge = np.subtract(shape, 0.5)[:, None, None]
        self.inside = ((low >= -0.5) & (high <= edge)).all(axis=0)
        self.touching = ((high > -0.5) & (low < edge)).all(axis=0)
        (rows, down), (cols, across) = map(_blocks, low, high, shape)
        self.block = np.array([down, across])
        self.rim = self.block + 3  # of cells round the layer, wide enough to hold a block
        self.places = places + self.rim[:, None, None]
        width = shape[1] + 2 * self.rim[1]
        self.starts = [(row + self.rim[0]) * width + col + self.rim[1] for row in rows for col in cols]

    def highest(self, values: Array, extra: tuple[int, int] = (0, 0), unknown: float = np.inf) -> Array:
        """The greatest value under each quad, where each of the layer's quads has one, and `extra` more at its end."""
        size = self.block + extra
        blocks = ndimage.maximum_filter(np.where(np.isnan(values), unknown, values), size, origin=-(size // 2))
        return reduce(np.maximum, map(blocks.take, self.starts))

    def above(self, heights: Array, whole: bool) -> list[Array]:
        """Corner heights that clear the layer, for the quads that have data (in `whole`, or in part); else NaN."""
        heights = np.pad(np.pad(heights, 1, "edge"), np.c_[self.rim, self.rim] - 1, constant_values=np.nan)
        gaps = ndimage.maximum_filter(np.isnan(heights), 2, origin=-1)
        wanted = self.inside & (self.highest(gaps) == 0) if whole else self.touching & (self.highest(~gaps) == 1)
        filled = _widened(heights)  # any continuation of the data serves; it lets the quads there follow the slope
        precise = ndimage.map_coordinates(np.nan_to_num(filled), self.places, np.float64, order=1)
        sampled = precise.astype(np.float32)
        np.nextafter(sampled, np.float32("inf"), out=sampled, where=sampled < precise - 1e-9)  # rounded up
        corners = [sampled[corner] for corner in _CORNERS]
        if not self.exact:
            with np.errstate(invalid="ignore"):
                error = self._error(filled) + np.float32(1e-6) * np.abs(corners[0])  # float32's rounding
            level = self.highest(heights, (1, 1), unknown=-np.inf)
            follow_slope = sum(corners) / 4 + error < level
            corners = [np.where(follow_slope, z + error, level) for z in corners]
        return [np.where(wanted, z, np.float32("nan")) for z in corners]

    def _error(self, heights: Array) -> Array:
        """A line between two samples errs by at most a quarter of its length times the range of the slope."""
        error = np.zeros(self.starts[0].shape, np.float32)
        for axis, extra in enumerate([(0, 1), (1, 0)]):
            slopes = np.diff(heights, axis=axis, append=np.float32("nan"))
            up, down = self.highest(slopes, extra), self.highest(-slopes, extra)
            error += float(self.reach[axis]) / 4 * (up + down) + 2 * self.slack * np.maximum(up, down)
        return error


def _widened(heights: Array) -> Array:
    """Each unknown cell takes its highest known neighbour."""
    beside = ndimage.maximum_filter(np.where(np.isnan(heights), -np.inf, heights), 3)
    return np.where(np.isnan(heights) & (beside > -np.inf), beside, heights)


def _blocks(low: Floats, high: Floats, size: int) -> tuple[list[Array], int]:
    """Along one axis of a layer: where the blocks begin that cover what lies under each quad, and their length."""
    first, last = np.floor(low).astype(np.intp), np.ceil(high).astype(np.intp)
    length = min(int((last - first).min()), size)
    first, last = np.clip(first, -1 - length, size), np.clip(last, -1, size + length)
    return [np.minimum(first + offset, last - length) for offset in range(0, (last - first).max(), length)], length
