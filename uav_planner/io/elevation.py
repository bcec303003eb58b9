"""Elevation rasters. Headers are read first, and then only the cells that the mission can use."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.errors import InvalidInput
from uav_planner.extras import require
from uav_planner.io.frame import MAX_RANGE, METRES, Frame, height_unit, is_georeferenced, parse_crs
from uav_planner.io.reading import reading
from uav_planner.world import Elevation

WHOLE_CELLS = 16_000_000  # up to this, the stops do not narrow what is read
AMPLE_CELLS = 50_000_000  # room for detours is cut back to stay under this
MAX_WINDOW_CELLS = 120_000_000
AMPLE_DETOUR, LEAST_DETOUR = 2000.0, 250.0  # metres round the stops
_STRIP_CELLS = 2_000_000
_BAND_UNITS = {
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), METRES["m"]),
    **dict.fromkeys(("ft", "foot", "feet", "international foot"), METRES["ft"]),
    **dict.fromkeys(("us-ft", "ftus", "foot_us", "us survey foot", "us survey feet"), METRES["us-ft"]),
    **dict.fromkeys(("", "unknown", "unspecified")),
    "cm": 0.01,
    "mm": 0.001,
}

Window = tuple[int, int, int, int]  # first column, first row, width, height


class Raster:
    """An elevation file that has been placed in the world but not yet read."""

    def __init__(
        self,
        path: Path,
        frame: Frame,
        z_unit: str | None = None,
        crs: Any = None,
        nodata: float | None = None,
        resolution: float | None = None,
    ) -> None:
        self.path = path
        with self._open() as source:
            if source.count == 0 or source.colorinterp[0].name == "red" or "complex" in source.dtypes[0]:
                raise InvalidInput("this is a picture or a container, not one band of heights; give the DEM or DSM")
            self.size = np.array([source.width, source.height])
            self._affine = _affine(source, resolution)
            crs = crs or parse_crs(source.crs.to_wkt(version="WKT2_2019") if source.crs else None)
            unit = height_unit(crs, z_unit, None if z_unit else _band_unit(source.units[0]))
            self._scale = source.scales[0] * unit
            self._offset = source.offsets[0] * unit - (frame.amsl if is_georeferenced(crs) else 0.0)
            # Files often use these marks without declaring them; once scaled, they could pass for heights.
            self._marks = {-32768, -32767, -9999, -32768 if nodata is None else nodata}
            corners = self._affine @ [[0, 0, source.width, source.width], [0, source.height] * 2, [1] * 4]
            self._projection = frame.place(crs, corners[0], corners[1], "the raster")
            self._georeferenced, self._in_degrees = is_georeferenced(crs), bool(crs and crs.is_geographic)

    @contextlib.contextmanager
    def _open(self) -> Iterator[Any]:
        rasterio = require("rasterio", "geo")
        faults = rasterio.errors.RasterioError, rasterio._err.CPLE_BaseError
        with reading(self.path, "a GeoTIFF", *faults), warnings.catch_warnings(), rasterio.Env(GDAL_CACHEMAX=64 << 20):
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            with rasterio.open(self.path.absolute()) as source:
                yield source

    def to_world(self, col: Floats, row: Floats) -> tuple[Floats, Floats]:
        (a, b, c), (d, e, f) = self._affine
        return self._projection(a * col + b * row + c, d * col + e * row + f)

    @cached_property
    def cell_area(self) -> float:
        x, y = self.to_world(*(self.size[:, None] / 2 + np.eye(2, 3, 1)))
        return abs(np.linalg.det([x[1:] - x[0], y[1:] - y[0]]))

    def to_cells(self, xy: Floats) -> Floats:
        """The (n, 2) column and row of world points; not finite where the CRS cannot show them."""
        with np.errstate(invalid="ignore"):
            own = np.column_stack(self._projection.inverse(xy[:, 0], xy[:, 1]))
            if self._in_degrees:  # a raster may count longitude past 180
                middle = self._affine[0] @ [*self.size / 2, 1]
                own[:, 0] -= 360 * np.round((own[:, 0] - middle) / 360)
            return (own - self._affine[:, 2]) @ np.linalg.inv(self._affine[:, :2]).T

    def covers(self, xy: Floats) -> Array:
        cells = self.to_cells(xy)
        return np.asarray(((cells >= 0) & (cells <= self.size)).all(axis=1))

    def window(self, points: Floats | None, room: float = 0.0) -> Window:
        """The cells within `room` metres of the box round `points`; all of them for None."""
        low, high = np.zeros(2), self.size
        if points is not None:
            square = room * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
            cells = self.to_cells((points[:, None] + square).reshape(-1, 2))
            if np.isfinite(cells).all():
                low = np.clip(np.floor(cells.min(axis=0)) - 2, 0, self.size)
                high = np.clip(np.ceil(cells.max(axis=0)) + 2, 0, self.size)
        return int(low[0]), int(low[1]), int(high[0] - low[0]), int(high[1] - low[1])

    def read(self, window: Window) -> Elevation | None:
        """None if the window holds no data."""
        left, top, width, height = window
        if not width * height:
            return None
        with self._open() as source, np.errstate(over="ignore", invalid="ignore"):
            middle = self.to_world(np.array(left + width / 2), np.array(top + height / 2))
            if self._georeferenced and not np.hypot(*middle) <= MAX_RANGE:
                raise InvalidInput(f"the mission is over {MAX_RANGE / 1000:g} km from the origin; set one near it")
            heights = np.empty((height, width), np.float32)
            step = max(1, _STRIP_CELLS // width)
            for row in range(0, height, step):
                strip = (top + row, top + min(row + step, height)), (left, left + width)
                self._read_strip(source, strip, heights[row : row + step])
        if np.isnan(heights).all():
            return None
        return Elevation(heights, lambda col, row: self.to_world(col + left, row + top))

    def _read_strip(self, source: Any, strip: Any, heights: Array) -> None:
        stored = source.read(1, window=strip)
        np.add(stored * np.float64(self._scale), self._offset, out=heights, casting="unsafe")
        heights[source.read_masks(1, window=strip) == 0] = np.nan
        for mark in self._marks:
            heights[stored == mark] = np.nan


def _affine(source: Any, resolution: float | None) -> Floats:
    """The (2, 3) matrix from column, row and 1 to the file's own x and y."""
    if source.transform.is_identity != (resolution is not None):
        raise InvalidInput(
            "the raster has its own cell size; remove 'resolution'"
            if resolution
            else "the raster does not say where it is or how large its cells are; give 'resolution' in metres"
        )
    if resolution:
        return np.array([[resolution, 0, 0], [0, -resolution, resolution * source.height]])
    matrix = np.reshape(tuple(source.transform)[:6], (2, 3))
    if not np.isfinite(matrix).all() or source.transform.is_degenerate:
        raise InvalidInput("the raster's cells have no size; export it again with its georeferencing")
    return matrix


def _band_unit(name: str | None) -> float | None:
    word = (name or "").strip().lower()
    if word not in _BAND_UNITS:
        raise InvalidInput(f"its values are in {name!r:.60}; if they are heights, give z_unit: m, ft or us-ft")
    return _BAND_UNITS[word]


def read_elevation(rasters: Sequence[Raster], area: Floats | None, stops: Floats, room: float) -> list[Elevation]:
    """Read all of `area` (its corners; None for everywhere) or, if that is large, what lies round the `stops`.

    `room` is the least that is read beyond either, in metres.
    """

    windows = [raster.window(area, room) for raster in rasters]
    if len(stops):
        span = float(np.hypot(*np.ptp(stops, axis=0)))
        detour = max(AMPLE_DETOUR, span)
        allowed = WHOLE_CELLS
        while (_cells(windows) > allowed and detour > LEAST_DETOUR) or (
            _would_coarsen(rasters, windows) and detour > max(2 * LEAST_DETOUR, span / 2)
        ):
            windows = min(windows, [raster.window(stops, detour + room) for raster in rasters], key=_cells)
            allowed, detour = AMPLE_CELLS, 0.9 * detour
    if _cells(windows) > MAX_WINDOW_CELLS:
        raise InvalidInput(
            f"the mission needs {_cells(windows):,} cells of elevation, and the limit is {MAX_WINDOW_CELLS:,}; give "
            "smaller 'bounds' or a shorter mission, or coarsen the raster (gdalwarp -r max -tr ...)"
        )
    layers = [layer for raster, window in zip(rasters, windows, strict=True) if (layer := raster.read(window))]
    if len(layers) < 2:
        return layers
    from uav_planner.world.mosaic import join_tiles

    return join_tiles(layers)


def _cells(windows: list[Window]) -> int:
    return sum(width * height for _, _, width, height in windows)


def _would_coarsen(rasters: Sequence[Raster], windows: list[Window]) -> bool:
    """Whether a fine survey would lose detail because a wide, coarse layer is merged on its lattice."""
    layers = [(raster.cell_area, _cells([window])) for raster, window in zip(rasters, windows, strict=True)]
    areas = [area for area, cells in layers if cells]
    if not areas or max(areas) < 1.1 * min(areas):
        return False
    from uav_planner.world.mosaic import MAX_RESAMPLED_CELLS

    return sum(area * cells for area, cells in layers) / min(areas) > MAX_RESAMPLED_CELLS
