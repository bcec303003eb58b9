"""AQGTO's agent and moves, against values worked out by hand."""

import numpy as np
import pytest
from support.toy_problem import Tower, solve

from uav_planner.kernels.chance import new_stream
from uav_planner.kernels.troop import FOLLOW_PEER, act, survive
from uav_planner.optimizers import aqgto as agent


def test_there_are_27_states():
    levels = [(d, i, f) for d in (0.05, 0.2, 0.9) for i in (0, 1e-4, 0.1) for f in (0, 0.5, 1)]
    assert [agent.state_of(*level) for level in levels] == list(range(27))


@pytest.mark.parametrize(
    ("improvement", "feasible_change", "reward"),
    [(0.0002, 0.1, 0.3), (0.5, 0.0, 1.0), (0.0, 0.0, -0.1), (0.0, -0.2, -0.4), (0.0005, -0.1, 0.3)],
)
def test_reward(improvement, feasible_change, reward):
    assert agent.reward_of(improvement, feasible_change) == pytest.approx(reward)


@pytest.mark.parametrize(
    ("before", "after", "gain"),
    [
        ((0, 500), (0, 490), 0.02),
        ((4, 500), (1, 900), 0.75),
        ((4, 500), (4, 400), 0),
        ((0, 0), (0, 0), 0),
        ((np.inf, np.inf), (3, 9), 1),
        ((np.inf, np.inf), (np.inf, np.inf), 0),
    ],
)
def test_improvement(before, after, gain):
    assert agent.improvement_of(before, after) == pytest.approx(gain)


def test_q_update():
    table = np.array([[0.0, 0.5, 0, 0], [1, 2, -3, 0]])
    agent.learn(table, 0, 1, 0.3, 1, agent.ALPHA, agent.GAMMA)
    assert table == pytest.approx(np.array([[0, 0.692, 0, 0], [1, 2, -3, 0]]))  # 0.5 + 0.12 (0.3 + 0.9 x 2 - 0.5)


def test_epsilon_falls_linearly():
    assert [agent.epsilon_at(generation, 201) for generation in (0, 100, 200)] == pytest.approx([0.15, 0.085, 0.02])


@pytest.mark.parametrize(
    ("policy", "shares"), [(agent.epsilon_greedy, [0.05, 0.05, 0.85, 0.05]), (agent.random_action, [0.25] * 4)]
)
def test_policies(policy, shares):
    rng = np.random.default_rng(0)
    actions = [policy(np.array([0.0, 1, 2, -1]), 0.2, rng) for _ in range(5000)]
    assert np.bincount(actions) / 5000 == pytest.approx(shares, abs=0.02)


def test_survivors_rank_by_violation_and_then_cost():
    troop, moved = np.zeros((4, 1, 3)), np.tile([6.0, 8.0, 0.0], (4, 1, 1))
    violation, cost = np.array([0.0, 0, 2, 2]), np.full(4, 10.0)
    result = survive(troop, violation, cost, moved, np.array([0.0, 1, 0, 3]), np.array([9.0, 1, 99, 1]))
    assert troop[:, 0, 0].tolist() == [6, 0, 6, 0] and cost.tolist() == [9, 10, 99, 10]
    assert result == (5.0, 0.75)  # each is 5 m from the centroid (3, 4, 0)


def test_a_peer_move_takes_one_stretch_toward_a_peer():
    troop = np.zeros((400, 8, 3))
    troop[1::2] = 1
    moved = np.empty_like(troop)
    act(FOLLOW_PEER, troop, troop[0], np.zeros((2, 3)), new_stream(np.random.default_rng(0)), moved)
    assert moved.min() == 0 and moved.max() == 1
    changed = (moved != troop).any(axis=2)
    assert (np.diff(changed, prepend=False, append=False).sum(axis=1) <= 2).all()
    assert changed.mean(axis=0).min() > 0.08


def test_a_carried_table_steers_and_is_not_changed():
    table = np.zeros((27, 4))
    table[:, 3] = 1000
    chosen = []

    def policy(values, epsilon, rng):
        chosen.append(agent.epsilon_greedy(values, 0, rng))
        return chosen[-1]

    problem = Tower()
    problem.memory = earlier = {"aqgto_table": table}
    solve(agent.aqgto, problem, generations=5, policy=policy)
    assert chosen == [3] * 5 and problem.memory["aqgto_table"][:, 3].min() < 1000
    assert earlier["aqgto_table"] is table and (table[:, 3] == 1000).all()


@pytest.mark.parametrize("table", ["text", np.zeros((4, 27)), np.full((27, 4), np.nan), np.full((27, 4), "x")])
def test_an_unfit_table_is_ignored(table):
    problem = Tower()
    problem.memory = {"aqgto_table": table}
    assert solve(agent.aqgto, problem, generations=9).best_rank == solve(agent.aqgto, Tower(), generations=9).best_rank
