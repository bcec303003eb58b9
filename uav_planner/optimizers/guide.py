"""QL-MOPSO's first stage: Q-learning finds a way across a coarse grid (Section 2.1)."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.chance import new_stream
from uav_planner.kernels.q_learning import follow_greedily, link, replay_backward, run_episodes
from uav_planner.problem import GuideGrid

EPSILON_DECAY, LEAST_EPSILON = 0.95, 0.01


@dataclass(frozen=True)
class Learning:
    """Table 1, but for `episodes` and `replay`: episodes alone take seconds to cross 64 x 64 cells."""

    actions: int = 8  # or 4, without the diagonals
    alpha: float = 0.15
    gamma: float = 0.95
    epsilon: float = 0.2
    episodes: int = 10
    replay: bool = True  # first sweep backward from the goal, unless the table already leads there


AS_PUBLISHED = Learning(episodes=5000, replay=False)


def learn_guide(
    grid: GuideGrid, table: Floats, learning: Learning, rng: np.random.Generator
) -> Generator[None, None, Array]:
    """Train `table` in place. Return the greedy path's (k, 2) cells: none if it misses the goal."""
    blocked = np.array(grid.blocked, dtype=np.bool_, order="C")
    blocked[grid.start] = blocked[grid.goal] = False  # a coarse cell may be blocked where the stop itself is free
    columns = blocked.shape[1]
    start, goal = (int(row * columns + column) for row, column in (grid.start, grid.goal))
    successors, states = np.empty(table.shape, np.int64), np.empty(len(table), np.int64)
    link(blocked, successors)
    table[goal] = 0.0  # an episode ends there

    episodes = learning.episodes
    if learning.replay and not follow_greedily(table, successors, start, goal, states):
        replay_backward(table, successors, goal, learning.gamma, states, np.empty(len(table)))
        if not follow_greedily(table, successors, start, goal, states):
            episodes = 0  # the grid has no way through
    epsilons = np.maximum(learning.epsilon * EPSILON_DECAY ** np.arange(episodes), LEAST_EPSILON)
    rates, stream = (float(learning.alpha), float(learning.gamma)), new_stream(rng)
    while len(epsilons := epsilons[run_episodes(table, successors, start, goal, *rates, epsilons, stream) :]):
        yield
    return np.column_stack(np.divmod(states[: follow_greedily(table, successors, start, goal, states)], columns))
