"""Runs, as runs.csv and as Markdown tables. Every statistic is over the valid runs alone."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.experiments.statistics import difference, mean_and_spread
from uav_planner.experiments.trials import EARLY, Run

Groups = Mapping[str, Sequence[Run]]

COLUMNS = {  # each measure's heading and decimals
    "cost": ("Cost", 2),
    "early_cost": (f"Cost after {EARLY} generations", 2),
    "length_m": ("Length (m)", 2),
    "energy": ("Energy", 2),
    "smoothness": ("Smoothness", 3),
    "altitude": ("Altitude variation (m)", 2),
    "time_ms": ("Time (ms)", 1),
    "evaluations": ("Evaluations", 0),
    "guide_nodes": ("Guide nodes", 2),
    "shortest_m": ("Shortest on the front (m)", 1),
    "hypervolume": ("Hypervolume", 4),
    **{f"j{index}": (f"J{index}", 4) for index in range(1, 5)},
}


def select(runs: Iterable[Run], experiment: str, scenario: str | None = None) -> dict[str, list[Run]]:
    """An experiment's runs by algorithm, from one scenario or all."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        if run.trial.experiment == experiment and scenario in (None, run.trial.scenario):
            groups.setdefault(run.trial.algorithm, []).append(run)
    return groups


def values(runs: Iterable[Run], measure: str) -> Floats:
    return np.array([run.measures[measure] for run in runs if run.success and measure in run.measures], dtype=float)


def runs_csv(runs: Sequence[Run]) -> str:
    measures = dict.fromkeys(measure for run in runs for measure in run.measures)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["experiment", "scenario", "algorithm", "run", "success", *measures])
    for run in runs:
        labels = [run.trial.experiment, run.trial.scenario, run.trial.algorithm, run.number, int(run.success)]
        writer.writerow([*labels, *(run.measures.get(measure, "") for measure in measures)])
    return text.getvalue()


def _markdown(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ("| " + " | ".join(cells) + " |\n" for cells in (headings, ["---"] * len(headings), *rows))
    return f"## {title}\n\n" + "".join(lines)


def _cell(runs: Sequence[Run], measure: str) -> str:
    mean, spread = mean_and_spread(values(runs, measure))
    decimals = 4 if measure.endswith("cost") and mean < 1 else COLUMNS[measure][1]
    return " ± ".join(f"{figure:.{decimals}f}" for figure in (mean, spread) if not np.isnan(figure)) or "-"


def summary(title: str, groups: Groups, measures: Sequence[str]) -> str:
    """Mean ± standard deviation."""
    rows = (
        [name, f"{sum(run.success for run in runs)}/{len(runs)}", *(_cell(runs, measure) for measure in measures)]
        for name, runs in groups.items()
    )
    return _markdown(title, ["", "Valid", *(COLUMNS[measure][0] for measure in measures)], rows)


def significance(title: str, groups: Groups, pairs: Iterable[tuple[str, str]], measures: Sequence[str]) -> str:
    rows = []
    for first, second in pairs:
        for measure in measures:
            u, p, delta = difference(values(groups[first], measure), values(groups[second], measure))
            means = _cell(groups[first], measure), _cell(groups[second], measure)
            rows.append([first, second, COLUMNS[measure][0], *means, f"{u:g}", f"{p:.2g}", f"{delta:+.2f}"])
    return _markdown(title, ["First", "Second", "Measure", "First's", "Second's", "U", "p", "Cliff's delta"], rows)
