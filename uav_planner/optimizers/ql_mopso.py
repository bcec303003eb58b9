"""QL-MOPSO: a Q-learning path across a coarse grid guides a multi-objective particle swarm.

"Reinforcement Learning-Guided Particle Swarm Optimization for Multi-Objective Unmanned Aerial Vehicle Path Planning".
"""

from collections.abc import Iterator

import numpy as np

from uav_planner.optimizers.guide import Learning, learn_guide
from uav_planner.optimizers.memory import recall
from uav_planner.optimizers.mopso import Guidance, mopso
from uav_planner.optimizers.polyline import resample
from uav_planner.problem import Problem

LOCAL_SHARE = 0.75
_LEARNING, _GUIDANCE = Learning(), Guidance()


def ql_mopso(
    problem: Problem,
    rng: np.random.Generator,
    size: int,
    generations: int,
    *,
    learning: Learning = _LEARNING,
    guidance: Guidance = _GUIDANCE,
    local_share: float = LOCAL_SHARE,
) -> Iterator[None]:
    guide = np.array(problem.seeds[0] if len(problem.seeds) else problem.best, order="C")
    problem.guide = np.vstack([problem.start, guide, problem.goal])
    problem.memory = {**problem.memory, "guide_source": "route"}

    grid = problem.guide_grid()
    if grid is not None:
        shape = (grid.blocked.size, learning.actions)
        table = recall(problem, "guide_table", shape)
        problem.memory["guide_table"] = table = np.zeros(shape) if table is None else table
        cells = yield from learn_guide(grid, table, learning, rng)  # stage 1
        if len(cells):
            problem.guide = np.vstack([problem.start, grid.lift(cells)[1:-1], problem.goal])  # stage 2
            problem.memory["guide_source"] = "q_learning"
            guide = resample(problem.guide, len(guide))

    yield from mopso(problem, rng, size, generations, guide=guide, guidance=guidance, local_share=local_share)
