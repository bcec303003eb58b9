"""Pareto bookkeeping, against moocore and hand-worked values."""

import moocore
import numpy as np
import pytest
from support.toy_problem import Tower

from uav_planner.kernels.chance import new_stream
from uav_planner.optimizers.archive import CAPACITY, Archive
from uav_planner.optimizers.nsga2 import crowding_distance, fronts


def numbered(scores, first=0):
    """Paths that are their own row numbers, and scores padded to J1..J4."""
    scores = np.array(scores, dtype=float)
    paths = np.arange(first, first + len(scores), dtype=float).repeat(3).reshape(-1, 1, 3)
    return paths, np.pad(scores, [(0, 0), (0, max(5 - scores.shape[1], 0))])


def archive_of(scores, leaders=1, problem=None):
    return Archive(problem or Tower(), *numbered(scores), new_stream(np.random.default_rng(0)), leaders)


def members(paths):
    return sorted(paths[:, 0, 0].astype(int))


@pytest.mark.parametrize("seed", range(5))
def test_the_archive_is_the_non_dominated_set(seed):
    scores = np.random.default_rng(seed).random((60, 5)) * [0, 1, 1, 1, 1]
    archive = archive_of(scores[:30])
    archive.add(*numbered(scores[30:], 30))
    assert members(archive.paths) == np.flatnonzero(moocore.is_nondominated(scores)).tolist()


def test_feasibility_comes_first_and_copies_are_dropped():
    assert members(archive_of([[2, 0, 0], [1, 9, 9], [3, 0, 0]]).paths) == [1]
    assert members(archive_of([[0.1, 0, 0], [0, 9, 9], [0, 9, 9]]).paths) == [1]


def test_j5_keeps_a_member_in_the_archive_but_not_on_the_front():
    problem = Tower()
    archive = archive_of([[0, 1, 1, 1, 1, 9], [0, 2, 2, 2, 2, 0]], problem=problem)
    assert members(archive.paths) == [0, 1] and members(problem.front) == [0]


def test_crowded_cells_are_thinned():
    along = np.append([1.0, 0.5], np.linspace(0, 0.05, 98))
    kept = members(archive_of(np.column_stack([0 * along, along, -along])).paths)
    assert len(set(kept)) == CAPACITY and kept[:2] == [0, 1]


def test_leaders_come_from_sparse_cells():
    archive = archive_of([[0, 1, 0], [0, 0, 1], [0, 0.01, 0.99]], leaders=20_000)
    shares = np.bincount(archive.paths[archive.leaders, 0, 0].astype(int)) / 20_000
    assert shares == pytest.approx([0.881, 0.06, 0.06], abs=0.01)  # exp(-2) against exp(-4)


def test_nsga2_sorts_as_moocore_does():
    objectives = np.random.default_rng(0).integers(6, size=(80, 3)).astype(float)
    ranks = moocore.pareto_rank(objectives[2:])
    expected = [(2 + np.flatnonzero(ranks == rank)).tolist() for rank in np.unique(ranks)]
    assert [front.tolist() for front in fronts(np.append([2, 1], np.zeros(78)), objectives)] == [*expected, [1], [0]]


def test_crowding_distance():
    objectives = np.array([[0, 10, 5], [1, 4, 5], [3, 2, 5], [4, 0, 5.0]])
    assert crowding_distance(objectives) == pytest.approx([np.inf, 3 / 4 + 8 / 10, 3 / 4 + 4 / 10, np.inf])
