"""OctoMap's .bt files, as solid boxes.

The file lists the tree's inner nodes depth first, with two bits for each of a node's eight children.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from uav_planner.arrays import Array, number
from uav_planner.errors import InvalidInput
from uav_planner.io.reading import limited, reading
from uav_planner.io.records import header_lines
from uav_planner.world import Bounds, Boxes

MAX_MEGABYTES = 8
MAX_BOXES = 8_000_000
DEPTH = 16
UNKNOWN, FREE, OCCUPIED, INNER = range(4)
_OCTANTS = np.array([[child & 1, child >> 1 & 1, child >> 2] for child in range(8)], np.int32)
_DAMAGED = "its tree is damaged or cut short; copy or save it again"


class _Level(NamedTuple):
    """The inner nodes of one depth, in the file's order: that of their places among the children above."""

    children: Array  # (n, 8) states
    corners: Array  # (n, 3), in voxels
    size: int  # of a child, in voxels

    def boxes(self, chosen: Array) -> Array:
        node, child = np.nonzero(chosen)
        low = self.corners[node] + self.size * _OCTANTS[child]
        return np.hstack([low, low + self.size])


def read_octomap(path: Path, unknown: str = "blocked") -> Boxes:
    with reading(path, "an OctoMap .bt file"):
        resolution, levels = _read_tree(path)
        if unknown == "free":
            return Boxes(_solid_boxes(levels, open_states=[FREE, UNKNOWN]) * resolution)
        leaves = (level.boxes(np.isin(level.children, [FREE, OCCUPIED])) for level in levels)
        spans = np.array([(boxes[:, :3].min(axis=0), boxes[:, 3:].max(axis=0)) for boxes in leaves if len(boxes)])
        if not len(spans):
            raise InvalidInput("the map knows no space, free or occupied; save it again after mapping")
        low, high = spans[:, 0].min(axis=0), spans[:, 1].max(axis=0)
        boxes = np.clip(_solid_boxes(levels, open_states=[FREE]), np.tile(low, 2), np.tile(high, 2))
        boxes = boxes[(boxes[:, :3] < boxes[:, 3:]).all(axis=1)]
        return Boxes(boxes * resolution, Bounds(tuple(low * resolution), tuple(high * resolution)))


def _read_tree(path: Path) -> tuple[float, list[_Level]]:
    with limited(path, MAX_MEGABYTES).open("rb") as file:
        if not file.readline(100).startswith(b"# Octomap OcTree binary file"):
            raise InvalidInput("this is no binary OctoMap; convert a full .ot map with OctoMap's convert_octree")
        header = {words[0]: words[-1] for words in header_lines(file, "data", "OctoMap")}
        data = np.frombuffer(file.read(), np.uint8)
    resolution = number(float(header.get("res", "nan")), "its res", 1e-4, 1e3)
    pairs = data[: len(data) // 2 * 2].reshape(-1, 2, 1)
    children = (pairs >> np.arange(0, 8, 2, dtype=np.uint8) & 3).reshape(-1, 8)
    depths = _depths((children == INNER).sum(axis=1, dtype=np.uint8).tobytes())
    children = children[: len(depths)]
    if str(1 + np.count_nonzero(children)) != header.get("size"):
        raise InvalidInput(_DAMAGED)
    levels, corners = [], np.full((1, 3), -(2 ** (DEPTH - 1)), np.int32)
    for depth in range(DEPTH):
        levels.append(level := _Level(children[depths == depth], corners, 2 ** (DEPTH - 1 - depth)))
        corners = level.boxes(level.children == INNER)[:, :3]
    return resolution, levels


def _depths(inner_children: bytes) -> Array:
    depths, waiting = bytearray(), [0]
    for count in inner_children:
        depths.append(depth := waiting.pop())
        if depth == DEPTH:
            break
        waiting += [depth + 1] * count
        if not waiting:
            return np.frombuffer(depths, np.uint8)
    raise InvalidInput(_DAMAGED)


def _solid_boxes(levels: list[_Level], open_states: list[int]) -> Array:
    """The largest cubes with nothing open in them."""
    chosen, any_open = [], np.empty(0, bool)
    for level in reversed(levels):
        is_open = np.isin(level.children, open_states)
        is_open[level.children == INNER] = any_open
        any_open = np.asarray(is_open.any(axis=1))
        chosen.append(~is_open & (any_open[:, None] | (level is levels[0])))
    if sum(map(np.count_nonzero, chosen)) > MAX_BOXES:
        raise InvalidInput(f"the map has more than {MAX_BOXES:,} solid cubes; crop it, or save it at a coarser res")
    return np.vstack([level.boxes(solid) for level, solid in zip(reversed(levels), chosen, strict=True)])
