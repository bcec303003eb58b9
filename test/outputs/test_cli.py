import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from support.commands import run, write_mission
from support.documents import run_examples

from uav_planner.errors import InvalidInput
from uav_planner.io.files import write_atomically

COMMAND = [sys.executable, "-m", "uav_planner"]
KEYS = {"version", "status", "message", "warnings", "waypoints", "length_m", "min_clearance_m", "cost", "stages"}


def test_the_manuals_examples_run(tmp_path):
    assert run_examples("docs/command-line.md", tmp_path) >= 6


def test_json_has_the_path_and_its_figures(tmp_path):
    done = run("plan", write_mission(tmp_path), "--json")
    result = done.json
    assert (done.code, result["status"]) == (0, "ok")
    assert result.keys() >= KEYS and result["timing_ms"].keys() >= {"prepare", "first_path", "plan"}
    points = np.array(result["waypoints"])
    assert points[[0, -1]].tolist() == [[0, 0, 0], [100, 0, 0]]
    assert result["length_m"] == pytest.approx(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())
    assert result["geo"][0] == pytest.approx([47.397742, 8.545594, 488])
    assert result["limits"]["margin"] == 0


def test_the_summary_names_each_figure(tmp_path):
    done = run("plan", write_mission(tmp_path))
    for name in ("length", "flight time", "least clearance", "above ground", "steepest climb", "sharpest turn"):
        assert f"\n{name} " in f"\n{done.out}"


def test_flight_time_counts_climb_cruise_descent_and_holds(tmp_path):
    via = [{"x": 50, "y": 0, "z": 10, "hold_s": 30}]
    mission = write_mission(tmp_path, {"cylinders": None}, via=via, objective="shortest")
    steady = 10 / 3 + 100 / 5 + 10 / 1.5 + 30
    assert steady < run("plan", mission, "--json").json["flight_time_s"] < steady + 6
    assert run("plan", mission, "--json", "--speed", 1).json["flight_time_s"] > 145


@pytest.mark.parametrize(
    ("goal", "status"), [({"x": 50, "y": 0, "z": 20}, "goal_blocked"), ({"x": 500, "y": 0, "z": 20}, "goal_outside")]
)
def test_a_failure_is_one_object_and_writes_nothing(tmp_path, goal, status):
    mission = write_mission(tmp_path, goal=goal)
    done = run("plan", mission, "--json", "--out", tmp_path / "path.csv")
    assert (done.code, done.json["status"], done.json["waypoints"]) == (1, status, [])
    assert done.json.keys() >= KEYS and not (tmp_path / "path.csv").exists()
    told = run("plan", mission)
    assert (told.code, told.out) == (1, "") and told.err.startswith(f"{status}: ")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--seed", "x"], "--seed"),
        (["--seed", "-1"], "--seed"),
        (["--speed", "nan"], "--speed"),
        (["--time-limit", "0"], "--time-limit"),
        (["--planner", "aqgt"], "aqgto"),
        (["--objective", "safe"], "safest"),
        (["--alternative", "1"], "ql_mopso"),
        (["--colour"], "--colour"),
        (["--out", "path.pgn"], ".png"),
    ],
)
def test_bad_arguments_are_invalid_input(tmp_path, words, cause):
    done = run("plan", write_mission(tmp_path), "--json", *words)
    assert (done.code, done.json["status"]) == (2, "invalid_input")
    assert cause in done.json["message"]


def test_a_missing_command_or_mission_is_named(tmp_path):
    assert run().code == 2 and "COMMAND" in run().err
    assert "MISSION" in run("plan", "--json").json["message"]
    assert "gone.yaml" in run("plan", tmp_path / "gone.yaml", "--json").json["message"]


@pytest.mark.parametrize("bad", ["path.kml", "path.plan", "folder.csv", "mission.yaml/path.csv"])
def test_outputs_are_checked_before_planning(tmp_path, bad):
    mission = write_mission(tmp_path, {"origin": None}, goal={"x": 50, "y": 0, "z": 20})  # planning would fail
    (tmp_path / "folder.csv").mkdir()
    done = run("plan", mission, "--json", "--out", tmp_path / "good.json", "--out", tmp_path / bad)
    assert done.json["status"] == "invalid_input" and not (tmp_path / "good.json").exists()


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_an_input_file_is_never_overwritten(tmp_path, link):
    trees, text = tmp_path / "trees.csv", "x,y,radius,height\n50,0,5,100\n"
    trees.write_text(text)
    target = tmp_path / "other.csv" if link else trees
    if link:
        link(trees, target)
    done = run("plan", write_mission(tmp_path, {"cylinders": "trees.csv"}), "--out", target)
    assert done.code == 2 and "overwrite" in done.err and trees.read_text() == text


def test_alternatives_are_listed_and_exported(tmp_path):
    words = "plan", write_mission(tmp_path), "--planner", "ql_mopso", "--time-limit", 60
    listed = run(*words, "--json").json["alternatives"]
    assert len(listed) > 1 and f" {len(listed)}  " in run(*words).out
    assert run(*words, "--alternative", len(listed), "--out", tmp_path / "last.json").code == 0
    assert json.loads((tmp_path / "last.json").read_text())["waypoints"] == listed[-1]["waypoints"]
    assert f"1 to {len(listed)}" in run(*words, "--alternative", len(listed) + 1).err


def test_example_writes_a_mission_that_plans(tmp_path):
    assert run("example", "orchard", "--out", tmp_path / "new").code == 0
    assert run("plan", tmp_path / "new" / "orchard.yaml", "--out", tmp_path / "world.sdf").code == 0
    assert "<sdf" in (tmp_path / "world.sdf").read_text()
    assert "orchard" in run("example", "orchid", "--out", tmp_path).err


def test_upload_refuses_a_bad_file_before_it_connects(tmp_path):
    (tmp_path / "cut.plan").write_text('{"fileType": "Pl')
    done = run("upload", tmp_path / "cut.plan")
    assert done.code == 2 and "cut.plan" in done.err


def test_names_cannot_steer_the_terminal(tmp_path):
    assert "\x1b" not in run("plan", tmp_path / "\x1b[2J.yaml").err


def test_a_closed_pipe_ends_quietly(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "plan", write_mission(tmp_path), "--json"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 141 and b"Error" not in done.stderr


def test_ctrl_c_ends_a_compilation_without_a_traceback(tmp_path):
    cold = os.environ | {"UAV_PLANNER_CACHE": str(tmp_path / "cache")}
    words = [*COMMAND, "plan", write_mission(tmp_path), "--json", "--out", tmp_path / "path.csv"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    heed = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}  # a background shell ignores it
    with subprocess.Popen(words, env=cold, **pipes, **heed) as process:
        assert "ompil" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert (process.returncode, json.loads(out)["status"], err) == (130, "cancelled", "")
    assert not (tmp_path / "path.csv").exists()


def test_a_plain_plan_imports_no_extra(tmp_path):
    mission = write_mission(tmp_path, {"origin": None})
    script = f"import sys, uav_planner.cli; uav_planner.cli.main(['plan', {str(mission)!r}]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "numba" in loaded and not {"matplotlib", "pyproj", "rasterio", "shapely", "mavsdk", "rclpy"} & set(loaded)


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "path.csv"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InvalidInput, match="No space"):
        write_atomically(path, "new")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_a_write_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "private.csv", tmp_path / "link.csv"
    path.touch(0o600)
    link.symlink_to(path)
    write_atomically(link, "new")
    assert link.is_symlink() and path.read_text() == "new" and path.stat().st_mode & 0o777 == 0o600


def test_the_readmes_examples_run(tmp_path):
    assert run_examples("README.md", tmp_path) == 2
