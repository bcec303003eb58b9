"""Measures legs against the map, limit by limit, for the verifier. It takes no shortcut and knows no cost."""

import math

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.jit import kernel
from uav_planner.kernels.overflight import terrain_contact
from uav_planner.kernels.solids import nearest_solid
from uav_planner.kernels.terrain import Terrain
from uav_planner.kernels.vectors import FAR, row

SOLIDS, GROUND, LOWEST, HIGHEST = range(4)  # distance to solids and to the ground; least and greatest height above it


@kernel
def gauge(
    nodes: Array,
    data: Floats,
    terrain: Terrain,
    starts: Floats,
    ends: Floats,
    clearance: float,
    reach: float,
    least_only: bool,
    leaving: bool,
    readings: Floats,
) -> None:
    """Fill `readings[leg, quantity]` with (value, t); without terrain, only SOLIDS.

    A distance beyond `reach` reads as infinite. With `least_only`, so does one that is more than both the clearance
    and an earlier leg's. For `leaving`, see `nearest_solid`.
    """
    for quantity in range(2 if len(terrain.placement) else 1):
        limit = reach
        for i in range(len(starts)):
            a, b = row(starts, i), row(ends, i)
            radius, searched, distance, t = clearance, -FAR, math.inf, 0.0
            while distance == math.inf and searched < max(limit, clearance):  # a wide search prunes poorly
                if quantity == SOLIDS:
                    found, t, _ = nearest_solid(nodes, data, a, b, radius, -FAR, leaving)
                else:
                    depth, t, _ = terrain_contact(terrain, a, b, radius, -FAR, FAR, 0.0, FAR)
                    found = radius - depth
                if found < radius:
                    distance = max(found, searched)
                searched, radius = radius, min(4 * radius, limit)
            readings[i, quantity, 0], readings[i, quantity, 1] = distance, t
            if least_only:
                limit = min(limit, distance)
    for i in range(len(starts) if len(terrain.placement) else 0):
        for quantity, low, high in ((LOWEST, 0.0, FAR), (HIGHEST, -FAR, 0.0)):
            depth, t, _ = terrain_contact(terrain, row(starts, i), row(ends, i), -FAR, low, high, -1e6, FAR)
            readings[i, quantity, 0], readings[i, quantity, 1] = -depth if quantity == LOWEST else depth, t
