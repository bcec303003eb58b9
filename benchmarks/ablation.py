"""What each hybrid adds to route + polish, against the best cost that a hundred times its budget finds.

    python benchmarks/ablation.py MISSIONS_FOLDER [--seeds N] [--json]

A hybrid is given further seed routes, so "seeds" shows what those alone bring: the same plan with no generation.
Each figure is the percentage of route + polish's cost that is saved, the median over seeds.
"""

import argparse
import dataclasses
import json
from pathlib import Path

import numpy as np

import uav_planner
from uav_planner.stages.optimize import Effort

HYBRIDS = ("aqgto", "ql_mopso")
OBJECTIVES = ("balanced", "safest", "low_energy")
SMALL_GAP = 0.5  # percent; it counts as closed
BUDGET = 100


def no_generations(problem, rng, size, generations):
    problem.evaluate(problem.seeds.copy())
    yield


def ablate(mission, planner, objective, seeds):
    def plan(optimizer, **options):
        stops = mission.start, mission.goal, mission.via
        options.update(objective=objective, cruise_agl=mission.cruise_agl, time_limit=600)
        return planner.plan(*stops, planner=optimizer, **options)

    base = plan(None).cost
    seeded = plan(no_generations)
    row, windows = (
        {"seeds": 100 * (1 - seeded.cost / base)},
        max(seeded.stages["generations"], 1),
    )  # it yields once in each
    best = max(row["seeds"], 0.0)
    for name in HYBRIDS:
        plans = [plan(name, seed=seed) for seed in range(seeds)]
        savings = [100 * (1 - each.cost / base) for each in plans]
        row[name], row[f"{name}_generations"] = np.median(savings), np.median([p.stages["generations"] for p in plans])
        generations = int(BUDGET * row[f"{name}_generations"] / windows)
        long = dataclasses.replace(Effort(), generations=generations, patience=generations)
        best = max(best, *savings, 100 * (1 - plan(name, seed=seeds, effort=long).cost / base))
    closed = {f"{name}_closed": bool(best < SMALL_GAP or row[name] >= best / 2) for name in HYBRIDS}
    return {"gap": best, **row, **closed}


def rows(folder, seeds):
    for file in sorted(Path(folder).glob("*.yaml")):
        try:
            mission = uav_planner.load_mission(file)
            planner = uav_planner.Planner(mission.world, mission.limits)
            for objective in OBJECTIVES:
                yield {"mission": file.stem, "objective": objective, **ablate(mission, planner, objective, seeds)}
        except uav_planner.PlanningError as error:
            yield {"mission": file.stem, "status": error.status}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--json", action="store_true", help="print every case, one JSON object a line")
    args = parser.parse_args()
    cases, unplanned = [], []
    for row in rows(args.folder, args.seeds):
        (unplanned if "status" in row else cases).append(row)
        if args.json:
            print(json.dumps(row), flush=True)
    if args.json:
        return
    print("| Mission | Objective | Gap | Seeds | AQGTO | QL-MOPSO |\n" + "| --- " * 6 + "|")
    for row in cases:
        if row["gap"] >= SMALL_GAP:
            cells = [f"{row[name]:.2f}" + ("" if row[f"{name}_closed"] else " (missed)") for name in HYBRIDS]
            print(f"| {row['mission']} | {row['objective']} | {row['gap']:.2f} | {row['seeds']:.2f} | ", end="")
            print(" | ".join(cells) + " |")
    print(f"\n{sum(row['gap'] < SMALL_GAP for row in cases)} of {len(cases)} cases have a gap under {SMALL_GAP}%.")
    for name in HYBRIDS:
        print(f"{name} closes {sum(row[f'{name}_closed'] for row in cases)} of {len(cases)}.")
    print("No path:", ", ".join(f"{row['mission']} ({row['status']})" for row in unplanned) or "none")


if __name__ == "__main__":
    main()
