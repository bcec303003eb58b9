"""The lattice A*, against SciPy's Dijkstra on the same lattice."""

import itertools

import numpy as np
import pytest
from scipy.sparse import coo_matrix, csgraph
from support.toy_problem import Tower, solve

from uav_planner.optimizers.astar import astar


def test_its_path_is_the_lattice_optimum():
    problem = solve(astar, Tower(count=30, ceiling=10.0))
    nodes = np.array(list(itertools.product(np.arange(41) * 2.5, np.arange(41) * 2.5, [10.0])))
    a, b = np.nonzero(np.abs(nodes[:, None] - nodes).max(axis=2) == 2.5)
    clear = problem.legs_clear(nodes[a], nodes[b])
    graph = coo_matrix((np.linalg.norm(nodes[a] - nodes[b], axis=1)[clear], (a[clear], b[clear])), (len(nodes),) * 2)
    assert problem.best_rank == pytest.approx((0, csgraph.dijkstra(graph, indices=20)[40 * 41 + 20]))


def test_it_can_be_stopped_while_it_searches_and_scores_nothing_without_a_way():
    problem = Tower()
    problem.lower[:, 1], problem.upper[:, 1] = 45, 55
    assert len(list(astar(problem, np.random.default_rng(0), 1, 1))) > 10 and problem.evaluations == 0
