"""Show that no baseline is a straw man: each beside mealpy's or pymoo's on standard functions, at equal evaluations.

.bench/swarms/bin/python benchmarks/baselines.py [--seeds N]      # swarm_peers.py says how to install
"""

import argparse
from functools import partial

import moocore
import numpy as np
from mealpy import AGTO, DE, GWO, PSO, WOA
from pymoo.algorithms.moo.mopso_cd import MOPSO_CD
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from swarm_peers import mealpy_optimizer, pymoo_nsga2

from uav_planner.optimizers import PLANNERS
from uav_planner.optimizers.archive import CAPACITY
from uav_planner.problem import Problem, Scores

DIMENSIONS, SIZE, EVALUATIONS = 30, 30, 12_000
# The optimum is moved off the centre and the diagonal, to which GWO, WOA and GTO are drawn.
SHIFT = np.random.default_rng(0).uniform(-0.5, 0.5, DIMENSIONS)
FUNCTIONS = {  # half the width of the box, and the function; each has the minimum 0
    "sphere": (100.0, lambda x: (x**2).sum(1)),
    "Rosenbrock": (30.0, lambda x: (100 * (x[:, 1:] + 1 - (x[:, :-1] + 1) ** 2) ** 2 + x[:, :-1] ** 2).sum(1)),
    "Rastrigin": (5.12, lambda x: (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(1)),
    "Ackley": (
        32.0,
        lambda x: 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x**2).mean(1))) - np.exp(np.cos(2 * np.pi * x).mean(1)),
    ),
}
MEALPY = {
    "pso": mealpy_optimizer(PSO.OriginalPSO, c1=1.5, c2=1.5, w=0.7),
    "gwo": mealpy_optimizer(GWO.OriginalGWO),
    "woa": mealpy_optimizer(WOA.OriginalWOA),
    "gto": mealpy_optimizer(AGTO.OriginalAGTO, p1=0.03, p2=0.8, beta=3.0),
    "de": mealpy_optimizer(DE.OriginalDE, wf=0.5, cr=0.9, strategy=0),
}
FRONTS = {name.upper(): get_problem(name) for name in ("zdt1", "zdt2", "zdt3")}
FRONTS["DTLZ2"] = get_problem("dtlz2", n_var=12, n_obj=4)


class Function(Problem):
    """A function on the unit cube, with one to four values, whose variables pose as waypoints."""

    def __init__(self, function, dimensions):
        shape = (dimensions // 3, 3)
        super().__init__(np.zeros(3), np.ones(3), np.zeros(shape), np.ones(shape))
        self.function = function

    def initial(self, size, rng):
        return rng.random((size, *self.lower.shape))

    def repair_and_measure(self, population):
        values = self.function(population.clip(0, 1, out=population).reshape(len(population), -1))
        objectives = np.zeros((len(population), 4))
        objectives[:, : values.shape[1]] = values
        return Scores(np.zeros(len(population)), values[:, 0], objectives)


def solve(optimizer, problem, seed, size, per_generation=1):
    for _ in optimizer(problem, np.random.default_rng(seed), size, EVALUATIONS // size // per_generation - 1):
        pass
    return problem


def least_value(name, optimizer, half, function, seed):
    problem = Function(lambda unit: function(half * (2 * unit - 1 - SHIFT))[:, None], DIMENSIONS)
    return solve(optimizer, problem, seed, SIZE, 2 if name == "gto" else 1).best_rank[1]


def front_of(name, standard, seed):
    if name == "pymoo MOPSO-CD":
        algorithm = MOPSO_CD(pop_size=CAPACITY, archive_size=CAPACITY)
        return minimize(standard, algorithm, ("n_eval", EVALUATIONS), seed=seed).F
    optimizer = partial(pymoo_nsga2, objectives=standard.n_obj) if name == "pymoo NSGA-II" else PLANNERS[name]
    front = solve(optimizer, Function(standard.evaluate, standard.n_var), seed, CAPACITY).front
    return standard.evaluate(front.reshape(len(front), -1))


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=11)
    seeds = range(parser.parse_args().seeds)

    print_row("Median least value: ours / mealpy's", *FUNCTIONS)
    print_row(*["---"] * (len(FUNCTIONS) + 1))
    for name, peer in MEALPY.items():
        cells = []
        for case in FUNCTIONS.values():
            values = [[least_value(name, side, *case, seed) for seed in seeds] for side in (PLANNERS[name], peer)]
            cells.append("{:.3g} / {:.3g}".format(*np.median(values, axis=1)))
        print_row(f"`{name}`", *cells)

    print()
    print_row("Median hypervolume, to 1.1", *FRONTS)
    print_row(*["---"] * (len(FRONTS) + 1))
    for name in ("nsga2", "pymoo NSGA-II", "mopso", "mogwo", "pymoo MOPSO-CD"):
        fronts = [[front_of(name, standard, seed) for seed in seeds] for standard in FRONTS.values()]
        volumes = [[moocore.hypervolume(front, ref=[1.1] * front.shape[1]) for front in runs] for runs in fronts]
        print_row(name, *(f"{volume:.3f}" for volume in np.median(volumes, axis=1)))


if __name__ == "__main__":
    main()
