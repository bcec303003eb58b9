"""The HTML report: one file that loads nothing. report.js draws its 3D view from the scene that is built here."""

import base64
import hashlib
import html
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from importlib import resources
from string import Template
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from uav_planner import __version__
from uav_planner.io import picture
from uav_planner.io.record import SPEED, alternative_rows, summary, to_json
from uav_planner.io.scene import scene
from uav_planner.result import Plan

if TYPE_CHECKING:
    from uav_planner.planner import Planner


def report(plan: Plan, planner: "Planner", title: str = "", speed: float = SPEED) -> str:
    files = resources.files("uav_planner.io")
    script = files.joinpath("report.js").read_text(encoding="utf-8")
    limits = {name: f"{value:g}" for name, value in asdict(planner.limits).items() if value is not None}
    stages = {name: f"{value:,.6g}" for name, value in plan.stages.items()}
    times = {f"{name} (ms)": f"{value:,.1f}" for name, value in plan.timing_ms.items()}
    return Template(files.joinpath("report.html").read_text(encoding="utf-8")).substitute(
        title=html.escape(title or "Flight plan"),
        version=__version__,
        warnings="".join(f"<li>{html.escape(warning)}</li>" for warning in plan.warnings),
        summary=_table(summary(plan, speed).items()),
        limits=_table(limits.items()),
        terms=_table((name, f"{value:,.2f}") for name, value in plan.terms._asdict().items()),
        stages=_table((stages | times).items()),
        picture=_image(picture.figure(plan, planner), "The map, the height profile and the clearance"),
        convergence=_image(_convergence(plan), "The best cost after each generation")
        if plan.convergence
        else "<p>The optimizer ran no generation.</p>",
        alternatives=_alternatives(plan, speed),
        scene=to_json(scene(plan, planner)).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _table(rows: Iterable[Sequence[str]], header: Sequence[str] = ()) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    head = f"<thead>{row(header, 'th')}</thead>" if header else ""
    return f"<table>{head}<tbody>{''.join(row(cells, 'td') for cells in rows)}</tbody></table>"


def _image(drawing: Figure, description: str) -> str:
    return f'<img alt="{description}" src="data:image/png;base64,{base64.b64encode(picture.png_of(drawing)).decode()}">'


def _chart(xlabel: str, ylabel: str) -> Any:
    axes = Figure(figsize=(5.6, 3.6), layout="constrained").subplots()
    axes.set(xlabel=xlabel, ylabel=ylabel)
    axes.spines[["top", "right"]].set_visible(False)
    axes.ticklabel_format(useOffset=False)
    return axes


def _convergence(plan: Plan) -> Figure:
    axes = _chart("generation", "best cost")
    axes.step(np.arange(len(plan.convergence)) + 1, plan.convergence, ".-", where="post", color=picture.PATH, ms=3)
    axes.axhline(plan.cost, color=picture.WALL, linestyle="--", linewidth=1, label="the finished path")
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.legend(frameon=False)
    return axes.figure  # type: ignore[no-any-return]


def _alternatives(plan: Plan, speed: float) -> str:
    if not plan.alternatives:
        return (
            "<p>This plan has none. Only a multi-objective planner, such as <code>ql_mopso</code>, looks for them.</p>"
        )
    axes = _chart("length (m)", "safety term (lower is safer)")
    axes.locator_params("x", nbins=4)  # close lengths have long labels
    lengths, safety, smoothness = np.array(
        [(p.length_m, p.terms.safety, p.terms.smoothness) for p in plan.alternatives]
    ).T
    dots = axes.scatter(lengths, safety, c=smoothness, cmap="viridis", zorder=2)
    axes.figure.colorbar(dots, label="smoothness term (lower is smoother)")
    for index, place in enumerate(zip(lengths, safety, strict=True), 1):
        axes.annotate(str(index), place, (4, 3), textcoords="offset points", fontsize=7)
    header, *rows = alternative_rows(plan, speed)
    return (
        "<p>Choose a row to see it in the 3D view. Export it with <code>--alternative N</code>.</p>"
        f'<div class="columns"><div id="alternatives">{_table(rows, header)}</div>'
        f"<div>{_image(axes.figure, 'The alternatives by length, safety and smoothness')}</div></div>"
    )
