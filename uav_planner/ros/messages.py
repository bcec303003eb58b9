"""Goals from messages, and plans to messages."""

import math
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from std_msgs.msg import Header
from transforms3d.quaternions import axangle2quat

from uav_planner.arrays import Array, Floats
from uav_planner.limits import Stop
from uav_planner.msg import PathFigures, PathStop
from uav_planner.result import Plan
from uav_planner.ros.frames import Frames, vector, yaw_of
from uav_planner.ros.goals import Goal

MAX_POSES = 20_000  # a finer path_spacing is widened to this many, which take a quarter of a second to send


def stop_from_pose(message: Any, frames: Frames, name: str, use_yaw: bool = True, hold_s: float = 0.0) -> Stop:
    pose = frames.pose(message.header, message.pose, name)
    return Stop(pose[0, 3], pose[1, 3], pose[2, 3], math.degrees(yaw_of(pose)) if use_yaw else None, hold_s)


def goal_from_pose(message: Any, frames: Frames, goal_agl: float | None) -> Goal:
    """RViz's goal tool always sends z = 0, which therefore means `goal_agl` above the ground."""
    above_ground = message.pose.position.z == 0
    return Goal(stop_from_pose(message, frames, "the goal"), above="ground" if above_ground else None, agl=goal_agl)


def goal_from_click(message: Any, frames: Frames, goal_agl: float | None) -> Goal:
    point = np.append(vector(message.point, "the clicked point"), 1)
    x, y, z, _ = frames.transform(message.header, "the clicked point") @ point
    return Goal(Stop(x, y, z), above="point", agl=goal_agl)


def figures_message(plan: Plan) -> PathFigures:
    figures = plan.figures
    return PathFigures(
        length_m=float(figures.length_m),
        min_clearance_m=float(figures.min_clearance_m),
        steepest_climb_deg=float(figures.steepest_climb_deg),
        sharpest_turn_deg=float(figures.sharpest_turn_deg),
        cost=float(plan.cost),
        planning_ms=float(plan.timing_ms.get("plan", 0.0)),
    )


def pose_indices(plan: Plan, spacing: float) -> Array:
    """Where each waypoint is among the poses. Poses are only added along the legs, so the path stays the same."""
    lengths = np.linalg.norm(np.diff(plan.waypoints, axis=0), axis=1)
    step = max(spacing, lengths.sum() / MAX_POSES) if spacing else math.inf
    return np.append(0, np.maximum(np.ceil(lengths / step), 1).cumsum()).astype(int)


def stop_messages(plan: Plan, spacing: float) -> list[PathStop]:
    indices = pose_indices(plan, spacing)
    return [
        PathStop(
            index=int(indices[row]),
            yaw=math.nan if stop.yaw_deg is None else math.radians(stop.yaw_deg),
            hold_s=stop.hold_s,
        )
        for row, stop in plan.stops[1:]
    ]


def path_message(plan: Plan, header: Header, spacing: float) -> Path:
    """Each pose faces along the path, and the last as the goal does."""
    indices, headings = pose_indices(plan, spacing), _headings(plan.waypoints)
    goal_yaw = plan.stops[-1][1].yaw_deg
    headings = np.append(headings, headings[-1] if goal_yaw is None else math.radians(goal_yaw))
    quaternions = [axangle2quat((0, 0, 1), heading).tolist() for heading in headings]
    every = np.arange(indices[-1] + 1)
    positions = np.column_stack([np.interp(every, indices, axis) for axis in plan.waypoints.T])
    path = Path(header=header)
    for place, leg in zip(positions.tolist(), np.searchsorted(indices, every, "right") - 1, strict=True):
        pose = PoseStamped(header=header)
        position, orientation = pose.pose.position, pose.pose.orientation
        position.x, position.y, position.z = place
        orientation.w, orientation.x, orientation.y, orientation.z = quaternions[leg]
        path.poses.append(pose)
    return path


def _headings(waypoints: Floats) -> Floats:
    """Of each leg. A vertical one takes the heading of the next that has one, or else of the last."""
    east, north, _ = np.diff(waypoints, axis=0).T
    level = np.flatnonzero(np.hypot(east, north) > 1e-6)
    if not level.size:
        return np.zeros(len(east))
    return np.arctan2(north, east)[level[np.searchsorted(level, np.arange(len(east))).clip(max=level.size - 1)]]
