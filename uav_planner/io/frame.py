"""Brings coordinates from any CRS and unit into the world frame, and notices those that cannot be meant."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from uav_planner.arrays import Floats
from uav_planner.errors import InvalidInput
from uav_planner.extras import require
from uav_planner.io.document import Section
from uav_planner.world import Origin

METRES = {"m": 1.0, "ft": 0.3048, "us-ft": 1200 / 3937}
WGS84 = "EPSG:4326"
EARTH_RADIUS = 6_371_000.0
NEARBY = 20_000.0  # metres beyond the maps within which a place is taken as meant
MAX_RANGE = 500_000.0  # metres from the origin, at which the frame stretches lengths by 0.1%


@dataclass(frozen=True)
class Projection:
    """From a layer's own x and y to the world's: by way of WGS 84 if it is georeferenced, else by its `unit`."""

    to_degrees: Any = None
    to_world: Any = None
    unit: float = 1.0

    def __call__(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        if self.to_degrees is None:
            return x * self.unit, y * self.unit
        return self.to_world(*self.to_degrees.transform(x, y))

    def inverse(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        if self.to_degrees is None:
            return x / self.unit, y / self.unit
        return self.to_degrees.transform(*self.to_world(x, y, inverse=True), direction="INVERSE")


class Frame:
    """The world frame while a mission loads. Without an `origin`, the first georeferenced layer sets it."""

    def __init__(self, origin: Origin | None = None) -> None:
        self.origin = origin
        self.uses_amsl = ""  # the first thing whose height is above sea level
        self._reach = 0.0  # how far from the origin the georeferenced layers extend
        self._local: list[tuple[str, Floats]] = []

    @property
    def amsl(self) -> float:
        return self.origin.amsl if self.origin else 0.0

    def place(self, crs: Any, x: ArrayLike, y: ArrayLike, name: str) -> Projection:
        """Admit a layer that spans the points `x`, `y`, and return the map from its coordinates to the world's."""
        x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
        if not is_georeferenced(crs):
            unit = crs.axis_info[0].unit_conversion_factor if crs and crs.axis_info else 1.0
            self._local.append((name, np.array([[x.min(), y.min()], [x.max(), y.max()]]) * unit))
            return Projection(unit=unit)
        pyproj = require("pyproj", "geo")
        try:
            to_degrees = pyproj.Transformer.from_crs(crs.to_2d(), WGS84, always_xy=True)
        except pyproj.exceptions.ProjError:
            raise InvalidInput(f"the CRS of {name}, {crs.name}, has no way to WGS 84; give the right 'crs'") from None
        xs, ys = [(x.min() + x.max()) / 2, x.min(), x.max()], [(y.min() + y.max()) / 2, y.min(), y.max()]
        lon, lat = np.array(to_degrees.transform(xs, ys))
        if not (np.isfinite(lon).all() and abs(lat[0]) <= 90):
            raise InvalidInput(f"{name} lies off the Earth in {crs.name}; check its 'crs', or for swapped lat and lon")
        self.origin = self.origin or Origin(lat[0], (lon[0] + 180) % 360 - 180)
        radius = max(_distance(lat[0], lon[0], *corner) for corner in zip(lat, lon, strict=True))
        self._refuse_swap(lat[0], lon[0], name, radius)
        distance = _distance(self.origin.lat, self.origin.lon, lat[0], lon[0])
        if distance - radius > MAX_RANGE:
            raise InvalidInput(
                f"{name} lies {distance / 1000:,.0f} km from the origin, at lat {lat[0]:.4f}, lon {lon[0]:.4f}; "
                "check its coordinates and 'crs', and the origin"
            )
        self._reach = max(self._reach, distance + radius)
        return Projection(to_degrees, pyproj.Proj(self.origin.crs))

    def locate(self, lat: float, lon: float, name: str) -> Floats:
        """The x and y of a stop."""
        if self.origin is None:
            raise InvalidInput(f"{name} is in lat and lon, but no layer is georeferenced; add 'origin' to the world")
        self._refuse_swap(lat, lon, name)
        return self.origin.to_world([lat, lon, 0.0])[:2]

    def from_amsl(self, amsl: float, name: str) -> float:
        self.uses_amsl = self.uses_amsl or name
        return amsl - self.amsl

    def refuse_strays(self) -> None:
        """A layer in map coordinates that names no CRS would lie in the wrong place, and so block nothing."""
        for name, (low, high) in self._local if self.origin else ():
            if (distance := np.linalg.norm(np.clip(0, low, high))) > max(self._reach, NEARBY) + 5 * NEARBY:
                raise InvalidInput(
                    f"{name} names no CRS, and as metres from the origin it lies {distance / 1000:,.0f} km away; "
                    "give its 'crs', such as EPSG:32632"
                )
            if all(self.is_near(y, x) or self.is_near(x, y) for x, y in (low, high)):
                raise InvalidInput(
                    f"the x and y of {name} look like degrees; give 'crs: EPSG:4326', with x as longitude"
                )

    def is_near(self, lat: float, lon: float, radius: float = 0.0) -> bool:
        if self.origin is None or abs(lat) > 90 or abs(lon) > 360:
            return False
        return _distance(self.origin.lat, self.origin.lon, lat, lon) <= self._reach + radius + NEARBY

    def _refuse_swap(self, lat: float, lon: float, name: str, radius: float = 0.0) -> None:
        if self.origin and not self.is_near(lat, lon, radius) and self.is_near(lon, lat, radius):
            raise InvalidInput(
                f"latitude and longitude seem swapped: {name} is at lat {lat:.5f}, lon {lon:.5f}, but the world's "
                f"origin at lat {self.origin.lat:.5f}, lon {self.origin.lon:.5f}; swap them in the one that is wrong"
            )


def _distance(lat: float, lon: float, other_lat: float, other_lon: float) -> float:
    a, b, turn = np.radians([lat, other_lat, other_lon - lon])
    cosine = math.sin(a) * math.sin(b) + math.cos(a) * math.cos(b) * math.cos(turn)
    return EARTH_RADIUS * math.acos(min(1.0, max(-1.0, cosine)))


def lat_lon(place: Section) -> tuple[float, float]:
    lat, lon = place.number("lat"), place.number("lon", -180, 180)
    if abs(lat) > 90:
        raise InvalidInput(f"lat of {place.name} is {lat:g}, beyond 90; are latitude and longitude swapped?")
    return lat, lon


def parse_crs(text: Any) -> Any:
    """A pyproj CRS from an EPSG code, WKT or PROJ text; None for None."""
    if text is None:
        return None
    pyproj = require("pyproj", "geo")
    try:
        return pyproj.CRS(str(text))
    except pyproj.exceptions.CRSError:
        raise InvalidInput(f"the CRS {text!r:.60} is unknown; give 'crs' as a code such as EPSG:32632") from None


def is_georeferenced(crs: Any) -> bool:
    if crs is not None and crs.is_geocentric:
        raise InvalidInput(f"{crs.name} is Earth-centred and has no heights; reproject the file, to UTM for example")
    return crs is not None and (crs.is_projected or crs.is_geographic)


def height_unit(crs: Any, z_unit: str | None, stated: float | None = None) -> float:
    """Metres per unit of height: by `z_unit`, else the CRS, else what the file has `stated` elsewhere."""
    axes = crs.axis_info if crs else []
    vertical = next((axis for axis in axes if axis.direction in ("up", "down")), None)
    sign = -1 if vertical and vertical.direction == "down" else 1
    if z_unit:
        return sign * METRES[z_unit]
    if vertical:
        if stated and not math.isclose(stated, vertical.unit_conversion_factor, rel_tol=1e-4):
            raise InvalidInput("the file states two different units of height; give z_unit: m, ft or us-ft")
        return sign * vertical.unit_conversion_factor
    if not stated and axes and not crs.is_geographic and axes[0].unit_conversion_factor != 1:
        raise InvalidInput(
            f"its horizontal unit is the {axes[0].unit_name} and it states no unit of height; "
            "give the layer as {file: ..., z_unit: m, ft or us-ft}"
        )
    return stated or 1.0
