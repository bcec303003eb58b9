"""`uav-planner check`."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any

from uav_planner.arrays import number
from uav_planner.cli.answer import Answer, ending_on_interrupt
from uav_planner.io.judge import DEFAULT_RADIUS, Finding, findings
from uav_planner.io.mission import load_mission
from uav_planner.io.record import VERSION
from uav_planner.world import World

MOST_LINES = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("mission", metavar="MISSION", type=Path, help="the mission file that gives the world and the limits")
    add("path", metavar="PATH", type=Path, help="a .json, .csv, .plan or .waypoints file")
    add("--json", action="store_true", help="print one JSON object, on failure too")
    purpose = f"the vehicle's NAV_ACC_RAD, for mission items without a radius (default: {DEFAULT_RADIUS:g})"
    add("--acceptance-radius", metavar="M", type=float, default=DEFAULT_RADIUS, help=purpose)


def run(args: argparse.Namespace) -> Answer:
    with ending_on_interrupt(args.json):
        from uav_planner.io.paths import read_route
        from uav_planner.planner import Planner

        radius = number(args.acceptance_radius, "--acceptance-radius", 0.01, 1000)
        mission = load_mission(args.mission, need_stops=False)
        route = read_route(args.path, mission.world, radius)
        planner = Planner(mission.world, mission.limits)
        found, figures = findings(planner, route), planner.measure(route.waypoints)

    warnings, lines = route.warnings, []
    size = f"{figures.length_m:,.1f} m, {len(route.waypoints)} waypoints"
    if found:
        broken = ", ".join(dict.fromkeys(finding.breach.limit for finding in found))
        status, message = "broken", f"{args.path} breaks {broken} ({size})"
        worst = sorted(found, key=lambda finding: -finding.breach.excess)[:MOST_LINES]
        lines = [message, *(f"  {finding}" for finding in found if finding in worst)]
        if len(found) > MOST_LINES:
            lines.append(f"  and {len(found) - MOST_LINES} smaller breaches, which --json lists")
        warnings = [*warnings, route.unjudged] if route.unjudged else warnings
    elif route.unjudged:
        status, message = "invalid_input", f"{args.path}: {route.unjudged} (the path up to it keeps every limit)"
    else:
        status, message = "ok", f"{args.path} keeps every limit ({size})"
        lines = [message]
        if figures.min_clearance_m < mission.limits.clearance - 1e-3:
            warnings = [*warnings, f"it begins {figures.min_clearance_m:.2f} m from a solid, and only moves away"]
    record = {"version": VERSION, "status": status, "message": message, "warnings": warnings, **asdict(figures)}
    return Answer("\n".join(lines), record | {"breaches": [_record(finding, mission.world) for finding in found]})


def _record(finding: Finding, world: World) -> dict[str, Any]:
    geo = {"geo": world.origin.to_geo(finding.breach.at)} if world.origin else {}
    return {**asdict(finding.breach), **geo, "message": str(finding)}
