"""Live maps of each kind, from each kind of publisher, well formed or not."""

import array
import math
import os
import struct
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from map_msgs.msg import OccupancyGridUpdate
from support.ros_client import BEST_EFFORT, LATCHED, cloud, grid, odometry, planner, points_of, stamped, until
from support.ros_worlds import GOAL, START, dense, field, grid_map, plateau, room

from uav_planner.ros import map_messages
from uav_planner.ros.settings import Options, open_mission

WALL = field((28, 32, 8, 32))


def verdict(node, *place):
    """What the planner makes of a place."""
    return node.compute(start=stamped(*place), use_start=True, goal=stamped(*place)).status


def search_path(folder):
    return {"PYTHONPATH": f"{folder}{os.pathsep}{os.environ['PYTHONPATH']}"}


def patch(x, y, cells, second=0):
    message = OccupancyGridUpdate(x=x, y=y, height=len(cells), width=len(cells[0]), data=np.ravel(cells).tolist())
    message.header.stamp.sec = second
    return message


def test_a_turned_grid_puts_its_cells_in_the_right_place(node):
    cells = np.zeros((4, 5))
    cells[0, 2] = 100
    node.set(clearance=0.1)
    node.deliver("map", grid(cells, origin=(10, 0), yaw_deg=90))
    centres = [(x + 0.5, y + 0.5) for x in range(6, 10) for y in range(5)]
    assert [centre for centre in centres if verdict(node, *centre, 5) != "ok"] == [(9.5, 2.5)]


def test_threshold_unknown_and_height_say_what_is_solid(node):
    cells = field()
    cells[10, 10], cells[10, 20], cells[10, 30], cells[10, 40] = 1, 99, 100, -1
    node.deliver("map", grid(cells))

    def free(z=5):
        return [verdict(node, x + 0.5, 10.5, z) == "ok" for x in (10, 20, 30, 40)]

    assert free() == free(100) == [False] * 4
    node.set(map_threshold=100, map_unknown="free")
    assert free() == [True, True, False, True]
    node.set(map_height=6)
    assert free() == [True, True, False, True] and all(free(8.5))


def test_costmap_patches_change_the_map(node):
    first = node.ask(stamped(*GOAL))
    node.send("map_updates", patch(28, 8, np.full((24, 4), 100)))
    status = node.expect("ok", where=lambda status: status.path_stamp != first.path_stamp)
    assert room(points_of(node.path_of(status)), WALL) >= 2
    node.send("map_updates", patch(58, 8, np.full((4, 4), 100)))
    node.diagnostic("map_updates", lambda entry: "leaves the map" in entry.message)
    node.send("map_updates", patch(28, 8, np.zeros((24, 4), int)))
    until(lambda: verdict(node, 30, 20, 5) == "ok")


def test_a_patch_that_overtakes_its_map_is_not_lost(node):
    node.send("map_updates", patch(28, 8, np.full((24, 4), 100), second=11))
    until(lambda: verdict(node, 30, 20, 5) != "ok")
    for second, expected in ((10, "start_blocked"), (12, "ok")):
        whole = grid(field())
        whole.header.stamp.sec = second
        node.deliver("map", whole)
        assert verdict(node, 30, 20, 5) == expected


def test_latched_and_best_effort_publishers_need_no_setting(start_node):
    node = start_node(before=lambda client: client.send("map", grid(WALL), LATCHED))
    node.place(START)  # best-effort
    node.send("goal_pose", stamped(*GOAL), BEST_EFFORT)
    assert room(points_of(node.path_of(node.expect("ok"))), WALL) >= 2

    node.publisher(type(cloud([])), "map_points", BEST_EFFORT)
    node.diagnostic("map_points", lambda entry: "best-effort" in entry.message)
    node.send("map_points", cloud([GOAL]))
    node.expect("goal_blocked")
    node.send("elevation_map", grid(WALL), LATCHED)
    node.diagnostic("elevation_map", lambda entry: "not grid_map_msgs/msg/GridMap" in entry.message)


@pytest.fixture(scope="module")
def terrain_node(tmp_path_factory):
    with planner(tmp_path_factory.mktemp("terrain")) as client:
        yield client


def test_z_of_zero_is_above_the_ground_on_the_topic_and_zero_in_the_action(terrain_node):
    node = terrain_node
    node.set(goal_agl=10)
    node.deliver("elevation_map", plateau(500))
    node.place((5, 20, 505))
    assert node.route(stamped(55, 20, 0))[-1] == pytest.approx((55, 20, 510))
    node.cancel()
    node.deliver("elevation_map", plateau(-20))
    node.place((5, 20, -10))
    assert tuple(points_of(node.compute(goal=stamped(55, 20, 0)).path)[-1]) == (55, 20, 0)


def test_a_grid_maps_ring_buffer_is_unrolled(terrain_node):
    node = terrain_node
    node.set(goal_agl=50, clearance=0.01)
    node.deliver("elevation_map", grid_map(range(6), (3, 2), (10, 20), start=(2, 1)))
    node.place((10, 20, 50))
    places = [(10, 19.5), (9, 19.5), (11, 19.5), (10, 20.5), (9, 20.5), (11, 20.5)]
    for height, (x, y) in enumerate(places):  # just inside the outer centres, where the known ground ends
        goal = stamped(10 + 0.95 * (x - 10), 20 + 0.9 * (y - 20), 0)
        assert node.route(goal)[-1, 2] == pytest.approx(50 + height, abs=0.3)
    node.cancel()
    node.reset()


def test_unknown_terrain_is_solid_and_a_rising_one_withdraws_the_path(terrain_node):
    node = terrain_node
    heights = np.zeros((50, 70))
    heights[15:35, 30:40] = np.nan
    node.deliver("elevation_map", grid_map(heights, (70, 50), (30, 20)))
    node.place(START)
    assert room(node.route(stamped(*GOAL)), field((25, 35, 10, 30))) >= 2
    node.send("elevation_map", plateau(30))
    node.expect("start_blocked")
    until(lambda: not node.paths[-1].poses)
    node.cancel()


def malformed():
    def changed(message, **changes):
        for path, value in changes.items():
            *parents, name = path.split("__")
            target = message
            for parent in parents:
                target = getattr(target, parent)
            setattr(target, name, value)
        return message

    sideways = {"info__origin__orientation__x": 1.0}
    yield "map", changed(grid(WALL), info__width=61), "do not match"
    yield "map", changed(grid(WALL), info__resolution=0.0), "resolution"
    yield "map", changed(grid(WALL), info__origin__position__x=math.nan), "finite"
    yield "map", changed(grid(WALL), info__origin__orientation__w=0.0), "quaternion"
    yield "map", changed(grid(WALL), **sideways), "tilted"
    yield "map", changed(grid(WALL), info__width=2**32 - 1, info__height=2**32 - 1), "max_map_size"
    yield "map", grid(np.zeros((0, 0))), "empty"
    yield "map", grid(WALL, frame="moon"), "'moon'"
    yield "map_points", cloud([]), "empty"
    yield "map_points", cloud([(math.nan, 0, 0)]), "0 points"
    yield "map_points", cloud([(1e30, 0, 0)]), "beyond"
    yield "map_points", changed(cloud([START]), width=2), "do not match"
    yield "map_points", changed(cloud([START]), fields=[]), "field 'x'"
    yield "map_points", changed(cloud([START]), point_step=8), "point_step"
    yield "elevation_map", changed(plateau(0), layers=["height"]), "elevation_layer"
    yield "elevation_map", changed(plateau(0), data=[]), "holds 0"
    yield "elevation_map", changed(plateau(0), info__length_x=10.0), "do not match"
    yield "elevation_map", changed(plateau(0), info__length_x=math.inf), "length"
    yield "elevation_map", changed(plateau(0), info__resolution=0.0), "resolution"
    yield "elevation_map", changed(plateau(0), outer_start_index=70), "start index"
    yield "elevation_map", plateau(math.nan), "no data"


def test_malformed_messages_are_refused_and_the_last_good_map_stays(start_node):
    node = start_node()
    node.deliver("map", grid(WALL))
    node.place(START)
    first = node.ask(stamped(*GOAL))
    for topic, message, cause in malformed():
        since = len(node.heard["/diagnostics"])
        node.send(topic, message)
        entry = node.diagnostic(topic, lambda entry, cause=cause: cause in entry.message, since)
        assert entry.level == DiagnosticStatus.ERROR
    status = node.expect("ok", where=lambda status: len(status.warnings) == 3)
    assert status.path_stamp == first.path_stamp

    unturned = stamped(*GOAL)
    unturned.pose.orientation.w = 0.0
    for goal, cause in ((stamped(math.nan, 0, 0), "finite"), (unturned, "quaternion")):
        node.send("goal_pose", goal)
        assert (
            node.expect("invalid_input", where=lambda status, cause=cause: cause in status.message).path_stamp.sec == 0
        )
    node.odometry = odometry((math.nan, 0, 0))
    node.diagnostic("odom", lambda entry: "finite" in entry.message)
    assert node.ask(stamped(*GOAL)).status == "no_odom"
    node.place(START)
    assert room(points_of(node.path_of(node.expect("ok"))), WALL) >= 2


def test_a_padded_cloud_gives_its_finite_points_and_replaces_the_last(start_node):
    node = start_node()
    node.deliver("map_points", cloud([(40, 0, 5)]))
    assert verdict(node, 40, 0, 5) == "start_blocked"

    def point(x, y, z):
        return struct.pack("<3f", x, y, z) + struct.pack("<5f", *[30] * 5)

    padding = struct.pack("<4f", *[30] * 4)
    message = cloud([])
    message.height, message.width, message.point_step, message.row_step, message.is_dense = 2, 2, 32, 80, True
    rows = point(10, 0, 5) + point(math.nan, 0, 5) + padding, point(0, math.inf, 5) + point(20, 0, 5) + padding
    message.data = array.array("B", b"".join(rows))
    frames = SimpleNamespace(transform=lambda *_: np.eye(4))
    assert map_messages.points(message, frames, Options()).xyz.tolist() == [[10, 0, 5], [20, 0, 5]]
    node.deliver("map_points", message)
    places = [(10, 0, 5), (20, 0, 5), (30, 30, 30), (40, 0, 5), (10, 0, 2.5)]
    assert [verdict(node, *place) == "ok" for place in places] == [False, False, True, True, True]
    assert verdict(node, 0, 9, -3) == "start_blocked"  # a live cloud never removes the ground
    node.set(points_solid_below=True)
    assert verdict(node, 10, 0, 2.5) == "start_blocked"


def test_a_clouds_fields_may_have_any_type_order_and_byte_order():
    message = cloud([])
    message.width, message.point_step, message.is_bigendian = 2, 14, True
    for each, offset, datatype in zip(message.fields, (6, 0, 2), (8, 3, 7), strict=True):
        each.offset, each.datatype = offset, datatype
    message.data = array.array("B", struct.pack(">hfdhfd", 2, 3, 1, -5, 6, 4_000_000.25))
    frames = SimpleNamespace(transform=lambda *_: np.eye(4))
    assert map_messages.points(message, frames, Options()).xyz.tolist() == [[1, 2, 3], [4_000_000.25, -5, 6]]


def test_live_layers_add_to_the_missions_and_their_edges_restrict_nothing(start_node, tmp_path):
    mission = tmp_path / "site.yaml"
    mission.write_text(
        "world:\n  bounds: {min: [0, 0, 0], max: [100, 40, 12]}\n  cylinders: [{x: 15, y: 20, radius: 3, height: 30}]\n"
    )
    node = start_node(mission=str(mission), objective="shortest")
    node.deliver("map", grid(np.full((6, 2), 100), origin=(30, 17)))
    node.deliver("map_points", cloud([(50, y, z) for y in range(15, 26) for z in range(13)]))
    node.deliver("elevation_map", grid_map(np.full(100, 20), (10, 10), (75, 20)))
    node.place(START)
    node.send("goal_pose", stamped(95, 20, 5))
    samples = dense(points_of(node.path_of(node.expect("ok"))))[:, :2]
    for centre, half, least in (((15, 20), 0, 5), ((31, 20), (1, 3), 2), ((50, 20), (0, 5), 1.9), ((75, 20), 4.5, 1.9)):
        assert np.linalg.norm(np.maximum(np.abs(samples - centre) - half, 0), axis=1).min() >= least - 1e-6


def test_live_terrain_adds_to_the_missions_terrain(start_node):
    node = start_node(mission="hills", goal_agl=30)
    start = open_mission("hills").start
    node.place(start.position)
    goal = stamped(start.x + 60, start.y + 60, 0)
    z = node.route(goal)[-1, 2]
    first = node.statuses[-1]
    node.send("elevation_map", grid_map(np.full(25, z - 10), (5, 5), (start.x + 60, start.y + 60), resolution=8))
    node.diagnostic("elevation_map", lambda entry: entry.message == "in use")
    until(lambda: node.ask(goal).status == "ok" and points_of(node.path_of(node.statuses[-1]))[-1, 2] > z + 1)
    assert points_of(node.paths[-1])[-1, 2] == pytest.approx(z + 20) and node.statuses[-1].goal_id > first.goal_id


def test_an_absent_package_turns_off_only_its_own_part(start_node, tmp_path):
    for package in ("grid_map_msgs", "map_msgs", "tf2_ros"):
        (tmp_path / f"{package}.py").write_text("raise ImportError")
    node = start_node(env=search_path(tmp_path))
    assert "grid_map_msgs is not installed" in node.diagnostic("elevation_map").message
    assert "map_msgs is not installed" in node.diagnostic("map_updates").message
    node.place(START)
    node.deliver("map", grid(WALL, frame="odom"))
    status = node.ask(stamped(*GOAL))
    assert status.status == "tf_error" and "'odom'" in status.message and "tf2_ros is not installed" in status.message
    node.send("map", grid(WALL))
    assert room(points_of(node.path_of(node.expect("ok"))), WALL) >= 2


def test_data_in_another_frame_is_transformed(start_node):
    node = start_node(env=search_path(Path(__file__).parents[1] / "support" / "fixed_tf"))

    def in_map(points):  # the frame "site" is at (100, 0, 10), turned left by 90 degrees
        x, y, z = np.transpose(points)
        return np.transpose([100 - y, x, z + 10])

    node.deliver("map", grid(WALL, frame="site"))
    node.deliver("elevation_map", grid_map(np.zeros(70 * 50), (70, 50), (30, 20), frame="site"))
    node.deliver("map_points", cloud([(10, 10, 5)], frame="site"))
    assert [verdict(node, *in_map(place)) for place in ((10, 10, 5), (30, 20, 5), (10, 30, -1))] == [
        "start_blocked"
    ] * 3
    node.odometry = odometry(START, velocity=(4, 0, 0), frame="site")
    time.sleep(0.1)
    points = node.route(stamped(*GOAL, frame="site"))
    assert points[[0, 1, -1]] == pytest.approx(in_map([START, (9, 20, 5), GOAL]))
    assert node.statuses[-1].stops[-1].yaw == pytest.approx(math.pi / 2)
    node.send("goal_pose", stamped(*GOAL, frame="moon"))
    assert "tf cannot join them" in node.expect("tf_error").message
