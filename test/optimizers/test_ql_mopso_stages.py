"""QL-MOPSO's Q-learning, guide and swarm, against hand-worked values and SciPy."""

import numpy as np
import pytest
from scipy.sparse import csgraph
from support.toy_problem import GOAL, START, Tower, solve, tower_cells

from uav_planner.kernels.chance import new_stream
from uav_planner.kernels.q_learning import link, run_episodes
from uav_planner.kernels.swarm import fly, measure_deviation, remember
from uav_planner.optimizers.guide import AS_PUBLISHED, Learning, learn_guide
from uav_planner.optimizers.mopso import UNGUIDED, Guidance, mopso
from uav_planner.optimizers.polyline import resample
from uav_planner.optimizers.ql_mopso import ql_mopso
from uav_planner.problem import GuideGrid


def stream():
    return new_stream(np.random.default_rng(0))


def learn(blocked, learning, table=None):
    """The greedy path between opposite corners, the table, and the number of yields."""
    grid = GuideGrid(blocked, (0, 0), (blocked.shape[0] - 1, blocked.shape[1] - 1), None)
    table = np.zeros((blocked.size, learning.actions)) if table is None else table
    steps, slices = learn_guide(grid, table, learning, np.random.default_rng(0)), 0
    while True:
        try:
            next(steps)
            slices += 1
        except StopIteration as end:
            return end.value, table, slices


def fewest_steps(blocked, actions):
    cells = np.argwhere(~blocked)
    a, b = cells[:, None], cells[None]
    near = np.abs(a - b).max(2) == 1 if actions == 8 else np.abs(a - b).sum(2) == 1
    near &= ~blocked[a[..., 0], b[..., 1]] & ~blocked[b[..., 0], a[..., 1]]
    return csgraph.shortest_path(near, unweighted=True, indices=0)[-1]


def test_one_episode_by_hand():
    successors, table = np.empty((3, 4), np.int64), np.zeros((3, 4))
    link(np.zeros((1, 3), bool), successors)
    table[0, 3] = table[1, 3] = 2.0
    table[1, 0] = 3.0  # into the edge
    assert run_episodes(table, successors, 0, 2, 0.15, 0.95, np.zeros(1), stream()) == 1
    assert table[0, 3] == pytest.approx(2 + 0.15 * (-1 + 0.95 * 3 - 2))
    assert table[1, 0] == pytest.approx(3 + 0.15 * (-100 + 0.95 * 3 - 3))
    assert table[1, 3] == pytest.approx(2 + 0.15 * (100 - 2))


def test_replay_gives_the_exact_values():
    _, table, _ = learn(np.zeros((1, 4), bool), Learning(actions=4))
    assert table[:3, 3] == pytest.approx([88.3, 94, 100])  # each is -1 + 0.95 x the next
    assert table[1] == pytest.approx([-10.7, -10.7, 82.885, 94])


@pytest.mark.parametrize("actions", [4, 8])
@pytest.mark.parametrize("seed", range(10))
def test_the_guide_is_a_shortest_way_if_there_is_one(seed, actions):
    blocked = np.random.default_rng(seed).random((14, 19)) < 0.25
    blocked[0, 0] = blocked[-1, -1] = False
    cells, _, _ = learn(blocked, Learning(actions=actions))
    steps = fewest_steps(blocked, actions)
    assert len(cells) == (steps + 1 if steps < np.inf else 0) and not blocked[tuple(cells.T)].any()


def test_episodes_alone_learn_a_small_grid_in_slices():
    cells, _, slices = learn(tower_cells(), AS_PUBLISHED)
    assert len(cells) == fewest_steps(tower_cells(), 8) + 1 and slices > 0


def test_no_way_between_cells_that_touch_at_corners():
    assert len(learn(np.eye(6, dtype=bool)[::-1], Learning())[0]) == 0


def test_a_carried_table_is_kept_until_its_way_is_blocked():
    wall = np.zeros((9, 9), bool)
    wall[4, :8] = True
    detour, table, _ = learn(wall, Learning())
    assert np.array_equal(learn(np.zeros_like(wall), Learning(episodes=0), table.copy())[0], detour)
    assert [4, 0] in learn(wall[:, ::-1], Learning(), table)[0].tolist()


def test_the_guide_is_lifted_and_seeds_a_third():
    problem = solve(ql_mopso, Tower(blocked=tower_cells()), size=30, generations=0)
    assert problem.memory["guide_source"] == "q_learning" and len(problem.guide) == 11
    assert np.array_equal(problem.guide[[0, -1]], [START, GOAL])
    offsets = np.abs(problem.populations[0] - resample(problem.guide, 5)).max(axis=(1, 2))
    assert (offsets[20:] < 12).all() and (offsets[:20] > 12).all()


@pytest.mark.parametrize("blocked", [None, np.ones((11, 11), bool)])
def test_the_route_is_the_guide_where_q_learning_has_none(blocked):
    seeds = np.array([[[50.0, 80, 10]]])
    problem = solve(ql_mopso, Tower(1, seeds, blocked), generations=1)
    assert problem.memory["guide_source"] == "route" and np.array_equal(problem.guide[1:-1], seeds[0])


def test_without_its_switches_it_is_mopso_and_each_switch_acts():
    guide = np.array([[50.0, 80, 10]])

    def last_swarm(**options):
        return solve(mopso, Tower(1), generations=8, **options).populations[-1]

    assert np.array_equal(last_swarm(guide=guide, guidance=UNGUIDED), last_swarm())
    for switches in ((True, 0.0, False), (False, 1.0, False), (False, 0.0, True)):
        assert not np.array_equal(last_swarm(guide=guide, guidance=Guidance(*switches)), last_swarm())


def test_mean_velocity_follows_equation_12():
    shape = (4000, 1, 3)
    swarm, velocity = np.zeros(shape), np.ones(shape)
    personal, leader, guide = np.tile([4.0, 0, 0], (4000, 1, 1)), np.array([[[0, 8.0, 0]]]), np.array([[0, 0, 6.0]])
    box = np.full((1, 3), -99.0), np.full((1, 3), 99.0)
    fly(swarm, velocity, personal, leader, np.zeros(4000, np.int64), guide, *box, 0.5, 0.8, 0.0, stream())
    assert swarm.mean(axis=0)[0] == pytest.approx([0.5 + 1.5 * 2, 0.5 + 1.5 * 4, 0.5 + 0.8 * 3], rel=0.03)
    assert np.array_equal(swarm, velocity)


def test_j5_is_the_mean_distance_over_all_points():
    scores = np.zeros((1, 6))
    measure_deviation(np.array([[[3.0, 4, 0], [0, 0, 7]]]), np.zeros((2, 3)), scores)
    assert scores.tolist() == [[0, 0, 0, 0, 0, 3]]


@pytest.mark.parametrize(("new", "share"), [([0, 1, 2], 1), ([0, 2, 3], 0), ([1, 0, 0], 0), ([0, 1, 3], 0.5)])
def test_personal_bests(new, share):
    personal, old = np.zeros((2000, 1, 3)), np.tile([0.0, 2, 2], (2000, 1))
    remember(personal + 1, np.tile(np.array(new, float), (2000, 1)), personal, old, stream())
    assert personal.mean() == pytest.approx(share, abs=0.04)


def test_resampling_keeps_corners_and_spreads_the_rest():
    steps = np.array([[x, 0, 0] for x in range(7)] + [[6, y, 0] for y in (1, 2, 3, 4)], dtype=float)
    assert resample(steps, 4) == pytest.approx(np.array([[2, 0, 0], [4, 0, 0], [6, 0, 0], [6, 2, 0]]))
    wobbly = np.array([[0, 0, 0], [3, 0.1, 0], [6, 0, 0], [6.1, 2, 0], [6, 4, 0]])
    assert resample(wobbly, 1).tolist() == [[6, 0, 0]]


@pytest.mark.parametrize("count", [1, 7, 400])
def test_resampling_gives_the_count_for_any_polyline(count):
    walk = np.random.default_rng(0).integers(-1, 2, (300, 3)).cumsum(axis=0).astype(float)
    for points in (walk, walk[:2], np.zeros((4, 3))):
        assert resample(points, count).shape == (count, 3)
