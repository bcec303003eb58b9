"""A world's zones as an autopilot's geofence, which has no heights, no holes and few points."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely

from uav_planner.arrays import Floats
from uav_planner.io.items import FenceCircle, FencePolygon
from uav_planner.limits import Limits
from uav_planner.world import Origin, World

MAX_FENCE_POINTS = 64  # PX4's storage; a circle takes one


def geofence(
    world: World, origin: Origin, limits: Limits, waypoints: Floats
) -> tuple[list[FencePolygon | FenceCircle], list[str]]:
    """The fence for a path, nearest outlines first, and a warning for what had to be left out."""
    track = shapely.LineString(waypoints[:, :2])
    outlines, crossed = [], 0
    for zone in world.zones:
        for ring, inclusion in _outlines(zone.polygon, zone.keep == "in", track):
            gap = ring.distance(track)
            # Over or under a zone, a fence would set off the failsafe on the planned path.
            if gap >= limits.clearance / 2 and shapely.Polygon(ring).contains(track) == inclusion:
                outlines.append((gap, ring, inclusion))
            else:
                crossed += 1
    outlines.sort(key=lambda outline: (not outline[2], outline[0]))

    shapes = [_shape(ring, inclusion, origin, 0.0) for _, ring, inclusion in outlines]
    if sum(map(_size, shapes)) > MAX_FENCE_POINTS:
        shapes = [_shape(ring, inclusion, origin, limits.clearance / 4) for _, ring, inclusion in outlines]
    fence, room = [], MAX_FENCE_POINTS
    for shape in shapes:
        if _size(shape) <= room:
            fence.append(shape)
            room -= _size(shape)

    warnings = []
    if crossed:
        warnings.append(f"the geofence has no heights, so it leaves out {crossed} zone(s) above or below the path")
    if omitted := len(shapes) - len(fence):
        warnings.append(f"PX4 holds {MAX_FENCE_POINTS} fence points, so the geofence leaves out {omitted} outline(s)")
    return fence, warnings


def _outlines(area: Any, keep_in: bool, track: Any) -> Iterator[tuple[Any, bool]]:
    """Rings, each with whether the vehicle must stay inside it. PX4 requires all of them at once."""
    parts = shapely.get_parts(area)
    if keep_in:
        part = min(parts, key=track.distance)
        yield part.exterior, True
        yield from ((hole, False) for hole in part.interiors)
        return
    for part in parts:
        around = [hole for hole in part.interiors if shapely.Polygon(hole).contains(track)]
        yield (around[0], True) if around else (part.exterior, False)


def _shape(ring: Any, inclusion: bool, origin: Origin, tolerance: float) -> FencePolygon | FenceCircle:
    corners = shapely.get_coordinates(ring)[:-1]
    centre = corners.mean(axis=0)
    reach = np.linalg.norm(corners - centre, axis=1).max()
    if reach - ring.distance(shapely.Point(centre)) < 0.01 * reach and len(corners) > 16:  # a circle, read as a polygon
        lat, lon, _ = origin.to_geo([*centre, 0]).tolist()
        return FenceCircle(lat, lon, float(reach), inclusion)
    corners = shapely.get_coordinates(shapely.Polygon(ring).simplify(tolerance))[:-1]
    geo = origin.to_geo(np.pad(corners, ((0, 0), (0, 1))))
    return FencePolygon(tuple((lat, lon) for lat, lon, _ in geo.tolist()), inclusion)


def _size(shape: FencePolygon | FenceCircle) -> int:
    return len(shape.corners) if isinstance(shape, FencePolygon) else 1
