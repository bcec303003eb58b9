"""The hybrids beside mealpy's AGTO and pymoo's NSGA-II on the papers' protocols, all on our evaluator.

    .bench/swarms/bin/python benchmarks/protocols.py [--seeds N] [--json]     # swarm_peers.py says how to install

Times are CPU times, and every figure is a median over seeds. An invalid result costs infinity.
"""

import argparse
import json
import math

import numpy as np
from mealpy import AGTO
from swarm_peers import cpu_ms, mealpy_optimizer, pymoo_nsga2

from uav_planner.experiments import aqgto_paper, ql_mopso_paper
from uav_planner.experiments.problems import FarmProblem, ThreatProblem
from uav_planner.experiments.scenarios import scenario
from uav_planner.experiments.trials import hypervolume
from uav_planner.optimizers import PLANNERS

mealpy_agto = mealpy_optimizer(AGTO.OriginalAGTO, p1=0.03, p2=0.8, beta=3.0)


def run(optimizer, name, size, generations, seed, limit_ms=math.inf):
    place = scenario(name)
    problem = FarmProblem(place) if place.blocked is None else ThreatProblem(place)
    time_ms = cpu_ms(optimizer(problem, np.random.default_rng(seed), size, generations), limit_ms)
    valid = not place.planner.check(problem.with_ends(problem.best[None])[0]) and problem.best_rank[0] == 0
    return {
        "time_ms": time_ms,
        "evaluations": problem.evaluations,
        "cost": problem.best_rank[1] if valid else math.inf,
        "hypervolume": hypervolume(problem.paper_objectives(problem.front)) if len(problem.front) else 0.0,
    }


def medians(runs):
    return {key: float(np.median([result[key] for result in runs])) for key in runs[0]}


def compare(work, peer_name, name, size, ours, peer, seeds, equal_time=False):
    """`ours` and `peer` are each an optimizer and its generations. The sides take turns, after one run to warm up."""
    pairs = []
    for seed in [0, *seeds]:
        mine = run(ours[0], name, size, ours[1], seed)
        pairs.append((mine, run(peer[0], name, size, peer[1], seed, mine["time_ms"] if equal_time else math.inf)))
    mine, theirs = (medians(side) for side in zip(*pairs[1:], strict=True))
    speed_up = theirs["time_ms"] / mine["time_ms"]
    if equal_time:
        target, met = "hypervolume no less", mine["hypervolume"] >= theirs["hypervolume"]
    else:
        target, met = "10x faster, cost no worse", speed_up >= 10 and mine["cost"] <= theirs["cost"]
    sides = {"ours": mine, "theirs": theirs}
    return {"work": work, "peer": peer_name, **sides, "speed_up": speed_up, "target": target, "met": met}


def rows(seeds):
    size, generations = aqgto_paper.SIZE, aqgto_paper.GENERATIONS
    sides = (PLANNERS["aqgto"], generations), (mealpy_agto, generations // 2)  # it evaluates twice a generation
    for name in aqgto_paper.SCENARIOS:
        yield compare(f"AQGTO, {name}, equal evaluations", "mealpy AGTO", name, size, *sides, seeds)
    size, generations = ql_mopso_paper.SIZE, ql_mopso_paper.GENERATIONS
    sides = (PLANNERS["ql_mopso"], generations), (pymoo_nsga2, generations)
    yield compare("QL-MOPSO, equal evaluations", "pymoo NSGA-II", "threats", size, *sides, seeds)
    yield compare("QL-MOPSO, equal time", "pymoo NSGA-II", "threats", size, *sides, seeds, equal_time=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=11)
    parser.add_argument("--json", action="store_true", help="print one JSON object a row; an infinite cost is null")
    args = parser.parse_args()
    if not args.json:
        print("| Work | Peer | ms, ours / theirs | Evaluations | Cost | Hypervolume | Speed-up | Target | Met |")
        print("|" + " --- |" * 9)
    for row in rows(range(args.seeds)):
        if args.json:
            print(json.dumps(row).replace("Infinity", "null"), flush=True)
        else:
            both = zip(row["ours"].values(), row["theirs"].values(), strict=True)
            pairs = [f"{ours:.5g} / {theirs:.5g}" if ours or theirs else "-" for ours, theirs in both]
            verdict = f"{row['speed_up']:.1f}x", row["target"], "yes" if row["met"] else "no"
            print("| " + " | ".join([row["work"], row["peer"], *pairs, *verdict]) + " |", flush=True)


if __name__ == "__main__":
    main()
