"""Sends the planner node goals and map changes, checks each Path that it publishes, and watches its memory.

`make soak-ros`, with `ARGS="--events N"` if wanted. Fails on an invalid path, or if memory grows.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter

import numpy as np
import rclpy
from support.launching import isolate
from support.ros_client import grid, planner, points_of, resident_mb, stamped, until
from support.ros_worlds import dense

CELLS, RESOLUTION, BLOCK, CLEARANCE = 500, 0.25, 6, 1.0
SIDE = CELLS * RESOLUTION
START = np.array([SIDE / 2, SIDE / 2, 5])
MAX_BLOCKS, MAX_GROWTH_MB = 30, 10


def map_of(blocks):
    cells = np.zeros((CELLS, CELLS), np.int8)
    for column, row in (np.reshape(blocks, (-1, 2)) / RESOLUTION).astype(int):
        cells[row : row + int(BLOCK / RESOLUTION), column : column + int(BLOCK / RESOLUTION)] = 100
    return grid(cells, RESOLUTION)


def room(points, blocks):
    """From the points to the nearest block, edge or ground."""
    xy, centres = points[:, :2], np.reshape(blocks, (-1, 2)) + BLOCK / 2
    gaps = np.linalg.norm(np.maximum(np.abs(xy[:, None] - centres) - BLOCK / 2, 0), axis=2)
    return min(gaps.min(initial=np.inf), xy.min(), SIDE - xy.max(), points[:, 2].min())


def soak(client, events, rng):
    """A block is only ever added on the path. The withdrawal shows that the node has that map, so all later paths
    must keep clear of it; and a map that only removes a block can make no path invalid."""
    blocks, counts, memory, path, goal = [], Counter(), [], None, START
    client.deliver("map", map_of(blocks))
    for event in range(events):
        last = client.statuses[-1]
        client.forget()
        client.heard["/diagnostics"].clear()
        corner = None if path is None else np.round(rng.choice(dense(path, 1.0))[:2] - BLOCK / 2).clip(0, SIDE - BLOCK)
        if len(blocks) > MAX_BLOCKS or (blocks and path is None):  # or a walled-in start would end all planning
            kind = "blocks removed"
            del blocks[: len(blocks) if path is None else 1]
            client.send("map", map_of(blocks))
        elif corner is not None and rng.random() < 0.5 and room(np.array([START, goal]), corner) > 2:
            kind = "blocks added"
            blocks.append(corner)
            client.send("map", map_of(blocks))
            until(lambda: client.paths, "a withdrawal")
            client.expect("ok", "no_path", where=lambda status, last=last: status.path_stamp != last.path_stamp)
        else:
            kind = rng.choice(["topic goals", "action goals"], p=(0.8, 0.2))
            while room((goal := rng.uniform((3, 3, 3), (SIDE - 3, SIDE - 3, 15)))[None], blocks) < 2:
                pass
            if kind == "topic goals":
                client.ask(stamped(*goal))
            else:
                client.compute(goal=stamped(*goal), planner="ql_mopso", execute=True)
                client.expect("ok", "no_path", where=lambda status, last=last: status.goal_id > last.goal_id)
        counts[kind] += 1
        if kind != "blocks removed":
            status = client.statuses[-1]
            path = points_of(client.path_of(status)) if status.path_stamp.sec else None
            counts[f"answered {status.status}"] += 1
        for points in (points_of(each) for each in client.paths if each.poses):
            ends_right = np.allclose(points[[0, -1]], (START, goal))
            counts["paths"] += 1
            counts["invalid paths"] += not (ends_right and room(dense(points, 0.05), blocks) >= CLEARANCE - 1e-6)
        if (event + 1) % max(events // 10, 1) == 0:
            memory.append(resident_mb(client.process))
    return counts, memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=5000)
    events = parser.parse_args().events
    isolate(domain=1 + os.getpid() % 50)
    rclpy.init()
    with (
        tempfile.TemporaryDirectory() as folder,
        planner(folder, clearance=CLEARANCE, early_path_after=60.0, odom_timeout=10.0) as client,
    ):
        client.place(START)
        counts, memory = soak(client, events, np.random.default_rng(0))
    print(", ".join(f"{count} {name}" for name, count in sorted(counts.items())))
    print("Resident MB after each tenth:", *(f"{megabytes:.1f}" for megabytes in memory))
    sys.exit(bool(counts["invalid paths"] or memory[-1] - memory[1] > MAX_GROWTH_MB))


if __name__ == "__main__":
    main()
