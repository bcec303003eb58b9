"""`uav-planner plan`."""

import argparse
import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from uav_planner.arrays import number, unknown_name
from uav_planner.cli.answer import Answer, ending_on_interrupt
from uav_planner.errors import InvalidInput, PlanningError
from uav_planner.io.export import AUTOPILOT_SUFFIXES, SUFFIXES, check_format, render
from uav_planner.io.files import check_writable, write_atomically
from uav_planner.io.mission import Mission, load_mission
from uav_planner.io.record import SPEED, alternative_rows, plan_record, summary
from uav_planner.limits import TRACKING_ERROR
from uav_planner.objectives import OBJECTIVES
from uav_planner.result import Plan

if TYPE_CHECKING:
    from uav_planner.planner import Planner

WORLD_SUFFIX = ".sdf"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("mission", metavar="MISSION", type=Path, help="a mission file; `uav-planner example` writes one")
    add("--planner", metavar="NAME", help="aqgto, ql_mopso, or one of the papers' baselines")
    add("--objective", metavar="NAME", help=", ".join(OBJECTIVES))
    add("--seed", metavar="N", type=int, help="the same mission and seed give the same path")
    add("--time-limit", metavar="SECONDS", type=float, help="then the best valid path so far is the result")
    add("--json", action="store_true", help="print one JSON object, on failure too")
    suffixes = " ".join((*SUFFIXES, WORLD_SUFFIX))
    add("--out", metavar="FILE", type=Path, action="append", default=[], help=f"may be repeated: {suffixes}")
    add("--alternative", metavar="N", type=int, help="take this path of the Pareto set that ql_mopso lists")
    add("--amsl", action="store_true", help="an autopilot mission's heights are above sea level, not above home")
    add("--speed", metavar="M/S", type=float, help=f"for the flight time (default: {SPEED:g}) and autopilot missions")


def run(args: argparse.Namespace) -> Answer:
    speed = None if args.speed is None else number(args.speed, "--speed", 0.1, 100)
    outputs: list[Path] = list(dict.fromkeys(args.out))
    with ending_on_interrupt(args.json):
        for path in outputs:
            if path.suffix.lower() not in (*SUFFIXES, WORLD_SUFFIX):
                raise InvalidInput(f"--out {path}: {unknown_name('suffix', path.suffix, (*SUFFIXES, WORLD_SUFFIX))}")
            check_writable(path)
        mission = load_mission(args.mission)
        _spare_inputs(outputs, mission)
        exports = [path for path in outputs if path.suffix.lower() != WORLD_SUFFIX]
        suffixes = {check_format(path, mission.world, amsl=args.amsl) for path in exports}
        planner, plan = _plan(mission, args, for_autopilot=not suffixes.isdisjoint(AUTOPILOT_SUFFIXES))
        # All are made before any is written, so that a refusal leaves no mixture of old and new files.
        options = {"title": args.mission.stem, "speed": speed, "amsl": args.amsl, "least_margin": 0}
        rendered = {path: render(path, plan, planner, **options) for path in exports}

    for path in outputs:
        if path not in rendered:
            from uav_planner.flight.sdf import write_world

            write_world(path, mission.world, plan)
    record = plan_record(plan, planner.world, planner.limits, speed or SPEED)
    for path, (content, warnings) in rendered.items():
        write_atomically(path, content)
        record["warnings"] += [warning for warning in warnings if warning not in record["warnings"]]
    return Answer(_text(plan, planner, speed or SPEED, outputs), record)


def _spare_inputs(outputs: list[Path], mission: Mission) -> None:
    for path in outputs:
        if path.exists() and any(map(path.samefile, mission.files)):
            raise InvalidInput(f"--out {path} would overwrite a file that the mission reads; choose another name")


def _plan(mission: Mission, args: argparse.Namespace, for_autopilot: bool) -> tuple["Planner", Plan]:
    from uav_planner.planner import Planner

    overrides = {name: getattr(args, name) for name in ("planner", "objective", "seed", "time_limit")}
    overrides = {name: value for name, value in overrides.items() if value is not None}
    if args.planner:
        overrides["planner"] = args.planner.lower().replace("-", "_")
    number(overrides.get("seed", 0), "--seed", 0, 2**53)
    number(overrides.get("time_limit", 1), "--time-limit", 1e-6, math.inf)

    adds_margin = for_autopilot and "margin" not in mission.stated_limits
    try:
        limits = replace(mission.limits, margin=TRACKING_ERROR) if adds_margin else mission.limits
        planner = Planner(mission.world, limits)
        plan = mission.plan(planner, **overrides)
    except PlanningError as error:
        if adds_margin and (not isinstance(error, InvalidInput) or "margin" in str(error)):
            hint = f"an autopilot mission has a margin of {TRACKING_ERROR:g} m unless the limits set another"
            raise type(error)(f"{error} ({hint})") from None
        raise
    return planner, plan if args.alternative is None else _alternative(plan, args.alternative)


def _alternative(plan: Plan, index: int) -> Plan:
    if not plan.alternatives:
        raise InvalidInput("this plan has no alternatives; only a multi-objective planner, such as ql_mopso, has any")
    if not 1 <= index <= len(plan.alternatives):
        raise InvalidInput(f"--alternative is {index}; choose from 1 to {len(plan.alternatives)}")
    chosen = plan.alternatives[index - 1]
    own = {name: getattr(chosen, name) for name in ("waypoints", "stops", "cruise", "figures", "terms", "cost")}
    return replace(plan, **own)


def _text(plan: Plan, planner: "Planner", speed: float, outputs: list[Path]) -> str:
    rows = summary(plan, speed)
    if planner.limits.margin:
        rows["margin"] = f"{planner.limits.margin:g} m, kept on top of the limits"
    rows["planned in"] = "{plan:.1f} ms, after {prepare:.1f} ms of preparation".format(**plan.timing_ms)
    lines = [f"{name:<17}{text}" for name, text in rows.items()]
    if plan.alternatives:
        header, *alternatives = alternative_rows(plan, speed)
        lines += ["", "  ".join(header)]
        lines += ["  ".join(map(str.rjust, row, map(len, header))) for row in alternatives]
        lines += ["take one with --alternative N", ""]
    return "\n".join(lines + [f"wrote {path}" for path in outputs]).rstrip()
