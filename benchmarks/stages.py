"""The time of each stage on each mission of a folder, with the mission's own settings. Medians over seeds."""

import numpy as np
from harness import arguments, cases, say, settle, table

from uav_planner import PlanningError

STAGES = ("first_path", "route", "optimize", "polish", "verify", "plan")


def rows(args):
    for case in cases(args):
        planner, options = case.planner(), {"planner": args.planner} if args.planner else {}
        try:
            plans = [case.mission.plan(planner, seed=seed, **options) for seed in [0, *range(args.seeds)]][1:]
        except PlanningError as error:
            say(f"{case.name}: {error.status}")
            continue
        runs = [[*(plan.timing_ms[stage] for stage in STAGES), plan.stages["generations"]] for plan in plans]
        yield case.name, case.load_ms, case.prepare_ms(), *np.median(runs, axis=0)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--planner", help="in place of each mission's")
    args = parser.parse_args()
    settle()
    header = "Mission", "Read, ms", "Prepare", "First path", "Route", "Optimize", "Polish", "Verify", "Whole plan"
    print(table((*header, "Generations"), rows(args)))


if __name__ == "__main__":
    main()
