"""Parameters, at start-up and at run time."""

import math
import re
from pathlib import Path

import pytest
import yaml
from rcl_interfaces.srv import DescribeParameters
from support.launching import running
from support.ros_client import grid, planner_command, points_of, stamped, until, values
from support.ros_worlds import GOAL, START, field, room

from uav_planner.ros.settings import FIELDS, LIMITS, Options, Settings

ROOT = Path(__file__).parents[2]
WALL = field((28, 32, 12, 28))
MISSION = """\
world:
  bounds: {min: [0, 0, 0], max: [60, 40, 30]}
  cylinders: [{x: 30, y: 20, radius: 3, height: 40}]
start: {x: 5, y: 20, z: 5}
via: [{x: 20, y: 8, z: 9, yaw_deg: 90, hold_s: 4}]
goal: {x: 55, y: 20, agl: 0}
limits: {clearance: 3, max_agl: 25}
planner: ql_mopso
"""


def test_every_parameter_is_described(node):
    descriptors = node.call(DescribeParameters, "planner/describe_parameters", names=list(FIELDS)).descriptors
    assert len(descriptors) == len(FIELDS) and all(each.description for each in descriptors)
    described = {each.name: each for each in descriptors}
    assert all(described[name].floating_point_range for name in (*LIMITS, "goal_agl"))
    assert described["max_climb_deg"].floating_point_range[0].to_value == 90
    assert "ql_mopso" in described["planner"].additional_constraints


def test_the_shipped_configuration_and_the_manual_explain_every_parameter():
    text = (ROOT / "config" / "planner.yaml").read_text()
    assert set(re.findall(r"^    (?:# )?(\w+): .+ # \S", text, re.M)) == set(FIELDS)
    shipped = Settings(yaml.safe_load(text)["/**"]["ros__parameters"])
    assert shipped.options == Options() and not shipped.given.keys() & set(LIMITS)
    manual = (ROOT / "docs" / "ros.md").read_text()
    assert [name for name in FIELDS if f"`{name}`" not in manual] == []


def test_a_bad_value_is_rejected_with_the_reason(node):
    for changes, reason in (
        ({"clearance": -1.0}, "range"),
        ({"clearance": -1}, "between 0.001 and"),
        ({"clearance": math.nan}, "clearance"),
        ({"clearance": "wide"}, "give a number"),
        ({"min_agl": 130}, "raise max_agl"),
        ({"planner": "aqgt"}, "did you mean 'aqgto'"),
        ({"objective": 3}, "give text"),
        ({"seed": 1.5}, "whole number"),
        ({"frame_id": ""}, "empty"),
        ({"mission": "/no/such.yaml"}, "such.yaml"),
        ({"fly_mission": True}, "set `mission`"),
        ({"clearance": 30, "map_unknown": "open"}, "blocked, free"),
    ):
        result = node.try_set(**changes)
        assert not result.successful and reason in result.reason, (changes, result.reason)
    assert values(node.diagnostic("planning"))["clearance"] == "2.0"


def test_a_tighter_limit_replaces_the_active_path(node):
    node.set(objective="shortest")
    node.deliver("map", grid(WALL))
    assert room(node.route(stamped(*GOAL)), WALL) < 3
    first = node.statuses[-1]
    node.set(clearance=4)
    status = node.expect("ok", where=lambda status: status.path_stamp != first.path_stamp)
    assert room(points_of(node.path_of(status)), WALL) >= 4


def test_a_new_frame_drops_the_goal_and_the_maps_of_the_old(node):
    node.route(stamped(*GOAL))
    node.set(frame_id="world")
    assert node.expect("cancelled").header.frame_id == "world"
    assert node.compute(goal=stamped(*GOAL, frame="world")).status == "tf_error"


def test_the_user_wins_over_the_mission_and_the_mission_over_the_default(start_node, tmp_path):
    (tmp_path / "site.yaml").write_text(MISSION)
    node = start_node(mission=str(tmp_path / "site.yaml"), max_agl=20, default_margin=0.5, fly_mission=True)
    used = values(node.diagnostic("planning"))
    assert [used[name] for name in ("max_agl", "clearance", "margin", "planner")] == ["20.0", "3.0", "0.5", "ql_mopso"]

    node.expect("no_odom")
    node.place(START)
    status = node.expect("ok")
    points, via = points_of(node.path_of(status)), status.stops[0]
    assert (tuple(points[via.index]), via.yaw, via.hold_s) == ((20, 8, 9), pytest.approx(math.pi / 2), 4)
    assert status.land and tuple(points[-1]) == (55, 20, 0)

    node.set(clearance=2.0)  # the default's value, but the user's word
    node.diagnostic("planning", lambda entry: values(entry)["clearance"] == "2.0")
    node.set(clearance=None)
    node.diagnostic("planning", lambda entry: values(entry)["clearance"] == "3.0")
    node.set(mission="orchard")
    until(lambda: node.paths[-1].poses and tuple(points_of(node.paths[-1])[-1]) == (190, 190, 0))


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [({"clearence": 5.0}, "did you mean 'clearance'"), ({"mission": "/no/such.yaml"}, "such.yaml")],
)
def test_a_bad_start_is_refused_without_a_traceback(tmp_path, parameters, cause):
    command = planner_command("/refused", tmp_path, **parameters)
    with running([command], tmp_path) as processes:
        assert processes[command.name].wait(60) == 2
    log = (tmp_path / f"{command.name}.log").read_text()
    assert cause in log and "Traceback" not in log
