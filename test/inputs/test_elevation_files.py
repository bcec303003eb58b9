import numpy as np
import pytest
import rasterio
from support.mission_files import ORIGIN, load, lon_lat, projected, write_dem

from uav_planner import GoalBlocked, GoalOutside, InvalidInput, StartBlocked, StartOutside
from uav_planner.io import elevation
from uav_planner.io.mission import load_mission

FLAT = np.full((20, 20), 100, np.float32)


def layer_of(folder, layer, **world):
    return load(folder, {"elevation": layer, **world}).world.elevation[0]


def at(x, y, agl=5):
    lon, lat = lon_lat(x, y)
    return {"lat": lat, "lon": lon, "agl": agl}


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("mark", [-32768, -9999, 3.4e38, np.nan])
def test_a_hole_is_unknown(tmp_path, mark, declared):
    heights = FLAT.copy()
    heights[10, 10] = mark
    file = write_dem(tmp_path / "dem.tif", heights, corner=(0, 20), nodata=heights[10, 10] if declared else None)
    world = load(tmp_path, {"elevation": {"file": file, "z_unit": "ft"}}).world
    assert np.isnan(world.ground([[10.5, 9.5], [11.4, 10.4]])).all()
    assert world.ground([11.6, 9.5]) == pytest.approx(30.48, abs=1e-3)


def test_an_arcsecond_at_latitude_60(tmp_path):
    file = write_dem(tmp_path / "dem.tif", FLAT, 4326, (10 - 10 / 3600, 60 + 10 / 3600), 1 / 3600)
    world = load(tmp_path, {"elevation": file}).world
    x, y = world.elevation[0].to_world(np.array([10, 11]), np.array([10, 11]))
    assert (*x, *y) == pytest.approx((0, 15.50, 0, -30.95), abs=0.005)
    assert (world.origin.lat, world.origin.lon, world.origin.amsl) == pytest.approx((60, 10, 0))


@pytest.mark.parametrize("crs", [21781, 32632, 3857, 4326])
def test_each_crs_lands_in_the_same_place(tmp_path, crs):
    file = write_dem(tmp_path / "dem.tif", FLAT + 1500, crs, projected(crs, 300, 400), 1e-4 if crs == 4326 else 10)
    layer = layer_of(tmp_path, file, origin=ORIGIN)
    assert layer.to_world(0.0, 0.0) == pytest.approx((300, 400), abs=0.01)
    assert (layer.heights == 100).all()


@pytest.mark.parametrize(
    ("crs", "band", "options", "metres"),
    [
        ("EPSG:2965", {}, {"z_unit": "us-ft"}, 30.48006),
        ("EPSG:2965", {}, {"z_unit": "m"}, 100),
        ("EPSG:2965", {"units": "ft"}, {}, 30.48),
        ("EPSG:2965+5703", {}, {}, 100),
        ("EPSG:26916+6360", {}, {}, 30.48006),
        ("EPSG:26916", {"scales": 0.1, "offsets": 7}, {}, 17),
        (None, {}, {"crs": "EPSG:2965", "z_unit": "ft"}, 30.48),
    ],
)
def test_heights_become_metres(tmp_path, crs, band, options, metres):
    file = write_dem(tmp_path / "dem.tif", FLAT.astype(np.int16), crs, (400_000, 1_800_000), **band)
    assert layer_of(tmp_path, {"file": file, **options}).heights == pytest.approx(metres, abs=1e-5)


def test_feet_need_a_z_unit(tmp_path):
    with pytest.raises(InvalidInput, match="z_unit"):
        layer_of(tmp_path, write_dem(tmp_path / "dem.tif", FLAT, 2965, (400_000, 1_800_000)))


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_a_plain_heightmap_needs_a_resolution_and_a_photo_is_refused(tmp_path):
    for name, bands in [("plain.tif", 1), ("photo.tif", 3)]:
        with rasterio.open(tmp_path / name, "w", "GTiff", 4, 3, bands, dtype="uint8") as image:
            image.write(np.ones((bands, 3, 4), np.uint8))
    for name, cause in [("plain.tif", "'resolution'"), ("photo.tif", "picture")]:
        with pytest.raises(InvalidInput, match=cause):
            layer_of(tmp_path, name)
    assert layer_of(tmp_path, {"file": "plain.tif", "resolution": 2}).to_world(4, 0) == (8, 6)


@pytest.fixture
def site(tmp_path):
    heights = FLAT.copy()
    heights[:5, :5] = np.nan
    return {"elevation": write_dem(tmp_path / "dem.tif", heights, 32632, projected(32632, -100, 100), 10)}


def test_a_stop_above_the_ground(tmp_path, site):
    assert load(tmp_path, site, start=at(0, 0), goal=at(50, 0, 20)).goal.z == pytest.approx(120, abs=1e-3)


@pytest.mark.parametrize(
    ("start", "goal", "error"),
    [
        (at(0, 0), at(5000, 0), GoalOutside),
        (at(0, 0), {"lat": -30, "lon": -170, "agl": 5}, GoalOutside),
        (at(0, -101 - 5), at(0, 0), StartOutside),
        (at(0, 0), at(-80, 80), GoalBlocked),
        (at(-80, 80), at(0, 0), StartBlocked),
    ],
)
def test_a_stop_off_the_terrain(tmp_path, site, start, goal, error):
    with pytest.raises(error):
        load(tmp_path, site, start=start, goal=goal)
    assert load_mission(tmp_path / "mission.yaml", need_stops=False).start is None


def test_swapped_stops_and_origins_are_named(tmp_path, site):
    swapped = {"lat": ORIGIN["lon"], "lon": ORIGIN["lat"]}
    with pytest.raises(InvalidInput, match="swapped"):
        load(tmp_path, site, start=at(0, 0), goal={**swapped, "agl": 5})
    with pytest.raises(InvalidInput, match="swapped"):
        load(tmp_path, {**site, "origin": swapped})


def test_only_a_window_of_a_large_raster_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(elevation, "WHOLE_CELLS", 20_000)
    monkeypatch.setattr(elevation, "AMPLE_CELLS", 40_000)
    monkeypatch.setattr(elevation, "MAX_WINDOW_CELLS", 100_000)
    rows, cols = np.mgrid[:1000, :1000].astype(np.float32)
    file = write_dem(tmp_path / "dem.tif", cols + rows / 1000, cell=10)
    stops = {"start": [7005, -2005, 900], "goal": [7505, -2305, 900]}
    bounds = {"min": [6500, -2800, 0], "max": [8000, -1500, 999]}
    for mission in load(tmp_path, {"elevation": file}, **stops), load(tmp_path, {"elevation": file, "bounds": bounds}):
        assert mission.world.elevation[0].heights.size <= 40_000
        assert mission.world.ground([[6495, -1495], [8005, -2805]]) == pytest.approx([649.149, 800.280], abs=1e-3)
    with pytest.raises(InvalidInput, match="smaller 'bounds'"):
        load(tmp_path, {"elevation": file})
    with pytest.raises(GoalOutside):
        load(tmp_path, {"elevation": file}, start=stops["start"], goal=[-900, -99_000, 900])


def test_a_raster_across_the_date_line(tmp_path):
    file = write_dem(tmp_path / "dem.tif", FLAT, 4326, (179.99, -16.79), 0.001)
    start, goal = ({"lat": -16.8, "lon": lon, "agl": 5} for lon in (179.995, -179.995))
    mission = load(tmp_path, {"elevation": file}, start=start, goal=goal)
    assert (mission.start.x, mission.goal.x, mission.goal.z) == pytest.approx((-533, 533, 105), abs=0.1)


def test_a_flight_from_a_coarse_dem_to_a_survey_in_feet(tmp_path):
    rows, cols = np.mgrid[:100, :100].astype(np.float32)
    survey = {"file": write_dem(tmp_path / "fine.tif", (1615 + cols / 2) / 0.3048, 2056, projected(2056, 0, 100), 2)}
    wide = write_dem(tmp_path / "wide.tif", 1500 + rows + cols, 4326, (9.825, 46.815), 0.0003)
    world = {"origin": ORIGIN, "elevation": [wide, {**survey, "z_unit": "ft"}]}
    mission = load(tmp_path, world, start=at(-400, 50, 0), goal=at(100, 0, 0), limits={"min_agl": 10})
    waypoints = mission.plan().waypoints
    points = np.linspace(waypoints[1:-2], waypoints[2:-1], 500)
    assert (points[..., 2] - mission.world.ground(points)).min() >= 10 - 1e-3
    col = (projected(2056, 100, 0)[0] - projected(2056, 0, 100)[0]) / 2 - 0.5
    assert waypoints[-1, 2] == pytest.approx(115 + col / 2, abs=0.01)


def test_a_stop_on_the_seam_between_tiles(tmp_path):
    east, north = projected(32632, 0, 0)
    tiles = [write_dem(tmp_path / f"{i}.tif", FLAT + 4 * i, 32632, (east + 200 * i, north + 100), 10) for i in (-1, 0)]
    mission = load(tmp_path, {"elevation": tiles}, start=at(-150, 0), goal=at(0, 0))
    assert mission.goal.z == pytest.approx(98 + 5, abs=1e-3)


def test_a_fine_survey_keeps_its_detail_on_a_coarse_dem(tmp_path):
    survey = np.full((200, 200), 1600, np.float32)
    survey[100, 100] = 1630
    layers = [
        write_dem(tmp_path / "wide.tif", np.full((400, 400), 1590, np.int16), 4326, (9.64, 47.0), 0.001),
        write_dem(tmp_path / "fine.tif", survey, 32632, projected(32632, -100, 100)),
    ]
    world = load(tmp_path, {"origin": ORIGIN, "elevation": layers}, start=at(-150, 0), goal=at(150, 0)).world
    mast = np.array(world.elevation[1].to_world(100.5, 100.5))
    assert world.ground(mast + np.array([[0, 0], [4, 0], [-200, 0]])) == pytest.approx([130, 100, 90], abs=0.1)
