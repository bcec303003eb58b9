"""A plan as plain data: the object of `--json` and of a saved .json file."""

import json
import math
from dataclasses import asdict
from typing import Any

import numpy as np

from uav_planner.errors import PlanningError
from uav_planner.limits import Limits
from uav_planner.result import Plan
from uav_planner.world import World

VERSION = 1
SPEED = 5.0  # m/s; PX4's default for a multicopter in a mission, as are the three below
CLIMB_SPEED, DESCENT_SPEED = 3.0, 1.5
ACCELERATION = 3.0  # m/s^2


def flight_time(plan: Plan, speed: float = SPEED) -> float:
    """Estimated seconds: each leg at the speed that its slope allows, time lost in slowing for corners, and holds."""
    legs = np.diff(plan.waypoints, axis=0)
    legs = legs[legs.any(axis=1)]
    lengths = np.linalg.norm(legs, axis=1)
    seconds = np.max([lengths / speed, legs[:, 2] / CLIMB_SPEED, -legs[:, 2] / DESCENT_SPEED], axis=0)
    velocity = np.pad(legs / seconds[:, None], ((1, 1), (0, 0)))
    # Changing velocity by dv at a constant rate loses dv^2 / (2 a v): v / 2a for a start or a stop.
    lost = (np.diff(velocity, axis=0) ** 2).sum() / (2 * ACCELERATION * speed)
    return float(seconds.sum() + lost + sum(stop.hold_s for _, stop in plan.stops))


def stop_names(plan: Plan) -> list[str]:
    return ["start", *(f"via {index}" for index in range(1, len(plan.stops) - 1)), "goal"]


def summary(plan: Plan, speed: float = SPEED) -> dict[str, str]:
    """The figures of a plan, for people."""
    figures = plan.figures
    minutes, seconds = divmod(round(flight_time(plan, speed)), 60)
    place = ", ".join(f"{value:.1f}" for value in figures.min_clearance_at)
    rows = {
        "length": f"{figures.length_m:,.1f} m, {len(plan.waypoints)} waypoints",
        "flight time": f"about {f'{minutes} min ' if minutes else ''}{seconds} s at {speed:g} m/s",
        "least clearance": f"{figures.min_clearance_m:.2f} m at ({place})"
        if math.isfinite(figures.min_clearance_m)
        else "nothing is near",
        "above ground": "{:.1f} to {:.1f} m".format(*figures.agl_range_m) if figures.agl_range_m else "",
        "steepest climb": f"{figures.steepest_climb_deg:.1f} degrees",
        "sharpest turn": f"{figures.sharpest_turn_deg:.1f} degrees",
        "cost": f"{plan.cost:,.1f}",
    }
    return {name: text for name, text in rows.items() if text}


def alternative_rows(plan: Plan, speed: float = SPEED) -> list[list[str]]:
    """The Pareto set as a table for people, header first."""
    return [
        ["alternative", "total cost", "length (m)", "time (s)", "clearance (m)", "climb (deg)", "turn (deg)"],
        *(
            [
                str(index),
                f"{other.cost:.1f}",
                f"{other.length_m:.1f}",
                f"{flight_time(other, speed):.0f}",
                f"{other.min_clearance_m:.2f}",
                f"{other.figures.steepest_climb_deg:.1f}",
                f"{other.figures.sharpest_turn_deg:.1f}",
            ]
            for index, other in enumerate(plan.alternatives, 1)
        ),
    ]


def plan_record(plan: Plan, world: World, limits: Limits, speed: float = SPEED) -> dict[str, Any]:
    return {
        "version": VERSION,
        "status": "ok",
        "message": f"found a path of {plan.length_m:.1f} m",
        "warnings": list(plan.warnings),
        **_path_record(plan, world, speed),
        "origin": asdict(world.origin) if world.origin else None,
        "limits": asdict(limits),
        "stages": dict(plan.stages),
        "timing_ms": dict(plan.timing_ms),
        "alternatives": [_path_record(other, world, speed) for other in plan.alternatives],
    }


def _path_record(plan: Plan, world: World, speed: float) -> dict[str, Any]:
    return {
        "waypoints": plan.waypoints.tolist(),
        **({"geo": world.origin.to_geo(plan.waypoints).tolist()} if world.origin else {}),
        "stops": [{"waypoint": row, "yaw_deg": stop.yaw_deg, "hold_s": stop.hold_s} for row, stop in plan.stops],
        **asdict(plan.figures),
        "flight_time_s": flight_time(plan, speed),
        "cost": plan.cost,
        "terms": plan.terms._asdict(),
    }


def failure_record(error: PlanningError) -> dict[str, Any]:
    return {
        "version": VERSION,
        "status": error.status,
        "message": str(error),
        "warnings": [],
        "waypoints": [],
        **dict.fromkeys(("length_m", "min_clearance_m", "cost")),
        "stages": {},
        "timing_ms": {},
    }


def to_json(data: Any, indent: int | None = None) -> str:
    """Strict JSON, which has no NaN or Infinity: such a number is null."""
    return json.dumps(_plain(data), allow_nan=False, indent=indent) + "\n"


def _plain(data: Any) -> Any:
    if isinstance(data, np.ndarray | np.generic):
        data = data.tolist()
    if isinstance(data, dict):
        return {key: _plain(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_plain(value) for value in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data
