import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from support.commands import run, write_mission

import uav_planner
from uav_planner.io.export import export
from uav_planner.io.record import to_json

KML = {"": "http://www.opengis.net/kml/2.2"}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    mission = write_mission(folder, via=[{"x": 50, "y": 20, "z": 15, "yaw_deg": -90, "hold_s": 4}])
    outputs = [word for suffix in ("json", "CSV", "geojson", "kml") for word in ("--out", folder / f"path.{suffix}")]
    return folder, run("plan", mission, "--json", *outputs).json


def test_the_json_file_is_what_is_printed(saved):
    folder, result = saved
    assert json.loads((folder / "path.json").read_text()) == result and result["version"] == 1


def test_csv_has_every_digit_and_the_stops(saved):
    folder, result = saved
    rows = list(csv.DictReader((folder / "path.CSV").read_text().splitlines()))
    assert [[float(row[name]) for name in "xyz"] for row in rows] == result["waypoints"]
    assert [[float(row[name]) for name in ("lat", "lon", "amsl")] for row in rows] == result["geo"]
    assert [(row["y"], row["yaw_deg"], row["hold_s"]) for row in rows if row["yaw_deg"]] == [("20.0", "-90.0", "4.0")]


def test_geojson_puts_longitude_first(saved):
    folder, result = saved
    line, *stops = json.loads((folder / "path.geojson").read_text())["features"]
    coordinates = shapely.get_coordinates(shapely.from_geojson(json.dumps(line)), include_z=True)
    assert coordinates[:, [1, 0, 2]].tolist() == result["geo"]
    assert [stop["properties"]["name"] for stop in stops] == ["start", "via 1", "goal"]


def kml_line(path):
    line = ElementTree.parse(path).find(".//LineString", KML)
    points = [point.split(",") for point in line.findtext("coordinates", namespaces=KML).split()]
    return line.findtext("altitudeMode", namespaces=KML), np.array(points, dtype=float)


def test_kml_of_a_flat_world_is_relative_to_the_ground(saved):
    folder, result = saved
    mode, points = kml_line(folder / "path.kml")
    assert mode == "relativeToGround"
    assert points[:, [1, 0]] == pytest.approx(np.array(result["geo"])[:, :2], abs=1e-8)
    assert points[:, 2] == pytest.approx(np.array(result["waypoints"])[:, 2], abs=1e-3)


def test_kml_over_terrain_is_absolute_and_a_title_stays_text(tmp_path):
    hill = uav_planner.Elevation(np.full((20, 20), 30.0), uav_planner.Lattice(5))
    world = uav_planner.World(origin=uav_planner.Origin(47, 8, 400), elevation=hill)
    planner = uav_planner.Planner(world, uav_planner.Limits())
    export(tmp_path / "path.kml", planner.plan((20, 20, 50), (80, 80, 50)), planner, title="</name>&\x00<b>")
    mode, points = kml_line(tmp_path / "path.kml")
    assert (mode, points[0, 2]) == ("absolute", 450)
    assert ElementTree.parse(tmp_path / "path.kml").findtext("Document/name", namespaces=KML) == "</name>&<b>"


def test_json_is_strict():
    assert to_json({"a": (np.inf, np.float32("nan")), "b": np.array([[-np.inf, 1]])}) == (
        '{"a": [null, null], "b": [[null, 1.0]]}\n'
    )
