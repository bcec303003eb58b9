"""Builds a bounding-volume tree over shapes of one kind.

Nodes are stored depth first, each with the number of nodes in its subtree. A query then needs no stack, and trees
join into a forest by concatenation.
"""

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.jit import inner, kernel
from uav_planner.kernels.shapes import box_round, load
from uav_planner.kernels.vectors import FAR

NODE = np.dtype(
    [("low", "f8", 3), ("high", "f8", 3), ("size", "i4"), ("kind", "i4"), ("first", "i4"), ("count", "i4")], align=True
)
INDEX_BITS = 26
KEY_BITS = 36


@inner
def _spread(value: int, axes: int) -> int:
    """Put `axes` - 1 zero bits after each bit."""
    if axes == 2:
        for shift, mask in (
            (16, 0xFFFF0000FFFF),
            (8, 0xFF00FF00FF),
            (4, 0xF0F0F0F0F),
            (2, 0x333333333),
            (1, 0x555555555),
        ):
            value = (value | value << shift) & mask
    else:
        for shift, mask in ((16, 0xFF0000FF), (8, 0xF00F00F), (4, 0xC30C30C3), (2, 0x249249249)):
            value = (value | value << shift) & mask
    return value


@kernel
def morton_keys(data: Floats, kind: int, keys: Array) -> None:
    """Each shape's place on a space-filling curve, with its index in the low bits."""
    x0, y0, z0, span, axes = FAR, FAR, FAR, 1e-9, 3
    for sweep in range(3):
        for i in range(len(keys)):
            low, high = box_round(kind, load(data, kind, 0, i))
            x, y, z = (low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (low[2] + high[2]) / 2
            if sweep == 0:
                x0, y0, z0 = min(x0, x), min(y0, y), min(z0, z)
                if high[2] - low[2] >= FAR / 2:
                    axes = 2
            elif sweep == 1:
                span = max(span, x - x0, y - y0, z - z0 if axes == 3 else 0.0)
            else:
                scale = ((1 << KEY_BITS // axes) - 1) / span
                key = _spread(int((x - x0) * scale), axes) | _spread(int((y - y0) * scale), axes) << 1
                if axes == 3:
                    key |= _spread(int((z - z0) * scale), axes) << 2
                keys[i] = key << INDEX_BITS | i


@kernel
def build_tree(data: Floats, kind: int, keys: Array, leaf_size: int, pending: Array, nodes: Array) -> int:
    """Fill `nodes` from shapes sorted by `keys`, and return their number. With no room in `nodes`, only count."""
    pending[0, 0], pending[0, 1] = 0, len(keys)
    waiting, count = 1, 0
    while waiting:
        waiting -= 1
        begin, end = pending[waiting, 0], pending[waiting, 1]
        if len(nodes):
            nodes[count].first, nodes[count].count = begin, end - begin if end - begin <= leaf_size else 0
        count += 1
        if end - begin > leaf_size:  # split where the highest differing bit turns
            middle, after = begin + 1, end - 1
            while middle < after:
                probe = (middle + after) // 2
                if keys[probe] ^ keys[begin] < keys[probe] ^ keys[end - 1]:
                    middle = probe + 1
                else:
                    after = probe
            pending[waiting, 0], pending[waiting, 1] = middle, end
            pending[waiting + 1, 0], pending[waiting + 1, 1] = begin, middle
            waiting += 2

    for i in range(len(nodes) - 1, -1, -1):
        node = nodes[i]
        node.kind, node.size = kind, 1
        for axis in range(3):
            node.low[axis], node.high[axis] = FAR, -FAR
        for item in range(node.count):
            low, high = box_round(kind, load(data, kind, 0, node.first + item))
            for axis in range(3):
                node.low[axis], node.high[axis] = min(node.low[axis], low[axis]), max(node.high[axis], high[axis])
        for _ in range(0 if node.count else 2):
            child = nodes[i + node.size]
            node.size += child.size
            for axis in range(3):
                node.low[axis] = min(node.low[axis], child.low[axis])
                node.high[axis] = max(node.high[axis], child.high[axis])
        node.first *= len(data) // len(keys)
    return count
