"""Running `uav-planner` in this process, on small missions."""

import contextlib
import io
import json
from typing import NamedTuple

import numpy as np
import yaml

from uav_planner import Plan, Stop
from uav_planner.cli import main
from uav_planner.objectives import Terms

ZURICH = {"lat": 47.397742, "lon": 8.545594, "amsl": 488}


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        return json.loads(self.out, parse_constant=refuse)


def run(*words):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = main([str(word) for word in words])
    return Run(code, out.getvalue(), err.getvalue())


def write_mission(folder, world=None, **keys):
    """From the ground to the ground, round one tower that is too high to fly over. A None removes a key."""
    tower = {"x": 50, "y": 0, "radius": 5, "height": 100}
    site = {"origin": ZURICH, "bounds": {"min": [-50, -50, 0], "max": [150, 150, 60]}, "cylinders": [tower]}
    mission = {
        "world": _without_none(site | (world or {})),
        "start": {"x": 0, "y": 0, "agl": 0},
        "goal": {"x": 100, "y": 0, "agl": 0},
        "limits": {"clearance": 2, "min_agl": 10},
    }
    path = folder / "mission.yaml"
    path.write_text(yaml.safe_dump(_without_none(mission | keys)))
    return path


def _without_none(mapping):
    return {key: value for key, value in mapping.items() if value is not None}


def plan_through(planner, waypoints):
    """A Plan for a valid path of the test's own choosing, from the air to the air."""
    points = np.array(waypoints, dtype=float)
    assert planner.check(points) == []
    last = len(points) - 1
    stops = (0, Stop(*points[0])), (last, Stop(*points[-1]))
    return Plan(points, stops, (0, last), planner.measure(points), Terms(), 0.0)
