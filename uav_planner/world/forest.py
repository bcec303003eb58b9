"""Bounding-volume trees over convex shapes; see kernels.shapes for their rows."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.shapes import POST
from uav_planner.kernels.tree import INDEX_BITS, NODE, build_tree, morton_keys


class Forest(NamedTuple):
    nodes: Array
    data: Floats


Tiles = list[list[tuple[Hashable, Callable[[], Forest]]]]  # rows of: a key for a tile's contents, and its maker
EMPTY = Forest(np.empty(0, NODE), np.empty(0))


def plant(shapes: Floats, kind: int, crowded: bool = False) -> Forest:
    """One tree over rows of one kind. In a `crowded` world, larger leaves save memory."""
    if not len(shapes):
        return EMPTY
    keys = np.empty(len(shapes), np.int64)
    morton_keys(np.require(shapes, np.float64, ["C", "W"]).reshape(-1), kind, keys)
    keys.sort()
    data = shapes.take(keys & ((1 << INDEX_BITS) - 1), axis=0).reshape(-1)
    leaf_size = (1 if kind > POST else 4) * (4 if crowded or len(shapes) > 200_000 else 1)
    pending = np.empty((128, 2), np.int64)
    count = 2 * len(shapes) - 1 if leaf_size == 1 else build_tree(data, kind, keys, leaf_size, pending, EMPTY.nodes)
    nodes = np.empty(count, NODE)
    build_tree(data, kind, keys, leaf_size, pending, nodes)
    return Forest(nodes, data)


def _in_a_row(nodes: Sequence[Array]) -> Array:
    return np.concatenate([some.view(np.uint8) for some in nodes]).view(NODE)  # bytes copy faster than records


def join(forests: Sequence[Forest]) -> Forest:
    forests = [forest for forest in forests if len(forest.nodes)]
    if len(forests) < 2:
        return forests[0] if forests else EMPTY
    nodes = _in_a_row([forest.nodes for forest in forests])
    firsts, first_node, first_number = nodes["first"], 0, 0
    for forest in forests:
        firsts[first_node : first_node + len(forest.nodes)] += first_number
        first_node, first_number = first_node + len(forest.nodes), first_number + len(forest.data)
    return Forest(nodes, np.concatenate([forest.data for forest in forests]))


def grouped(trees: Sequence[Forest]) -> list[Forest]:
    """The trees, after a node that makes them one tree when they are joined."""
    trees = [tree for tree in trees if len(tree.nodes)]
    if len(trees) < 2:
        return trees
    roots, parent = _in_a_row([tree.nodes[:1] for tree in trees]), np.zeros(1, NODE)
    parent["low"], parent["high"], parent["size"] = roots["low"].min(0), roots["high"].max(0), 1 + roots["size"].sum()
    return [Forest(parent, EMPTY.data), *trees]


def prisms(centres: Floats, half_sizes: Floats, bottom: Floats | float, top: Floats | float, yaw: float = 0) -> Floats:
    """Rows of kind PRISM for rectangles that share one rotation."""
    rows = np.zeros((len(centres), 9))
    rows[:, :2], rows[:, 2:4], rows[:, 4:6] = centres, (np.cos(yaw), np.sin(yaw)), half_sizes
    rows[:, 7], rows[:, 8] = bottom, top
    return rows


def upright_prisms(low: Floats, high: Floats) -> Floats:
    """Rows of kind PRISM for boxes with these (n, 3) corners."""
    return prisms((low[:, :2] + high[:, :2]) / 2, (high[:, :2] - low[:, :2]) / 2, low[:, 2], high[:, 2])
