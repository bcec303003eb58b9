"""The planner beside grid searches, a distance transform, itself and an empty process. Each function yields rows
of: work, peer, our time, the peer's, target, remarks, and whether the target is met.
"""

import dataclasses
import math
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import PEERS, cases, median_ms, process_ms, progress, random_queries, say, scenarios, timed
from scipy.ndimage import distance_transform_edt

from uav_planner import Planner, PlanningError
from uav_planner.io.examples import write_example

sys.path.append(str(PEERS / "grids"))


def row(work, peer, ours, theirs, factor, remarks="", also=True):
    ours, theirs = float(np.median(ours)), float(np.median(theirs))
    return work, peer, ours, theirs, f"{factor:g}x", remarks, bool(theirs >= factor * ours and also)


def long_queries(case, planner, box, count, seed, snap):
    """Drawn from the longest twentieth of the map's scenario file, or else at random."""
    rng = np.random.default_rng(seed)
    if not case.scenario_file():
        return random_queries(case, planner, box, count, rng, share=0.7, snap=snap)
    rows = scenarios(case)
    return rng.choice(rows[-max(len(rows) // 20, count) :, :6], count, replace=False).reshape(-1, 2, 3)


def whole_plans(planner, queries, search, seeds):
    """Our median time on each query, the time of `search`, remarks on the paths, and whether all ours are shorter."""
    ours, theirs, shares, refused = [], [], [], 0
    for start, goal in queries:
        runs = [timed(planner.plan, start, goal, seed=seed) for seed in range(seeds)]
        ms, path = search(start, goal)
        ours.append(np.median([ms for ms, _ in runs]))
        theirs.append(ms)
        shares.append(max(plan.length_m for _, plan in runs) / planner.measure(path).length_m)
        refused += bool(planner.check(path))
    shorter = sum(share < 1 for share in shares)
    remarks = f"shorter on {shorter} of {len(shares)} (median {np.median(shares) - 1:+.1%})"
    return ours, theirs, remarks + f"; {refused} of its paths break a limit" * bool(refused), shorter == len(shares)


def city(args):
    for case in cases(args):
        if case.family == "city and maze" and case.mission.world.occupancy[0].blocked.size >= 1024**2:
            yield from _city(case, args)


def _city(case, args):
    from w9_pathfinding.envs import DiagonalMovement, Grid
    from w9_pathfinding.pf import AStar

    planner, (grid, *_), z = case.planner(), case.mission.world.occupancy, case.mission.start.z
    to_cell = np.exp(-1j * grid.lattice.yaw) / grid.lattice.resolution

    def cells(points):
        at = ((points[:, :2] - grid.lattice.origin) @ [1, 1j]) * to_cell
        return np.floor([at.real, at.imag]).T.astype(int)

    def centres(indices):
        return np.column_stack([*grid.lattice(*(np.transpose(indices) + 0.5)), np.full(len(indices), z)])

    def prepare():
        moves = {"diagonal_movement": DiagonalMovement.only_when_no_obstacle}
        weights = np.where(grid.blocked, -1.0, 1.0).tolist()
        return AStar(Grid(weights, diagonal_movement_cost_multiplier=math.sqrt(2), **moves))

    def search(start, goal):
        ends = [tuple(cell) for cell in cells(np.array([start, goal])).tolist()]
        return median_ms(finder.find_path, *ends, repeats=3), centres(finder.find_path(*ends))

    prepare_ms, finder = timed(prepare)
    box = np.nan_to_num(planner.extent)
    queries = long_queries(case, planner, box, args.long, args.seed, lambda points: centres(cells(points)))
    ours, theirs, remarks, shorter = whole_plans(planner, queries, search, args.seeds)
    first = [np.median([progress(planner, ends, seed=seed)[0][0] for seed in range(args.seeds)]) for ends in queries]
    preparation = f"preparation {case.prepare_ms():.1f} ms, its {prepare_ms:.0f} ms"
    yield row(f"First valid path: {case.name}", "w9-pathfinding A*", first, theirs, 4, preparation)
    yield row(f"Whole default plan: {case.name}", "w9-pathfinding A*", ours, theirs, 2, remarks, shorter)


def voxels(args):
    for case in cases(args):
        world = case.mission.world
        if world.bounds and len(world.points) == 1 and world.points[0].voxel and not world.points[0].solid_below:
            yield _voxels(case, args)


def _voxels(case, args):
    import dijkstra3d

    planner, (cloud,) = case.planner(), case.mission.world.points
    corner = np.floor(planner.extent[0] / cloud.voxel)

    def cells(points):
        return (np.floor(points / cloud.voxel) - corner).astype(int)

    def centres(indices):
        return (indices + corner + 0.5) * cloud.voxel

    def prepare():
        weights, solid = np.ones(cells(planner.extent[1] - 1e-9) + 1, np.float32, order="F"), cells(cloud.xyz)
        weights[tuple(solid[((solid >= 0) & (solid < weights.shape)).all(axis=1)].T)] = np.inf
        return weights

    def search(start, goal):
        ms, path = timed(dijkstra3d.dijkstra, field, cells(start), cells(goal), compass=True, anisotropy=(1, 1, 1))
        return ms, centres(path)

    prepare_ms, field = timed(prepare)
    count = max(args.long // 4, 1)  # it takes seconds on each
    queries = long_queries(case, planner, planner.extent, count, args.seed, lambda points: centres(cells(points)))
    ours, theirs, remarks, _ = whole_plans(planner, queries, search, args.seeds)
    remarks += f"; preparation {case.prepare_ms():.0f} ms, its {prepare_ms:.0f} ms"
    return row(f"Whole default plan: {case.name}", "dijkstra3d", ours, theirs, 10, remarks)


def _large_grids(args, cells):
    return (
        case for case in cases(args) if any(grid.blocked.size >= cells for grid in case.mission.world.occupancy[:1])
    )


def prepare(args):
    for case in _large_grids(args, 2000**2):
        theirs = median_ms(distance_transform_edt, ~case.mission.world.occupancy[0].blocked, repeats=3)
        yield row(f"Preparing: {case.name}", "SciPy's distance transform", case.prepare_ms(), theirs, 2)


def replan(args):
    """A block, two cells wider than the clearance, appears on the path; once for each seed, each time elsewhere."""
    for case in _large_grids(args, 1000**2):
        mission, planner, times = case.mission, case.planner(), []
        plan, (grid, *others) = mission.plan(planner), mission.world.occupancy
        flown = np.append(0, np.linalg.norm(np.diff(plan.waypoints, axis=0), axis=1).cumsum())
        reach = math.ceil(mission.limits.clearance / grid.lattice.resolution / 2) + 1
        for seed, distance in enumerate(np.linspace(0, flown[-1], args.seeds + 2)[1:-1]):
            place = np.interp(distance, flown, plan.waypoints[:, :2] @ [1, 1j]) - complex(*grid.lattice.origin)
            cell = place * np.exp(-1j * grid.lattice.yaw) / grid.lattice.resolution
            blocked = grid.blocked.copy()
            blocked[tuple(slice(max(int(at) - reach, 0), int(at) + reach) for at in (cell.imag, cell.real))] = True
            try:
                sides = ((planner, plan), (None, None))
                times.append([_replan_ms(mission, grid, blocked, others, seed, *earlier) for earlier in sides])
            except PlanningError as error:
                say(f"{case.name}: the block at {distance:.0f} m gives {error.status}")
        if times:
            yield row(f"Replanning: {case.name}", "our plan from nothing", *np.transpose(times), 5)


def _replan_ms(mission, grid, blocked, others, seed, planner, plan):
    def run():
        world = dataclasses.replace(mission.world, occupancy=[dataclasses.replace(grid, blocked=blocked), *others])
        mission.plan(Planner(world, mission.limits, planner), previous=plan, seed=seed)

    return median_ms(run, repeats=3)


def process(args):
    with tempfile.TemporaryDirectory() as folder:
        ours = [Path(sys.executable).with_name("uav-planner"), "plan", write_example("orchard", folder)]
        theirs = [sys.executable, "-c", "import numba, scipy.ndimage"]
        cached = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # pip gave the peer its bytecode, but not a checkout
        times = [[process_ms(command, env=cached) for command in (ours, theirs)] for _ in range(args.seeds + 1)][1:]
    yield row("`uav-planner plan`, orchard, whole process", "importing numba, scipy.ndimage", *np.transpose(times), 0.5)
