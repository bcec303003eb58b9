"""Pictures of the world and of a plan for RViz, thinned to a size that Python can send."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Vector3
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from uav_planner.arrays import Floats
from uav_planner.io.scenery import View, cylinders_in, solid_tops
from uav_planner.planner import Planner
from uav_planner.result import Plan
from uav_planner.ros.outputs import LATCHED
from uav_planner.ros.worker import Scene, Worker
from uav_planner.world import Agl, Occupancy, World

MAX_POINTS = 10_000  # of each layer
MAX_CYLINDERS = 2_000
TERRAIN_PIXELS, OCCUPANCY_PIXELS = 48, 128
COLOURS = {
    "terrain": (0.55, 0.5, 0.35, 1.0),
    "obstacles": (0.25, 0.5, 0.3, 0.8),
    "zones": (0.9, 0.2, 0.2, 1.0),
    "guide": (0.9, 0.6, 0.1, 1.0),
    "alternatives": (0.4, 0.6, 1.0, 0.5),
}


class Markers:
    """Draws only while someone looks, and never on the executor's thread."""

    def __init__(self, node: Node, worker: Worker) -> None:
        self._worker = worker
        self._publisher = node.create_publisher(MarkerArray, "markers", LATCHED)
        self._scene: Scene | None = None
        self._plan: Plan | None = None
        self._scenery: list[Marker] = []
        self._drawing = False

    def update(self, plan: Plan | None, frame_id: str) -> None:
        is_current = self._worker.scene is self._scene and plan is self._plan
        if is_current or self._drawing or not self._worker.scene or not self._publisher.get_subscription_count():
            return
        new_scene, self._scene, self._plan = self._worker.scene is not self._scene, self._worker.scene, plan

        def draw() -> None:
            planner = self._worker.planner()[1]
            if new_scene:
                self._scenery = list(_scenery(planner))
            markers = [Marker(action=Marker.DELETEALL), *self._scenery, *(_search(plan, planner) if plan else ())]
            for count, marker in enumerate(markers):
                marker.id, marker.header.frame_id = count, frame_id
            self._publisher.publish(MarkerArray(markers=markers))

        self._drawing = True
        self._worker.run(draw, lambda _: setattr(self, "_drawing", False))


def _marker(name: str, kind: int, scale: tuple[Any, Any, Any], points: Any = ()) -> Marker:
    (red, green, blue, alpha), (x, y, z) = COLOURS[name], map(float, scale)
    return Marker(
        ns=name,
        type=kind,
        scale=Vector3(x=x, y=y, z=z),
        color=ColorRGBA(r=red, g=green, b=blue, a=alpha),
        points=[Point(x=x, y=y, z=z) for x, y, z in np.reshape(points, (-1, 3)).tolist()],
    )


def _lines(name: str, polylines: list[Floats], width: float) -> Iterator[Marker]:
    legs = np.concatenate([np.stack([line[:-1], line[1:]], axis=1) for line in polylines] or [np.empty((0, 2, 3))])
    if len(legs := _thinned(legs[np.isfinite(legs).all(axis=(1, 2))], MAX_POINTS)):
        yield _marker(name, Marker.LINE_LIST, (width, 0, 0), legs)


def _thinned(rows: Floats, most: int) -> Floats:
    return rows[:: math.ceil(len(rows) / most) or 1]


def _search(plan: Plan, planner: Planner) -> Iterator[Marker]:
    width = max(planner.limits.clearance / 10, plan.length_m / 2000)
    yield from _lines("guide", [] if plan.guide is None else [plan.guide], width)
    yield from _lines("alternatives", [other.waypoints for other in plan.alternatives], width)


def _scenery(planner: Planner) -> Iterator[Marker]:
    world, (low, high) = planner.world, np.nan_to_num(planner.extent[:, :2], posinf=1e8, neginf=-1e8)
    view, width = View(low, high, TERRAIN_PIXELS), planner.limits.clearance / 4
    if world.elevation:
        mesh = np.dstack([view.centres, world.ground(view.centres)])
        yield from _lines("terrain", [*mesh, *mesh.swapaxes(0, 1)], view.step / 20)
    tall = min(planner.limits.band()[1], 5 * planner.limits.clearance)  # how high the endless is drawn
    for grid in world.occupancy:
        yield from _columns(world, grid, grid.height if math.isfinite(grid.height) else tall)
    for cloud in world.points:
        yield _marker("obstacles", Marker.CUBE_LIST, (cloud.voxel or width,) * 3, _thinned(cloud.xyz, MAX_POINTS))
    for boxes in (layer.corners for layer in world.boxes if len(layer.corners)):
        centres = _thinned(boxes, MAX_POINTS).reshape(-1, 2, 3).mean(axis=1)
        yield _marker("obstacles", Marker.CUBE_LIST, (np.median(boxes[:, 3] - boxes[:, 0]),) * 3, centres)
    for x, y, radius, foot, top in _thinned(cylinders_in(world, view), MAX_CYLINDERS).tolist():
        marker = _marker("obstacles", Marker.CYLINDER, (2 * radius, 2 * radius, top - foot))
        marker.pose.position = Point(x=x, y=y, z=(foot + top) / 2)
        yield marker
    yield from _lines("zones", list(_zone_edges(world, tall)), width)


def _columns(world: World, grid: Occupancy, height: float) -> Iterator[Marker]:
    rows, columns = grid.blocked.shape
    corners = np.column_stack(grid.lattice(np.array([0, columns, 0, columns]), np.array([0, 0, rows, rows])))
    view = View(corners.min(axis=0), corners.max(axis=0), min(OCCUPANCY_PIXELS, max(rows, columns, 2)))
    solid = solid_tops(World(occupancy=[replace(grid, bounded=False)]), view, np.zeros(view.shape)) > -np.inf
    if len(xy := view.centres[solid]):
        centres = np.column_stack([xy, np.nan_to_num(world.ground(xy)) + height / 2])
        yield _marker("obstacles", Marker.CUBE_LIST, (view.step, view.step, height), centres)


def _zone_edges(world: World, tall: float) -> Iterator[Floats]:
    for zone in world.zones:
        outline = zone.polygon.boundary
        for ring in getattr(outline, "geoms", [outline]):
            xy = np.array(ring.coords)
            ground = np.nan_to_num(world.ground(xy))
            floor, ceiling = (
                ground + level.metres if isinstance(level, Agl) else np.full(len(xy), level)
                for level in (zone.floor, zone.ceiling)
            )
            floor = np.where(np.isfinite(floor), floor, ground)
            ceiling = np.where(np.isfinite(ceiling), ceiling, floor + tall)
            below, above = np.column_stack([xy, floor]), np.column_stack([xy, ceiling])
            yield from (below, above, *np.stack([below, above], axis=1))
