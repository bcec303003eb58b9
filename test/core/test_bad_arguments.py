"""A slip in a call gives InvalidInput that names the argument."""

from math import inf, nan

import numpy as np
import pytest

from uav_planner import (
    Agl,
    Bounds,
    Boxes,
    Elevation,
    InvalidInput,
    Lattice,
    Limits,
    Occupancy,
    Planner,
    Points,
    Stop,
    World,
    Zone,
)
from uav_planner.planner import check_path

A, B = (0, 0, 10), (100, 0, 10)
WORLD, CLOUD = World(cylinders=[(50, 0, 5, 100)]), World(points=Points([(50, 0, 10)]))
TRIANGLE, RASTER = [(0, 0), (9, 0), (9, 9)], np.zeros((3, 3))

ARGUMENTS = {
    "start": [None, (1, 2), (1, 2, nan), "abc", (1, 2, 1e300)],
    "goal": [(1, 2, 3, 4), (inf, 0, 0)],
    "via": [A, 3, [(1, 2)], [A] * 5000],
    "planner": ["aqgt", 3],
    "objective": ["fast", None, {"lenght": 1}, {"length": -1}, {"length": 0}, {"length": nan}],
    "cruise_agl": [1, 500, "high", nan],
    "seed": [-1, 1.5, "1", True],
    "time_limit": [-1, nan, None, "5"],
    "cancel": [True],
    "previous": [WORLD],
    "on_progress": [3],
    "effort": [3],
}


@pytest.mark.parametrize(("name", "value"), [(name, value) for name in ARGUMENTS for value in ARGUMENTS[name]])
def test_arguments_of_plan(name, value):
    with pytest.raises(InvalidInput, match="objective|weight|term" if name == "objective" else name):
        Planner(WORLD).plan(**{"start": A, "goal": B, name: value})


CALLS = [
    ("clearance", lambda: Limits(clearance=0)),
    ("clearance", lambda: Limits(clearance=None)),
    ("margin", lambda: Limits(margin=-1)),
    ("max_agl", lambda: Limits(min_agl=50, max_agl=20)),
    ("max_agl", lambda: Planner(WORLD, Limits(min_agl=130))),
    ("max_climb_deg", lambda: Limits(max_climb_deg=91)),
    ("max_turn_deg", lambda: Limits(max_turn_deg=nan)),
    ("hold_s", lambda: Stop(*A, hold_s=-1)),
    ("yaw_deg", lambda: Stop(*A, yaw_deg="north")),
    ("bounds", lambda: Bounds(B, A)),
    ("bounds", lambda: World(bounds=(A, B))),
    ("origin", lambda: World(origin=(46.8, 9.8))),
    ("cylinder", lambda: World(cylinders=[(0, 0, -1, 5)])),
    ("cylinders", lambda: World(cylinders=[(0, 0, 1)])),
    ("zones", lambda: World(zones=TRIANGLE)),
    ("resolution", lambda: Lattice(0)),
    ("occupancy", lambda: Occupancy(np.zeros(3), Lattice(1))),
    ("Lattice", lambda: Occupancy(RASTER, 0.05)),
    ("Lattice", lambda: Elevation(RASTER, 30.0)),
    ("no data", lambda: Elevation(RASTER * nan, Lattice(1))),
    ("points", lambda: Points([(0, 0, nan)])),
    ("voxel", lambda: Points([A], voxel=0)),
    ("box", lambda: Boxes([(*B, *A)])),
    ("polygon", lambda: Zone([(0, 0), (9, 9), (9, 0), (0, 9)])),
    ("keep", lambda: Zone(TRIANGLE, keep="inside")),
    ("floor", lambda: Zone(TRIANGLE, floor=9, ceiling=3)),
    ("underground", lambda: Planner(World(zones=Zone(TRIANGLE, ceiling=-3)))),
    ("agl", lambda: Planner(World(points=CLOUD.points, zones=Zone(TRIANGLE, ceiling=Agl(3))))),
    ("min_agl", lambda: Planner(CLOUD, Limits(min_agl=5))),
    ("cruise_agl", lambda: Planner(CLOUD).plan(A, B, cruise_agl=10)),
    ("World", lambda: Planner("mission.yaml")),
    ("Limits", lambda: Planner(WORLD, {"clearance": 2})),
    ("previous", lambda: Planner(WORLD, previous=WORLD)),
    ("path", lambda: Planner(WORLD).check([A])),
    ("path", lambda: Planner(WORLD).measure([A, (0, 0, nan)])),
    ("points", lambda: Planner(WORLD).clearance(A)),
    ("Limits", lambda: check_path(WORLD, 2.0, [A, B])),
]


@pytest.mark.parametrize(("named", "call"), CALLS)
def test_other_calls(named, call):
    with pytest.raises(InvalidInput, match=named):
        call()
