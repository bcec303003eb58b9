import pytest
from support.mission_files import ORIGIN, load, lon_lat, write_map

from uav_planner import Agl, GoalOutside, InvalidInput, Limits, Stop
from uav_planner.io.mission import load_mission
from uav_planner.objectives import Terms

CLEAN = """\
world:
  bounds: {min: [0, 0, 0], max: [1000, 200, 60]}
  zones:
    - {polygon: [[0, 0], [9, 0], [9, 9]], floor: 3, ceiling: {agl: 80}, keep: out}
start: {x: 10, y: 10, z: 10}
via:
  - {x: 50, y: -5, agl: 8, yaw_deg: 90, hold_s: 2}
goal: {x: 190, y: 190, agl: 20}
limits: {clearance: 2.5, min_agl: 5}
planner: ql_mopso
objective: safest
seed: 7
"""


def typed(folder, text):
    path = folder / "mission.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_mission(path)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "version: 1\n" + CLEAN,
        "---\n" + CLEAN + "---\n",
        CLEAN.upper(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("1000", "1e3").replace("x: 10,", "x: 010,").replace("2.5", "'2.5'").replace("-5", "\u22125"),
        CLEAN.replace("ql_mopso", "QL-MOPSO").replace("seed: 7", "seed: 7.0\ncruise_agl:"),
        CLEAN.replace("{x: 10, y: 10, z: 10}", "[10, 10, 10]"),
        CLEAN.replace("y: 10, z: 10", "y: &ten 10, <<: {z: *ten, x: 99}"),
    ],
)
def test_a_mission_as_people_type_it(tmp_path, text):
    mission = typed(tmp_path, text)
    assert (mission.start, mission.via, mission.goal) == (
        Stop(10, 10, 10),
        (Stop(50, -5, 8, 90, 2),),
        Stop(190, 190, 20),
    )
    assert (mission.limits, mission.stated_limits) == (Limits(2.5, min_agl=5), {"clearance", "min_agl"})
    assert (mission.planner, mission.objective, mission.seed, mission.time_limit) == ("ql_mopso", "safest", 7, 5)
    (zone,) = mission.world.zones
    assert (zone.polygon.area, zone.floor, zone.ceiling, zone.keep) == (40.5, 3, Agl(80), "out")
    assert mission.world.bounds.max == (1000, 200, 60)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("min_agl", "min_alg", "'min_alg'; did you mean 'min_agl'"),
        ("zones", "zone", "did you mean 'zones'"),
        ("seed: 7", "Limits: {}", "line 12: 'limits' is given twice"),
        ("seed: 7", "version: 2\nwind: 3", "version 2"),
        ("seed: 7", "seed: 1.5", "whole number"),
        ("seed: 7", "time_limit: 1:30", "time_limit of the mission is '1:30'"),
        ("seed: 7", "---\nseed: 7", "several YAML documents"),
        ("2.5", "2,5", "decimals with a point"),
        ("2.5", "2.5 m", "without a unit"),
        ("2.5", ".nan", "clearance"),
        ("2.5", "nan", "clearance"),
        ("2.5", "-1", "clearance is -1"),
        ("2.5", "true", "clearance"),
        ("min_agl: 5", "min_agl: 50, max_agl: 40", "raise max_agl"),
        ("x: 190", "x:190", "space after the colon"),
        ("agl: 20}", "agl: 20", "line 8"),
        ("  zones", "\tzones", "line 3"),
        ("agl: 20", "agl: 20, z: 3", "z and agl"),
        ("agl: 20", "amsl: 20", "no sea level"),
        ("x: 190, y: 190", "lat: 46, lon: 9", "add 'origin'"),
        ("x: 190, y: 190", "x: 190, lon: 9", "mixes"),
        ("z: 10", "z: 10, hold_s: 3", "start: unknown key 'hold_s'"),
        ("goal: {x: 190, y: 190, agl: 20}", "", "no 'goal'"),
        ("ql_mopso", "mopsoo", "did you mean 'mopso'"),
        ("safest", "{lenght: 1}", "did you mean 'length'"),
        ("[9, 0], [9, 9]", "[9, 9], [9, 0], [0, 9]", "no polygon"),
        ("[1000, 200, 60]", "[1000, 200]", "list of 3"),
        ("  zones:", "  elevation: nowhere.tif\n  zones:", "nowhere.tif: there is no such file"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, cause):
    assert old in CLEAN
    with pytest.raises(InvalidInput, match=cause):
        typed(tmp_path, CLEAN.replace(old, new))


def test_weights_as_the_objective(tmp_path):
    assert load(tmp_path, objective={"length": "1e0", "Safety": 3}).objective == Terms(length=1, safety=3)


def test_places_by_latitude_and_height_above_the_sea(tmp_path):
    lon, lat = lon_lat(300, -400)
    world = {
        "origin": ORIGIN,
        "cylinders": [{"lat": lat, "lon": lon, "radius": 2, "height": 9}],
        "zones": {"polygon": [[0, 0], [9, 0], {"lat": lat, "lon": lon}], "ceiling": {"amsl": 1580}},
    }
    mission = load(tmp_path, world, start=[0, 0, 5], goal={"lat": lat, "lon": lon, "amsl": 1530})
    assert tuple(mission.goal) == pytest.approx((300, -400, 30))
    assert mission.world.cylinders[0] == pytest.approx([300, -400, 2, 9])
    assert mission.world.zones[0].ceiling == 80
    assert mission.world.zones[0].polygon.bounds == pytest.approx((0, -400, 300, 0))


@pytest.mark.parametrize(
    ("lat", "lon", "error", "cause"),
    [(9.841, 46.801, InvalidInput, "swapped"), (122, 37, InvalidInput, "swapped"), (46.8, -9.84, GoalOutside, "km")],
)
def test_a_goal_far_away(tmp_path, lat, lon, error, cause):
    with pytest.raises(error, match=cause):
        load(tmp_path, {"origin": ORIGIN}, start=[0, 0, 5], goal={"lat": lat, "lon": lon, "z": 5})


@pytest.mark.parametrize(
    "keys",
    [{"limits": {"max_agl": 50}}, {"cruise_agl": 9}, {"start": [0, 0, 0], "goal": {"x": 1, "y": 1, "agl": 2}}],
)
def test_a_world_of_points_has_no_agl(tmp_path, keys):
    (tmp_path / "cloud.xyz").write_text("1 2 3\n")
    with pytest.raises(InvalidInput, match="needs a ground"):
        load(tmp_path, {"points": "cloud.xyz"}, **keys)


def test_every_file_that_was_read_is_listed(tmp_path):
    (tmp_path / "maps").mkdir()
    write_map(tmp_path / "maps", [[254]])
    mission = load(tmp_path, {"occupancy": "maps\\map.yaml"})
    assert [file.name for file in mission.files] == ["mission.yaml", "map.yaml", "map.png"]
    assert mission.start is mission.goal is None
