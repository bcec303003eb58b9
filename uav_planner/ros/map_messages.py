"""Map messages to layers of the world. A malformed message raises InvalidInput."""

import math
from typing import Any

import numpy as np

from uav_planner.arrays import Array, Floats, number, unknown_name
from uav_planner.errors import InvalidInput
from uav_planner.io.occupancy import blocked_cells
from uav_planner.ros.frames import Frames, yaw_of
from uav_planner.ros.settings import Options
from uav_planner.world import Elevation, Lattice, Occupancy, Points

MAX_TILT_DEG = 2.0
_POINT_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8"}  # PointField's datatypes


def occupancy(message: Any, frames: Frames, options: Options) -> Occupancy:
    """From a nav_msgs/OccupancyGrid."""
    info = message.info
    _check_size(info.width * info.height, "cells", options)
    cells = _cells(message.data, info.height, info.width, np.int8)
    pose = _level(frames.pose(message.header, info.origin, "the map"))
    lattice = Lattice(info.resolution, (pose[0, 3], pose[1, 3]), yaw_of(pose))
    height = math.inf if options.map_height is None else options.map_height
    return Occupancy(blocked_cells(cells, options.map_threshold, options.map_unknown), lattice, height)


def apply_patch(message: Any, patch: Any) -> None:
    """Write a map_msgs/OccupancyGridUpdate into the OccupancyGrid `message`."""
    cells = _cells(message.data, message.info.height, message.info.width, np.int8)
    rows, columns = cells.shape
    if not (0 <= patch.x <= columns - patch.width and 0 <= patch.y <= rows - patch.height):
        raise InvalidInput(
            f"a patch of {patch.width} x {patch.height} cells at ({patch.x}, {patch.y}) leaves the map of "
            f"{columns} x {rows}; publish the whole map again"
        )
    values = _cells(patch.data, patch.height, patch.width, np.int8)
    cells[patch.y : patch.y + patch.height, patch.x : patch.x + patch.width] = values


def elevation(message: Any, frames: Frames, options: Options) -> Elevation:
    """From a grid_map_msgs/GridMap: a ring buffer about its centre, whose indices run towards -x and -y."""
    info, names = message.info, list(message.layers)
    resolution = number(info.resolution, "resolution", 1e-4, 1e5)
    along_x, along_y = (
        round(number(side, "a side's length", 0) / resolution) for side in (info.length_x, info.length_y)
    )
    _check_size(along_x * along_y, "cells", options)
    if len(names) != len(message.data):
        raise InvalidInput(f"it names {len(names)} layers but holds {len(message.data)}")
    if options.elevation_layer not in names:
        raise unknown_name("elevation_layer", options.elevation_layer, names)
    if message.outer_start_index >= along_x or message.inner_start_index >= along_y:
        raise InvalidInput(f"its start index lies beyond its {along_x} x {along_y} cells")

    def layer(name: str) -> Array:
        values = message.data[names.index(name)]
        if values.layout.dim and values.layout.dim[0].label == "row_index":
            return _cells(values.data, along_x, along_y, np.float32).T
        return _cells(values.data, along_y, along_x, np.float32)

    heights = layer(options.elevation_layer)
    for name in set(message.basic_layers) & set(names) - {options.elevation_layer}:
        heights = np.where(np.isfinite(layer(name)), heights, np.float32("nan"))
    heights = np.roll(heights, (-message.inner_start_index, -message.outer_start_index), (0, 1))[::-1, ::-1]

    pose = _level(frames.pose(message.header, info.pose, "the elevation map"))
    x, y = ((np.arange(count) + 0.5 - count / 2) * resolution for count in (along_x, along_y))
    heights = heights + (pose[2, 3] + pose[2, 0] * x).astype(np.float32) + (pose[2, 1] * y[:, None]).astype(np.float32)
    corner = pose @ (x[0] - resolution / 2, y[0] - resolution / 2, 0, 1)
    return Elevation(heights, Lattice(resolution, (corner[0], corner[1]), yaw_of(pose)))


def points(message: Any, frames: Frames, options: Options) -> Points:
    """From a sensor_msgs/PointCloud2. Points that are not finite are dropped, whatever `is_dense` says."""
    rows, columns, step = message.height, message.width, message.point_step
    _check_size(rows * columns, "points", options)
    row_step = message.row_step if rows > 1 else columns * step
    least, most = (rows - 1) * row_step + columns * step, rows * max(row_step, message.row_step)
    if row_step < columns * step or not least <= len(message.data) <= most:
        raise InvalidInput(
            f"{len(message.data):,} bytes do not match {columns} x {rows} points with point_step {step} and "
            f"row_step {message.row_step}"
        )
    transform = frames.transform(message.header, "the cloud")
    (x, y, z), strides = (_field(message, name) for name in "xyz"), (row_step, step)
    with np.errstate(invalid="ignore"):  # a signalling NaN
        if x[0] == y[0] == z[0] and y[1] - x[1] == z[1] - y[1] == x[0].itemsize:  # as usual; three times faster
            xyz = np.ndarray((rows, columns, 3), x[0], message.data, x[1], (*strides, x[0].itemsize))
        else:
            xyz = np.dstack([np.ndarray((rows, columns), kind, message.data, at, strides) for kind, at in (x, y, z)])
        cloud = xyz.astype(np.float64).reshape(-1, 3)
    if not (finite := np.isfinite(cloud)).all():
        cloud = cloud[finite.all(axis=1)]
    if not np.array_equal(transform, np.eye(4)):
        cloud = cloud @ transform[:3, :3].T + transform[:3, 3]
    return Points(cloud, options.points_voxel, options.points_solid_below)


def _field(message: Any, name: str) -> tuple[np.dtype[Any], int]:
    """The type and offset of one of a cloud's fields."""
    field = next((field for field in message.fields if field.name == name), None)
    if field is None or field.datatype not in _POINT_TYPES:
        raise InvalidInput(f"it has no numeric field '{name}'; give x, y and z")
    kind = np.dtype("<>"[message.is_bigendian] + _POINT_TYPES[field.datatype])
    if field.offset + kind.itemsize > message.point_step:
        raise InvalidInput(f"its field '{name}' ends beyond point_step {message.point_step}")
    return kind, field.offset


def _check_size(count: int, unit: str, options: Options) -> None:
    if count == 0:
        raise InvalidInput(f"it is empty: it has no {unit}")
    if count > options.max_map_size:
        raise InvalidInput(
            f"it has {count:,} {unit}, and max_map_size is {options.max_map_size:,}; crop or coarsen it, or raise that"
        )


def _cells(data: Any, rows: int, columns: int, kind: type) -> Array:
    if len(data) != rows * columns:
        raise InvalidInput(f"its {len(data):,} values do not match its size of {columns} x {rows} cells")
    return np.frombuffer(data, kind).reshape(rows, columns)


def _level(pose: Floats) -> Floats:
    if (tilt := math.degrees(math.acos(np.clip(pose[2, 2], -1, 1)))) > MAX_TILT_DEG:
        raise InvalidInput(f"it is tilted by {tilt:.1f} degrees; a grid must be level within {MAX_TILT_DEG:g}")
    return pose
