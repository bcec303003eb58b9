"""The planner beside its peers, on one core. `make bench` installs them and runs this; see docs/performance.md.

Each part's results are kept in the output folder, so the report is whole after a run of some parts.
"""

import json
import math
import os
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import versus_grids
import versus_ompl
from harness import PEERS, arguments, say, settle, table


def protocols(args):
    command = [PEERS / "swarms/bin/python", Path(__file__).with_name("protocols.py"), "--json", f"--seeds={args.seeds}"]
    # Another NumPy needs kernels of its own.
    environment = os.environ | {"UAV_PLANNER_CACHE": str(PEERS / "swarms/kernels")}
    for line in subprocess.check_output(command, text=True, env=environment).splitlines():
        row = json.loads(line)
        sides = row["ours"], row["theirs"]
        measure = "hypervolume" if "hypervolume" in row["target"] else "cost"
        remarks = "{} {:.5g}, its {:.5g}".format(
            measure, *(math.inf if s[measure] is None else s[measure] for s in sides)
        )
        yield row["work"], row["peer"], *(side["time_ms"] for side in sides), row["target"], remarks, row["met"]


PARTS = {
    "ompl": versus_ompl.measure,
    "city": versus_grids.city,
    "voxels": versus_grids.voxels,
    "protocols": protocols,
    "prepare": versus_grids.prepare,
    "replan": versus_grids.replan,
    "process": versus_grids.process,
}


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "scipy"))
    return f"One core of {model[1] if model else platform.machine()}; Python {platform.python_version()}, {libraries}."


def report(folder):
    results = {part: json.loads(file.read_text()) for part in PARTS if (file := folder / f"{part}.json").exists()}
    races = results.pop("ompl", [])
    rows = [*versus_ompl.summary(races), *(row for rows in results.values() for row in rows)]
    summary = table(
        ("Work", "Peer", "Ours, ms", "Peer, ms", "Speed-up", "Target", "Remarks", "Result"),
        [(*row[:4], row[3] / row[2], *row[4:6], "met" if row[6] else "**missed**") for row in rows],
    )
    (folder / "targets.md").write_text(f"{machine()}\n\n{summary}")
    if races:
        (folder / "queries.md").write_text(versus_ompl.details(races))
        versus_ompl.plot(races, folder / "cost-against-time.png")
    print(f"{summary}\nThe tables and the plot are in {folder}.")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=list(PARTS), help="the rows to measure")
    parser.add_argument("--seeds", type=int, default=5, help="runs behind each median")
    parser.add_argument("--cap", type=float, default=10, help="seconds for a mission; a random query has a fifth")
    parser.add_argument("--random", type=int, default=2, help="random queries on each map, against OMPL")
    parser.add_argument("--long", type=int, default=20, help="long queries on a city map; a voxel map has a quarter")
    parser.add_argument("--seed", type=int, default=0, help="for drawing queries")
    parser.add_argument("--out", type=Path, default=Path("out/bench"))
    args = parser.parse_args()
    if not (PEERS / "driver").exists():
        sys.exit("the peers are not installed; run `make peers`")
    settle()
    args.out.mkdir(parents=True, exist_ok=True)
    for part in args.parts:
        say(f"== {part}")
        (args.out / f"{part}.json").write_text(json.dumps(list(PARTS[part](args))))
    report(args.out)


if __name__ == "__main__":
    main()
