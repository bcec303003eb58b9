"""The papers' figures, drawn from our runs."""

import io
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from uav_planner.experiments.scenarios import Scenario
from uav_planner.experiments.statistics import mean_and_spread
from uav_planner.experiments.tables import Groups, values
from uav_planner.experiments.trials import Run

COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")  # Okabe and Ito's
OBJECTIVE_NAMES = ("J1, length", "J2, threat", "J3, altitude", "J4, smoothness")


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()


def _figure(title: str, rows: int, columns: int, height: float = 4.2, **options: Any) -> tuple[Figure, Any]:
    figure = Figure((max(4.6 * columns, 8), height * rows + 0.6), layout="constrained")
    figure.suptitle(title)
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def _legend(figure: Figure) -> Figure:
    """One legend, below all panels."""
    entries = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=min(len(entries), 6))
    return figure


def _ranked(groups: Groups, share: float) -> list[tuple[str, str, Run]]:
    """Each algorithm's name, colour and valid run at that share of its ranking by cost: 0 for the best."""
    chosen = []
    for (name, runs), colour in zip(groups.items(), COLOURS, strict=False):
        if valid := sorted((run for run in runs if run.success), key=lambda run: run.measures["cost"]):
            chosen.append((name, colour, valid[int(share * len(valid))]))
    return chosen


def _draw_map(axes: Any, scenario: Scenario) -> None:
    side = np.linspace(0, scenario.bounds.max[0], 151)
    if scenario.world.elevation:
        ground = scenario.world.ground(np.stack(np.meshgrid(side, side), axis=-1))
        contours = axes.contourf(side, side, ground, 10, cmap="Greys", alpha=0.5)
        axes.figure.colorbar(contours, cax=axes.inset_axes((1.02, 0.2, 0.03, 0.6)), label="ground (m)")
    for x, y, radius, _ in scenario.world.cylinders:
        axes.add_patch(Circle((x, y), radius, facecolor="#55555566", edgecolor="#333333"))
    for name, point in (("start", scenario.start), ("goal", scenario.goal)):
        axes.plot(*point[:2], "k*", markersize=10, zorder=9)
        axes.annotate(name, point[:2], (-32, 2) if name == "goal" else (8, -8), textcoords="offset points")
    axes.set(aspect="equal", xlim=side[[0, -1]], ylim=side[[0, -1]], xlabel="x (m)", ylabel="y (m)")


def paths(title: str, panels: Mapping[str, tuple[Scenario, Groups]], share: float, guides: bool = False) -> Figure:
    """From above and in profile, one run of each algorithm."""
    figure, grid = _figure(title, 2, len(panels), 3.6 if len(panels) > 1 else 4.4, height_ratios=(2.2, 1))
    for (heading, (scenario, groups)), (above, profile) in zip(panels.items(), grid.T, strict=True):
        _draw_map(above, scenario)
        above.set_title(heading)
        profile.set(xlabel="distance flown (m)", ylabel="z (m)")
        for order, (name, colour, run) in enumerate(_ranked(groups, share)):
            style = {"color": colour, "marker": ".", "linewidth": 1.2 if order else 2.2, "zorder": 8 - order}
            above.plot(*run.path.T[:2], label=name, **style)
            flown = np.append(0, np.linalg.norm(np.diff(run.path, axis=0), axis=1).cumsum())
            profile.plot(flown, run.path[:, 2], **style)
            if guides and run.guide is not None:
                above.plot(*run.guide.T[:2], ":", color=colour, label=f"guide of {name}")
    return _legend(figure)


def convergence(title: str, panels: Mapping[str, Groups], bound: float, label: str) -> Figure:
    """The median and quartiles of the best valid cost above `bound`; a run without a valid path yet ranks last."""
    figure, grid = _figure(title, 1, len(panels))
    for (heading, groups), axes in zip(panels.items(), grid[0], strict=True):
        for (name, runs), colour in zip(groups.items(), COLOURS, strict=False):
            costs = np.sort([run.convergence for run in runs], axis=0) - bound  # NaN sorts last
            if costs.shape[1] > 1:
                low, median, high = (costs[int(share * len(costs))] for share in (0.25, 0.5, 0.75))
                axes.plot(median, color=colour, label=name)
                axes.fill_between(range(len(median)), low, high, color=colour, alpha=0.15, linewidth=0)
        axes.set(title=heading, xlabel="generation", ylabel=label, yscale="log")
    return _legend(figure)


def sweeps(title: str, panels: Mapping[str, Groups]) -> Figure:
    figure, grid = _figure(title, 1, len(panels), sharey=True)
    for (parameter, groups), axes in zip(panels.items(), grid[0], strict=True):
        means, spreads = zip(*(mean_and_spread(values(runs, "guide_nodes")) for runs in groups.values()), strict=True)
        axes.errorbar([name.split("=")[1] for name in groups], means, spreads, marker="o", capsize=4)
        axes.set(xlabel=parameter)
    grid[0, 0].set(ylabel="nodes in the guide, mean ± standard deviation")
    return figure


def fronts(title: str, groups: Groups, names: Sequence[str] = OBJECTIVE_NAMES) -> Figure:
    """The Pareto set of each algorithm's median run, in every pair of objectives."""
    figure, grid = _figure(title, 2, 3, 3.6)
    for axes, (across, up) in zip(grid.flat, itertools.combinations(range(len(names)), 2), strict=True):
        for order, (name, colour, run) in enumerate(_ranked(groups, 0.5)):
            axes.scatter(run.front[:, across], run.front[:, up], 16, colour, alpha=0.7, label=name, zorder=8 - order)
        axes.set(xlabel=names[across], ylabel=names[up])
        axes.locator_params(nbins=5)
    return _legend(figure)
