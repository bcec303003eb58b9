"""The oracle must catch each kind of bad path, by the right amount, or the random trials prove nothing."""

import math

import numpy as np
import pytest
import shapely
from support.oracle import Oracle

from uav_planner import Agl, Bounds, Boxes, Elevation, Lattice, Limits, Occupancy, Planner, Points, World, Zone

SQUARE = [(40, -10), (60, -10), (60, 10), (40, 10)]
WIDE = [(-20, -20), (120, -20), (120, 20), (-20, 20)]
GRID = Lattice(1.0, (-20, -20))
X = np.tile(np.arange(140) - 19.5, (40, 1))  # of each cell's centre
LEVEL = Elevation(0 * X + 5, GRID)
ONE_CELL = np.pad([[True]], ((20, 19), (70, 69)))  # x 50 to 51, y 0 to 1


def line(y=0.0, z=10.0):
    return [(0, y, z), (100, y, z)]


def case(name, world, good, bad, fault, excess, **limits):
    return pytest.param(world, Limits(**limits), good, bad, fault, excess, id=name)


KINDS = [
    case("cylinder", World(cylinders=[(50, 0, 5, 30)]), line(7), line(6.99), "solid", 0.01),
    case("on terrain", World(elevation=LEVEL, cylinders=[(50, 0, 5, 30)]), line(0, 37), line(0, 36), "solid", 1),
    case("margin", World(cylinders=[(50, 0, 5, 30)]), line(7.5), line(7), "solid", 0.5, margin=0.5),
    case("zone", World(zones=Zone(SQUARE)), line(12), line(11.5), "solid", 0.5),
    case("zone floor", World(zones=Zone(SQUARE, floor=20)), line(0, 18), line(0, 19), "solid", 1),
    case("zone agl", World(elevation=LEVEL, zones=Zone(SQUARE, ceiling=Agl(9))), line(0, 16), line(0, 15), "solid", 1),
    case("fence", World(zones=Zone(WIDE, keep="in")), line(18), line(19), "solid", 1),
    case("fence ceiling", World(zones=Zone(WIDE, ceiling=30, keep="in")), line(0, 28), line(0, 29), "solid", 1),
    case("fence hole", World(zones=Zone(shapely.Polygon(WIDE, [SQUARE]), keep="in")), line(12), line(11), "solid", 1),
    case("cell", World(occupancy=Occupancy(ONE_CELL, GRID)), line(3), line(2.9), "solid", 0.1),
    case("cell height", World(occupancy=Occupancy(ONE_CELL, GRID, 9)), line(0, 11), line(0, 10), "solid", 1),
    case("turned cell", World(occupancy=Occupancy([[1]], Lattice(1, (50, 0), math.pi / 4), bounded=False)),
         line(-2), line(3), "solid", 2**0.5 - 1),
    case("map edge", World(occupancy=Occupancy(ONE_CELL, GRID)), line(18), line(19), "solid", 1),
    case("point", World(points=Points([(50.3, 0, 10)])), line(0, 8), line(0, 8.1), "solid", 0.1),
    case("voxel", World(points=Points([(50.3, 0.3, 10.3)], 1)), line(3), line(2.5), "solid", 0.5),
    case("under a point", World(points=Points([(50, 0, 10)], None, True, False)), line(0, 12), line(1, -9), "solid", 1),
    case("box", World(boxes=Boxes([(40, -5, 12, 60, 5, 14)])), line(), line(0, 11), "solid", 1),
    case("unknown space", World(boxes=Boxes([], Bounds((-9, -9, 0), (109, 9, 20)))), line(), line(0, 19), "solid", 1),
    case("nodata", World(elevation=Elevation(np.where(ONE_CELL, np.nan, 0), GRID)), line(3.5), line(3), "solid", 0.5),
    case("terrain edge", World(elevation=LEVEL), line(18), line(19), "solid", 1),
    case("flat ground", World(), line(0, 2), line(0, 1.5), "ground", 0.5),
    case("spike", World(elevation=Elevation(ONE_CELL * 9.0, GRID)), line(0.5, 11), line(0.5, 10.5), "ground", 0.5),
    case("slope", World(elevation=Elevation(X, GRID)), [(0, 0, 3), (100, 0, 103)], [(0, 0, 2), (100, 0, 102)],
         "ground", 2 - 2**0.5),
    case("higher layer", World(elevation=[LEVEL, Elevation(0 * X, GRID)]), line(0, 7), line(0, 6), "ground", 1),
    case("min_agl", World(elevation=LEVEL), line(0, 15), line(0, 14), "min_agl", 1, min_agl=10),
    case("max_agl", World(), line(0, 120), line(0, 121), "max_agl", 1),
    case("bounds", World(Bounds((-1, -9, 0), (101, 9, 50))), line(8), line(8.5), "bounds", 0.5, margin=1),
    case("climb", World(), [(0, 0, 9), (9, 0, 12)], [(0, 0, 19), (9, 0, 10)], "max_climb_deg", 15, max_climb_deg=30),
    case("turn", World(), [*line(), (109, 9, 10)], [*line(), (100, 9, 10)], "max_turn_deg", 30, max_turn_deg=60),
    case("short leg", World(), [*line(), (101, 0, 10)], [*line(), (100.4, 0, 10)], "leg_length", 0.6, max_turn_deg=60),
]  # fmt: skip


@pytest.mark.parametrize(("world", "limits", "good", "bad", "fault", "excess"), KINDS)
def test_the_oracle_and_the_verifier_catch_each_kind_of_breach(world, limits, good, bad, fault, excess):
    oracle, planner = Oracle(world, limits), Planner(world, limits)
    assert oracle.faults(good) == {}
    assert oracle.faults(bad) == {fault: pytest.approx(excess, abs=2e-3)}
    assert max(breach.excess for breach in planner.check(bad)) == pytest.approx(excess, abs=2e-3)


POLE = World(cylinders=[(0, 3, 2, 30), (100, 3, 2, 4)])
ENDS = {
    "take-off": (True, [(50, 0, 0), (50, 0, 9), (60, 0, 9)]),
    "landing": (True, [(60, 0, 9), (50, 0, 9), (50, 0, 0)]),
    "escape": (True, [(0, 0, 9), (0, -2, 9), (60, 0, 9)]),
    "slanted take-off": (False, [(50, 0, 0), (60, 0, 9)]),
    "slanted landing": (False, [(60, 0, 9), (50, 0, 0)]),
    "take-off from underground": (False, [(50, 0, -1), (50, 0, 9)]),
    "landing beside a solid": (False, [(90, 0, 9), (100, 0, 9), (100, 0, 0)]),
    "escape that first comes closer": (False, [(-1, 0, 9), (5, 0, 9)]),
    "escape from inside": (False, [(0, 2, 9), (0, -2, 9)]),
    "second approach": (False, [(0, 0, 9), (0, -2, 9), (0, 0, 9), (0, -2, 9)]),
    "touching down on the way": (False, [(40, 0, 9), (50, 0, 9), (50, 0, 0), (50, 0, 9), (60, 0, 9)]),
}


@pytest.mark.parametrize(("valid", "path"), ENDS.values(), ids=ENDS)
def test_only_true_take_offs_landings_and_escapes_are_excused(valid, path):
    limits = Limits(min_agl=5)
    assert (not Oracle(POLE, limits).faults(path)) == valid
    assert (not Planner(POLE, limits).check(path)) == valid
