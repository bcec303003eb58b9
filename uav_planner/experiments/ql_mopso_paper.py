"""The QL-MOPSO paper's protocol (Section 3). `ql_mopso_paper` is its algorithm as printed; `ql_mopso` is ours."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from uav_planner.experiments import figures as draw
from uav_planner.experiments.scenarios import scenario
from uav_planner.experiments.tables import select, significance, summary
from uav_planner.experiments.trials import Run, Trial
from uav_planner.optimizers import PLANNERS, Optimizer
from uav_planner.optimizers.guide import AS_PUBLISHED
from uav_planner.optimizers.mopso import Guidance, mopso
from uav_planner.optimizers.ql_mopso import LOCAL_SHARE, ql_mopso

SIZE, GENERATIONS = 80, 300  # Section 3.4
BASELINES = ("mopso", "nsga2", "mogwo", "de")
SWEEPS = {
    "alpha": (0.01, 0.05, 0.15, 0.3, 0.5, 0.9),
    "gamma": (0.8, 0.9, 0.95, 0.99, 0.999),
    "epsilon": (0.01, 0.1, 0.2, 0.3, 0.5, 0.9),
}


def as_printed(deviation: bool = True, **learning: Any) -> Optimizer:
    """Algorithm 2 without our local moves, after episodic Q-learning without our backward replay."""
    guidance = Guidance(deviation=deviation)
    return partial(ql_mopso, learning=replace(AS_PUBLISHED, **learning), guidance=guidance, local_share=0.0)


COMPARISON = {"ql_mopso": ql_mopso, "ql_mopso_paper": as_printed(), **{name: PLANNERS[name] for name in BASELINES}}
ABLATION: dict[str, Optimizer] = {
    "ql_mopso_paper_without_j5": as_printed(deviation=False),
    "ql_mopso_without_j5": partial(ql_mopso, guidance=Guidance(deviation=False)),
    "ql_mopso_without_guide": partial(mopso, local_share=LOCAL_SHARE),
}


def trials() -> Iterator[Trial]:
    for experiment, optimizers in (("comparison", COMPARISON), ("ablation", ABLATION)):
        for name, optimizer in optimizers.items():
            yield Trial(experiment, "threats", name, optimizer, SIZE, GENERATIONS)
    for actions in (8, 4):
        yield Trial("actions", "threats", f"{actions}_actions", as_printed(actions=actions), 100, 500)  # Table 1
    for parameter, settings in SWEEPS.items():
        for value in settings:  # only the guide is measured, so the swarm does not fly
            optimizer = as_printed(True, **{parameter: value})
            yield Trial(f"sweep_{parameter}", "threats", f"{parameter}={value}", optimizer, SIZE, 0)


def tables(runs: Sequence[Run]) -> Iterator[str]:
    measures = ("time_ms", "cost", "length_m", "shortest_m", "hypervolume")
    yield (
        "# QL-MOPSO\n\nMean ± standard deviation of the valid runs. Table numbers are the paper's. Cost is the mean "
        "of J1..J4, and length is that of the path of least cost.\n"
    )
    actions = select(runs, "actions")
    yield summary("Table 2: actions", actions, ("guide_nodes", "length_m", "j1", "j2", "j3", "j4", "time_ms"))
    yield significance("Do eight actions help?", actions, [("8_actions", "4_actions")], measures[1:])
    for parameter in SWEEPS:
        yield summary(f"Figure 6: {parameter}", select(runs, f"sweep_{parameter}"), ["guide_nodes"])
    groups = select(runs, "comparison")
    yield summary("Table 3: comparison", groups, (*measures, "early_cost", "evaluations"))
    rivals = [(ours, name) for ours in ("ql_mopso_paper", "ql_mopso") for name in BASELINES]
    yield significance("Table 3, tested", groups, rivals, ("cost", "length_m", "hypervolume"))
    groups = {name: groups[name] for name in ("ql_mopso_paper", "ql_mopso")} | select(runs, "ablation")
    yield summary("Table 4: ablation", groups, measures)
    pairs = [(name.split("_without")[0], name) for name in ABLATION]
    yield significance("Table 4, tested", groups, pairs, measures[1:])


def figures(runs: Sequence[Run]) -> dict[str, Figure]:
    world, compared = scenario("threats"), select(runs, "comparison")
    swept = {parameter: select(runs, f"sweep_{parameter}") for parameter in SWEEPS}
    actions = {"": (world, select(runs, "actions"))}
    return {
        "figure5_actions.png": draw.paths("Eight actions against four: the median runs", actions, 0.5, guides=True),
        "figure6_sweeps.png": draw.sweeps("Q-learning's parameters", swept),
        "figure7_paths.png": draw.paths("Each algorithm's best run", {"": (world, compared)}, 0.0),
        "pareto.png": draw.fronts("The Pareto set of each algorithm's median run", compared),
        "convergence.png": draw.convergence("Convergence: median and quartiles", {"": compared}, 0.0, "best cost"),
    }
