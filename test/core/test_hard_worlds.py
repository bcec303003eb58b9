"""Worlds in which planners are known to go wrong."""

import numpy as np
import pytest
from support.oracle import Oracle

from uav_planner import (
    Agl,
    Bounds,
    Boxes,
    Elevation,
    Lattice,
    Limits,
    NoPath,
    Occupancy,
    Planner,
    PlanningError,
    Points,
    StartBlocked,
    World,
    Zone,
)
from uav_planner.planner import check_path

SQUARE = np.array([(0, 0), (100, 0), (100, 100), (0, 100)])
SLOPE = Elevation(np.tile(np.arange(100) * 0.5, (100, 1)), Lattice(1))  # z = (x - 0.5) / 2


def valid_plan(world, limits, start, goal, **options):
    plan = Planner(world, limits).plan(start, goal, **{"time_limit": 60, **options})
    assert Oracle(world, limits).faults(plan.waypoints) == {}
    return plan


@pytest.mark.parametrize("shift", [(0, 0, 2000), (0, 0, -50), (500_000, 5_200_000, 0)])
def test_a_moved_scene_gives_the_same_route_moved(shift):
    def plan(offset):
        x, y, z = offset
        world = World(
            elevation=Elevation(SLOPE.heights / 4 + z, Lattice(1, (x, y))),
            cylinders=[(30 + x, 48 + y, 8, 60)],
            zones=Zone(SQUARE / 5 + (60 + x, 47 + y), ceiling=70 + z),
        )
        return valid_plan(world, Limits(max_agl=30), offset + (5, 50, 12), offset + (95, 50, 25))  # noqa: RUF005

    here, there = plan(np.zeros(3)), plan(np.array(shift))
    assert there.cost == pytest.approx(here.cost, rel=2e-3)
    x = np.arange(5, 95)
    for axis in (1, 2):
        tracks = [np.interp(x, path[:, 0], path[:, axis]) for path in (here.waypoints, there.waypoints - shift)]
        assert tracks[1] == pytest.approx(tracks[0], abs=1)


@pytest.mark.parametrize("mark", [-32768, 3.4e38, np.nan, np.ma.masked])
def test_a_hole_in_the_terrain_is_unknown_however_it_is_marked(mark):
    heights = np.ma.zeros((20, 20)) + 100 if mark is np.ma.masked else np.full((20, 20), 100.0)
    heights[10, 10] = mark
    world = World(elevation=Elevation(heights, Lattice(5)))
    assert np.isnan(world.ground([(52.5, 52.5), (48, 48), (57, 57)])).all()
    path = valid_plan(world, Limits(), (10, 52.5, 120), (90, 52.5, 120)).waypoints
    assert np.abs(path[:, 1] - 52.5).max() >= 7


def test_a_ridge_one_cell_wide_is_climbed_or_refused():
    heights = np.zeros((21, 121))
    heights[:, 60] = 50
    ridge = Elevation(heights, Lattice(1, (-10.5, -10.5)))
    assert valid_plan(World(elevation=ridge), Limits(), (0, 0, 20), (100, 0, 20)).waypoints[:, 2].max() > 51
    with pytest.raises(NoPath):
        Planner(World(Bounds((-9, -9, 0), (109, 9, 40)), elevation=ridge)).plan((0, 0, 20), (100, 0, 20), time_limit=60)


@pytest.mark.parametrize("clearance", [0.3, 0.05])
def test_voxels_that_touch_only_along_edges_are_a_wall(clearance):
    wall = Points([(i + 0.5, i + 0.5, z + 0.5) for i in range(6) for z in range(3)], voxel=1)
    planner = Planner(World(Bounds((0, 0, 0), (6, 6, 3)), points=wall), Limits(clearance))
    with pytest.raises(NoPath):
        planner.plan((1, 5, 1.5), (5, 1, 1.5), time_limit=60)
    assert planner.check([(1, 5, 1.5), (5, 1, 1.5)])


@pytest.mark.parametrize("objective", ["shortest", "smoothest"])
@pytest.mark.parametrize("name", ["aqgto", "ql_mopso"])
def test_a_thin_pole_on_a_long_leg_is_missed_by_every_path_that_is_shown(name, objective):
    world, limits, shown = World(cylinders=[(1234.5, 0, 0.05, 200)]), Limits(0.2), []
    plan = valid_plan(
        world, limits, (0, 0, 9), (3000, 0, 9), planner=name, objective=objective, on_progress=shown.append
    )
    for path in (other.waypoints for other in (plan, *shown, *plan.alternatives)):
        assert abs(np.interp(1234.5, path[:, 0], path[:, 1])) >= 0.25


def test_a_slope_steeper_than_the_climb_limit_is_wound_up():
    plan = valid_plan(
        World(elevation=SLOPE), Limits(max_agl=15, max_climb_deg=10, max_turn_deg=60), (10, 50, 12), (90, 50, 52)
    )
    assert plan.length_m < 1.2 * 40 / np.sin(np.radians(10))


ROOMY = Bounds((-1e4, -1e4, 0), (1e4, 1e4, 100))
ENCLOSED = {
    "fence": {"zones": Zone(SQUARE, keep="in")},
    "map": {"occupancy": Occupancy(np.zeros((20, 20), bool), Lattice(1))},
    "known space": {"boxes": Boxes([], Bounds((0, 0, 0), (20, 20, 20)))},
    "terrain": {"elevation": Elevation(np.zeros((20, 20)), Lattice(1))},
}


@pytest.mark.parametrize("bounds", [None, ROOMY])
@pytest.mark.parametrize("layer", ENCLOSED.values(), ids=ENCLOSED)
def test_what_lies_beyond_an_edge_is_closed_at_any_distance(layer, bounds):
    world, path = World(bounds, **layer), [(5000, 0, 10), (5100, 0, 10)]
    with pytest.raises(PlanningError) as failure:
        Planner(world).plan(*path)
    assert failure.value.status in ("start_outside", "start_blocked")
    assert Planner(world).check(path)
    assert check_path(world, Limits(), path)


LOW = {
    "occupancy": {"occupancy": Occupancy(np.ones((100, 100), bool), Lattice(1), height=3)},
    "zone": {"zones": Zone(SQUARE, ceiling=Agl(3))},
    "fence": {"zones": Zone(SQUARE, floor=Agl(3), keep="in")},
}


@pytest.mark.parametrize("hole", [False, True])
@pytest.mark.parametrize("layer", LOW.values(), ids=LOW)
def test_a_height_above_the_ground_follows_a_slope_and_ignores_holes(layer, hole):
    heights = SLOPE.heights.copy()
    heights[53, ::10] = np.nan if hole else heights[53, ::10]
    world = World(elevation=Elevation(heights, Lattice(1)), **layer)
    agl = 5 if world.occupancy else 4.5  # a grid's columns also count from the ground under a vehicle beside them
    valid_plan(world, Limits(1, max_agl=agl + 0.25), (10.5, 50, 5 + agl), (90.5, 50, 45 + agl))


def test_the_side_of_a_survey_is_no_way_underground():
    x, y = np.mgrid[:50, :50].reshape(2, -1)
    hill = Points(np.column_stack([x, y, 60 * (abs(x - 25) < 10)]), solid_below=True)
    plan = Planner(World(Bounds((-20, -20, -20), (70, 70, 80)), points=hill)).plan((5, 5, 5), (45, 5, 5))
    assert plan.waypoints[:, 2].max() > 60


def test_a_flight_along_a_wall_is_no_escape():
    planner = Planner(World(zones=Zone(SQUARE * 10)))
    assert planner.check([(0, -0.01, 10), (999, -0.01, 10), (999, -5, 10)])
    assert planner.check([(0, -0.01, 10), (999, -2, 10)])


def test_the_rim_of_a_higher_elevation_layer_is_ground():
    overlay = Elevation(np.full((4, 4), 20.0), Lattice(10, (30.3, 30.3)))
    world = World(elevation=[Elevation(np.zeros((100, 100)), Lattice(1)), overlay])
    assert world.ground((50, 31)) == 20
    valid_plan(world, Limits(1), (10, 32, 10), (90, 32, 10))


@pytest.mark.parametrize("short", [0, 5e-8, 5e-7, 5e-6, 1e-3])
def test_stops_a_hair_below_min_agl_need_no_steep_leg(short):
    plan = Planner(World(), Limits(min_agl=5, max_climb_deg=20)).plan((0, 0, 5 - short), (50, 0, 5 - short))
    assert plan.figures.steepest_climb_deg < 20


def test_a_start_just_inside_unknown_ground_is_blocked():
    heights = np.zeros((20, 20))
    heights[10, 10] = np.nan  # unknown from 47.5 to 57.5
    planner = Planner(World(elevation=Elevation(heights, Lattice(5))))
    with pytest.raises(StartBlocked):
        planner.plan((47.6, 52, 10), (10, 52, 10))
    assert planner.check([(47.6, 52, 10), (44, 52, 10), (10, 52, 10)])
