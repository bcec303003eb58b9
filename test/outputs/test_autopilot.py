import json
import math
import socket
import subprocess
import sys

import numpy as np
import pytest
import shapely
from support.commands import ZURICH, plan_through, run, write_mission

from uav_planner import Bounds, Boxes, InvalidInput, Limits, Origin, Planner, Points, World, Zone
from uav_planner.io.autopilot import autopilot_mission
from uav_planner.io.export import export
from uav_planner.io.items import FenceCircle, read_items

ORIGIN = Origin(**ZURICH)
LIMITS = Limits(clearance=2, margin=0.5)
CORNER = [(0, 0, 20), (40, 0, 20), (40, 40, 20)]


def exported(mission, *options, suffix="plan"):
    path = mission.with_suffix(f".{suffix}")
    done = run("plan", mission, "--json", "--out", path, *options)
    assert done.code == 0, done.out
    return done.json, read_items(path)


def mission_through(waypoints, limits=LIMITS, amsl=False, **layers):
    planner = Planner(World(origin=ORIGIN, **layers), limits)
    return autopilot_mission(plan_through(planner, waypoints), planner, amsl=amsl)


def test_a_mission_takes_off_visits_and_lands(tmp_path):
    mission = write_mission(tmp_path, via=[{"x": 50, "y": 20, "z": 15, "yaw_deg": 180, "hold_s": 7}])
    result, flight = exported(mission, "--speed", 4)
    takeoff, speed, *waypoints, land = flight.items
    assert [item.command for item in flight.items] == [22, 178, *[16] * len(waypoints), 21]
    assert result["limits"]["margin"] == 0.5 and result["min_clearance_m"] >= 2.5 - 1e-6
    assert (takeoff.lat, takeoff.lon, takeoff.alt) == pytest.approx((*flight.home[:2], 10.5), abs=0.1)
    assert speed.params[:2] == (1, 4) and (land.lat, land.lon) == tuple(result["geo"][-1][:2])
    assert np.array([item[3:6] for item in waypoints]) == pytest.approx(np.array(result["geo"][1:-1]) - [0, 0, 488])
    assert min(item.params[1] for item in waypoints) >= 0.3
    assert [item.params for item in waypoints if not math.isnan(item.params[3])] == [(7, 0.3, 0, 270)]  # west
    assert run("check", mission, mission.with_suffix(".plan")).code == 0


def test_a_goal_in_the_air_is_no_landing(tmp_path):
    _, flight = exported(write_mission(tmp_path, goal={"x": 100, "y": 0, "agl": 3}), suffix="waypoints")
    assert (flight.items[-1].command, flight.items[-1].alt) == (16, 3)


@pytest.mark.parametrize("suffix", ["plan", "waypoints"])
@pytest.mark.parametrize(("options", "frame", "height"), [((), 3, 20), (("--amsl",), 0, 508)])
def test_heights_are_above_home_or_sea_level_never_the_ellipsoid(tmp_path, suffix, options, frame, height):
    mission = write_mission(tmp_path, goal={"x": 100, "y": 0, "amsl": 508})
    _, flight = exported(mission, *options, suffix=suffix)
    assert flight.home[2] == 488
    assert (flight.items[-1].frame, flight.items[-1].alt) == (frame, height)


def test_a_stated_margin_is_kept(tmp_path):
    result, _ = exported(write_mission(tmp_path, limits={"margin": 1.5}))
    assert result["limits"]["margin"] == 1.5


def test_the_library_refuses_a_plan_without_a_margin(tmp_path):
    planner = Planner(World(origin=ORIGIN), Limits())
    with pytest.raises(InvalidInput, match="tracking error"):
        export(tmp_path / "path.plan", plan_through(planner, CORNER), planner)
    assert export(tmp_path / "path.plan", plan_through(planner, CORNER), planner, least_margin=0) == ()


def test_a_failure_mentions_the_added_margin(tmp_path):
    mission = write_mission(tmp_path, goal={"x": 57.2, "y": 0, "z": 20})
    assert run("plan", mission).code == 0
    done = run("plan", mission, "--out", tmp_path / "path.plan")
    assert done.code == 1 and "autopilot mission has a margin of 0.5 m" in done.err


def least_gap(radius, pole):
    """From a pole's axis to all that a vehicle may fly through if it turns `radius` before the corner."""
    return shapely.Polygon([(40 - radius, 0), (40, 0), (40, 40)]).distance(shapely.Point(pole))


@pytest.mark.parametrize(("clearance", "widest"), [(0.5, True), (2.0, False), (2.4, False)])
def test_the_cut_corner_keeps_its_clearance_from_a_pole(clearance, widest):
    limits = Limits(clearance=clearance, margin=0.5)
    turn = mission_through(CORNER, limits, cylinders=[(37, 3, 0.05, 60)]).items[2]
    hold, radius = turn.params[:2]
    assert hold == 0 and radius >= 0.3 and (radius == 2) == widest
    assert least_gap(radius, (37, 3)) - 0.05 >= clearance
    assert least_gap(10, (37, 3)) == 0  # as it would be with PX4's default


def test_a_pole_beside_the_next_leg_narrows_the_turn_too():
    radius = mission_through(CORNER, cylinders=[(37, 12, 0.05, 60)]).items[2].params[1]
    assert radius < 2 and least_gap(radius, (37, 12)) - 0.05 >= 2


@pytest.mark.parametrize("seed", range(5))
def test_a_vehicle_that_turns_as_early_as_it_may_keeps_the_limits(seed):
    rng = np.random.default_rng(seed)
    trees = rng.uniform((10, -30, 0.1, 5), (90, 30, 3, 25), (60, 4))
    planner = Planner(World(origin=ORIGIN, cylinders=trees), Limits(clearance=1.5, margin=0.5, min_agl=4, max_agl=15))
    plan = planner.plan((0, 0, 0), (100, 10, 0), via=[(50, 40, 14)], objective="shortest")
    position, flown = None, []
    for item in autopilot_mission(plan, planner).items[1:-1]:
        target = ORIGIN.to_world([item.lat, item.lon, 488 + item.alt])
        leg = np.linspace(target if position is None else position, target, 5000)
        reached = (np.hypot(*(leg - target)[:, :2].T) <= item.params[1]) & (abs(leg - target)[:, 2] <= 0.8)
        flown.append(leg if item.params[0] else leg[: reached.argmax() + 1])
        position = flown[-1][-1]
    x, y, z = np.vstack(flown).T[..., None]
    sideways = np.maximum(np.hypot(x - trees[:, 0], y - trees[:, 1]) - trees[:, 2], 0)
    assert np.hypot(sideways, np.maximum(z - trees[:, 3], 0)).min() >= 1.5 and 4 <= z.min() < z.max() <= 15


def test_the_vehicle_stops_where_no_radius_is_safe():
    flight = mission_through(CORNER, Limits(clearance=2.9), cylinders=[(37, 3, 0.05, 60)])
    assert flight.items[2].params[:2] == (2, 0.3)
    assert "stops at 1 corner" in flight.warnings[0]


def test_the_vehicle_stops_where_a_climb_would_end_too_early():
    """PX4 turns 0.8 m below a waypoint, whatever its radius."""
    ledge = Boxes([(22.5, -10, 0, 60, 10, 17.5)])
    path = [(0, 0, 5), (10, 0, 5), (10, 0, 20.01), (50, 0, 20.01)]
    assert mission_through(path, boxes=ledge, keep_ground=True).items[3].params[0] == 2


def test_more_than_500_items_are_refused_with_their_count():
    zigzag = [(5 * i, 5 * (i % 2), 20) for i in range(500)]
    assert len(mission_through(zigzag[:499]).items) == 500
    with pytest.raises(InvalidInput, match="501 items"):
        mission_through(zigzag)


def test_px4s_feasibility_checks_pass_on_a_long_low_flight():
    items = mission_through([(0, 0, 2.5), (3000, 0, 2.5)]).items
    points = ORIGIN.to_world([item[3:6] for item in items])
    assert items[0].alt > 3 and items[1].alt == 2.5
    assert np.linalg.norm(np.diff(points, axis=0), axis=1).max() < 900


def test_a_start_above_an_obstacle_has_no_take_off():
    with pytest.raises(InvalidInput, match="take-off is straight up"):
        mission_through(CORNER, cylinders=[(0, 0, 3, 10)])


def test_a_take_off_from_below_the_bounds_is_refused():
    with pytest.raises(InvalidInput, match=r"below the bounds; lower their min z to the ground, 0\.00"):
        mission_through(CORNER, bounds=Bounds((-9, -9, 5), (50, 50, 30)))


def meadow(*more):
    """A survey of rough ground at z = 3."""
    return np.vstack([np.random.default_rng(0).uniform((-10, -10, 3), (50, 50, 3.3), (20_000, 3)), *more])


@pytest.mark.parametrize("options", [{}, {"solid_below": True}, {"voxel": 1.0}], ids=str)
def test_in_a_world_of_points_the_take_off_is_verified_from_the_lowest_of_them(options):
    flight = mission_through(CORNER, amsl=True, points=Points(meadow(), **options))
    assert 488 + 3 < flight.home[2] < 488 + 4.3 and flight.items[0].alt == 508 and not flight.warnings
    for branch in [(0, 0, 10), (1.5, 0, 10)]:
        with pytest.raises(InvalidInput, match="no open, level ground under the start"):
            mission_through(CORNER, amsl=True, points=Points(meadow(branch), **options))


def test_heights_that_would_mean_nothing_are_refused(tmp_path):
    floating = {"boxes": Boxes([(10, 10, 0, 20, 20, 5)])}
    with pytest.raises(InvalidInput, match="--amsl"):
        mission_through(CORNER, **floating)
    with pytest.raises(InvalidInput, match="add an elevation layer"):
        mission_through(CORNER, amsl=True, **floating)
    mission = write_mission(tmp_path, {"origin": {"lat": 47, "lon": 8}})
    assert "set amsl" in run("plan", mission, "--amsl", "--out", tmp_path / "path.plan").err


def fence_allows(fence, xy):
    def inside(shape):
        if isinstance(shape, FenceCircle):
            return math.dist(ORIGIN.to_world([shape.lat, shape.lon, 0])[:2], xy) < shape.radius
        return shapely.Polygon(ORIGIN.to_world([(*corner, 0) for corner in shape.corners])).contains(shapely.Point(xy))

    return all(inside(shape) == shape.inclusion for shape in fence)


def test_the_geofence_forbids_the_zones_but_never_the_path():
    field = shapely.box(-20, -20, 100, 100) - shapely.box(70, 70, 80, 80) | shapely.box(200, 0, 210, 10)
    zones = [Zone(field, keep="in"), Zone(shapely.Point(20, 20).buffer(8, 64)), Zone(shapely.box(10, -5, 20, 5), 0, 10)]
    flight = mission_through(CORNER, zones=zones)
    assert all(fence_allows(flight.fence, xy) for xy in [(0, 0), (15, 0), (40, 40), (20, 29)])
    assert not any(fence_allows(flight.fence, xy) for xy in [(-25, 0), (75, 75), (20, 27)])
    assert [shape.radius for shape in flight.fence if isinstance(shape, FenceCircle)] == pytest.approx([8])
    assert "leaves out 1 zone" in flight.warnings[0]


def test_the_geofence_fits_px4s_storage_with_the_nearest_zones():
    flight = mission_through(CORNER, zones=[Zone(shapely.box(50 + 10 * i, 0, 55 + 10 * i, 5)) for i in range(20)][::-1])
    assert sum(len(shape.corners) for shape in flight.fence) == 64 and "4 outline" in flight.warnings[0]
    assert not fence_allows(flight.fence, (52, 2))


IMPORT = """
import json, sys, time
from mavsdk import ComponentType, Configuration, Mavsdk
from mavsdk.plugins.mission_raw import MissionRaw

port, plan, waypoints = sys.argv[1:]
station = Mavsdk(Configuration.create_with_component_type(ComponentType.GROUND_STATION))
vehicle = Mavsdk(Configuration.create_with_component_type(ComponentType.AUTOPILOT))
station.add_any_connection(f"udpin://127.0.0.1:{port}")
vehicle.add_any_connection(f"udpout://127.0.0.1:{port}")
importer = MissionRaw(station.first_autopilot(30))
read = importer.import_qgroundcontrol_mission(plan)
lists = read.mission_items, read.geofence_items, importer.import_mission_planner_mission(waypoints).mission_items
rows = [[[i.command, i.frame, i.param1, i.param2, i.param4, i.x / 1e7, i.y / 1e7, i.z] for i in one] for one in lists]
print("read", json.dumps(rows), flush=True)
"""


def test_mavsdks_importer_reads_both_files(tmp_path):
    zones = [{"polygon": [[-30, -30], [130, -30], [130, 60], [-30, 60]], "keep": "in"}]
    mission = write_mission(tmp_path, {"zones": zones}, via=[{"x": 50, "y": 20, "z": 15, "yaw_deg": 0, "hold_s": 3}])
    files = tmp_path / "path.plan", tmp_path / "path.waypoints"
    assert run("plan", mission, "--out", files[0], "--out", files[1]).code == 0
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    done = subprocess.run([sys.executable, "-c", IMPORT, port, *files], capture_output=True, text=True, timeout=90)
    assert "read [" in done.stdout, done.stdout + done.stderr
    items, fence, rows = map(np.array, json.loads(done.stdout.partition("read ")[2].splitlines()[0]))

    ours = np.array([[i.command, i.frame, *i.params[:2], i.params[3], *i[3:6]] for i in read_items(files[0]).items])
    for theirs in (items, rows[1:]):
        np.testing.assert_allclose(theirs, ours, atol=2e-6)
    assert [3, 0.3, 90] in ours[:, 2:5].tolist() and rows[0, 7] == 488
    assert fence[:, 0].tolist() == [5001] * 4
    assert np.abs(ORIGIN.to_world(fence[:, 5:])[:, 0] - 50) == pytest.approx([80] * 4, abs=0.02)
