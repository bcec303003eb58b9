"""Flights in Gazebo through the real nodes: random worlds, and any missions given. Run it by `make bench-sim`.

Every figure comes from the simulator's ground truth, in simulated time, so it needs no quiet machine.
"""

import argparse
import sys
import tempfile
from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO
from pathlib import Path

import numpy as np
import rasterio
import yaml
from PIL import Image
from support.flying import flight

from uav_planner import Planner, PlanningError, load_mission
from uav_planner.limits import TRACKING_ERROR

SIDE = 100


def trees(rng, folder):
    rows = rng.uniform((0, 0, 0.3, 6), (SIDE, SIDE, 3, 30), size=(70, 4)).round(2).tolist()
    return {"cylinders": [dict(zip(("x", "y", "radius", "height"), row, strict=True)) for row in rows]}


def buildings(rng, folder):
    pixels = np.full((SIDE, SIDE), 254, dtype=np.uint8)
    for row, col, rows, cols in rng.integers((0, 0, 2, 2), (SIDE, SIDE, 22, 22), size=(14, 4)):
        pixels[row : row + rows, col : col + cols] = 0
    Image.fromarray(pixels).save(folder / "map.pgm")
    about = {"resolution": 1.0, "origin": [0, 0, 0], "negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.25}
    (folder / "map.yaml").write_text(yaml.safe_dump({"image": "map.pgm", **about}))
    return {"occupancy": {"file": "map.yaml", "height": int(rng.choice([8, 40]))}}


def hills(rng, folder):
    x, y = np.meshgrid(*[np.arange(-SIDE, SIDE, 2.0)] * 2)
    heights = sum(2.5 * np.sin(a * x + b * y + 60 * c) for a, b, c in rng.uniform(-0.1, 0.1, size=(5, 3)))
    place = {"crs": "EPSG:32632", "transform": rasterio.Affine(2, 0, 499_900, 0, -2, 5_200_100)}
    with rasterio.open(folder / "dem.tif", "w", "GTiff", SIDE, SIDE, 1, dtype="float32", **place) as dem:
        dem.write((heights + 400).astype(np.float32), 1)
    zone = rng.uniform(30, 50, size=2) + np.array([(0, 0), (20, 3), (8, 8), (2, 20)])
    return {
        "elevation": "dem.tif",
        "zones": [{"polygon": zone.tolist()}],
        "cylinders": trees(rng, folder)["cylinders"][:20],
    }


KINDS = (trees, buildings, hills)


def random_mission(seed, folder):
    """Drawn again until it has a path."""
    rng, path = np.random.default_rng(seed), folder / "mission.yaml"

    def place(low, high, agl):
        x, y = rng.uniform(low, high, size=2).round(1).tolist()
        return {"x": x, "y": y, "agl": agl}

    while True:
        limits = {"clearance": float(rng.choice([1, 2, 3])), "min_agl": 4, "max_agl": int(rng.choice([9, 20]))}
        if rng.random() < 0.3:
            limits["max_climb_deg"] = 15
        via = [place(10, 90, 6) for _ in range(rng.integers(3))]
        if via and rng.random() < 0.5:
            via[0] |= {"yaw_deg": int(rng.integers(-180, 180)), "hold_s": 2}
        start, goal = place(6, 20, int(rng.choice([0, 6]))), place(80, 94, int(rng.choice([0, 7])))
        world = KINDS[seed % len(KINDS)](rng, folder)
        objective = str(rng.choice(["balanced", "shortest"]))
        mission = {"world": world, "start": start, "via": via, "goal": goal, "limits": limits, "objective": objective}
        path.write_text(yaml.safe_dump(mission))
        try:
            mission = load_mission(path)
            plan = mission.plan(Planner(mission.world, replace(mission.limits, margin=TRACKING_ERROR)))
        except PlanningError:
            continue
        if plan.min_clearance_m >= mission.limits.clearance:  # or it starts inside a limit, and must escape
            return path


def fly(name, mission, folder):
    logs = StringIO()
    try:
        with redirect_stdout(logs), flight(mission, folder) as flown:
            flown.run(flown.ended, limit_s=7200)
    except AssertionError as error:
        print(f"{logs.getvalue()}| {name} | did not arrive: {error} |", flush=True)
        return None
    verdict = flown.judge()
    spare = verdict.clearance - flown.mission.limits.clearance
    figures = f"{verdict.seconds:.0f} | {verdict.top_speed:.2f} | {verdict.cross_track:.3f} | {spare:.2f}"
    print(f"| {name} | {len(flown.paths)} | {figures} | {', '.join(verdict.faults) or 'none'} |", flush=True)
    return verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("missions", nargs="*", type=Path)
    parser.add_argument("--flights", type=int, default=30, help="how many random worlds")
    parser.add_argument("--seed", type=int, default=0, help="of the first")
    args = parser.parse_args()
    print("| Flight | Paths | Time (s) | Top speed (m/s) | Cross-track (m) | Spare clearance (m) | Faults |")
    print("|---" * 7 + "|")
    verdicts = []
    for job in (*range(args.seed, args.seed + args.flights), *args.missions):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            if isinstance(job, Path):
                verdicts.append(fly(job.stem, job.resolve(), folder))
            else:
                verdicts.append(fly(f"{KINDS[job % len(KINDS)].__name__} {job}", random_mission(job, folder), folder))
    clean = sum(bool(verdict and not verdict.faults) for verdict in verdicts)
    worst = max((verdict.cross_track for verdict in verdicts if verdict), default=np.nan)
    print(
        f"\n{clean} of {len(verdicts)} flights arrived without a fault; the worst cross-track error was {worst:.2f} m"
    )
    return clean < len(verdicts)


if __name__ == "__main__":
    sys.exit(main())
