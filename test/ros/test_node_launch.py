"""The launch files, what RViz is shown, simulated time, and how the process ends."""

import signal
from pathlib import Path

import numpy as np
import yaml
from ament_index_python import get_package_share_directory
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from support.launching import launch, params_file, read_launch
from support.ros_client import Client, click, cloud, grid, points_of, stamped, until
from support.ros_worlds import GOAL, START, field, plateau, room
from visualization_msgs.msg import Marker, MarkerArray

WALL = field((28, 32, 8, 32))


def test_the_demo_answers_a_click_with_nothing_else_running(tmp_path):
    with launch("demo.launch.xml", tmp_path, rviz="false"), Client("") as rviz:
        drawings = rviz.listen(MarkerArray, "markers")
        rviz.ready()
        rviz.diagnostic("odom", lambda entry: entry.message == "in use")
        points = rviz.route(stamped(190, 190, 0))
        assert tuple(points[0]) == (10, 10, 0) and tuple(points[-1, :2]) == (190, 190) and points[-1, 2] >= 5
        assert tuple(rviz.route(click(190, 20, 0), "clicked_point")[-1, :2]) == (190, 20)
        assert sum(marker.type == Marker.CYLINDER for marker in until(lambda: drawings)[-1].markers) == 25

        (viewer,) = (command for command in read_launch("demo.launch.xml", tmp_path) if command.name == "rviz")
        view = yaml.safe_load(Path(viewer.argv[-1]).read_text())["Visualization Manager"]
        topics = {f"/{part['Topic']['Value']}" for part in (*view["Displays"], *view["Tools"]) if "Topic" in part}
        publishes = rviz.node.get_publisher_names_and_types_by_node("planner", "/")
        subscribes = rviz.node.get_subscriber_names_and_types_by_node("planner", "/")
        assert len(topics) == 5 and topics <= {name for name, _ in (*publishes, *subscribes)}


def test_two_vehicles_run_side_by_side_and_one_on_simulated_time(tmp_path):
    (one_logs := tmp_path / "one").mkdir()
    own_file = params_file(tmp_path, {"mission": "orchard"})  # which the launch file's empty `mission` must not undo
    with (
        launch("planner.launch.xml", one_logs, namespace="one", use_sim_time="true"),
        launch("planner.launch.xml", tmp_path, namespace="two", params_file=own_file),
        Client("/one") as one,
        Client("/two") as two,
    ):
        for client in (one, two):
            client.ready()
            client.place(START)
        clock = one.publisher(Clock, "/clock")  # best effort, so it is repeated, as a simulator's is
        one.node.create_timer(0.1, lambda: clock.publish(Clock(clock=Time(seconds=1000).to_msg())))
        one.expect("idle", where=lambda status: status.header.stamp.sec == 1000)
        one.deliver("map", grid(WALL))
        assert room(one.route(stamped(*GOAL)), WALL) >= 2
        assert tuple(two.route(stamped(190, 190, 10))[-1]) == (190, 190, 10)
        assert tuple(points_of(one.paths[-1])[-1]) == GOAL

        one.route(stamped(50, 30, 5))  # the clock stands still, and yet each path has a stamp of its own
        stamps = [(path.header.stamp.sec, path.header.stamp.nanosec) for path in one.paths if path.poses]
        assert stamps == sorted(set(stamps)) and {second for second, _ in stamps} == {1000}


def test_every_installed_launch_file_is_started_by_some_test():
    tests = "".join(file.read_text() for file in Path(__file__).parents[1].rglob("*.py"))
    files = list(Path(get_package_share_directory("uav_planner"), "launch").iterdir())
    included = "".join(file.read_text() for file in files if f'"{file.name}"' in tests)
    assert [file.name for file in files if f'"{file.name}"' not in tests and f"/{file.name}" not in included] == []


def test_markers_show_the_world_and_the_search_and_ctrl_c_ends_a_plan(start_node, tmp_path):
    mission = tmp_path / "zone.yaml"
    mission.write_text("world:\n  zones: [{polygon: [[40, 2], [44, 2], [44, 6]], ceiling: {agl: 9}, keep: out}]\n")
    node = start_node(mission=str(mission), planner="ql_mopso", dawdling=True)
    drawings = node.listen(MarkerArray, "markers")
    for topic, message in (("map", grid(WALL)), ("elevation_map", plateau(1)), ("map_points", cloud([(9, 38, 7)]))):
        node.deliver(topic, message)
    node.place(START)
    node.route(stamped(*GOAL))
    until(lambda: drawings and "alternatives" in {marker.ns for marker in drawings[-1].markers})
    drawn = {}
    for marker in drawings[-1].markers[1:]:
        assert marker.header.frame_id == "map" and marker.color.a > 0 and marker.scale.x > 0
        drawn.setdefault(marker.ns, []).append(np.array([(point.x, point.y, point.z) for point in marker.points]))
    assert drawn.keys() == {"terrain", "obstacles", "zones", "guide", "alternatives"}
    columns, points = drawn["obstacles"]
    assert np.allclose(columns.mean(axis=0)[:2], (30, 20)) and points.tolist() == [[9, 38, 7]]
    assert np.allclose(drawn["terrain"][0][:, 2], 1) and set(drawn["zones"][0][:, 2].round(3)) == {1, 10}

    node.slow_request(600, goal=stamped(*GOAL), execute=True)
    node.process.send_signal(signal.SIGINT)
    assert node.process.wait(5) == 0
    assert "Traceback" not in next(tmp_path.glob("planner*.log")).read_text()
