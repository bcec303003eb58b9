"""Train the Q-table that AQGTO starts from, on worlds that no experiment or benchmark uses.

    python benchmarks/train_aqgto.py      # after changing a move; it rewrites optimizers/aqgto_table.txt

Actions are random and the discount is 0, so each entry becomes an action's mean reward in a state. With a discount,
the agent learns to scatter its troop: diverse troops are young ones, and those gain most whatever they do.
"""

import numpy as np

from uav_planner import Bounds, Limits, Planner, PlanningError, World
from uav_planner.experiments.problems import FarmProblem
from uav_planner.experiments.scenarios import farm
from uav_planner.optimizers.aqgto import GAMMA, TRAINED_TABLE, aqgto, random_action
from uav_planner.stages.optimize import Effort

WORLDS = 200


def main():
    rng, memory = np.random.default_rng(0), {}

    def trainee(problem, rng, size, generations):
        problem.memory = memory
        for _ in aqgto(problem, rng, size, generations, policy=random_action, trained=False, alpha=0.01, gamma=0.0):
            memory.update(problem.memory)
            yield

    for world in range(WORLDS):
        problem = FarmProblem(farm(("row_crop", "orchard", "hilly")[world % 3], seed=1000 + world))
        for _ in trainee(problem, rng, 30, 100):
            pass
        trees = rng.uniform([25, 25, 2, 10], [175, 175, 10, 50], (rng.integers(5, 40), 4))
        planner = Planner(World(Bounds((0, 0, 0), (200, 200, 45)), cylinders=trees), Limits(rng.uniform(1, 5)))
        for objective in ("balanced", "safest", "low_energy"):
            try:
                ends = (5, rng.uniform(5, 195), 10), (195, rng.uniform(5, 195), 15)
                planner.plan(*ends, planner=trainee, objective=objective, seed=world, effort=Effort(patience=20))
            except PlanningError:
                continue
    header = "Written by benchmarks/train_aqgto.py. A row is a state, and a column an action."
    np.savetxt(TRAINED_TABLE, memory["aqgto_table"] / (1 - GAMMA), "%7.3f", header=header)  # as if earned for ever


if __name__ == "__main__":
    main()
