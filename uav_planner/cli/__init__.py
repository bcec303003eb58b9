"""The `uav-planner` command."""

import sys
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    import argparse

    from uav_planner.errors import InvalidInput, PlanningError
    from uav_planner.io.mission import load_mission
    from uav_planner.io.record import failure_record, plan_record, to_json

    parser = argparse.ArgumentParser(prog="uav-planner")
    plan = parser.add_subparsers(required=True).add_parser("plan")
    plan.add_argument("mission")
    plan.add_argument("--planner")
    plan.add_argument("--objective")
    plan.add_argument("--seed", type=int)
    plan.add_argument("--json", action="store_true")
    args = parser.parse_args(argv)
    overrides = {name: value for name in ("planner", "objective", "seed") if (value := getattr(args, name)) is not None}
    try:
        mission = load_mission(args.mission)
        record = plan_record(mission.plan(**overrides), mission.world, mission.limits)
        code = 0
    except PlanningError as error:
        record, code = failure_record(error), 2 if isinstance(error, InvalidInput) else 1
    sys.stdout.write(to_json(record) if args.json else record["message"] + "\n")
    return code
