"""A* (Hart, Nilsson and Raphael, 1968) on a 26-neighbour lattice: the AQGTO paper's deterministic baseline."""

import heapq
import itertools
import math
from collections.abc import Generator, Iterator

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.optimizers.polyline import corner_areas, resample
from uav_planner.problem import Problem

STEPS_ACROSS = 40  # the longest side of the box: 5 m steps in the paper's field
EXPANSIONS_PER_YIELD = 2  # over rough terrain, one can take 5 ms
TURN_COST = 1e-6  # steps; of equally long paths, prefer one with few corners
MOVES = [move for move in itertools.product((-1, 0, 1), repeat=3) if any(move)]

Node = tuple[int, ...]


def lattice_distance(offsets: Floats) -> Floats:
    """The length of the shortest lattice path across each (k, 3) offset."""
    return np.sort(np.abs(offsets), axis=1) @ np.array([math.sqrt(3) - math.sqrt(2), math.sqrt(2) - 1, 1.0])


def search(problem: Problem) -> Generator[None, None, Floats | None]:
    """The shortest path on a lattice through the start, or None. Its last leg leaves the lattice for the goal."""
    corners = np.vstack([problem.lower, problem.upper, problem.start, problem.goal])
    step = float(np.ptp(corners, axis=0).max()) / STEPS_ACROSS or 1.0
    low, high, goal = (np.array([corners.min(axis=0), corners.max(axis=0), problem.goal]) - problem.start) / step
    moves = np.array(MOVES)
    lengths = np.linalg.norm(moves, axis=1)
    parents: dict[Node, Node] = {}
    costs: dict[Node, float] = {}
    frontier: list[tuple[float, float, Node, Node]] = [(0.0, 0.0, (0, 0, 0), ())]  # f, -g, node, parent
    while frontier:
        _, negative_cost, node, parent = heapq.heappop(frontier)
        if node in parents:
            continue
        parents[node] = parent
        here = problem.start + step * np.array([node])
        if np.abs(goal - node).max() <= 1 and problem.legs_clear(here, np.array([problem.goal]))[0]:
            chain = [node]
            while parents[chain[-1]]:
                chain.append(parents[chain[-1]])
            return np.vstack([problem.start + step * np.array(chain[::-1]), problem.goal])

        near = moves + node
        usable = ((near >= low) & (near <= high)).all(axis=1)
        usable &= problem.legs_clear(here.repeat(len(near), axis=0), problem.start + step * near)
        turns = (moves != np.subtract(node, parent or node)).any(axis=1)
        reached, near = (lengths + TURN_COST * turns - negative_cost)[usable], near[usable]
        estimates = (reached + lattice_distance(goal - near)).round(9)
        for estimate, cost, other in zip(estimates.tolist(), reached.tolist(), map(tuple, near.tolist()), strict=True):
            if cost < costs.get(other, math.inf):
                costs[other] = cost
                heapq.heappush(frontier, (estimate, -cost, other, node))
        if len(parents) % EXPANSIONS_PER_YIELD == 0:
            yield
    return None


def astar(problem: Problem, rng: np.random.Generator, size: int, generations: int) -> Iterator[None]:
    """Score the one lattice path. If it has more corners than a candidate, the slightest that can go are cut."""
    points = yield from search(problem)
    if points is not None:
        count = len(problem.lower)
        while len(points) > count + 2:
            areas = corner_areas(points)
            clear = problem.legs_clear(points[:-2], points[2:])
            points = np.delete(points, 1 + np.lexsort((areas, ~clear))[0], axis=0)
            yield
        problem.evaluate(np.array([resample(points, count)]))
    yield
