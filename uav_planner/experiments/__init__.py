"""Both papers' experiments: scenarios, protocols, statistics, tables and figures."""

import importlib
import os
from pathlib import Path

from uav_planner.arrays import number, unknown_name
from uav_planner.errors import InvalidInput
from uav_planner.extras import require
from uav_planner.io.files import check_writable, write_atomically

PAPERS = ("aqgto", "ql_mopso")
MAX_RUNS = 1000


def reproduce(paper: str, runs: int, out: str | os.PathLike[str]) -> list[Path]:
    """Run every experiment of a paper with the seeds 0 to `runs` - 1. Return the files written into `out`."""
    if paper not in PAPERS:
        raise unknown_name("paper", paper, PAPERS)
    if not number(runs, "runs", 1, MAX_RUNS).is_integer():
        raise InvalidInput(f"runs is {runs}; give a whole number")
    check_writable(Path(out, "runs.csv"))
    for module in ("joblib", "matplotlib", "moocore", "tqdm"):
        require(module, "papers")
    from uav_planner.experiments.figures import png
    from uav_planner.experiments.tables import runs_csv
    from uav_planner.experiments.trials import run_all

    protocol = importlib.import_module(f"{__name__}.{paper}_paper")
    results = run_all(list(protocol.trials()), int(runs))
    write_atomically(Path(out, "runs.csv"), runs_csv(results))
    write_atomically(Path(out, "tables.md"), "\n".join(protocol.tables(results)))
    figures = protocol.figures(results)
    for name, figure in figures.items():
        write_atomically(Path(out, name), png(figure))
    return [Path(out, name) for name in ("runs.csv", "tables.md", *figures)]
