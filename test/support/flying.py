"""Flies a launch file in Gazebo, and records the simulator's own truth. For the flight tests, demo and benchmark.

Gazebo is stepped only when the nodes have caught up, so a flight is much the same on a fast and a loaded machine.
"""

import fcntl
import os
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs import msg as nav
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from support.launching import Command, isolate, read_launch, running
from support.point_mass import distances, free_port
from uav_planner.msg import PlanStatus

from uav_planner import Planner
from uav_planner.flight.gazebo import MODEL, Transport, seconds, xyz
from uav_planner.flight.sdf import STEP_S
from uav_planner.limits import TRACKING_ERROR
from uav_planner.ros.settings import open_mission

STRIDE = 10  # physics steps at a time
PATIENCE_S = 600  # of the wall clock; the first start compiles the kernels
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Verdict(NamedTuple):
    seconds: float
    top_speed: float
    cross_track: float  # the greatest distance from the path
    clearance: float  # the least, between take-off and landing
    faults: list


def _seconds(stamp):
    return stamp.sec + stamp.nanosec * 1e-9


class Flight:
    def __init__(self, mission, processes, node):
        self.mission, self.processes, self.node = mission, processes, node
        self.time, self.status, self.activity = 0.0, None, ""
        self.paths = []  # (time, waypoints) of each that is not empty
        self.named = None  # the last status that named one
        self.statuses, self.contacts = [], []  # contacts are (time, the other model, where)
        self._truth = []
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        node.create_subscription(nav.Odometry, "odom", self._on_odom, 10)
        node.create_subscription(nav.Path, "path", self._on_path, LATCHED)
        node.create_subscription(PlanStatus, "status", self._on_status, LATCHED)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 50)

        self.gz = gz = Transport()
        self._control = gz.message("world_control", "WorldControl")
        self.wait(lambda: self.time, "odometry")
        self.wait(lambda: gz.ask("control", self._control(pause=True), 2000), "Gazebo to pause")
        unhindered = gz.message("physics", "Physics")(max_step_size=STEP_S, real_time_factor=100, gravity={"z": -9.8})
        self.wait(lambda: gz.ask("set_physics", unhindered, 2000), "Gazebo to take a new pace")
        gz.node.subscribe(gz.message("odometry", "Odometry"), f"/{MODEL}/odometry", self._on_truth)
        gz.node.subscribe(gz.message("contacts", "Contacts"), f"/{MODEL}/contact", self._on_contacts)
        self.wait(lambda: self.status and self.status.status != PlanStatus.STARTING, "the planner")
        self.run(lambda: self._truth)

    def close(self):
        for topic in self.gz.node.subscribed_topics():
            self.gz.node.unsubscribe(topic)

    @property
    def truth(self):
        """Rows of time, x, y, z, speed and yaw."""
        return np.array(self._truth)

    @property
    def position(self):
        return np.array(self._truth[-1][1:4])

    def ended(self):
        """Whether the vehicle has landed or hovers at the goal. Raises if the planner gives up."""
        alive = ("starting", "idle", "planning", "ok", "withdrawn", "no_odom", "arrived")
        assert self.status.status in alive, f"{self.status.status}: {self.status.message}"
        return self.status.status == "arrived" and self.activity == ("idle" if self.status.land else "at the goal")

    def run(self, until, limit_s=300):
        """Simulate until `until()` holds, for at most `limit_s` simulated seconds."""
        deadline = self.time + limit_s
        while not until():
            assert self.time < deadline, f"after {limit_s} s the follower is '{self.activity}'; {self.status}"
            self._stride()

    def run_for(self, duration):
        end = self.time + duration
        self.run(lambda: self.time >= end, duration + 1)

    def coast(self, duration):
        """Simulate without a follower, in real time, since nothing says when the watchdog has caught up."""
        end = self._truth[-1][0] + duration
        while (now := self._truth[-1][0]) < end:
            self.gz.ask("control", self._control(pause=True, multi_step=STRIDE), 0)
            self.wait(lambda: self._truth[-1][0] >= now + STRIDE * STEP_S - 1e-6, "Gazebo")
            time.sleep(STRIDE * STEP_S)

    def build_wall(self, centre, size):
        box = "<geometry><box><size>{} {} {}</size></box></geometry>".format(*size)
        link = f"<link name='link'><collision name='box'>{box}</collision></link>"
        sdf = f"<sdf version='1.9'><model name='wall'><static>true</static>{link}</model></sdf>"
        pose = {"position": dict(zip("xyz", centre, strict=True)), "orientation": {"w": 1}}
        request = self.gz.message("entity_factory", "EntityFactory")(sdf=sdf, pose=pose)
        self.wait(lambda: self.gz.ask("create", request, 2000), "the wall")

    def kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def judge(self):
        """Against the user's own limits, without the margin."""
        world, limits = self.mission.world, self.mission.limits
        truth = self.truth[self.truth[:, 0] >= self.paths[0][0]]
        times, points = truth[:, 0], truth[:, 1:4]
        gaps = np.full(len(points), np.inf)
        for (begin, path), (end, _) in zip(self.paths, [*self.paths[2:], *[(np.inf, None)] * 2], strict=False):
            flown = (times >= begin) & (times <= end)  # the vehicle may brake along one path while the next is out
            gaps[flown] = np.minimum(gaps[flown], distances(points[flown], path))

        ends = np.array([self.paths[0][1][0], self.paths[-1][1][-1]])
        floor = max(limits.min_agl or 0, limits.clearance)
        low_ends = ends[ends[:, 2] - world.ground(ends) < floor]

        def in_column(places):
            return (np.linalg.norm(places[:, None, :2] - low_ends[:, :2], axis=2) <= TRACKING_ERROR).any(axis=1)

        cruise = points[~in_column(points)]
        agl = cruise[:, 2] - world.ground(cruise)
        clearance = Planner(world, limits).clearance(cruise).min()
        hits = [c for c in self.contacts if c[1] != "ground" or not in_column(c[2][None])[0]]
        box = world.bounds
        broken = {
            f"contact with {hits and hits[0][1]}": bool(hits),
            "tracking error": gaps.max() > TRACKING_ERROR,
            "clearance": clearance < limits.clearance,
            "min_agl": (agl < floor).any(),
            "max_agl": (agl > (limits.max_agl or 120)).any(),
            "bounds": box and ((cruise < box.min) | (cruise > box.max)).any(),
        }
        faults = [name for name, is_broken in broken.items() if is_broken]
        return Verdict(times[-1] - times[0], truth[:, 4].max(), gaps.max(), clearance, faults)

    def _stride(self):
        if not self.paths and "planner" in self.processes:  # the first plan may have to wait for the compiler
            self.wait(lambda: self.status.status != PlanStatus.PLANNING, "the first plan")
        began, target = time.monotonic(), self.time + STRIDE * STEP_S - 1e-6
        self.gz.ask("control", self._control(pause=True, multi_step=STRIDE), 0)
        self.wait(lambda: self.time >= target, "the follower's odometry")
        if "planner" in self.processes:
            # Not for ever: a planner that has missed a message on /clock only catches up with the next.
            late = time.monotonic() + 1
            self.wait(lambda: self.time - _seconds(self.status.header.stamp) < 0.8 or time.monotonic() > late, "status")
            if self.status.status in (PlanStatus.PLANNING, PlanStatus.WITHDRAWN):  # planning takes its real time
                self.wait(lambda: time.monotonic() - began >= STRIDE * STEP_S, "the clock")

    def wait(self, done, what):
        """Without simulating."""
        deadline = time.monotonic() + PATIENCE_S
        while not done():
            assert time.monotonic() < deadline, f"waited {PATIENCE_S} s for {what}"
            for name, process in self.processes.items():
                assert process.poll() is None, f"{name} ended"
            self._executor.spin_once(0.02)

    def _on_odom(self, odom):
        self.time = _seconds(odom.header.stamp)

    def _on_path(self, path):
        if path.poses:
            self.paths.append((self.time, np.array([xyz(pose.pose.position) for pose in path.poses])))

    def _on_status(self, status):
        self.status = status
        if _seconds(status.path_stamp):
            self.named = status
        if self.statuses[-1:] != [status.status]:
            self.statuses.append(status.status)

    def _on_diagnostics(self, report):
        for status in report.status:
            if status.name.endswith("/follower"):
                self.activity = status.message

    def _on_truth(self, odometry):
        q = odometry.pose.orientation
        yaw = np.arctan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y**2 + q.z**2))
        speed = np.linalg.norm(xyz(odometry.twist.linear))
        self._truth.append((seconds(odometry.header.stamp), *xyz(odometry.pose.position), speed, yaw))

    def _on_contacts(self, contacts):
        for contact in contacts.contact:
            (other,) = {name.split("::")[0] for name in (contact.collision1.name, contact.collision2.name)} - {MODEL}
            self.contacts.append((seconds(contacts.header.stamp), other, xyz(contact.position[0])))


@cache
def _own_domain():
    """One that no other flight on this machine uses, locked for as long as this process lives."""
    for domain in range(100, 50, -1):
        lock = os.open(Path(tempfile.gettempdir(), f"uav_planner_{os.getuid()}_domain_{domain}"), os.O_CREAT, 0o600)
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return domain
        os.close(lock)
    raise RuntimeError("fifty flights are running")


@contextmanager
def ros_node():
    """A node in a domain and Gazebo partition that the processes started afterwards share."""
    isolate(_own_domain())
    os.environ["GZ_IP"], os.environ["GZ_PARTITION"] = "127.0.0.1", uuid.uuid4().hex
    context = rclpy.Context()
    context.init()
    node = rclpy.create_node("observer", context=context)
    try:
        yield node
    finally:
        node.destroy_node()
        context.try_shutdown()


@contextmanager
def flight(mission, folder, over_mavlink=False, world=None, fly_mission=True):
    """Start gazebo.launch.xml, or px4.launch.xml and the stand-in. `world` is a mission to simulate instead."""
    loaded = open_mission(str(mission))
    simulator, *_ = read_launch("gazebo.launch.xml", folder, mission=world or mission, gui=False)
    if over_mavlink:
        address, origin = f"127.0.0.1:{free_port()}", loaded.world.origin
        stand_in = [sys.executable, str(Path(__file__).with_name("px4_stand_in.py")), f"udpout://{address}"]
        arguments = {"url": f"udpin://{address}", "arm": True, "use_sim_time": True}
        nodes = read_launch("px4.launch.xml", folder, mission=mission, fly_mission=fly_mission, **arguments)
        nodes.append(Command("px4", [*stand_in, *map(str, (origin.lat, origin.lon, origin.amsl))], {}))
    else:
        _, *nodes = read_launch("gazebo.launch.xml", folder, mission=mission, fly_mission=fly_mission, gui=False)
    with ros_node() as node, running([simulator, *nodes], folder) as processes:
        flown = Flight(loaded, processes, node)
        try:
            yield flown
        finally:
            flown.close()
