"""Cut, mutated and oversized files end in InvalidInput, in a process whose memory is capped.

For a longer campaign: PYTHONPATH=test python test/inputs/test_damaged_files.py FOLDER ROUNDS SEED
"""

import contextlib
import os
import re
import resource
import subprocess
import sys
import warnings
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from support import mission_files as files
from support.commands import run, write_mission

from uav_planner import InvalidInput, PlanningError
from uav_planner.io.examples import write_example
from uav_planner.io.mission import load_mission

HEADROOM = 700 * 2**20
WORDS = [b"", b"0", b"-1", b"nan", b"1e999", b"4294967295", b"49999999", b"[]", b"{}", b"null", b'""', b"\n", b"*a"]


def samples(folder):
    """Each valid map or mission, with what reads it."""
    points = np.random.default_rng(0).uniform(0, 50, (30, 3)).round(2)
    utm = np.array([*files.projected(32632, 0, 0), 0])
    field = files.ring(0, 0, 100, 50)
    contents = {
        "points": {
            **{f"{kind}.pcd": files.pcd(points, kind) for kind in ("ascii", "binary", "binary_compressed")},
            **{f"{kind}.ply": files.ply(points, kind) for kind in ("ascii", "binary_little_endian")},
            "a.xyz": "x y z\n" + "".join("{} {} {}\n".format(*point) for point in points),
            "a.bt": files.octomap({(i, i % 3, -i): i % 2 for i in range(9)}),
        },
        "cylinders": {"a.csv": 'Trees\nname;lat;lon;radius (m);height\n"a";46,8;9,84;1;2\nb;46,801;9,841;3;4\n'},
        "zones": {
            "a.plan": files.fence([(field, False)], [(9, 9, 5, False)]),
            "a.geojson": files.geojson(("Polygon", [field]), ("Point", field[0]), properties={"radius": 4}),
            "a.kml": files.kml(field, files.ring(1, 1, 2, 2)),
        },
    }
    layers = [(kind, name, name) for kind, named in contents.items() for name in named]
    for kind, name, _ in layers:
        data = contents[kind][name]
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    with zipfile.ZipFile(folder / "a.kmz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(folder / "a.kml", "doc.kml")
    files.write_map(folder, points.astype(int) * 5)
    files.write_dem(folder / "a.tif", points.astype(np.float32), 32632, utm)
    for name, version in [("a.las", "1.2"), ("a.laz", "1.4"), ("b.laz", "1.2")]:
        layers.append(("points", files.write_survey(folder / name, points + utm, 32632, version), name))
    layers += [("zones", "a.kmz", "a.kmz"), ("elevation", "a.tif", "a.tif")]
    layers += [("occupancy", "map.yaml", name) for name in ("map.yaml", "map.png")]
    for kind, named, damaged in layers:
        mission = folder / f"{damaged}.yaml"
        mission.write_text(f"world: {{{kind}: {{file: {named}{', keep: out' * (kind == 'zones')}}}}}")
        yield folder / damaged, partial(load_mission, mission, need_stops=False)
    yield (example := write_example("row_crop", folder)), partial(load_mission, example)


def paths(folder):
    """Each kind of path, with what checks it."""
    mission = write_mission(folder, {"zones": [{"polygon": [[0, 60], [9, 60], [9, 70]]}]})
    for suffix in ("json", "csv", "plan", "waypoints"):
        path = folder / f"path.{suffix}"
        assert run("plan", mission, "--speed", 4, "--out", path).code == 0
        yield path, lambda path=path: run("check", mission, path, "--json").json["status"] != "invalid_input"


def damage(data, rng):
    at = rng.integers(min(len(data), rng.choice([400, 10**9])))
    words = list(re.finditer(rb"[-\w.]+", data))
    word = words[rng.integers(len(words))]
    return [
        data[:at],
        data[:at] + data[at + rng.integers(1, 30) :],
        data[:at] + rng.bytes(1) + data[at + 1 :],
        data[:at] + b"\xff\xff\xff\x7f" + data[at + 4 :],
        data[: word.start()] + WORDS[rng.integers(len(WORDS))] + data[word.end() :],
    ][rng.integers(5)]


def oversized(folder):
    """Small files that ask for much, each with the cause that the refusal must name."""
    bomb = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))
    files.write_map(folder, [[0]], image="huge.pgm")
    (folder / "huge.pgm").write_bytes(b"P5 13000 13000 255\n")
    (folder / "huge.pcd").write_text("FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS 999999999\nDATA binary\n")
    (folder / "deep.json").write_text("[" * 1_000_000)
    with zipfile.ZipFile(folder / "huge.kmz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("doc.kml", b" " * 40_000_000)
    place = {"transform": files.rasterio.Affine(1, 0, 0, 0, -1, 9), "sparse_ok": True, "tiled": True}
    files.rasterio.open(folder / "huge.tif", "w", "GTiff", 50_000, 50_000, 1, dtype="float32", **place).close()
    return {
        bomb: "more than 1,000,000 values",
        "world: " + "[" * 1_000_000: "nested|nesting",
        "#" * 17_000_000: "limit of 16 MB",
        "world: {occupancy: map.yaml}": "crop the map",
        "world: {points: huge.pcd}": "states 999,999,999 points",
        "world: {elevation: huge.tif}": "2,500,000,000 cells",
        "world: {zones: {file: deep.json, keep: in}}": "recursion",
        "world: {zones: {file: huge.kmz, keep: in}}": "unpacked",
    }


def campaign(folder, rounds, seed):
    pairs = [*samples(folder), *paths(folder)]
    assert all(read() for _, read in pairs)
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + HEADROOM,) * 2)
    warnings.simplefilter("error", RuntimeWarning)
    for path, read in pairs:
        whole, rng, accepted = path.read_bytes(), np.random.default_rng(seed), 0
        for _ in range(rounds):
            path.write_bytes(damage(whole, rng))
            with contextlib.suppress(PlanningError):
                accepted += bool(read())
        assert accepted < rounds, path
        path.write_bytes(whole)
        print(path.name, "refused", rounds - accepted, "of", rounds, flush=True)
    for text, cause in oversized(folder).items():
        (folder / "large.yaml").write_text(text)
        with pytest.raises(InvalidInput, match=cause):
            load_mission(folder / "large.yaml", need_stops=False)


def test_damaged_and_oversized_files_are_refused(tmp_path):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, __file__, tmp_path, "100", "0"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr[-3000:]


if __name__ == "__main__":
    campaign(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
