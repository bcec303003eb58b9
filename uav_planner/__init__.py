"""A global 3D path planner for drones. Nothing here imports ROS."""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

# colcon generates uav_planner.msg and uav_planner.action in another folder.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.1.0"

from uav_planner.errors import (
    Cancelled,
    GoalBlocked,
    GoalOutside,
    InvalidInput,
    NoPath,
    PlanningError,
    StartBlocked,
    StartOutside,
    Timeout,
)
from uav_planner.limits import Limits, Stop
from uav_planner.result import Breach, Figures, Plan
from uav_planner.world import Agl, Bounds, Boxes, Elevation, Lattice, Occupancy, Origin, Points, World, Zone

if TYPE_CHECKING:
    from uav_planner.io.mission import Mission, load_mission
    from uav_planner.planner import Planner

# These load numba or PyYAML, which importing a message type or asking for --help should not wait for.
_LAZY = {"Planner": "planner", "Mission": "io.mission", "load_mission": "io.mission"}

__all__ = [
    "Agl", "Bounds", "Boxes", "Breach", "Cancelled", "Elevation", "Figures", "GoalBlocked", "GoalOutside",
    "InvalidInput", "Lattice", "Limits", "Mission", "NoPath", "Occupancy", "Origin", "Plan", "Planner",
    "PlanningError", "Points", "StartBlocked", "StartOutside", "Stop", "Timeout", "World", "Zone", "load_mission",
    "plan",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)


def plan(mission: "Mission", **overrides: Any) -> Plan:
    """Plan a mission in one call. Keywords are those of `Planner.plan`, and win over the mission's."""
    return mission.plan(**overrides)
