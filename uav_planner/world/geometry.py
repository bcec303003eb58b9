"""A World as the kernels see it: one forest of solids, one terrain and an extent."""

import itertools
import math
from collections.abc import Callable, Hashable
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.errors import InvalidInput
from uav_planner.kernels.terrain import Terrain
from uav_planner.kernels.vectors import FAR
from uav_planner.world import clouds, grids, solids
from uav_planner.world.forest import Forest, Tiles, grouped, join
from uav_planner.world.layers import Elevation, Occupancy, Points
from uav_planner.world.terrain import ground_round, terrain_of
from uav_planner.world.warp import fit_warp
from uav_planner.world.world import World

Piece = TypeVar("Piece")


class Geometry:
    """`previous` lends the work on unchanged layers. With `near`, a path, only what could touch it is prepared."""

    def __init__(
        self, world: World, clearance: float, previous: "Geometry | None" = None, near: Floats | None = None
    ) -> None:
        self.world, self.clearance = world, clearance
        self._pieces: dict[Hashable, Any] = {}
        self._lent = previous._pieces if previous else {}
        self.terrain: Terrain = self._piece(("terrain", world.elevation), partial(terrain_of, world.elevation))
        self._boxes = [self._piece(("box", cloud), partial(clouds.box_of, cloud.xyz)) for cloud in world.points]
        self._floors = [
            self._piece(("floor", cloud, clearance), partial(clouds.floor_of, cloud, clearance))
            for cloud in world.points
            if cloud.solid_below
        ]
        parts = self._parts(near)
        self.forest: Forest = self._piece(
            tuple(parts), lambda: join([tree for trees in parts.values() for tree in trees])
        )
        self.extent = self._extent()
        fences = [np.reshape(zone.polygon.bounds, (2, 2)) for zone in world.zones if zone.keep == "in"]
        self.coverage = _common_box(self._map_edges() + fences)  # all beyond it is solid
        self._lent = {}

    def _piece(self, key: Hashable, make: Callable[[], Piece]) -> Piece:
        """Layers are immutable and compare by identity, so a key of the layers used says when work can be reused."""
        piece: Piece = self._lent[key] if key in self._lent else make()
        self._pieces[key] = piece
        return piece

    def _parts(self, near: Floats | None) -> dict[Hashable, list[Forest]]:
        world, clearance = self.world, self.clearance
        ground = (world.elevation, None if world.has_ground else (world.points, clearance))
        makers: dict[Hashable, Callable[[], Forest]] = {}
        for cloud, floor in zip((cloud for cloud in world.points if cloud.solid_below), self._floors, strict=True):
            makers[cloud, clearance] = floor.solids
        for boxes in world.boxes:
            makers[boxes] = partial(solids.box_solids, boxes)
        if len(world.cylinders):
            makers[world.cylinders.tobytes(), ground] = partial(solids.cylinder_solids, world.cylinders, self._footing)
        if world.zones:
            known = self._ground_range if world.has_ground else None
            makers[world.zones, ground, clearance] = partial(solids.zone_solids, world.zones, known, clearance)
        parts = {key: [self._piece(("solids", key), make)] for key, make in makers.items()}
        for grid in world.occupancy:
            parts[grid, ground, clearance] = self._tiled(grids.tiles_of(grid, self._ground_range, ground, clearance))
        for cloud, box in zip(world.points, self._boxes, strict=True):
            parts[cloud] = self._cloud_trees(cloud, box, near)
        return parts

    def _cloud_trees(self, cloud: Points, box: Floats, near: Floats | None) -> list[Forest]:
        if near is not None:
            reach = self.clearance + 2 * (cloud.voxel or 0)
            return [clouds.cloud_solids(cloud, clouds.near_path(cloud.xyz, near, reach))]
        return self._tiled(self._piece(("tiles", cloud), partial(clouds.tiles_of, cloud, box)))

    def _tiled(self, rows: Tiles) -> list[Forest]:
        return [tree for row in rows for tree in grouped([self._piece(*tile) for tile in row])]

    def _ground_range(self, xy: Floats, radius: Floats | float) -> Floats:
        """What things stand on. Without a ground, that is a survey's floor, or the bottom of the clouds if above 0."""
        if self.world.elevation:
            return ground_round(self.terrain, xy, radius)
        base = np.zeros(len(xy))
        if not self.world.has_ground:
            base += max([0.0, *(box[0, 2] for box in self._boxes)])
            base = np.max([base, *(floor.at(xy) for floor in self._floors)], axis=0)
        return np.column_stack([base] * 3)

    def _footing(self, xy: Floats) -> Floats:
        """The ground at single places. Merged elevation layers would err upward."""
        return self.world.ground(xy) if self.world.elevation else self._ground_range(xy, 0.0)[:, 0]

    def _extent(self) -> Floats:
        """(2, 3): `bounds`, else what the maps cover, within any survey; infinite where nothing limits it."""
        world = self.world
        outlines = [np.array([world.bounds.min, world.bounds.max])] if world.bounds else self._map_edges()
        clouds_and_boxes = zip(world.points, self._boxes, strict=True)
        surveys = [box[:, :2] for cloud, box in clouds_and_boxes if cloud.solid_below and cloud.bounded]
        extent = _common_box(outlines + ([np.vstack(surveys)] if surveys else []))
        if (extent[0] > extent[1]).any():
            raise InvalidInput("the maps and bounds have no area in common; check their origins and coordinate systems")
        return extent

    def _map_edges(self) -> list[Floats]:
        outlines = [_outline(grid) for grid in self.world.occupancy if grid.bounded]
        outlines += [place["centre"] + [[-1], [1]] * place["half_size"] for place in self.terrain.placement]
        return outlines + [np.array([layer.known.min, layer.known.max]) for layer in self.world.boxes if layer.known]

    @cached_property
    def content(self) -> Floats:
        """(2, 3): a box round the solids and the terrain, ignoring what is unbounded; NaN if there is nothing."""
        box = np.full((2, 3), np.nan)
        for axis, side in itertools.product(range(3), ("low", "high")):
            values = self.forest.nodes[side][:, axis]
            if (values := values[np.abs(values) < FAR / 2]).size:
                box[:, axis] = np.fmin(box[0, axis], values.min()), np.fmax(box[1, axis], values.max())
        box[1, 2] = np.fmax.reduce([box[1, 2], *self.terrain.pyramid[-1:, 1]])
        return box

    def covers(self, point: Floats) -> bool:
        """Whether a point is over every map. The extent is only a box, and a map may be turned within it."""
        for grid in self.world.occupancy:
            corner, across, up, _ = _outline(grid)
            shares = [(point[:2] - corner) @ (side - corner) / ((side - corner) ** 2).sum() for side in (across, up)]
            if grid.bounded and not 0 <= min(shares) <= max(shares) <= 1:
                return False
        return not self.world.elevation or any(_over_raster(layer, point) for layer in self.world.elevation)


def _common_box(outlines: list[Floats]) -> Floats:
    """(2, 3): what the boxes round these sets of 2D or 3D points share."""
    box = np.array([[-math.inf] * 3, [math.inf] * 3])
    for outline in outlines:
        low, high = box[:, : outline.shape[1]]
        low[:], high[:] = np.maximum(low, outline.min(0)), np.minimum(high, outline.max(0))
    return box


def _over_raster(layer: Elevation, point: Floats) -> bool:
    terrain = terrain_of([layer])
    if np.isfinite(ground_round(terrain, point[None, :2], 0.0)[0, 0]):
        return True
    cells = fit_warp(layer).to_cells(point[None, :2])[0]
    return bool((cells >= 0).all() and (cells <= layer.heights.shape[::-1]).all())


def _outline(grid: Occupancy) -> Floats:
    rows, cols = grid.blocked.shape
    return np.column_stack(grid.lattice(np.array([0.0, cols, 0, cols]), np.array([0.0, 0, rows, rows])))
