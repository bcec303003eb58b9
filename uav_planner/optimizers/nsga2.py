"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002), with its constrained dominance."""

from collections.abc import Iterator

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.optimizers.pack import Cube, Pack
from uav_planner.problem import Problem

CROSSOVER, CROSSOVER_ETA, MUTATION_ETA = 0.9, 15.0, 20.0


def fronts(violation: Floats, objectives: Floats) -> Iterator[Array]:
    """The rows of each non-dominated front, best first."""
    no_worse = np.logical_and.reduce([column[:, None] <= column for column in objectives.T])
    dominates = (violation[:, None] < violation) | ((violation[:, None] == violation) & no_worse & ~no_worse.T)
    dominators = dominates.sum(axis=0)
    while len(front := np.flatnonzero(dominators == 0)):
        yield front
        dominators -= dominates[front].sum(axis=0)
        dominators[front] = -1


def crowding_distance(objectives: Floats) -> Floats:
    distance = np.zeros(len(objectives))
    for column in objectives.T:
        order = column.argsort()
        values = column[order]
        if values[0] < values[-1] < np.inf:
            distance[order[1:-1]] += (values[2:] - values[:-2]) / (values[-1] - values[0])
            distance[order[[0, -1]]] = np.inf
    return distance


def survivors(pack: Pack, size: int) -> tuple[Pack, int]:
    """The best `size`, in crowded-comparison order, and how many of them are in the first front."""
    ranked = []
    for front in fronts(pack.violation, pack.objectives):
        ranked.append(front[np.argsort(-crowding_distance(pack.objectives[front]), kind="stable")])
        if sum(map(len, ranked)) >= size:
            break
    return pack.take(np.concatenate(ranked)[:size]), len(ranked[0])


def offspring(ranked: Floats, rng: np.random.Generator) -> Floats:
    """Binary tournaments, simulated binary crossover and polynomial mutation."""
    size, length = ranked.shape
    mothers, fathers = ranked[rng.integers(size, size=(2, 2, (size + 1) // 2)).min(axis=0)]
    draw, side, gene = rng.random((3, *mothers.shape))
    spread = np.where(draw < 0.5, 2 * draw, 0.5 / (1 - draw)) ** (1 / (CROSSOVER_ETA + 1)) * np.sign(side - 0.5)
    spread = np.where((gene < 0.5) & (rng.random((len(mothers), 1)) < CROSSOVER), spread, 1.0)
    middle, half = (mothers + fathers) / 2, spread * (mothers - fathers) / 2
    children = np.concatenate([middle + half, middle - half])[:size]
    draw, gene = rng.random((2, size, length))
    step = np.sign(draw - 0.5) * (1 - (2 * np.minimum(draw, 1 - draw)) ** (1 / (MUTATION_ETA + 1)))
    return np.asarray(children + step * (gene < 1 / length))


def nsga2(problem: Problem, rng: np.random.Generator, size: int, generations: int) -> Iterator[None]:
    cube = Cube(problem)
    pool = cube.initial(size, rng)
    for generation in range(generations + 1):
        parents, first_front = survivors(pool, size)
        problem.front = cube.paths(parents.positions[:first_front][parents.violation[:first_front] == 0])
        yield
        if generation < generations:
            pool = parents.join(cube.evaluate(offspring(parents.positions, rng)))
