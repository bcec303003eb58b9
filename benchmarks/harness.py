"""What the benchmarks share: one core, one clock, folders of missions, queries and Markdown tables."""

import argparse
import json
import math
import os
import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sites import write_missions

from uav_planner import Planner, PlanningError, load_mission
from uav_planner.errors import NoPath
from uav_planner.io.mission import Mission
from uav_planner.planner import warm_up

PEERS = Path(__file__).resolve().parent.parent / ".bench"
FAMILIES = ("terrain", "indoor", "city and maze", "voxels", "orchard", "traps")


def arguments(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("missions", nargs="?", type=Path, help="a folder of mission files (default: generated ones)")
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT", help="missions with this in their name")
    return parser


def settle():
    """Keep this process and its children on one core, and load the kernels."""
    if len(cores := os.sched_getaffinity(0)) > 1:
        os.sched_setaffinity(0, {max(cores)})
        os.execv(sys.executable, sys.orig_argv)  # BLAS has already started a thread for each core
    warm_up()


def timed(function, *args, **keywords):
    """CPU milliseconds, and the result."""
    began = time.process_time()
    result = function(*args, **keywords)
    return (time.process_time() - began) * 1000, result


def median_ms(function, *args, repeats=5):
    return float(np.median([timed(function, *args)[0] for _ in range(repeats)]))


def process_ms(command, **options):
    """CPU milliseconds of a whole process."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True, **options)
    return (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])) * 1000


def progress(planner, stops, **options):
    """(CPU ms, length) of each verified plan that one query hands out, and of its result. Empty if it fails."""
    trace = []

    def note(plan):
        trace.append(((time.process_time() - began) * 1000, plan.length_m))

    began = time.process_time()
    try:
        note(planner.plan(stops[0], stops[-1], stops[1:-1], on_progress=note, **options))
    except PlanningError:
        return []
    return trace


@dataclass(frozen=True)
class Case:
    name: str
    mission: Mission
    reference: float | None  # a known length, from expected.json
    load_ms: float

    @property
    def stops(self):
        return np.array([tuple(stop) for stop in (self.mission.start, *self.mission.via, self.mission.goal)])

    @property
    def family(self):
        world = self.mission.world
        if world.elevation:
            return "terrain"
        if world.points or world.boxes:
            return "voxels"
        if world.occupancy:
            return "indoor" if world.occupancy[0].lattice.resolution < 0.5 else "city and maze"
        return "orchard" if len(world.cylinders) >= 10 else "traps"

    def planner(self):
        return Planner(self.mission.world, self.mission.limits)

    def prepare_ms(self):
        """The median over freshly loaded worlds, since work on a layer may be kept with it."""
        missions = (load_mission(self.mission.path) for _ in range(3))
        return float(np.median([Planner(mission.world, mission.limits).prepare_ms for mission in missions]))

    def scenario_file(self):
        """The Moving AI queries that lie beside the mission's map, if any."""
        found = (scen for file in self.mission.files[1:] for scen in file.parent.glob(f"{file.stem}.*scen"))
        return next(found, None)


def cases(args):
    """The missions of the folder, without those that are expected to fail or cannot be read."""
    folder = args.missions or write_missions(PEERS / "missions")
    if not (files := sorted(folder.glob("*.yaml"))):
        sys.exit(f"{folder} holds no mission files (*.yaml)")
    outcomes = folder / "expected.json"
    expected = json.loads(outcomes.read_text()) if outcomes.exists() else {}
    for file in files:
        outcome = expected.get(file.stem, {})
        if outcome.get("status", "ok") == "ok" and any(text in file.stem for text in args.only):
            try:
                load_ms, mission = timed(load_mission, file)
            except PlanningError as error:
                say(f"left out {file.name}: {error}")
            else:
                yield Case(file.stem, mission, outcome.get("length_m"), load_ms)


def scenarios(case):
    """Rows of start, goal and published length, by rising length."""
    file = case.scenario_file()
    if file.suffix == ".3dscen":
        rows = np.loadtxt(file, skiprows=2, usecols=range(7))
        rows[:, :6] += 0.5
    else:
        rows = np.loadtxt(file, skiprows=1, usecols=range(4, 9))
        rows[:, :4] += 0.5
        rows = np.insert(rows, [2, 4], case.mission.start.z, axis=1)
    return rows[rows[:, 6].argsort(kind="stable")]


def random_queries(case, planner, box, count, rng, share=0.5, snap=lambda points: points):
    """Start and goal pairs in `box` that are free, connected, out of each other's sight, and `share` as far apart
    as the mission's own. A query on which the planner times out is kept.
    """
    world, limits = planner.world, planner.limits
    points = rng.uniform(*box, (20_000, 3))
    if world.has_ground:
        points[:, 2] = world.ground(points) + rng.uniform(*limits.band(), len(points))
    points = snap(points[(box[0][2] <= points[:, 2]) & (points[:, 2] <= box[1][2])])
    room = 1.5 * (limits.clearance + limits.margin)
    points = points[planner.clearance(points, reach=room) > room]
    pairs = points[: len(points) // 2 * 2].reshape(-1, 2, 3)
    apart = np.linalg.norm(pairs[:, 0] - pairs[:, 1], axis=1) >= share * math.dist(*case.stops[[0, -1]])
    found = []
    for pair in pairs[apart][:200]:
        if len(found) < count and planner.check(pair):
            try:
                if planner.plan(*pair, planner=None).warnings:
                    continue
            except NoPath:
                continue
            except PlanningError as error:
                if error.status != "timeout":
                    continue
            found.append(pair)
    return found


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def figure(value):
    if not isinstance(value, float):
        return str(value)
    return "-" if not math.isfinite(value) else f"{value:,.0f}" if abs(value) >= 99.5 else f"{value:.3g}"


def table(header, rows):
    lines = (header, ["---"] * len(header), *rows)
    return "".join(f"| {' | '.join(map(figure, line))} |\n" for line in lines)


def say(*cells):
    print(*map(figure, cells), sep="  ", file=sys.stderr, flush=True)
