"""Georeferencing: a local frame whose y is true north at its origin."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from uav_planner.arrays import Floats, number
from uav_planner.extras import require


@dataclass(frozen=True)
class Origin:
    """Where the world frame's (0, 0, 0) is: WGS 84 degrees, and metres above sea level."""

    lat: float
    lon: float
    amsl: float = 0.0

    def __post_init__(self) -> None:
        for name, limit in (("lat", 90), ("lon", 180), ("amsl", 1e5)):
            object.__setattr__(self, name, number(getattr(self, name), f"origin {name}", -limit, limit))

    @cached_property
    def crs(self) -> Any:
        """The world frame as a pyproj CRS: azimuthal equidistant about the origin."""
        return require("pyproj", "geo").CRS(proj="aeqd", lat_0=self.lat, lon_0=self.lon, datum="WGS84")

    @cached_property
    def _from_lonlat(self) -> Any:
        return require("pyproj", "geo").Transformer.from_crs(4326, self.crs, always_xy=True)

    def to_world(self, geo: ArrayLike) -> Floats:
        """(..., 3) lat, lon, amsl to x, y, z."""
        lat, lon, amsl = np.moveaxis(np.asarray(geo, dtype=float), -1, 0)
        return np.stack([*self._from_lonlat.transform(lon.tolist(), lat.tolist()), amsl - self.amsl], axis=-1)

    def to_geo(self, points: ArrayLike) -> Floats:
        """(..., 3) x, y, z to lat, lon, amsl."""
        x, y, z = np.moveaxis(np.asarray(points, dtype=float), -1, 0)
        lon, lat = self._from_lonlat.transform(x.tolist(), y.tolist(), direction="INVERSE")
        return np.stack([lat, lon, z + self.amsl], axis=-1)
