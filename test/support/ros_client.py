"""Talks to a real planner node over DDS, as its users' nodes do. Also serves the demo and the benchmarks."""

import array
import itertools
import math
import os
import sys
import threading
import time
from collections import defaultdict
from contextlib import contextmanager

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, PointStamped, Pose, PoseStamped, Quaternion, Vector3
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from support.launching import Command, executable, params_file, running
from uav_planner.action import ComputePath
from uav_planner.msg import PlanStatus

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
VOLATILE = QoSProfile(depth=1)
BEST_EFFORT = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
_numbers = itertools.count()


def pose(x, y, z, yaw_deg=0.0):
    half = math.radians(yaw_deg) / 2
    return Pose(
        position=Point(x=float(x), y=float(y), z=float(z)), orientation=Quaternion(z=math.sin(half), w=math.cos(half))
    )


def stamped(x, y, z, yaw_deg=0.0, frame="map"):
    return PoseStamped(header=Header(frame_id=frame), pose=pose(x, y, z, yaw_deg))


def click(x, y, z):
    return PointStamped(header=Header(frame_id="map"), point=pose(x, y, z).position)


def odometry(position, velocity=(0, 0, 0), yaw_deg=0.0, frame="map"):
    message = Odometry(header=Header(frame_id=frame))
    message.pose.pose = pose(*position, yaw_deg)
    message.twist.twist.linear = Vector3(**dict(zip("xyz", map(float, velocity), strict=True)))
    return message


def grid(cells, resolution=1.0, origin=(0, 0), yaw_deg=0.0, frame="map"):
    message = OccupancyGrid(header=Header(frame_id=frame), data=array.array("b", np.asarray(cells, np.int8).tobytes()))
    message.info.height, message.info.width = np.shape(cells)
    message.info.resolution, message.info.origin = float(resolution), pose(*origin, 0, yaw_deg)
    return message


def cloud(xyz, frame="map"):
    return PointCloud2(
        header=Header(frame_id=frame),
        height=1,
        width=len(xyz),
        fields=[
            PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1) for i, name in enumerate("xyz")
        ],
        point_step=12,
        row_step=12 * len(xyz),
        data=array.array("B", np.asarray(xyz, "<f4").tobytes()),
    )


def points_of(path):
    return np.array([(each.pose.position.x, each.pose.position.y, each.pose.position.z) for each in path.poses])


def until(condition, what="a condition", timeout=30):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what() if callable(what) else what}"
        time.sleep(0.002)
    return result


class Client:
    """Keeps what it hears in `heard[topic]`, with the times in `heard_at[topic]`, and repeats `odometry` at 50 Hz."""

    def __init__(self, namespace=None):
        self.namespace = f"/uav_{os.getpid()}_{next(_numbers)}" if namespace is None else namespace
        self.node = rclpy.create_node(
            f"client_{next(_numbers)}", namespace=self.namespace, start_parameter_services=False
        )
        self.heard, self.heard_at, self.publishers = defaultdict(list), defaultdict(list), {}
        self.odometry = self.process = None
        every = QoSProfile(depth=200, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.paths, self.statuses = self.listen(Path, "path", every), self.listen(PlanStatus, "status", every)
        self.listen(DiagnosticArray, "/diagnostics", 50)
        self.action = ActionClient(self.node, ComputePath, "compute_path")
        self._services, self._changed = {}, set()
        self._odom = self.node.create_publisher(Odometry, "odom", BEST_EFFORT)
        self.node.create_timer(0.02, self._send_odometry)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._open = True
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self):
        while self._open:
            self._executor.spin_once(0.1)

    def _send_odometry(self):
        if message := self.odometry:
            self._odom.publish(message)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._open = False
        self._thread.join()
        self.action.destroy()
        self.node.destroy_node()

    def listen(self, kind, topic, qos=LATCHED):
        def hear(message):
            self.heard_at[topic].append(time.perf_counter())
            self.heard[topic].append(message)

        self.node.create_subscription(kind, topic, hear, qos)
        return self.heard[topic]

    def publisher(self, kind, topic, qos=VOLATILE):
        if topic not in self.publishers:
            self.publishers[topic] = self.node.create_publisher(kind, topic, qos)
            if qos is not LATCHED:
                until(self.publishers[topic].get_subscription_count, f"a subscriber to {topic}")
                time.sleep(0.2)  # the reader learns of the match a little later
        return self.publishers[topic]

    def send(self, topic, message, qos=VOLATILE):
        self.publisher(type(message), topic, qos).publish(message)

    def place(self, position, velocity=(0, 0, 0), yaw_deg=0.0):
        self.odometry = odometry(position, velocity, yaw_deg)
        self._send_odometry()
        time.sleep(0.05)

    def call(self, kind, name, **request):
        if name not in self._services:
            self._services[name] = self.node.create_client(kind, name)
            assert self._services[name].wait_for_service(30), f"no service {name}"
        future = self._services[name].call_async(kind.Request(**request))
        until(future.done, name)
        return future.result()

    def cancel(self):
        self.call(Trigger, "cancel")
        return self.expect("cancelled")

    def try_set(self, **values):
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        return self.call(SetParametersAtomically, "planner/set_parameters_atomically", parameters=parameters).result

    def set(self, **values):
        result = self.try_set(**values)
        assert result.successful, result.reason
        self._changed |= values.keys()

    def reset(self):
        """Unset the parameters that `set` has set."""
        if self._changed:
            self.set(**dict.fromkeys(self._changed))
            self._changed.clear()

    def forget(self):
        """Drop the paths heard so far, and all but the last status."""
        del self.paths[:], self.heard_at["path"][:], self.statuses[:-1], self.heard_at["status"][:-1]

    def ready(self):
        until(lambda: self.statuses and self.statuses[-1].status != "starting", "the node to start", timeout=900)

    def expect(self, *names, where=lambda _: True):
        """The newest status, once it is one of `names`."""

        def matching():
            return [status for status in self.statuses[-1:] if status.status in names and where(status)]

        return until(matching, lambda: f"{names}; the status is {self.statuses[-1:]}")[0]

    def path_of(self, status):
        return until(lambda: [path for path in self.paths[::-1] if path.header.stamp == status.path_stamp], "a path")[0]

    def ask(self, message, topic="goal_pose"):
        """Send a goal, and return the status that settles it."""
        last = self.statuses[-1].goal_id
        self.send(topic, message)

        def settled():
            status = self.statuses[-1]
            return (
                status.goal_id > last and status.status != "planning" and "first path" not in status.message and status
            )

        return until(settled, lambda: f"an answer; the status is {self.statuses[-1]}")

    def route(self, message, topic="goal_pose"):
        """Send a goal, and return the points of its path."""
        status = self.ask(message, topic)
        assert status.status == "ok", status.message
        return points_of(self.path_of(status))

    def request(self, on_feedback=None, **fields):
        assert self.action.wait_for_server(30)
        future = self.action.send_goal_async(ComputePath.Goal(**fields), on_feedback)
        until(future.done, "the action to accept a goal")
        return future.result()

    def result(self, handle):
        future = handle.get_result_async()
        until(future.done, "the action's result")
        return future.result()

    def compute(self, **fields):
        return self.result(self.request(**fields)).result

    def slow_request(self, seconds, **fields):
        """On a dawdling node. Returns once the planner holds a first path; it then goes on for `seconds`."""
        self.set(time_limit=seconds)
        feedback = []
        handle = self.request(feedback.append, planner="gwo", **fields)
        until(lambda: feedback, "feedback")
        return handle

    def diagnostic(self, name, where=lambda _: True, since=None):
        """The first entry for `name` that satisfies `where`, among those from now on or from the index `since`."""
        reports = self.heard["/diagnostics"]
        since, full_name = len(reports) if since is None else since, f"{self.namespace}/planner: {name}".lstrip("/")

        def entries():
            return [entry for report in reports[since:] for entry in report.status if entry.name == full_name]

        return until(lambda: list(filter(where, entries())), lambda: f"a diagnostic; got {entries()[-1:]}")[0]

    def deliver(self, topic, message, qos=VOLATILE):
        """Send a map, and return its diagnostic once the node has dealt with it."""
        self.publisher(type(message), topic, qos)
        since = len(self.heard["/diagnostics"])
        before = int(values(self.diagnostic(topic, since=max(since - 1, 0)))["received"])
        self.send(topic, message)
        return self.diagnostic(topic, lambda entry: int(values(entry)["received"]) > before, since)


def values(diagnostic):
    return {pair.key: pair.value for pair in diagnostic.values}


def resident_mb(process):
    with open(f"/proc/{process.pid}/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def planner_command(namespace, folder, env=None, dawdling=False, **parameters):
    arguments = ["--ros-args", "-r", f"__ns:={namespace}", "--params-file", params_file(folder, parameters)]
    wrapper = [sys.executable, os.path.join(os.path.dirname(__file__), "dawdling_node.py")] if dawdling else []
    return Command(
        f"planner{namespace.replace('/', '_')}", [*wrapper, executable("planner_node"), *arguments], env or {}
    )


@contextmanager
def planner(folder, before=None, env=None, **parameters):
    """A Client of a node of its own, which is ready for goals. `before(client)` runs before the node starts."""
    with Client() as client:
        if before:
            before(client)
        with running([planner_command(client.namespace, folder, env, **parameters)], folder) as processes:
            (client.process,) = processes.values()
            until(lambda: client.statuses or client.process.poll() is not None, "the node", timeout=120)
            assert client.process.poll() is None, "the node ended"
            client.ready()
            yield client
