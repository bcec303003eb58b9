"""The `gazebo_world` executable: export a mission's world to a temporary folder, and run gz-sim on it."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from uav_planner.arrays import number
from uav_planner.errors import InvalidInput, PlanningError
from uav_planner.flight.gazebo import watch
from uav_planner.flight.sdf import write_world
from uav_planner.io.examples import EXAMPLES
from uav_planner.io.mission import load_mission
from uav_planner.ros.settings import open_mission


def main() -> None:
    parser = argparse.ArgumentParser(description="Run Gazebo, paused until a follower connects, on a mission's world.")
    parser.add_argument("mission", help=f"a mission file, or one of {', '.join(EXAMPLES)}")
    parser.add_argument("--gui", type=str.lower, choices=("true", "false"), default="true", help="open a window")
    parser.add_argument("--pace", type=float, default=1.0, help="simulated seconds for each real one")
    args = parser.parse_args()
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        if not shutil.which("gz"):
            raise InvalidInput("gz is not on PATH; install Gazebo, or in the checkout: make gazebo && . .sim/env.sh")
        mission = open_mission(args.mission)
        if mission.start is None:  # the vehicle needs one; this names what is wrong
            mission = load_mission(os.path.expanduser(args.mission))
        way = np.array([stop.position for stop in (mission.start, *mission.via, mission.goal) if stop])
        with tempfile.TemporaryDirectory(prefix="uav_planner_") as folder:
            world = Path(folder, "world.sdf")
            write_world(world, mission.world, way, number(args.pace, "pace", 0.01, 100))
            sys.exit(_run(["gz", "sim", *(["-s"] if args.gui == "false" else []), str(world)]))
    except PlanningError as error:
        sys.exit(f"gazebo_world: {error}")
    except KeyboardInterrupt:
        pass


def _run(command: list[str]) -> int:
    """In a process group of its own, because `gz` is a launcher that can leave its server behind."""
    process = subprocess.Popen(command, start_new_session=True)
    try:
        watch(lambda: process.poll() is None)
        return process.wait()
    finally:
        with suppress(ProcessLookupError, subprocess.TimeoutExpired, KeyboardInterrupt):
            os.killpg(process.pid, signal.SIGINT)
            process.wait(3)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
