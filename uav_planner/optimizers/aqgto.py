"""AQGTO: a Q-learning agent picks, each generation, which of four moves a gorilla troop makes.

"AQGTO: Adaptive Q-Learning-Guided Gorilla Troops Optimizer for 3D UAV Path Planning in Precision Agriculture",
Algorithm 1. The cost (Eq. 13) and the repair (Section 3.6) belong to the problem.
"""

from bisect import bisect
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.kernels.chance import new_stream
from uav_planner.kernels.troop import DIVERSIFY, act, survive
from uav_planner.optimizers.memory import recall
from uav_planner.problem import Problem

STATES, ACTIONS = 27, 4
ALPHA, GAMMA = 0.12, 0.9  # Table 2
FIRST_EPSILON, LAST_EPSILON = 0.15, 0.02
DIVERSITY_LEVELS = (0.1, 0.4)  # of the first troop's
IMPROVEMENT_LEVELS = (1e-6, 1e-3)
FEASIBILITY_LEVELS = (1 / 3, 2 / 3)
GAIN_WEIGHT, PENALTY = 1000.0, 0.1
TRAINED_TABLE = Path(__file__).with_name("aqgto_table.txt")

Policy = Callable[[Floats, float, np.random.Generator], int]  # (a state's Q-values, epsilon, rng) -> action


@cache
def _trained_table() -> Floats:
    return np.loadtxt(TRAINED_TABLE)


def epsilon_greedy(values: Floats, epsilon: float, rng: np.random.Generator) -> int:
    """Section 3.5.5."""
    return random_action(values, epsilon, rng) if rng.random() < epsilon else int(values.argmax())


def random_action(values: Floats, epsilon: float, rng: np.random.Generator) -> int:
    """The ablation's control: the same moves, and no use of what was learnt."""
    return int(rng.random() * ACTIONS)


def epsilon_at(generation: int, generations: int) -> float:
    return FIRST_EPSILON + (LAST_EPSILON - FIRST_EPSILON) * generation / max(generations - 1, 1)


def state_of(diversity: float, improvement: float, feasible: float) -> int:
    """Eq. 25: three indicators, each low, medium or high."""
    return (
        9 * bisect(DIVERSITY_LEVELS, diversity)
        + 3 * bisect(IMPROVEMENT_LEVELS, improvement)
        + bisect(FEASIBILITY_LEVELS, feasible)
    )


def improvement_of(before: tuple[float, float], after: tuple[float, float]) -> float:
    """The best path's relative gain: in violation while it has any, and then in cost."""
    old, new = (before[0], after[0]) if before[0] > 0 else (before[1], after[1])
    return 1.0 if old == np.inf > new else (old - new) / abs(old) if new < old != 0 else 0.0


def reward_of(improvement: float, feasible_change: float) -> float:
    """Eq. 26, with its penalties for stagnation and for lost feasibility."""
    penalties = (improvement < IMPROVEMENT_LEVELS[0]) + (feasible_change < 0)
    return min(GAIN_WEIGHT * improvement, 1.0) + feasible_change - PENALTY * penalties


def learn(table: Floats, state: int, action: int, reward: float, next_state: int, alpha: float, gamma: float) -> None:
    """Eq. 27."""
    table[state, action] += alpha * (reward + gamma * max(table[next_state].tolist()) - table[state, action])


def aqgto(
    problem: Problem,
    rng: np.random.Generator,
    size: int,
    generations: int,
    *,
    policy: Policy = epsilon_greedy,
    trained: bool = True,
    alpha: float = ALPHA,
    gamma: float = GAMMA,
) -> Iterator[None]:
    """The Q-table is an earlier plan's; else one `trained` on other worlds; else empty, as in the paper."""
    table = recall(problem, "aqgto_table", (STATES, ACTIONS))
    if table is None:
        table = _trained_table().copy() if trained else np.zeros((STATES, ACTIONS))
    problem.memory = {**problem.memory, "aqgto_table": table}
    stream, ends = new_stream(rng), np.array([problem.start, problem.goal], dtype=np.float64)

    troop = problem.initial(size, rng)
    scores = problem.evaluate(troop)
    violation, cost, moved = scores.violation.copy(), scores.cost.copy(), troop.copy()
    first_diversity, feasible = survive(troop, violation, cost, moved, violation, cost)
    state = state_of(1.0, 0.0, feasible)
    yield

    for generation in range(generations):
        action = policy(table[state], epsilon_at(generation, generations), rng)
        act(action, troop, problem.best, ends, stream, moved)
        if action == DIVERSIFY:  # the worst fifth must take the jump, however it lands
            violation[np.lexsort((cost, violation))[size - size // 5 :]] = np.inf
        best_before, feasible_before = problem.best_rank, feasible
        scores = problem.evaluate(moved)
        new_violation, new_cost = np.ascontiguousarray(scores.violation), np.ascontiguousarray(scores.cost)
        diversity, feasible = survive(troop, violation, cost, moved, new_violation, new_cost)
        improvement = improvement_of(best_before, problem.best_rank)
        next_state = state_of(diversity / (first_diversity or 1.0), improvement, feasible)
        learn(table, state, action, reward_of(improvement, feasible - feasible_before), next_state, alpha, gamma)
        state = next_state
        yield
