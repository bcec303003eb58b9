"""`uav-planner check`."""

import argparse
import contextlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from uav_planner.arrays import number
from uav_planner.cli.answer import Answer, ending_on_interrupt
from uav_planner.errors import InvalidInput
from uav_planner.io.corners import SHAPE_LIMITS
from uav_planner.io.judge import DEFAULT_RADIUS, Finding, Route, confirmed, findings
from uav_planner.io.mission import load_mission
from uav_planner.io.record import VERSION
from uav_planner.limits import TRACKING_ERROR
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
        if "margin" not in mission.stated_limits and all(_beside_short_leg(finding, route) for finding in found):
            # An export adds a margin. A start or goal inside it gets an escape or a descent, free of the angle limits.
            with contextlib.suppress(InvalidInput):  # the band has no room for that margin
                found = confirmed(found, planner, route, TRACKING_ERROR)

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


def _beside_short_leg(finding: Finding, route: Route) -> bool:
    limit, leg = finding.breach.limit, finding.breach.leg
    first = leg - 1 if limit == "max_turn_deg" else leg
    lengths = np.linalg.norm(np.diff(route.waypoints[first : leg + 2], axis=0), axis=1)
    return limit in SHAPE_LIMITS and lengths.min() <= 4 * TRACKING_ERROR


def _record(finding: Finding, world: World) -> dict[str, Any]:
    geo = {"geo": world.origin.to_geo(finding.breach.at)} if world.origin else {}
    return {**asdict(finding.breach), **geo, "message": str(finding)}
