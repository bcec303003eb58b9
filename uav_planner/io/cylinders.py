"""Cylinders from a table, such as a tree inventory."""

from pathlib import Path
from typing import Any

import numpy as np

from uav_planner.arrays import Floats, table
from uav_planner.errors import InvalidInput
from uav_planner.io.frame import WGS84, Frame, parse_crs
from uav_planner.io.reading import reading
from uav_planner.io.table import read_table

_SIZE = ("radius", "height")


def read_cylinders(path: Path, frame: Frame, crs: Any = None) -> Floats:
    """Rows of x, y, radius and height. `crs` is that of the columns x and y."""
    with reading(path, "a CSV file"):
        columns = read_table(path, [("x", "y", *_SIZE), ("lat", "lon", *_SIZE)], optional=())
        for name in _SIZE:
            if (unreal := np.flatnonzero(columns[name] <= 0)).size:
                raise InvalidInput(
                    f"cylinder {unreal[0] + 1} has {name} {columns[name][unreal[0]]:g}; give more than 0"
                )
        if not len(columns["radius"]):
            raise InvalidInput("the table has no rows below its header; add them, or remove the layer")
        if "x" in columns and ("lat" not in columns or crs or not frame.origin):
            x, y = columns["x"], columns["y"]
        else:
            x, y, crs = columns["lon"], columns["lat"], parse_crs(WGS84)
        projection = frame.place(crs, x, y, path.name)
        return table(np.column_stack([*projection(x, y), *(columns[name] for name in _SIZE)]), 4, "the table")
