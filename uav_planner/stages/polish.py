"""The polish stage: local descent on the cost."""

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.kernels import polish as kernel
from uav_planner.stages.budget import Budget
from uav_planner.stages.reuse import disturbed
from uav_planner.stages.space import Space

ROUGH, FINE = 5e-3, 4e-4  # a move must gain this share of an average leg's cost


def polish(
    space: Space, path: Floats, budget: Budget, precision: float = FINE, settled: Floats | None = None
) -> Floats:
    """A valid path that costs no more than the valid `path`, but that a ROUGH one drops nearly idle waypoints.

    Where it still runs as `settled`, a path that was polished before, it is left alone unless a neighbour moves.
    """
    count = len(path)
    waypoints = np.zeros(6 * count + 200, kernel.WAYPOINT)
    waypoints["at"][:count], waypoints["pinned"][:count] = path[:, :3], path[:, 3]
    waypoints["step"], waypoints["restless"] = space.rule("comfort") / 4, True
    if settled is not None:
        waypoints["restless"][:count] = disturbed(path, settled)
    scale = space.rule("per_metre") * np.linalg.norm(np.diff(path[:, :3], axis=0), axis=1).sum() / max(count - 1, 10)
    worthwhile = max(precision * scale, 1e-9)
    polishing = np.array([(count, 1 - count, 0, worthwhile, worthwhile if precision >= ROUGH else 0)], kernel.POLISHING)
    trial = np.empty(2 * kernel.MAX_GROUP + 3, kernel.WAYPOINT)
    for steps in budget.slices(100):
        if kernel.polish(space.scene, polishing, waypoints, trial, steps):
            break
    kept = waypoints[: polishing["count"][0]]
    return np.column_stack([kept["at"], kept["pinned"]])
