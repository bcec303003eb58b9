"""`reproduce` end to end, and its statistics."""

import csv
import dataclasses

import joblib
import numpy as np
import pytest
from PIL import Image

from uav_planner.errors import InvalidInput
from uav_planner.experiments import aqgto_paper, ql_mopso_paper, reproduce
from uav_planner.experiments.statistics import difference
from uav_planner.experiments.tables import summary
from uav_planner.experiments.trials import Trial, hypervolume, run_all, run_once
from uav_planner.optimizers import PLANNERS


def one_run(paper, folder):
    with joblib.parallel_config(n_jobs=1):
        files = reproduce(paper, 1, folder)
    assert sorted(files) == sorted(folder.iterdir())
    for picture in files[2:]:
        assert Image.open(picture).convert("L").entropy() > 0.2
    rows = list(csv.DictReader(files[0].read_text().splitlines()))
    assert set(rows[0]) >= {"experiment", "scenario", "algorithm", "run", "success", "cost", "length_m", "time_ms"}
    compared = {(row["scenario"], row["algorithm"]): row for row in rows if row["experiment"] == "comparison"}
    return compared, files[1].read_text()


def test_aqgto(tmp_path):
    compared, tables = one_run("aqgto", tmp_path)
    names = ("astar", "pso", "gwo", "woa", "gto", "aqgto")
    assert set(compared) == {(place, name) for place in ("row_crop", "orchard", "hilly") for name in names}
    assert all(float(row["cost"]) > 463.259 for row in compared.values() if row["success"] == "1")
    ours = compared["row_crop", "aqgto"]
    assert ours["success"] == "1" and float(ours["cost"]) < 477.99
    assert f"| aqgto | 1/1 | {float(ours['cost']):.2f} |" in tables and "random_actions" in tables


def test_ql_mopso(tmp_path):
    compared, tables = one_run("ql_mopso", tmp_path)
    assert {name for _, name in compared} == {"ql_mopso", "ql_mopso_paper", "mopso", "nsga2", "mogwo", "de"}
    ours = compared["threats", "ql_mopso"]
    assert ours["success"] == "1" and 0 < float(ours["hypervolume"]) < 1
    assert float(ours["cost"]) == pytest.approx(np.mean([float(ours[f"j{index}"]) for index in range(1, 5)]))
    assert "4_actions" in tables and "without_j5" in tables


def test_worker_processes_give_the_same_runs():
    trials = [dataclasses.replace(next(paper.trials()), generations=5) for paper in (aqgto_paper, ql_mopso_paper)]
    with joblib.parallel_config(n_jobs=2):
        costs = [run.measures["cost"] for run in run_all(trials, 11)]
    assert costs == [run_once(trial, number).measures["cost"] for trial in trials for number in range(11)]


def test_invalid_runs_are_counted_and_not_averaged():
    valid = run_once(Trial("", "row_crop", "", PLANNERS["aqgto"], 30, 20), 0)
    runs = [dataclasses.replace(valid, success=cost < 9, measures={"cost": cost}) for cost in (2.0, 4.0, 100.0)]
    table = summary("", {"some": runs, "none": runs[2:]}, ["cost"])
    assert "| some | 2/3 | 3.00 ± 1.41 |" in table and "| none | 0/1 | - |" in table


def test_mann_whitney_and_cliffs_delta_by_hand():
    assert difference(np.array([1.0, 2, 3]), np.array([4.0, 5, 6])) == pytest.approx((0, 0.1, -1))  # p = 2 / C(6, 3)
    u, _, delta = difference(np.array([1.0, 3, 5]), np.array([2.0, 3]))
    assert (u, delta) == pytest.approx((3.5, 1 / 6))  # three pairs above, two below, one tie


def test_hypervolume_by_hand():
    assert hypervolume(np.array([[0.5, 0, 0, 0], [0, 0.5, 0, 0]])) == pytest.approx(0.75)
    assert hypervolume(np.empty((0, 4))) == 0


@pytest.mark.parametrize(
    ("paper", "runs", "out", "message"),
    [
        ("ql-mopso", 1, "out", "did you mean 'ql_mopso'"),
        ("aqgto", 0, "out", "between 1 and 1000"),
        ("aqgto", 2.5, "out", "whole number"),
        ("aqgto", 1, "file", "not a folder"),
    ],
)
def test_bad_requests_are_refused_before_any_work(tmp_path, paper, runs, out, message):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InvalidInput, match=message):
        reproduce(paper, runs, tmp_path / out)
    assert [file.name for file in tmp_path.iterdir()] == ["file"]
