"""Between the map (ENU, body forward-left-up) and PX4 (NED, body forward-right-down)."""

import math
from typing import Protocol

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.extras import require
from uav_planner.flight.vehicle import wrapped
from uav_planner.world import Origin

PX4_EARTH_RADIUS = 6_371_000.0

# Each is its own inverse.
SWAP_WORLD = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, -1]])
SWAP_BODY = np.diag([1.0, -1, -1])


def swap_yaw(yaw: float) -> float:
    return wrapped(math.pi / 2 - yaw)


class LocalFrame(Protocol):
    """Where PX4's local frame lies in the map."""

    def to_map(self, ned: Floats) -> Floats: ...

    def to_ned(self, position: Floats) -> Floats: ...


class ShiftedFrame:
    """PX4's origin is at a stated place in the map."""

    def __init__(self, origin: Floats) -> None:
        self._origin = origin

    def to_map(self, ned: Floats) -> Floats:
        return SWAP_WORLD @ ned + self._origin

    def to_ned(self, position: Floats) -> Floats:
        return SWAP_WORLD @ (position - self._origin)


class GlobalFrame:
    """Both origins are known on the globe.

    A shift will not do: PX4 projects from a sphere and the map from WGS 84, which differ by up to 5 m in each km.
    """

    def __init__(self, map_origin: Origin, px4_origin: Origin) -> None:
        self._map, self._amsl = map_origin, px4_origin.amsl
        projection = require("pyproj", "px4").Proj
        self._project = projection(proj="aeqd", lat_0=px4_origin.lat, lon_0=px4_origin.lon, R=PX4_EARTH_RADIUS)

    def to_map(self, ned: Floats) -> Floats:
        north, east, down = ned.tolist()
        lon, lat = self._project(east, north, inverse=True)
        return self._map.to_world([lat, lon, self._amsl - down])

    def to_ned(self, position: Floats) -> Floats:
        lat, lon, amsl = self._map.to_geo(position).tolist()
        east, north = self._project(lon, lat)
        return np.array([north, east, self._amsl - amsl])
