"""Tabular Q-learning on a grid (QL-MOPSO, Section 2.1). States run row by row; a table is (states, actions)."""

import math

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.chance import below, uniform
from uav_planner.kernels.jit import inner, kernel

GOAL_REWARD, OBSTACLE_REWARD, STEP_REWARD = 100.0, -100.0, -1.0
ROW_STEPS = (-1, 1, 0, 0, -1, -1, 1, 1)  # the first four are the four-action set
COLUMN_STEPS = (0, 0, -1, 1, -1, 1, -1, 1)


@kernel
def link(blocked: Array, successors: Array) -> None:
    """Tabulate where each action leads. At an obstacle, its corner or the edge, the agent stays put."""
    rows, columns = blocked.shape
    for action in range(successors.shape[1]):
        down, right = ROW_STEPS[action], COLUMN_STEPS[action]
        for row in range(rows):
            for column in range(columns):
                to_row, to_column, state = row + down, column + right, row * columns + column
                successors[state, action] = state
                if not (0 <= to_row < rows and 0 <= to_column < columns):
                    continue
                if not (blocked[to_row, to_column] | blocked[row, to_column] | blocked[to_row, column]):
                    successors[state, action] = to_row * columns + to_column


@inner
def _greedy(table: Floats, state: int) -> int:
    best = 0
    for action in range(table.shape[1]):
        if table[state, action] > table[state, best]:
            best = action
    return best


@inner
def _reward(state: int, successor: int, goal: int) -> float:
    """Eq. 2."""
    return GOAL_REWARD if successor == goal else OBSTACLE_REWARD if successor == state else STEP_REWARD


@kernel
def run_episodes(
    table: Floats, successors: Array, start: int, goal: int, alpha: float, gamma: float, epsilons: Floats, stream: Array
) -> int:
    """Run an epsilon-greedy episode (Eq. 1) for each of `epsilons`, up to 30,000 steps. Return how many ran."""
    steps = 0
    for episode in range(len(epsilons)):
        state = start
        for _ in range(4 * len(table)):
            if state == goal:
                break
            action = below(stream, table.shape[1]) if uniform(stream) < epsilons[episode] else _greedy(table, state)
            successor = successors[state, action]
            target = _reward(state, successor, goal) + gamma * table[successor, _greedy(table, successor)]
            table[state, action] += alpha * (target - table[state, action])
            state = successor
            steps += 1
        if steps > 30_000:
            return episode + 1
    return len(epsilons)


@kernel
def replay_backward(table: Floats, successors: Array, goal: int, gamma: float, queue: Array, values: Floats) -> None:
    """Apply Eq. 1 with alpha = 1 to every action, outward from the goal. Moves are deterministic, so once is exact."""
    for state in range(len(table)):
        values[state] = -math.inf
    queue[0], values[goal], head, tail = goal, 0.0, 0, 1
    while head < tail:
        state = queue[head]
        head += 1
        for action in range(table.shape[1]):
            neighbour = successors[state, action]  # every move can be reversed
            if values[neighbour] == -math.inf:
                values[neighbour] = _reward(neighbour, state, goal) + gamma * values[state]
                queue[tail] = neighbour
                tail += 1
            if state != goal:
                table[state, action] = _reward(state, neighbour, goal) + gamma * values[neighbour]


@kernel
def follow_greedily(table: Floats, successors: Array, start: int, goal: int, states: Array) -> int:
    """Write the greedy path (Section 2.1.5) into `states`. Return its number of states, or 0 if it misses the goal."""
    state = start
    for step in range(len(table)):
        states[step] = state
        if state == goal:
            return step + 1
        state = successors[state, _greedy(table, state)]
    return 0
