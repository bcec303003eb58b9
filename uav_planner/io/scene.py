"""The world round a plan as a few thousand plain shapes, for the report's 3D view."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.spatial import cKDTree

from uav_planner.arrays import Floats
from uav_planner.io.record import stop_names
from uav_planner.io.scenery import View, along, cylinders_in, frame, solid_tops
from uav_planner.result import Plan
from uav_planner.world import Agl, World

if TYPE_CHECKING:
    from uav_planner.planner import Planner

GROUND_CELLS, SOLID_CELLS = 110, 220  # along the longer side
MAX_BOXES, MAX_CYLINDERS = 25_000, 5_000


def scene(plan: Plan, planner: "Planner") -> dict[str, Any]:
    """Coordinates are from the middle of the view, to the centimetre."""
    world, clearance = planner.world, planner.limits.clearance
    paths = [plan.waypoints, *(other.waypoints for other in plan.alternatives)]
    points = np.vstack(paths)
    view = frame(points, planner.extent, clearance, GROUND_CELLS)
    ground = world.ground(view.centres)
    lowest, highest = np.fmin.reduce(np.r_[ground.ravel(), points[:, 2]]), points[:, 2].max()
    lowest -= 0 if world.has_ground else 5 * clearance
    roof = highest + 2 * clearance  # what has no top is drawn up to here, and what floats above it is cut away
    middle = np.array([*(view.low + view.high) / 2, (lowest + highest) / 2])

    def placed(rows: Floats) -> Floats:
        return np.round(rows - np.tile(middle, rows.shape[-1] // 3), 2)

    cylinders = cylinders_in(world, view)
    if len(cylinders) > MAX_CYLINDERS:
        gaps = cKDTree(along(plan.waypoints, 500)[0][:, :2]).query(cylinders[:, :2])[0]
        cylinders = cylinders[np.argsort(gaps)[:MAX_CYLINDERS]]
    columns = _columns(world, View(view.low, view.high, SOLID_CELLS), lowest, roof)
    return {
        "size": float(np.linalg.norm([*(view.high - view.low), highest - lowest])),
        "ground": placed(np.dstack([view.centres, ground])) if world.has_ground else [],
        "boxes": placed(np.vstack([columns, _floating(world, view, roof)])),
        "cylinders": np.round(cylinders - middle[[0, 1, 2, 2, 2]] * [1, 1, 0, 1, 1], 2),
        "walls": [placed(wall) for wall in _zone_walls(world, view, lowest, roof)],
        "paths": [placed(path) for path in paths],
        "stops": [[name, row] for name, (row, _) in zip(stop_names(plan), plan.stops, strict=True)],
    }


def _columns(world: World, view: View, lowest: float, roof: float) -> Floats:
    """Occupancy and surveys as boxes. Neighbours in a row that are equally high make one box."""
    standing = World(occupancy=world.occupancy, points=[cloud for cloud in world.points if cloud.solid_below])
    ground = world.ground(view.centres)
    tops = solid_tops(standing, view, ground)
    tops[np.isposinf(tops)] = roof
    changes = np.pad(tops[:, 1:] != tops[:, :-1], ((0, 0), (1, 1)), constant_values=True)
    (row, first), (_, last) = np.nonzero(changes[:, :-1]), np.nonzero(changes[:, 1:])
    top = tops[row, first]
    low = view.low + np.column_stack([first, row]) * view.step
    high = view.low + np.column_stack([last + 1, row + 1]) * view.step
    lowest = tops[np.isfinite(tops)].min(initial=lowest) - view.step
    foot = np.fmin(np.nan_to_num(ground[row, first], nan=lowest), ground[row, last])
    return np.column_stack([low, np.minimum(foot, top), high, top])[np.isfinite(top)]


def _floating(world: World, view: View, roof: float) -> Floats:
    """Clouds and boxes that can be flown under. Small ones are merged into cubes, as fine as their number allows."""

    def shown(low: Floats, high: Floats) -> Any:
        return (high[:, :2] >= view.low).all(axis=1) & (low[:, :2] <= view.high).all(axis=1) & (low[:, 2] <= roof)

    clouds = [cloud for cloud in world.points if not cloud.solid_below]
    boxes = np.vstack([np.empty((0, 6)), *(layer.corners for layer in world.boxes)])
    boxes = boxes[shown(boxes[:, :3], boxes[:, 3:])]
    thinned = [cloud.xyz[shown(cloud.xyz, cloud.xyz)] for cloud in clouds]
    points = np.vstack([np.empty((0, 3)), *(xyz[:: 1 + len(xyz) // 500_000] for xyz in thinned)])
    side = max([view.step / 3, *(cloud.voxel or 0 for cloud in clouds)])
    side = min((cloud.voxel * math.ceil(side / cloud.voxel) for cloud in clouds if cloud.voxel), default=side)
    while True:
        small = ((boxes[:, 3:] - boxes[:, :3]) <= side).all(axis=1)
        cells = np.floor(np.vstack([points, (boxes[small, :3] + boxes[small, 3:]) / 2]) / side).astype(np.int64)
        if len(cells):
            offset = cells - cells.min(axis=0)
            cells = cells[np.unique(np.ravel_multi_index(offset.T, offset.max(axis=0) + 1), return_index=True)[1]]
        if len(cells) + (~small).sum() <= MAX_BOXES:
            large = boxes[~small].clip([*view.low, -np.inf] * 2, [*view.high, roof] * 2)
            return np.vstack([np.hstack([cells, cells + 1]) * side, large])
        side *= 1.4


def _zone_walls(world: World, view: View, lowest: float, roof: float) -> list[Floats]:
    """Each outline as rows of a lower and an upper corner."""
    if not world.zones:
        return []
    import shapely

    walls = []
    for zone in world.zones:
        outline = shapely.clip_by_rect(zone.polygon.simplify(view.step / 4).boundary, *view.low, *view.high)
        for line in shapely.get_parts(outline):
            xy = shapely.get_coordinates(shapely.segmentize(line, 4 * view.step) if world.elevation else line)
            ground = np.nan_to_num(world.ground(xy), nan=lowest)
            floor, ceiling = (
                ground + level.metres if isinstance(level, Agl) else np.full(len(xy), level)
                for level in (zone.floor, zone.ceiling)
            )
            floor = np.maximum(floor, ground)
            walls.append(
                np.column_stack([xy, floor, xy, np.maximum(np.where(ceiling == np.inf, roof, ceiling), floor)])
            )
    return walls
