"""Maps for the node's tests, and a check of paths on them that shares nothing with the planner."""

import array
import itertools

import numpy as np
from std_msgs.msg import Float32MultiArray, Header, MultiArrayDimension
from support.ros_client import pose

START, GOAL = (5.0, 20.0, 5.0), (55.0, 20.0, 5.0)


def field(*walls):
    """60 x 40 cells of 1 m. Each wall is (x from, x to, y from, y to)."""
    cells = np.zeros((40, 60), np.int8)
    for west, east, south, north in walls:
        cells[south:north, west:east] = 100
    return cells


def dense(points, step=0.02):
    legs = itertools.pairwise(points)
    return np.vstack([np.linspace(a, b, int(np.linalg.norm(b - a) / step) + 2) for a, b in legs])


def room(points, cells, resolution=1.0):
    """The least distance from a path to a cell that is not free, to the map's edge or to the ground."""
    samples = dense(points, 0.05)
    xy, centres = samples[:, :2], (np.argwhere(cells != 0)[:, ::-1] + 0.5) * resolution
    gaps = np.linalg.norm(np.maximum(np.abs(xy[:, None] - centres) - resolution / 2, 0), axis=2)
    edge = min(xy.min(), (np.array(cells.shape[::-1]) * resolution - xy).min())
    return min(gaps.min(initial=np.inf), edge, samples[:, 2].min()) + 1e-6


def grid_map(data, size, centre, resolution=1.0, start=(0, 0), frame="map"):
    """A GridMap of `size` (x, y) cells, whose buffer is `data`, laid out as the grid_map library does."""
    from grid_map_msgs.msg import GridMap

    layer = Float32MultiArray(data=array.array("f", np.asarray(data, np.float32).tobytes()))
    layer.layout.dim = [
        MultiArrayDimension(label="column_index", size=size[1], stride=size[0] * size[1]),
        MultiArrayDimension(label="row_index", size=size[0], stride=size[0]),
    ]
    message = GridMap(header=Header(frame_id=frame), layers=["elevation"], data=[layer])
    message.info.length_x, message.info.length_y = (float(side * resolution) for side in size)
    message.info.resolution, message.info.pose = float(resolution), pose(*centre, 0)
    message.outer_start_index, message.inner_start_index = start
    return message


def plateau(height):
    """Level terrain under the whole field."""
    return grid_map(np.full(70 * 50, height), (70, 50), (30, 20))
