"""The optimize stage: the selected optimizer, on windows of the best route, seeded with the distinct routes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.optimizers import Optimizer
from uav_planner.stages.budget import Budget
from uav_planner.stages.path_problem import PathProblem
from uav_planner.stages.reuse import disturbed
from uav_planner.stages.space import Space

WINDOW = 30  # waypoints
Window = tuple[int, int, list[Floats]]  # its first and last waypoint, and other ways between them


@dataclass(frozen=True)
class Effort:
    """How long the optimizer may work. It is counted, not timed, so that a seed always gives the same path."""

    size: int = 12
    generations: int = 24
    patience: int = 5  # generations without a worthwhile gain
    windows: int = 3


@dataclass
class Optimized:
    path: Floats
    memory: Mapping[str, Any]
    gains: list[float] = field(default_factory=list)  # how much cheaper the best path was after each generation
    front: list[Floats] = field(default_factory=list)
    guides: list[Floats] = field(default_factory=list)


def optimize(
    space: Space,
    routes: list[Floats],
    optimizer: Optimizer,
    rng: np.random.Generator,
    budget: Budget,
    memory: Mapping[str, Any],
    effort: Effort,
    settled: Floats | None = None,
) -> Optimized:
    """`routes` are valid, and the first is the cheapest. If it only mends `settled`, the work goes into the mend."""
    result = Optimized(routes[0], memory)
    cost = first_cost = space.cost(routes[0])
    windows = _windows(space, routes, effort.windows, budget) if settled is None else _last_mend(routes[0], settled)
    for first, last, rivals in windows:
        if budget.spent():
            break
        path = result.path
        problem = _problem(space, [path[first : last + 1], *rivals])
        problem.memory = dict(result.memory)
        own = space.cost(path[first : last + 1])
        record, idle, evaluations = own, -1, 0
        for _ in optimizer(problem, rng, effort.size, effort.generations):
            if problem.evaluations > evaluations:
                evaluations, best = problem.evaluations, own if problem.best_rank[0] else min(problem.best_rank[1], own)
                record, idle = (best, 0) if best < record - 2e-4 * own else (record, idle + 1)
                result.gains.append(first_cost - cost + own - best)
            if budget.spent() or idle >= effort.patience:
                break

        def spliced(candidate: Floats, path: Floats = path, first: int = first, last: int = last) -> Floats:
            return np.vstack([path[: first + 1], np.column_stack([candidate, np.zeros(len(candidate))]), path[last:]])

        result.memory = problem.memory
        result.front += [spliced(member) for member in problem.front]
        result.guides += [] if problem.guide is None else [problem.guide]
        if problem.best_rank < (0, own) and space.allows(better := spliced(problem.best)):
            result.path, cost = min((path, cost), (better, space.cost(better)), key=lambda pair: pair[1])
    result.gains = np.minimum(result.gains, first_cost - cost).tolist()  # a splice can fail on the turn at its ends
    return result


def _windows(space: Space, routes: list[Floats], count: int, budget: Budget) -> list[Window]:
    """The stretches with the most to gain, last first, each with the other routes' ways between the same pins."""
    pins = [np.flatnonzero(route[:, 3]).tolist() for route in routes]
    windows = []
    for section in range(len(pins[0]) - 1):
        first, last = pins[0][section : section + 2]
        parts = math.ceil((last - first) / WINDOW)
        cuts = [first + (last - first) * part // parts for part in range(parts + 1)]
        rivals = [route[at[section] : at[section + 1] + 1] for route, at in zip(routes[1:], pins[1:], strict=True)]
        rivals = [rival for rival in rivals if len(cuts) == 2 and len(rival) <= 1.5 * WINDOW]
        windows += [(cuts[i], cuts[i + 1], rivals) for i in range(len(cuts) - 1)]

    def slack(window: Window) -> float:
        stretch = routes[0][window[0] : window[1] + 1]
        return 0.0 if budget.spent() else space.cost(stretch) - space.least_cost(stretch[[0, -1]])

    if len(windows) > count:
        windows = sorted(windows, key=slack)[-count:]
    return sorted(windows, key=lambda window: -window[0])


def _last_mend(path: Floats, settled: Floats) -> list[Window]:
    """The last run of disturbed waypoints between two pins; the first leg if there is none."""
    loose = disturbed(path, settled)
    last = first = max(np.flatnonzero(loose).max(initial=0), 1)
    while first == last or (loose[first - 1] and not path[first, 3] and last - first < WINDOW):
        first -= 1
    return [(first, last, [])]


def _problem(space: Space, ways: list[Floats]) -> PathProblem:
    count = max(max(len(way) for way in ways) + 1, 5)
    seeds = np.array([_padded(way[:, :3], count) for way in ways])
    lengths = np.linalg.norm(np.diff(seeds[0], axis=0), axis=1)
    reach = np.maximum(lengths[:-1] + lengths[1:], 4 * space.rule("comfort"))[:, None] / 4
    inner = np.ascontiguousarray(seeds[:, 1:-1])
    lower, upper = np.clip([inner.min(0) - reach, inner.max(0) + reach], *space.box)
    return PathProblem(space, seeds[0, 0], seeds[0, -1], lower, upper, inner)


def _padded(way: Floats, count: int) -> Floats:
    """The same polyline with `count` waypoints, the extra ones on its longest legs."""
    lengths = np.linalg.norm(np.diff(way, axis=0), axis=1)
    parts = np.ones(len(lengths), int)
    for _ in range(count - len(way)):
        parts[(lengths / parts).argmax()] += 1
    steps = np.repeat(np.diff(way, axis=0) / parts[:, None], parts, axis=0)
    within = np.arange(count - 1) - np.repeat(np.cumsum(parts) - parts, parts)
    return np.vstack([np.repeat(way[:-1], parts, axis=0) + within[:, None] * steps, way[-1:]])
