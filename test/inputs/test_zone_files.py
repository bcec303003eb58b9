import json
import zipfile

import numpy as np
import pytest
import shapely
from support.mission_files import ORIGIN, fence, geojson, kml, load, lon_lat, projected, ring

from uav_planner import InvalidInput

FIELD, POND = ring(0, 0, 100, 50), ring(10, 10, 20, 20)
LINE = geojson(("LineString", [lon_lat(0, 0), lon_lat(100, 0), lon_lat(130, 70)]))


def zones(folder, name, text=None, **options):
    if text is not None:
        (folder / name).write_text(text)
    return load(folder, {"origin": ORIGIN, "zones": [{"file": name, **options}]}).world.zones


def test_each_format_gives_the_same_field(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.kmz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("doc.kml", kml(FIELD, POND))
    expected = shapely.box(0, 0, 100, 50) - shapely.box(10, 10, 20, 20)
    rings = [[projected(2056, *xy) for xy in outline.coords] for outline in shapely.get_rings(expected)]
    swiss = {
        "type": "MultiPolygon",
        "coordinates": [rings],
        "crs": {"properties": {"name": "urn:ogc:def:crs:EPSG::2056"}},
    }
    files = {"a.geojson": geojson(("Polygon", [FIELD, POND])), "b.json": json.dumps(swiss), "a.KML": kml(FIELD, POND)}
    for name, text in {**files, "a.kmz": None}.items():
        (zone,) = zones(tmp_path, name, text, keep="in", ceiling=40)
        assert zone.polygon.hausdorff_distance(expected) < 0.01
        assert (zone.keep, zone.ceiling) == ("in", 40)


def test_fields_in_one_file_add_up_but_a_fence_must_hold_everywhere(tmp_path):
    other = ring(50, 0, 200, 50)
    (zone,) = zones(tmp_path, "a.geojson", geojson(("Polygon", [FIELD]), ("Polygon", [other])), keep="in")
    assert zone.polygon.area == pytest.approx(200 * 50, abs=1)
    shapes = zones(tmp_path, "a.plan", fence([(FIELD, True), (other, True), (POND, False)]))
    assert [(zone.keep, round(zone.polygon.area)) for zone in shapes] == [("in", 5000), ("in", 7500), ("out", 100)]


@pytest.mark.parametrize("radius", [0.5, 111, 5000])
def test_circles_err_on_the_safe_side(tmp_path, radius):
    outside, inside = zones(tmp_path, "a.plan", fence(circles=[(30, 40, radius, False), (30, 40, radius, True)]))
    centre = shapely.Point(30, 40)
    assert radius - 1e-6 <= outside.polygon.exterior.distance(centre) <= radius + 0.03
    assert radius - 0.03 <= inside.polygon.exterior.distance(centre)
    assert centre.hausdorff_distance(inside.polygon) <= radius + 1e-6


def test_a_long_edge_follows_its_parallel(tmp_path):
    text = geojson(("Polygon", [[[9.6, 46.7], [10.1, 46.7], [10.1, 46.79], [9.6, 46.79], [9.6, 46.7]]]))
    (tmp_path / "a.json").write_text(text)
    for keep in ("out", "in"):
        world = load(tmp_path, {"origin": ORIGIN, "zones": {"file": "a.json", "keep": keep}}).world
        edges = world.origin.to_world([[lat, lon, 0] for lat in (46.7, 46.79) for lon in np.linspace(9.6, 10.1, 999)])
        points, area = shapely.points(edges[:, :2]), world.zones[0].polygon
        assert (shapely.contains(area, points) == (keep == "out")).all()
        assert shapely.distance(area.exterior, points).max() < 1


def test_lines_and_points_with_a_width(tmp_path):
    (line,) = zones(tmp_path, "a.geojson", LINE, keep="out", buffer=10)
    assert 10 - 1e-3 <= line.polygon.exterior.distance(shapely.LineString([(0, 0), (100, 0), (130, 70)])) < 10.1
    (mast,) = zones(tmp_path, "b.geojson", geojson(("Point", lon_lat(5, 5)), properties={"radius": 20}), keep="out")
    assert mast.polygon.bounds == pytest.approx((-15, -15, 25, 25), abs=0.05)


def test_an_empty_fence_says_so(tmp_path, caplog):
    assert zones(tmp_path, "a.plan", fence()) == ()
    assert "empty geofence" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "keep", "cause"),
    [
        ("a.geojson", geojson(("Polygon", [FIELD])), None, "keep: out"),
        ("a.geojson", geojson(("Polygon", [[corner[::-1] for corner in FIELD]])), "out", "swapped"),
        ("a.geojson", geojson(("Polygon", [[[-lon, lat] for lon, lat in FIELD]])), "out", "km from the origin"),
        ("a.geojson", geojson(("Polygon", [[FIELD[i] for i in (0, 2, 1, 3, 0)]])), "out", "crossing itself"),
        ("a.geojson", geojson(), "in", "no polygon"),
        ("a.geojson", LINE, "out", "'buffer'"),
        ("a.kml", kml(FIELD).replace("<Folder>", "<Folder><NetworkLink/>"), "out", "links to other files"),
        ("a.kml", '<!DOCTYPE kml [<!ENTITY a "aa">]><kml>&a;</kml>', "out", "DOCTYPE"),
        ("a.plan", fence([(FIELD, True)]), "out", "its own sides"),
        ("a.plan", fence([(FIELD, True)], [(500, 0, 10, True)]), None, "share no area"),
        ("a.plan", '{"geoFence": {"version": 1, "polygon": [[1, 2]]}}', None, "version 1"),
    ],
)
def test_a_zone_that_cannot_be_meant_is_refused(tmp_path, name, text, keep, cause):
    with pytest.raises(InvalidInput, match=cause):
        zones(tmp_path, name, text, keep=keep)
