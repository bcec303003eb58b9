"""AQGTO: a Q-learning agent picks, each generation, which of four moves a gorilla troop makes.

"AQGTO: Adaptive Q-Learning-Guided Gorilla Troops Optimizer for 3D UAV Path Planning in Precision Agriculture",
Algorithm 1. The cost (Eq. 13) and the repair (Section 3.6) belong to the problem.
"""

from bisect import bisect
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from uav_planner.arrays import Array, Floats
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
STALL_GENERATIONS, STALL_GAIN = 10, 1e-4
LATE = 0.8  # of the generations; the rest refine the best path of all troops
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


class Troop:
    """A population, and what the agent observes of it."""

    def __init__(self, problem: Problem, size: int, rng: np.random.Generator) -> None:
        self._problem, self._ends = problem, np.array([problem.start, problem.goal], dtype=np.float64)
        self._paths = problem.initial(size, rng)
        self._moved = self._paths.copy()
        self._violation, self._cost = np.full((2, size), np.inf)
        self._ranks: list[tuple[float, float]] = []  # the silverback's, after each generation
        self._first_diversity = self._select() or 1.0
        self.state = state_of(1.0, 0.0, self._feasible)

    @property
    def silverback(self) -> Floats:
        path: Floats = self._paths[self._order[0]]
        return path

    @property
    def stalled(self) -> bool:
        ranks = self._ranks
        return len(ranks) > STALL_GENERATIONS and improvement_of(ranks[-1 - STALL_GENERATIONS], ranks[-1]) < STALL_GAIN

    def move(self, action: int, leader: Floats, stream: Array) -> float:
        """Take the action, observe the next state, and return the reward."""
        act(action, self._paths, leader, self._ends, stream, self._moved)
        if action == DIVERSIFY:  # the worst fifth must take the jump, however it lands
            self._violation[self._order[::-1][: len(self._order) // 5]] = np.inf
        feasible_before = self._feasible
        diversity = self._select() / self._first_diversity
        improvement = improvement_of(*self._ranks[-2:])
        self.state = state_of(diversity, improvement, self._feasible)
        return reward_of(improvement, self._feasible - feasible_before)

    def _select(self) -> float:
        """Score the moves, keep those that are no worse, and return the diversity."""
        scores = self._problem.evaluate(self._moved)
        new = np.ascontiguousarray(scores.violation), np.ascontiguousarray(scores.cost)
        diversity, self._feasible = survive(self._paths, self._violation, self._cost, self._moved, *new)
        self._order = np.lexsort((self._cost, self._violation))
        self._ranks.append((self._violation.item(self._order[0]), self._cost.item(self._order[0])))
        return diversity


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
    stream, troop = new_stream(rng), Troop(problem, size, rng)
    yield

    for generation in range(generations):
        late = generation >= LATE * generations
        if troop.stalled and not late:  # local moves seldom cross to an obstacle's other side
            troop = Troop(problem, size, rng)
        else:
            state = troop.state
            action = policy(table[state], epsilon_at(generation, generations), rng)
            reward = troop.move(action, problem.best if late else troop.silverback, stream)
            learn(table, state, action, reward, troop.state, alpha, gamma)
        yield
