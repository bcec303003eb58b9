"""mealpy's and pymoo's algorithms as optimizers of ours: the same first population, repair and evaluator.

mealpy pins an old NumPy, so these need an environment of their own:

    python -m venv .bench/swarms && .bench/swarms/bin/pip install mealpy==3.0.3 pymoo==0.6.2 -e '.[papers]'
"""

import time

import numpy as np
from mealpy import FloatVar
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.evaluator import Evaluator
from pymoo.core.problem import Problem as PymooProblem
from pymoo.core.termination import NoTermination

from uav_planner.optimizers.pack import Cube

PENALTY = 1e6  # mealpy ranks by one number


def mealpy_optimizer(model, **settings):
    def optimizer(problem, rng, size, generations):
        cube, lower = Cube(problem), problem.lower
        span, path = problem.upper - lower, np.empty((1, *lower.shape))

        def cost(position):
            path[0] = lower + span * position.reshape(-1, 3)
            scores = problem.evaluate(path)
            position[:] = ((path[0] - lower) / span).ravel()  # keep the repair, as ours do
            return scores.cost[0] + PENALTY * (scores.violation[0] + (scores.violation[0] > 0))

        bounds = FloatVar(lb=np.zeros(lower.size), ub=np.ones(lower.size))
        model(epoch=generations, pop_size=size, **settings).solve(
            {"obj_func": cost, "bounds": bounds, "minmax": "min", "log_to": None},
            starting_solutions=cube.positions(problem.initial(size, rng)),
            seed=int(rng.integers(2**31)),
        )
        yield

    return optimizer


class _CubeEvaluator(Evaluator):
    def __init__(self, cube, objectives):
        super().__init__()
        self.cube, self.objectives = cube, objectives

    def _eval(self, problem, pop, evaluate_values_of, **_):
        pack = self.cube.evaluate(pop.get("X"))
        pop.set("X", pack.positions, "F", pack.objectives[:, : self.objectives], "G", pack.violation[:, None])
        pop.apply(lambda individual: individual.evaluated.update(evaluate_values_of))


def pymoo_nsga2(problem, rng, size, generations, *, objectives=4):
    cube = Cube(problem)
    first = cube.positions(problem.initial(size, rng))
    algorithm = NSGA2(pop_size=size, sampling=first, evaluator=_CubeEvaluator(cube, objectives))
    box = PymooProblem(n_var=problem.lower.size, n_obj=objectives, n_ieq_constr=1, xl=0.0, xu=1.0)
    algorithm.setup(box, termination=NoTermination(), seed=int(rng.integers(2**31)))
    for _ in range(generations + 1):
        algorithm.next()
        problem.front = cube.paths(algorithm.opt.get("X")[algorithm.opt.get("feas")])
        yield


def cpu_ms(steps, limit_ms=float("inf")):
    """Run an optimizer to its end, or to its first yield past the limit."""
    began = time.process_time()
    for _ in steps:
        if (time.process_time() - began) * 1e3 >= limit_ms:
            break
    return (time.process_time() - began) * 1e3
