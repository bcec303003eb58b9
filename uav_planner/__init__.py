"""A global 3D path planner for drones. Nothing here imports ROS."""

import pkgutil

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
