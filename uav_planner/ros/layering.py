"""Adds live layers to the mission's world. A live layer's edge restricts nothing that the mission shows."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.world import Elevation, Lattice, Occupancy, Points, World
from uav_planner.world.geometry import Geometry
from uav_planner.world.terrain import terrain_of

ROOM = 500.0  # metres of level ground round a site that has no edge
RIM = 20.0  # and beyond an edge, since the end of the ground is solid
MAX_PLANE_CELLS = 4_000_000


def shows_site(world: World | None) -> bool:
    """Whether the mission says what is there. If not, all beyond a live map's edge is unknown, and so solid."""
    return bool(world and (world.elevation or world.occupancy or world.points or world.boxes or len(world.cylinders)))


def combine(
    mission: World | None, grid: Occupancy | None, ground: list[Elevation], cloud: Points | None
) -> World | None:
    """`ground` comes from `merge_ground`. None if there is no map at all."""
    if not (grid or ground or cloud):
        return mission
    base = mission or World()
    return replace(
        base,
        occupancy=(*base.occupancy, *([grid] if grid else [])),
        points=(*base.points, *([cloud] if cloud else [])),
        elevation=ground or base.elevation,
        keep_ground=base.has_ground,
    )


def merge_ground(mission: World, live: Elevation) -> list[Elevation]:
    """The mission's ground and the live one, prepared together. This can take seconds."""
    layers = [*(mission.elevation or [_plane(mission, live)]), live]
    terrain_of(layers)
    return layers


def _plane(mission: World, live: Elevation) -> Elevation:
    """Level ground under the whole site. If it can be, it is on the live lattice, where merging is exact and quick."""
    (low, high), z = _site(mission)
    lattice = live.to_world
    assert isinstance(lattice, Lattice)
    cos, sin = math.cos(lattice.yaw), math.sin(lattice.yaw)
    corners = np.array([low, high, (low[0], high[1]), (high[0], low[1])]) - lattice.origin
    cells = corners @ np.array([[cos, -sin], [sin, cos]]) / lattice.resolution
    first, last = np.floor(cells.min(axis=0)) - 1, np.ceil(cells.max(axis=0)) + 1
    if (last - first).prod() <= MAX_PLANE_CELLS:
        x, y = lattice(first[0], first[1])
        shape = (last - first).astype(int)[::-1]
        return Elevation(np.full(shape, z, np.float32), replace(lattice, origin=(float(x), float(y))))
    cell = (high - low).max() / 100
    return Elevation(np.full(np.ceil((high - low) / cell + 2).astype(int)[::-1], z), Lattice(cell, tuple(low - cell)))


@lru_cache(1)
def _site(mission: World) -> tuple[Floats, float]:
    """A box round the site, as seen from above, and the height of its floor."""
    geometry = Geometry(mission, 1.0)
    content, extent = np.nan_to_num(geometry.content), geometry.extent[:, :2]
    box = np.where(np.isfinite(extent), extent, content[:, :2]) + np.array([[-ROOM], [ROOM]]) * np.isinf(extent)
    box += np.array([[-RIM], [RIM]])
    return box, 0.0 if mission.has_ground else float(content[0, 2])
