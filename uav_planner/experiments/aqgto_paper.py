"""The AQGTO paper's protocol (Section 5), with a low ceiling and a random-action control added."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from uav_planner.experiments import figures as draw
from uav_planner.experiments.scenarios import scenario
from uav_planner.experiments.tables import select, significance, summary
from uav_planner.experiments.trials import Run, Trial
from uav_planner.objectives import OBJECTIVES
from uav_planner.optimizers import PLANNERS, Optimizer
from uav_planner.optimizers.aqgto import aqgto, random_action
from uav_planner.optimizers.pack import Cube
from uav_planner.problem import Problem

SIZE, GENERATIONS = 30, 200
SCENARIOS = ("row_crop", "orchard", "hilly")
ALGORITHMS = ("aqgto", "gto", "gwo", "pso", "woa", "astar")
STRAIGHT_LINE_COST = 463.259
_DEFAULT = OBJECTIVES["balanced"]
WEIGHTS = {  # Table 11
    "default": _DEFAULT,
    "safety": _DEFAULT._replace(safety=3.0),
    "energy": _DEFAULT._replace(energy=1.2),
    "smoothness": _DEFAULT._replace(smoothness=0.5),
}


def two_move_gto(problem: Problem, rng: np.random.Generator, size: int, generations: int) -> Iterator[None]:
    """GTO as this paper prints it: toward a peer (Eq. 23) early, and toward the silverback (Eq. 24) late."""
    cube = Cube(problem)
    troop = cube.initial(size, rng)
    yield
    for generation in range(generations):
        here, exploring = troop.positions, rng.random((size, 1)) > generation / generations
        target = np.where(exploring, here[rng.integers(size, size=size)], troop.fittest(1).positions)
        troop = troop.improved_by(cube.evaluate(here + rng.random(here.shape) * (target - here)))
        yield


ABLATION: dict[str, Optimizer] = {
    "aqgto": aqgto,
    "empty_table": partial(aqgto, trained=False),
    "random_actions": partial(aqgto, policy=random_action),
    "two_move_gto": two_move_gto,
}


def _experiment(place: str) -> str:
    return "comparison" if place in SCENARIOS else place


def trials() -> Iterator[Trial]:
    for place in (*SCENARIOS, "low_ceiling"):
        for name in ALGORITHMS:
            yield Trial(_experiment(place), place, name, PLANNERS[name], SIZE, GENERATIONS)
        for name, optimizer in ABLATION.items():
            yield Trial("ablation", place, name, optimizer, SIZE, GENERATIONS)
        yield Trial("equal_evaluations", place, "gto", PLANNERS["gto"], SIZE, GENERATIONS // 2)
    for name, weights in WEIGHTS.items():
        yield Trial("weights", "row_crop", f"aqgto_{name}", aqgto, SIZE, GENERATIONS, weights)


def tables(runs: Sequence[Run]) -> Iterator[str]:
    terms = ("cost", "length_m", "energy", "smoothness")
    yield "# AQGTO\n\nMean ± standard deviation of the valid runs. Table numbers are the paper's.\n"
    for label, place in zip(
        ("Tables 4 and 6", "Table 7", "Table 8", "Added"), (*SCENARIOS, "low_ceiling"), strict=True
    ):
        groups = select(runs, _experiment(place), place)
        groups["gto, equal evaluations"] = select(runs, "equal_evaluations", place)["gto"]
        yield summary(f"{label}: {place}", groups, (*terms, "altitude", "evaluations"))
    pooled = select(runs, "comparison")
    yield significance("Table 5: three scenarios pooled", pooled, [("aqgto", "gto")], terms)
    rivals = [("aqgto", name) for name in ALGORITHMS[2:]]
    yield significance("Table 5, for the other baselines", pooled, rivals, ["cost"])
    yield summary("Table 9: run time on row_crop", select(runs, "comparison", "row_crop"), ["time_ms"])
    pairs = [("aqgto", "random_actions"), ("empty_table", "random_actions"), ("random_actions", "two_move_gto")]
    for place in (*SCENARIOS, "low_ceiling"):
        groups = select(runs, "ablation", place)
        yield summary(f"Table 10: ablation on {place}", groups, ("early_cost", *terms))
        yield significance(f"Does learning help on {place}?", groups, pairs, ("early_cost", "cost"))
    yield summary("Tables 11 and 12: weights, on row_crop", select(runs, "weights"), terms)


def figures(runs: Sequence[Run]) -> dict[str, Figure]:
    places = (*SCENARIOS, "low_ceiling")
    compared = {place: select(runs, _experiment(place), place) for place in places}
    ablated = {place: select(runs, "ablation", place) for place in places}
    maps = {place: (scenario(place), groups) for place, groups in compared.items()}
    excess = STRAIGHT_LINE_COST, "best cost above the straight line's"
    return {
        "figure4_paths.png": draw.paths("Each algorithm's median run", maps, 0.5),
        "figure5_convergence.png": draw.convergence("Convergence: median and quartiles", compared, *excess),
        "ablation.png": draw.convergence("Ablation: median and quartiles", ablated, *excess),
    }
