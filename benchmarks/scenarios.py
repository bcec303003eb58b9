"""Queries from each Moving AI scenario file (.scen, .3dscen) that lies beside a mission's map, from the shortest to
the longest. Each path must be valid, and no longer than the published lattice optimum; the exit code says so.
"""

import math
import sys

import numpy as np
from harness import arguments, cases, say, scenarios, settle, table, timed

from uav_planner import PlanningError


def solve(planner, query, args):
    """CPU ms, the length as a share of the optimum, and what is wrong."""
    start, goal, optimum = query[:3], query[3:6], query[6]
    try:
        ms, plan = timed(planner.plan, start, goal, planner=args.planner, objective=args.objective)
    except PlanningError as error:
        return math.nan, math.nan, error.status
    faults = [str(breach) for breach in planner.check(plan.waypoints)]
    if not np.allclose(plan.waypoints[[0, -1]], [start, goal]):
        faults.append("it does not join start and goal")
    if plan.length_m > optimum * (1 + 1e-5):  # some files give six digits
        faults.append(f"{plan.length_m:.3f} m, and the optimum is {optimum:.3f} m")
    return ms, plan.length_m / optimum, "; ".join(faults)


def rows(args):
    for file, case in {case.scenario_file(): case for case in cases(args) if case.scenario_file()}.items():
        planner, queries, results = case.planner(), scenarios(case), []
        queries = queries[queries[:, 6] > 0]
        for query in queries[np.unique(np.linspace(0, len(queries) - 1, args.queries).round().astype(int))]:
            results.append(solve(planner, query, args))
            if fault := results[-1][2]:
                say(f"{case.name}, {query[:3].tolist()} to {query[3:6].tolist()}: {fault}")
        times, shares, faults = zip(*results, strict=True)
        lengths = (f"{share:.4f}" for share in np.nanpercentile(shares, [50, 100]))
        yield file.name, len(results), *lengths, *np.nanpercentile(times, [50, 95, 100]), sum(map(bool, faults))


def main():
    parser = arguments(__doc__)
    parser.add_argument("--queries", type=int, default=200, help="from each file")
    parser.add_argument("--planner", default="aqgto")
    parser.add_argument("--objective", default="shortest")
    args = parser.parse_args()
    settle()
    if not (results := list(rows(args))):
        sys.exit("no mission has a scenario file beside its map; see docs/performance.md")
    header = "File", "Queries", "Length / optimum, median", "Worst", "Median, ms", "95%", "Slowest", "Failures"
    print(table(header, results))
    sys.exit(any(row[-1] for row in results))


if __name__ == "__main__":
    main()
