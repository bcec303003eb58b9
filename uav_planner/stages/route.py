"""The route stage: a valid path from graph search, or proof that there is none.

Between the stages a path is rows of x, y, z and whether that waypoint is pinned, as the stops are.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.errors import NoPath
from uav_planner.kernels.cells import CELL, GOAL, ROOT, SEARCH, START, UNSEEN
from uav_planner.kernels.heap import EXHAUSTED, FOUND, FULL
from uav_planner.kernels.search import search_route
from uav_planner.kernels.solids import FREE
from uav_planner.kernels.vectors import FAR
from uav_planner.stages.budget import Budget
from uav_planner.stages.space import Space

FINEST = 1 / 8  # clearances; with ROOM, see docs/architecture.md
ROOM = 0.25  # clearances: a path that has this much to spare is always found
NEAR_OPTIMAL = 1.005  # times the least conceivable cost; no other route is then worth a search
MAX_CELLS = 6_000_000  # about 1 GB


class Care(NamedTuple):
    """How hard a search tries for the best route; see kernels.cells.SEARCH. Only a hasty one proves there is none."""

    greed: float
    divisions: float
    thorough: bool
    max_cells: int = MAX_CELLS


HASTY = Care(greed=1.2, divisions=16, thorough=False)


def careful(corners: int) -> Care:
    """To tell routes apart, boxes must be small beside their legs."""
    return Care(
        greed=1.01,
        divisions=min(max(64, 4 * corners), 400),
        thorough=True,
        max_cells=min(30_000 + 1_500 * corners, MAX_CELLS),
    )


class GaveUp(Exception):
    """A search ran out of time or of its allowance, so it proves nothing."""


def _grow(array: Array) -> None:
    """In place and by a bounded step: copying a large array would hold up the clock and the cancel flag."""
    array.resize((len(array) + min(len(array), 1 << 17), *array.shape[1:]), refcheck=False)


def pinned(points: Floats) -> Floats:
    return np.column_stack([points[:, :3], np.ones(len(points))])


def connect(space: Space, path: Floats, budget: Budget, care: Care) -> Floats:
    """`path`, with a route searched for in the place of each leg that is not clear."""
    blocked = np.flatnonzero(~space.legs_clear(path[:-1], path[1:]))
    if not len(blocked):
        return path
    ways = [_search(space, path[i, :3], path[i + 1, :3], budget, care) for i in blocked]
    waypoints = _unpinned(np.concatenate(ways))
    return np.insert(path, np.repeat(blocked + 1, [len(way) for way in ways]), waypoints, axis=0)


def sections(path: Floats) -> list[Floats]:
    """The parts of a path from each pin to the next."""
    pins = np.flatnonzero(path[:, 3]).tolist()
    return [path[first : last + 1] for first, last in itertools.pairwise(pins)]


def rival(space: Space, path: Floats, budget: Budget, clearance: float = 1.0) -> Floats:
    """Another route through the same pins that may be cheaper than `path`, or GaveUp.

    With `clearance` above 1 it keeps that many times the clearance, from where `path` first does to where it last does.
    """
    wide = space.changed(clearance=clearance * space.rule("clearance"))
    pieces, changed = [path[:1]], False
    for section in sections(path):
        if budget.spent():
            raise GaveUp
        way, first, last, care = section, 0, len(section) - 1, careful(len(section))
        if clearance > 1:
            way, care = _subdivided(section, 8), HASTY._replace(max_cells=20_000)
            roomy = np.flatnonzero(wide.legs_clear(way, way))
            first, last = (roomy[0], roomy[-1]) if len(roomy) else (0, 0)
        stretch = way[first : last + 1]
        try:
            cost = space.cost(stretch)
            if (slack := cost - NEAR_OPTIMAL * space.least_cost(stretch[[0, -1]])) > 0:
                bound = cost * clearance + min(2 * slack, 0.04 * cost)  # a route gets cheaper when it is polished
                found = _search(wide, way[first, :3], way[last, :3], budget, care, bound)
                section, changed = np.vstack([way[: first + 1], _unpinned(found), way[last:]]), True
        except (GaveUp, NoPath):
            pass
        pieces.append(section[1:])
    if not changed:
        raise GaveUp
    return np.vstack(pieces)


def _subdivided(path: Floats, parts: int) -> Floats:
    steps = np.diff(path[:, :3], axis=0)[:, None] * (np.arange(parts) / parts)[:, None]
    return np.vstack([path[:1], _unpinned((path[:-1, None, :3] + steps).reshape(-1, 3)[1:]), path[-1:]])


def _unpinned(points: Floats) -> Floats:
    return np.column_stack([points, np.zeros(len(points))])


def _search(space: Space, a: Floats, b: Floats, budget: Budget, care: Care, bound: float = math.inf) -> Floats:
    """The waypoints between a and b, on a route that may cost less than `bound`."""
    finest = max(space.clearance / 2, math.dist(a, b) / 2000) if care.thorough else FINEST * space.clearance
    search = np.array([(ROOT + 1, care.divisions, finest, care.greed, bound, care.thorough)], SEARCH)
    cells = np.empty(1 << 12, CELL)
    cells[: ROOT + 1] = np.zeros(1, CELL)
    ends = np.array([a, b])
    cells["point"][:ROOT], cells["low"][:ROOT], cells["high"][:ROOT] = ends, ends - 2 * finest, ends + 2 * finest
    cells["low"][ROOT], cells["high"][ROOT] = _root(space, ends)
    cells["state"][: ROOT + 1], cells["has_point"][:ROOT] = (FREE, FREE, UNSEEN), True
    cells["cost"][GOAL : ROOT + 1] = math.inf
    cells["key"][GOAL : ROOT + 1], cells["reached"][START] = math.inf, True
    heap, scratch = np.empty((1 << 12, 2)), np.empty(len(cells), np.int32)
    heap[:2] = (1, 0), (0, START)

    for steps in budget.slices(200):
        outcome = search_route(space.scene, search, cells, heap, scratch, steps)
        if outcome == FOUND:
            parents, chain = cells["parent"], [GOAL]
            while chain[-1] != START:
                chain.append(int(parents[chain[-1]]))
            way: Floats = cells["point"][chain[-2:0:-1]]
            return way
        if outcome == EXHAUSTED:
            raise NoPath(
                f"no path from ({a[0]:.1f}, {a[1]:.1f}, {a[2]:.1f}) to ({b[0]:.1f}, {b[1]:.1f}, {b[2]:.1f}) keeps a "
                f"clearance of {space.clearance:g} m within the allowed heights and extent; lower the clearance or "
                "margin, widen the band or bounds, or move a stop"
            )
        if search["count"][0] > care.max_cells:
            break
        if outcome == FULL:
            if len(heap) - heap[0, 0] < len(cells) - search["count"][0]:
                _grow(heap)
            else:
                _grow(cells)
                scratch = np.empty(len(cells), np.int32)
    raise GaveUp


def search_box(space: Space, points: Floats) -> Floats:
    """(2, 3): the space's box, closed on its open sides with room to pass round every solid."""
    box = space.box
    if (np.abs(box) < FAR / 2).all():
        return box
    content = np.vstack([points, space.geometry.content])
    low, high = np.fmin.reduce(content), np.fmax.reduce(content)
    high[2] += max(space.rule("min_agl"), 0)
    room = 2 * space.rule("comfort")
    return np.where(np.abs(box) < FAR / 2, box, np.clip([low - room, high + room], *box))


def _root(space: Space, ends: Floats) -> Floats:
    """The search's first box. It is square, and its parts line up with the cells of an unrotated grid."""
    low, high = search_box(space, ends)
    world = space.geometry.world
    side = max((high - low)[:2].max(), space.clearance)
    grain = [
        (grid.lattice.resolution, (*grid.lattice.origin, low[2])) for grid in world.occupancy if not grid.lattice.yaw
    ]
    grain += [(cloud.voxel, (0.0, 0.0, 0.0)) for cloud in world.points if cloud.voxel]
    tall = max(high[2] - low[2], FINEST * space.clearance)
    if grain:
        step, anchor = grain[0]
        low = anchor + np.floor((low - anchor) / step + 1e-9) * step
        side = step * 2 ** math.ceil(math.log2(max((high - low)[:2].max() / step, 1)) - 1e-9)
        if world.points:
            tall = step * 2 ** math.ceil(math.log2(max((high - low)[2] / step, 1)) - 1e-9)
    return np.array([low, low + (side, side, tall)])  # noqa: RUF005 (arrays)
