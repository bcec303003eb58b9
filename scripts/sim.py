"""`make sim`: fly a mission headless through the real nodes, and draw planned against flown."""

import sys
import tempfile
from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO
from pathlib import Path

from support.flying import flight

from uav_planner import Planner, PlanningError
from uav_planner.io.files import write_atomically
from uav_planner.io.picture import png


def main(name: str, picture: str) -> int:
    print(f"Flying {name} in Gazebo. The first run also compiles the planner, which takes about a minute.", flush=True)
    logs = StringIO()
    try:
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(logs), flight(name, Path(folder)) as flown:
            flown.run(flown.ended, limit_s=7200)
    except (AssertionError, PlanningError) as error:
        sys.exit(f"{logs.getvalue()}The flight failed: {error}")
    verdict, mission = flown.judge(), flown.mission
    planner = Planner(mission.world, mission.limits)
    waypoints = flown.paths[-1][1]
    rows = [0, *(stop.index for stop in flown.named.stops)]
    stops = tuple(zip(rows[::-1], (mission.goal, *mission.via[::-1], mission.start), strict=False))[::-1]
    cruise = flown.named.cruise_begin, flown.named.cruise_end
    # A Plan only to draw: what it shows is the path that the node published.
    plan = replace(
        mission.plan(planner), waypoints=waypoints, stops=stops, cruise=cruise, figures=planner.measure(waypoints)
    )
    write_atomically(picture, png(plan, planner, f"{Path(name).stem}, planned and flown", flown.truth[:, 1:4]))
    print(
        f"Flew {plan.length_m:.0f} m in {verdict.seconds:.0f} s at up to {verdict.top_speed:.1f} m/s.\n"
        f"Cross-track error at most {verdict.cross_track:.2f} m; clearance at least {verdict.clearance:.2f} m.\n"
        f"Contacts and broken limits: {', '.join(verdict.faults) or 'none'}.\nSaved {picture}"
    )
    return bool(verdict.faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
