"""The layers that a world is made of. Metres in the world frame: x east, y north, z up.

A layer keeps the arrays that it is given: do not change them afterwards.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from uav_planner.arrays import Array, Floats, number, require_type, table, unknown_name
from uav_planner.errors import InvalidInput

MAX_CELLS = 150_000_000
MAX_POINTS = 50_000_000


def _store(layer: object, **values: object) -> None:
    for name, value in values.items():
        object.__setattr__(layer, name, value)


def _raster(values: ArrayLike, dtype: type, masked: object, name: str) -> Array:
    try:
        shape = np.shape(values)
        if len(shape) == 2 and 0 < math.prod(shape) <= MAX_CELLS:
            cells: Array = np.ascontiguousarray(values, dtype=dtype)
            mask = getattr(values, "mask", None)  # a masked array, as rasterio reads
            return np.where(mask, dtype(masked), cells) if isinstance(mask, np.ndarray) else cells
    except (TypeError, ValueError):
        raise InvalidInput(f"{name} must be a 2D array of numbers") from None
    raise InvalidInput(f"{name} has shape {shape}; give a 2D array of 1 to {MAX_CELLS:,} cells")


@dataclass(frozen=True)
class Bounds:
    """A box."""

    min: tuple[float, float, float]
    max: tuple[float, float, float]

    def __post_init__(self) -> None:
        low, high = table([self.min, self.max], 3, "bounds")
        if (low > high).any():
            raise InvalidInput(f"bounds min {low.tolist()} exceeds max {high.tolist()}; swap them")
        _store(self, min=tuple(low.tolist()), max=tuple(high.tolist()))


@dataclass(frozen=True)
class Lattice:
    """Places a raster: `origin` is the outer corner of cell (0, 0), and columns run along `yaw` (radians)."""

    resolution: float
    origin: tuple[float, float] = (0.0, 0.0)
    yaw: float = 0.0

    def __post_init__(self) -> None:
        _store(
            self,
            resolution=number(self.resolution, "resolution", 1e-4, 1e5),
            origin=tuple(table([self.origin], 2, "origin")[0].tolist()),
            yaw=number(self.yaw, "yaw"),
        )

    def __call__(self, col: Floats, row: Floats) -> tuple[Floats, Floats]:
        cos, sin = self.resolution * math.cos(self.yaw), self.resolution * math.sin(self.yaw)
        return self.origin[0] + cos * col - sin * row, self.origin[1] + sin * col + cos * row


@dataclass(frozen=True, eq=False)
class Occupancy:
    """Solid columns, `height` above the ground, where `blocked[row, col]`. If `bounded`, beyond the edge too."""

    blocked: Array
    lattice: Lattice
    height: float = math.inf
    bounded: bool = True

    def __post_init__(self) -> None:
        require_type(self.lattice, Lattice, "an occupancy map's lattice")
        _store(self, blocked=_raster(self.blocked, np.bool_, True, "occupancy"))
        _store(self, height=number(self.height, "occupancy height", 0, math.inf))


@dataclass(frozen=True, eq=False)
class Elevation:
    """Ground heights (z) at cell centres; NaN is unknown.

    `to_world(col, row)` gives x and y, where cell (0, 0) spans 0 to 1: a Lattice, or any smooth map such as a
    projection.
    """

    heights: Array
    to_world: Callable[[Floats, Floats], tuple[Floats, Floats]]

    def __post_init__(self) -> None:
        if not callable(self.to_world):
            require_type(self.to_world, Lattice, "an elevation layer's to_world")
        with np.errstate(over="ignore"):
            heights = _raster(self.heights, np.float32, math.nan, "elevation")
        unreal = (heights <= -12_000) | (heights > 100_000)  # an undeclared nodata mark, such as -32768 or 3.4e38
        if unreal.any():
            heights = np.where(unreal, np.float32("nan"), heights)
        if np.isnan(heights).all():
            raise InvalidInput("the elevation layer has no data; check its nodata value and the mission's place")
        _store(self, heights=heights)


@dataclass(frozen=True, eq=False)
class Points:
    """Solid points; with `voxel`, the cubes that hold them; with `solid_below`, all that is under them."""

    xyz: Floats
    voxel: float | None = None
    solid_below: bool = False
    bounded: bool = True  # whether the footprint of a `solid_below` cloud limits the extent

    def __post_init__(self) -> None:
        _store(self, xyz=table(self.xyz, 3, "points"))
        if not 0 < len(self.xyz) <= MAX_POINTS:
            raise InvalidInput(f"the cloud has {len(self.xyz):,} points; give 1 to {MAX_POINTS:,}")
        if self.voxel is not None:
            _store(self, voxel=number(self.voxel, "voxel", 1e-3, 1e4))


@dataclass(frozen=True, eq=False)
class Boxes:
    """Solid boxes, as rows of (x, y, z) min and (x, y, z) max. All beyond `known`, if given, is solid too."""

    corners: Floats
    known: Bounds | None = None

    def __post_init__(self) -> None:
        require_type(self.known, Bounds, "known", optional=True)
        _store(self, corners=table(self.corners, 6, "boxes"))
        if (self.corners[:, :3] > self.corners[:, 3:]).any():
            raise InvalidInput("a box has min above max; give rows of (x, y, z) min and then max")


@dataclass(frozen=True)
class Agl:
    """A height above the ground."""

    metres: float

    def __post_init__(self) -> None:
        _store(self, metres=number(self.metres, "agl"))


@dataclass(frozen=True, eq=False)
class Zone:
    """A prism to keep out of, or in. `polygon` is (x, y) corners or a shapely (multi)polygon, kept as the latter."""

    polygon: Any
    floor: float | Agl = -math.inf
    ceiling: float | Agl = math.inf
    keep: Literal["out", "in"] = "out"

    def __post_init__(self) -> None:
        import shapely

        if self.keep not in ("out", "in"):
            raise unknown_name("keep", self.keep, ("out", "in"))
        shape = self.polygon
        if not isinstance(shape, shapely.Geometry):
            corners = table(shape, 2, "a zone's polygon")
            shape = shapely.Polygon(corners if len(corners) >= 3 else None)
        table(shapely.get_coordinates(shape), 2, "a zone's polygon")
        if not shape.is_valid or shape.area == 0:
            cause = "it has no area" if shape.is_valid else shapely.is_valid_reason(shape)
            raise InvalidInput(f"a zone is no polygon ({cause}); give at least 3 corners, in order round its outline")
        _store(self, polygon=shapely.force_2d(shape))
        for name in ("floor", "ceiling"):
            if not isinstance(getattr(self, name), Agl):
                _store(self, **{name: number(getattr(self, name), f"a zone's {name}", -math.inf, math.inf)})
        floor, ceiling = (getattr(level, "metres", level) for level in (self.floor, self.ceiling))
        if type(self.floor) is type(self.ceiling) and not floor < ceiling:  # type: ignore[operator]
            raise InvalidInput(f"a zone's floor {floor:g} is not below its ceiling {ceiling:g}; swap them")
