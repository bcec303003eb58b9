"""Times the planner node over DDS: `make bench-ros`, with `ARGS="--runs N"` if wanted.

"map arrival" is from publishing a map to the callback of a bare rclpy subscriber in another process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rclpy
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import PointCloud2
from support.launching import isolate
from support.ros_client import Client, cloud, grid, planner, points_of, resident_mb, stamped, until
from support.ros_worlds import dense

from uav_planner import Lattice, Limits, Occupancy, Planner, Points, World
from uav_planner.planner import warm_up

SIDE, CLEARANCE, START = 100.0, 1.0, (3.0, 3.0, 5.0)
TYPES = {"map": OccupancyGrid, "map_points": PointCloud2}


class Town:
    """Sixty blocks of 4 x 4 m, as a grid of `cells` x `cells` or else as a million points."""

    def __init__(self, cells=None):
        self.cells, self.rng = cells, np.random.default_rng(0)
        self.name, self.topic = (f"{cells}² cells", "map") if cells else ("1M points", "map_points")
        self.blocks = self.rng.uniform(10, SIDE - 14, (60, 2))
        self.walls = None if cells else np.vstack([self._walls(corner) for corner in self.blocks])

    def _walls(self, corner):
        shape = self.rng.uniform(0, (4, 4, 25), (1_000_000 // 60, 3))
        shape[np.arange(len(shape)), self.rng.integers(2, size=len(shape))] = 4 * self.rng.integers(2, size=len(shape))
        return shape + np.append(corner, 0)

    def content(self, *extra):
        if not self.cells:
            return np.vstack([self.walls, *map(self._walls, extra)]).astype(np.float32)
        cells, size = np.zeros((self.cells, self.cells), np.int8), int(4 / SIDE * self.cells)
        for column, row in (np.array([*self.blocks, *extra]) / SIDE * self.cells).astype(int):
            cells[row : row + size, column : column + size] = 100
        return cells

    def message(self, *extra):
        return grid(self.content(*extra), SIDE / self.cells) if self.cells else cloud(self.content(*extra))

    def world(self):
        if self.cells:
            return World(occupancy=Occupancy(self.content() > 0, Lattice(float(np.float32(SIDE / self.cells)))))
        return World(points=Points(self.content()), keep_ground=True)


def listen(topic):
    """The bare subscriber. Its clock is the machine's, like that of the process that reads what it prints."""
    rclpy.init()
    node = rclpy.create_node("listener")
    node.create_subscription(
        TYPES[topic.rpartition("/")[2]], topic, lambda _: print(time.perf_counter(), flush=True), 1
    )
    rclpy.spin(node)


def arrivals(town, runs):
    message, times = town.message(), []
    with Client() as client:
        command = [sys.executable, __file__, "--listen", f"{client.namespace}/{town.topic}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as listener:
            try:
                publisher = client.publisher(type(message), town.topic)
                for _ in range(runs):
                    began = time.perf_counter()
                    publisher.publish(message)
                    times.append(float(listener.stdout.readline()) - began)
                    time.sleep(0.05)
            finally:
                listener.kill()
    return times


def timed_paths(client, topic, message):
    """Send `message`; return the next path that is not empty, and the times until the first path and until that one."""
    publisher = client.publisher(type(message), topic)
    client.forget()
    began = time.perf_counter()
    publisher.publish(message)
    until(lambda: client.paths and client.paths[-1].poses, lambda: f"a path; the status is {client.statuses[-1]}")
    return points_of(client.paths[-1]), client.heard_at["path"][0] - began, client.heard_at["path"][-1] - began


def cpu_share(process, seconds=10):
    def used():
        return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]))

    before = used()
    time.sleep(seconds)
    return (used() - before) / os.sysconf("SC_CLK_TCK") / seconds


def measure(town, runs, folder):
    library = Planner(town.world(), Limits(clearance=CLEARANCE, max_agl=20))
    times = {name: [] for name in ("library call", "goal to Path", "of which ROS", "withdrawal", "new Path")}
    plain, began = town.message(), time.perf_counter()
    with planner(folder, clearance=CLEARANCE, max_agl=20.0, early_path_after=60.0) as client:
        start_up = time.perf_counter() - began
        client.place(START)
        client.deliver(town.topic, plain)
        for _ in range(runs):
            time.sleep(0.3 if town.cells else 0.8)  # for the node to take and prepare the plain map
            goal = (town.rng.uniform(5, SIDE - 5), SIDE - 4, 5.0)
            began = time.perf_counter()
            library.plan(START, goal)
            times["library call"].append(time.perf_counter() - began)
            points, _, answered = timed_paths(client, "goal_pose", stamped(*goal))
            times["goal to Path"].append(answered)
            times["of which ROS"].append(answered - times["library call"][-1])
            samples = dense(points)
            _, withdrawn, replaced = timed_paths(client, town.topic, town.message(samples[len(samples) // 2, :2] - 2))
            times["withdrawal"].append(withdrawn)
            times["new Path"].append(replaced)
            client.cancel()
            client.send(town.topic, plain)
        time.sleep(1)
        idle = cpu_share(client.process)
        client.route(stamped(*goal))
        flying, memory = cpu_share(client.process), resident_mb(client.process)
    times["map arrival"] = arrivals(town, runs)
    row = {name: "{:.1f} / {:.1f}".format(*1000 * np.percentile(each, (50, 99))) for name, each in times.items()}
    return row | {
        "CPU, no goal": f"{idle:.1%}",
        "CPU, with a path": f"{flying:.1%}",
        "start-up": f"{start_up:.1f} s",
        "resident memory": f"{memory:.0f} MB",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--listen", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.listen:
        return listen(arguments.listen)
    warm_up(print)
    isolate(domain=1 + os.getpid() % 50)
    os.environ["ROS_PYTHON_CHECK_FIELDS"] = "0"
    sys.setswitchinterval(0.0005)
    rclpy.init()
    with tempfile.TemporaryDirectory() as folder:
        table = {town.name: measure(town, arguments.runs, folder) for town in (Town(500), Town(2000), Town())}
    print(f"Times are ms, median / 99th percentile of {arguments.runs} runs; odometry comes at 50 Hz.\n")
    print(f"| | {' | '.join(table)} |\n|{'---|' * (len(table) + 1)}")
    for name in next(iter(table.values())):
        print(f"| {name} | {' | '.join(column[name] for column in table.values())} |")


if __name__ == "__main__":
    main()
