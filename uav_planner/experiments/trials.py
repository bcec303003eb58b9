"""One seeded run of one optimizer on one scenario, and many of them over all cores."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.experiments.problems import FarmProblem, PaperProblem, ThreatProblem
from uav_planner.experiments.scenarios import scenario
from uav_planner.extras import require
from uav_planner.objectives import OBJECTIVES, Terms
from uav_planner.optimizers import Optimizer

RUNS_PER_TASK = 10
EARLY = 24  # generations: as many as `plan` allows


@dataclass(frozen=True)
class Trial:
    experiment: str
    scenario: str
    algorithm: str  # its name in tables
    optimizer: Optimizer
    size: int
    generations: int
    weights: Terms = OBJECTIVES["balanced"]

    def problem(self) -> PaperProblem:
        place = scenario(self.scenario)
        return FarmProblem(place, self.weights) if place.blocked is None else ThreatProblem(place)


@dataclass(frozen=True, eq=False)
class Run:
    trial: Trial
    number: int  # also its seed
    success: bool
    measures: Mapping[str, float]  # columns of runs.csv
    path: Floats = field(repr=False)
    convergence: Floats = field(repr=False)  # the best valid cost after each generation; NaN before there is one
    front: Floats = field(repr=False)  # J1..J4 of each member of the Pareto set
    guide: Floats | None = field(repr=False)


def length_of(paths: Floats) -> Floats:
    return np.asarray(np.linalg.norm(np.diff(paths, axis=-2), axis=-1).sum(axis=-1))


def hypervolume(front: Floats) -> float:
    """To the point (1, 1, 1, 1), which no valid path's J1..J4 exceed."""
    return float(require("moocore", "papers").hypervolume(front, ref=np.ones(4))) if len(front) else 0.0


def run_once(trial: Trial, number: int) -> Run:
    problem, costs, counted = trial.problem(), [], 0
    began = time.perf_counter()
    for _ in trial.optimizer(problem, np.random.default_rng(number), trial.size, trial.generations):
        if problem.evaluations > counted:
            counted = problem.evaluations
            costs.append(problem.best_rank[1] if problem.best_rank[0] == 0 else np.nan)
    time_ms = (time.perf_counter() - began) * 1e3

    best = problem.best[None]
    path, front = problem.with_ends(best)[0], np.empty((0, 4))
    success = problem.best_rank[0] == 0 and not problem.scenario.planner.check(path)
    measures = {"cost": problem.best_rank[1], "length_m": float(length_of(path)), "time_ms": time_ms}
    measures["evaluations"] = problem.evaluations
    if len(costs) > EARLY and np.isfinite(costs[EARLY]):
        measures["early_cost"] = costs[EARLY]
    if isinstance(problem, FarmProblem):
        measures.update(zip(Terms._fields[1:], problem.paper_terms(best)[0, 1:].tolist(), strict=True))
    elif isinstance(problem, ThreatProblem):
        measures.update(zip(("j1", "j2", "j3", "j4"), problem.paper_objectives(best)[0].tolist(), strict=True))
        members = problem.front if len(problem.front) else best  # DE has only its best
        front = problem.paper_objectives(members) if success else front
        measures["hypervolume"] = hypervolume(front)
        measures["shortest_m"] = float(length_of(problem.with_ends(members)).min())
        if problem.memory.get("guide_source") == "q_learning" and problem.guide is not None:
            measures["guide_nodes"] = len(problem.guide)
    return Run(trial, number, success, measures, path, np.array(costs), front, problem.guide)


def warm_up(trial: Trial) -> None:
    """Load or compile what the trial uses, so that no run's time includes it."""
    for _ in trial.optimizer(trial.problem(), np.random.default_rng(0), trial.size, 1):
        pass


def _run_batch(trial: Trial, numbers: range) -> list[Run]:
    warm_up(trial)
    return [run_once(trial, number) for number in numbers]


def run_all(trials: Sequence[Trial], runs: int) -> list[Run]:
    """Spread over joblib's current back end: every core, unless `joblib.parallel_config` says otherwise."""
    joblib: Any = require("joblib", "papers")
    progress = require("tqdm", "papers").tqdm(total=len(trials) * runs, unit="run")
    batches = [range(runs)[first : first + RUNS_PER_TASK] for first in range(0, runs, RUNS_PER_TASK)]
    tasks = (joblib.delayed(_run_batch)(trial, numbers) for trial in trials for numbers in batches)
    warm_up(trials[0])  # here, or each worker would compile the same kernels
    results: list[Run] = []
    backend, jobs = joblib.parallel.get_active_backend()
    parallel = joblib.Parallel(jobs or -1, return_as="generator" if backend.supports_return_generator else "list")
    with progress:
        for batch in parallel(tasks):
            results += batch
            progress.update(len(batch))
    return results
