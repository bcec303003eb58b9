"""`make demo`: starts the planner node on the built-in orchard, sends it a goal, and draws the Path that comes back."""

import os
import sys
import tempfile

import rclpy
from support.launching import isolate, launch
from support.ros_client import Client, points_of, stamped

from uav_planner import Plan
from uav_planner.io.export import export
from uav_planner.objectives import Terms
from uav_planner.planner import Planner, warm_up
from uav_planner.ros.settings import open_mission


def main(picture):
    warm_up(print)  # the node then finds its kernels compiled
    mission = open_mission("orchard")
    isolate(domain=1 + os.getpid() % 50)
    rclpy.init()
    with tempfile.TemporaryDirectory() as logs, launch("demo.launch.xml", logs, rviz="false"), Client("") as client:
        client.ready()
        client.diagnostic("odom", lambda entry: entry.message == "in use")
        client.set(goal_agl=0.0)  # so that z = 0 is a landing
        client.send("goal_pose", stamped(*mission.goal))
        status = client.expect("ok", where=lambda status: not status.message)
        points, figures = points_of(client.path_of(status)), status.figures

    planner = Planner(mission.world, mission.limits)
    if breaches := planner.check(points):
        sys.exit(f"the Path is not valid: {breaches[0]}")
    stops, cruise = ((0, mission.start), (len(points) - 1, mission.goal)), (status.cruise_begin, status.cruise_end)
    plan = Plan(points, stops, cruise, planner.measure(points), Terms(), figures.cost)
    export(picture, plan, planner, title="The node's Path")
    print(
        f"The node answered the goal {tuple(mission.goal)} with a nav_msgs/Path:\n"
        f"  poses            {len(points)}\n"
        f"  length           {figures.length_m:.1f} m\n"
        f"  least clearance  {figures.min_clearance_m:.2f} m (limit {mission.limits.clearance:g} m)\n"
        f"  planned in       {figures.planning_ms:.1f} ms\n"
        f"  picture          {picture}"
    )


if __name__ == "__main__":
    main(sys.argv[1])
