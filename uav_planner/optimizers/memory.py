"""Q-tables that an earlier plan left behind."""

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.problem import Problem


def recall(problem: Problem, key: str, shape: tuple[int, int]) -> Floats | None:
    """A copy of the table, or None if there is none that fits."""
    table = problem.memory.get(key)
    if isinstance(table, np.ndarray) and table.shape == shape and table.dtype.kind == "f" and np.isfinite(table).all():
        return np.array(table, dtype=np.float64, order="C")
    return None
