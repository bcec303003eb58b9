"""A tiny mission that calls every kernel."""

from collections.abc import Callable
from typing import Any

import numpy as np

from uav_planner.limits import Limits
from uav_planner.world import Elevation, Lattice, Occupancy, Points, World


def rehearse(make_planner: Callable[..., Any], check_path: Callable[..., Any]) -> None:
    wall = np.zeros((20, 20), bool)
    wall[:14, 10] = True
    survey = Points(np.array([[0.0, 0, 0], [0.1, 0.1, 0]]), solid_below=True, bounded=False)
    world = World(
        elevation=[Elevation(np.zeros((20, 20)), Lattice(1))], occupancy=[Occupancy(wall, Lattice(1))], points=[survey]
    )
    limits = Limits(clearance=0.5, max_agl=4, max_turn_deg=20)
    world.ground((1, 1))
    planner = make_planner(world, limits)
    for name in ("aqgto", "ql_mopso"):
        plan = planner.plan((3, 3, 2), (17, 3, 2), planner=name, time_limit=float("inf"))
    check_path(world, limits, plan.waypoints)
