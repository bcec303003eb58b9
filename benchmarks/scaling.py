"""CPU time and peak memory at a usual size and at ten times that size; and the first compile.

Each case makes its input for a scale, and returns the work to measure. It runs in a process of its own.
"""

import argparse
import ctypes
import math
import multiprocessing
import os
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import sites
from harness import process_ms, say, settle, table, timed

from uav_planner import Limits, Planner, PlanningError, load_mission
from uav_planner.io.export import SUFFIXES, export
from uav_planner.world import Bounds, Elevation, Lattice, Occupancy, Origin, Points, World, Zone

sys.path.append(str(Path(__file__).resolve().parent.parent / "test"))
from support import mission_files as files

INDOORS = Limits(clearance=0.3, max_agl=2.5)


def wider(side, scale):
    return round(side * math.sqrt(scale))


def planning(world, limits, start, goal):
    def work():
        planner = Planner(world, limits)
        try:
            ms, plan = timed(planner.plan, start, goal)
        except PlanningError as error:
            return error.status
        return f"{plan.length_m:,.0f} m in {ms:,.0f} ms"

    return work


def wall_in(blocked, kind):
    """Cut the far corner off from the near one: by a wall round the goal, or across the middle."""
    if kind == "goal":
        blocked[-90, -90:] = blocked[-90:, -90] = True
    elif kind == "middle":
        blocked[len(blocked) // 2] = True
    return blocked


def cells(scale, wall=None):
    side = wider(2000, scale)
    grid = Occupancy(wall_in(sites.blocks(side, int(500 * scale), (10, 80)), wall), Lattice(0.05))
    return planning(World(occupancy=grid), INDOORS, (2, 2, 1), (side / 20 - 2, side / 20 - 2, 1.5))


def terrain(scale, cut=False):
    axis = 10.0 * np.arange(wider(1000, scale))
    heights = sites.hills(axis, axis[:, None])
    if cut:
        heights[len(axis) // 2] = np.nan
    world = World(elevation=Elevation(heights, Lattice(10)))
    start, goal = ((at, at, world.ground((at, at)) + 60) for at in (200, axis[-20]))
    return planning(world, Limits(clearance=10, min_agl=30), start, goal)


def points(scale):
    side = wider(300, scale)
    bounds, cloud = Bounds((0, 0, 0), (side, side, 15)), Points(sites.canopy(int(1e6 * scale), side), solid_below=True)
    return planning(World(bounds, points=cloud), Limits(clearance=1), (6.3, 18.8, 8), _glade(side))


def _glade(side):
    """A place near the far corner of sites.canopy that is between crowns."""
    return (at := 8 * math.pi * (side // (8 * math.pi) - 1)) + 6.3, at + 18.8, 8


def voxels(scale, cut=False):
    blocks = np.vstack([sites.decks(n) + np.array([160 * n, 0, 0]) for n in range(math.ceil(scale))])
    length = 160 * math.ceil(scale)
    if cut:
        blocks = np.vstack([blocks, np.argwhere(np.ones((1, 120, 100))) + np.array([length / 2 + 20.5, 0.5, 0.5])])
    world = World(Bounds((0, 0, 0), (length, 120, 100)), points=Points(blocks, voxel=1))
    return planning(world, Limits(clearance=0.25), (10, 10, 10), (length - 10, 110, 90))


def plantation(scale, as_zones=False):
    trees = sites.trees(wider(15 if as_zones else 50, scale))
    far = trees[:, :2].max() + 7
    corners = np.column_stack([np.cos(turn := np.arange(8) * np.pi / 4), np.sin(turn)])
    layers = {"zones": [Zone(row[:2] + row[2] * corners) for row in trees]} if as_zones else {"cylinders": trees}
    world = World(Bounds((0, 0, 4), (far, far, 16)), **layers)
    return planning(world, Limits(clearance=0.8), (3, 3, 8), (far - 2, 0.7 * far, 12))


def route(scale):
    blocked = sites.maze(wider(32, scale))
    far = len(blocked) - 2.5
    return planning(World(occupancy=Occupancy(blocked, Lattice(1))), INDOORS, (2.5, 2.5, 1), (far, far, 1))


def reading(kind, scale):
    def saved(name, content):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def cloud():
        return sites.canopy(int(1e5 * scale), 100)

    def rings():
        return [files.ring(x, y, x + 3, y + 3) for x, y, _, _ in sites.trees(wider(15, scale))]

    def rows(array, separator):
        return "".join(separator.join(f"{value:.3f}" for value in row) + "\n" for row in array.tolist())

    def outline():
        return [files.lon_lat(500 * math.cos(a), 500 * math.sin(a)) for a in np.linspace(0, 6.28, int(1000 * scale))]

    match kind.split():
        case ["map_server", suffix]:
            blocked = sites.blocks(wider(2000, scale), int(500 * scale), (10, 80))
            world = {"occupancy": sites.write_map(Path(f"map{suffix}"), blocked, 0.05).name}
        case ["GeoTIFF"]:
            world = {"elevation": sites.write_dem(Path("dem.tif"), wider(1000, scale)).name}
        case [".las" | ".laz"]:
            world = {"points": files.write_survey(Path(f"cloud{kind}"), cloud())}
        case [".pcd" | ".ply" as suffix, encoding]:
            world = {"points": saved(f"cloud{suffix}", getattr(files, suffix[1:])(cloud().tolist(), encoding))}
        case [".xyz"]:
            world = {"points": saved("cloud.xyz", rows(cloud(), " "))}
        case [".bt"]:
            keys = np.random.default_rng(0).integers(0, wider(20, scale), (int(2000 * scale), 3)).tolist()
            world = {"points": saved("map.bt", files.octomap(dict.fromkeys(map(tuple, keys), True)))}
        case [".csv"]:
            world = {"cylinders": saved("trees.csv", "x,y,radius,height\n" + rows(sites.trees(wider(50, scale)), ","))}
        case [".yaml"]:
            names = "x", "y", "radius", "height"
            world = {
                "cylinders": [dict(zip(names, row, strict=True)) for row in sites.trees(wider(20, scale)).tolist()]
            }
        case [".plan"]:
            world = {"zones": saved("fence.plan", files.fence([(ring, False) for ring in rings()]))}
        case [".geojson"]:
            text = files.geojson(*(("Polygon", [ring]) for ring in rings()))
            world = {"zones": {"file": saved("zones.geojson", text), "keep": "out"}}
        case [".kml"]:
            world = {"zones": {"file": saved("zone.kml", files.kml(outline())), "keep": "in"}}
    files.load(Path(), world | ({"origin": files.ORIGIN} if "zones" in world else {}))
    return lambda: load_mission("mission.yaml", need_stops=False) and ""


def exporting(suffix, scale):
    blocked = sites.maze(wider(8, scale), width=8)
    world = World(origin=Origin(**files.ORIGIN), occupancy=Occupancy(blocked, Lattice(1)))
    planner, far = Planner(world, Limits(clearance=0.5, margin=0.5)), len(blocked) - 4.5
    plan = planner.plan((4.5, 4.5, 0), (far, far, 0))

    def work():
        export(f"path{suffix}", plan, planner)
        return f"{len(plan.waypoints)} waypoints"

    work()  # for its imports
    return work


CLOUDS = ".las", ".laz", ".xyz", ".pcd ascii", ".pcd binary", ".pcd binary_compressed", ".ply ascii"
READERS = {
    "4M cells": ("map_server .pgm", "map_server .png"),
    "1M cells": ("GeoTIFF",),
    "100k points": (*CLOUDS, ".ply binary_little_endian"),
    "2,000 voxels": (".bt",),
    "2,500 cylinders": (".csv",),
    "400 cylinders": (".yaml",),
    "225 zones": (".plan", ".geojson"),
    "1,000 corners": (".kml",),
}
CASES = {
    "Plan: 4M occupancy cells": cells,
    "Plan: 1M elevation cells": terrain,
    "Plan: 1M points": points,
    "Plan: 70k voxels": voxels,
    "Plan: 2,500 cylinders": plantation,
    "Plan: 225 zones": partial(plantation, as_zones=True),
    "Plan: route through a maze of 1,024 rooms": route,
    "No path: 4M cells, goal walled in": partial(cells, wall="goal"),
    "No path: 4M cells, cut in two": partial(cells, wall="middle"),
    "No path: 1M elevation cells, cut in two": partial(terrain, cut=True),
    "No path: 70k voxels, cut in two": partial(voxels, cut=True),
    **{f"Read {kind}: {size}": partial(reading, kind) for size, kinds in READERS.items() for kind in kinds},
    **{f"Export {suffix}": partial(exporting, suffix) for suffix in SUFFIXES},
}


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(name, scale):
    """CPU ms, the peak of resident memory above that with the input alone, and the outcome."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            work = CASES[name](scale)
            ctypes.CDLL(None).malloc_trim(0)  # or freed memory would hide new use
            Path("/proc/self/clear_refs").write_text("5")  # resets the peak
            before = megabytes("VmRSS")
            ms, outcome = timed(work)
        except PlanningError as error:
            return math.nan, math.nan, f"{error.status}: {error}"
        return ms, megabytes("VmHWM") - before, outcome


def rows(only):
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for name in CASES:
            if any(text in name for text in only):
                usual, large = (pool.apply(measure, (name, scale)) for scale in (1, 10))
                outcomes = "; ".join(filter(None, (usual[2], large[2])))
                say(*(row := (name, usual[0], large[0], usual[1], large[1], outcomes)))
                yield row
    if any(text in "First compile" for text in only):
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-c", "from uav_planner.planner import warm_up; warm_up()"]
            for name in ("First compile", "A later process, loading every kernel"):
                yield name, process_ms(command, env=os.environ | {"UAV_PLANNER_CACHE": cache}), *[""] * 4


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT", help="cases with this in their name")
    args = parser.parse_args()
    settle()
    print(table(("Work, at the usual size", "ms", "Ten times, ms", "MB", "Ten times, MB", "Outcomes"), rows(args.only)))


if __name__ == "__main__":
    main()
