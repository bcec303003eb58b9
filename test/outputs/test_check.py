import json

import pytest
from support.commands import ZURICH, run, write_mission

from uav_planner import Origin

ORIGIN = Origin(**ZURICH)
CLEAR = [(0, 0, 20), (50, 30, 20), (100, 0, 20)]
GRAZING = [(0, 5.5, 20), (100, 5.5, 20)]  # half a metre from the tower


@pytest.fixture
def check(tmp_path):
    mission = write_mission(tmp_path)

    def checked(name, content, *options):
        (tmp_path / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        done = run("check", mission, tmp_path / name, "--json", *options)
        assert done.code == {"ok": 0, "broken": 1, "invalid_input": 2}[done.json["status"]]
        return done.json

    return checked


def item(command, x=0, y=0, height=20, radius=0.5, hold=0, frame=3):
    params = [hold, radius, 0, None, *ORIGIN.to_geo([x, y, 0])[:2], height]
    return {"type": "SimpleItem", "command": command, "frame": frame, "autoContinue": True, "params": params}


def plan_file(*items, home=488, **more):
    mission = {"version": 2, "plannedHomePosition": [ORIGIN.lat, ORIGIN.lon, home], "items": list(items), **more}
    return {"fileType": "Plan", "version": 1, "mission": mission}


def flight(*more, **keys):
    return plan_file(item(22), *(item(16, *point) for point in CLEAR[1:]), *more, **keys)


@pytest.mark.parametrize("suffix", ["json", "csv", "plan", "waypoints"])
def test_our_own_exports_pass_at_their_limits(tmp_path, suffix):
    limits = {"clearance": 2, "min_agl": 10, "max_climb_deg": 10, "max_turn_deg": 40}
    mission = write_mission(tmp_path, limits=limits, via=[{"x": 20, "y": 40, "z": 25}], objective="shortest")
    assert run("plan", mission, "--out", tmp_path / f"path.{suffix}").code == 0
    done = run("check", mission, tmp_path / f"path.{suffix}")
    assert done.code == 0 and "keeps every limit" in done.out, done


def test_an_export_from_the_top_of_the_band_to_its_bottom_passes(tmp_path):
    limits = {"min_agl": 10, "max_agl": 30, "max_climb_deg": 20}
    ends = {"start": {"x": 0, "y": 0, "agl": 30}, "goal": {"x": 100, "y": 0, "agl": 10}}
    mission = write_mission(tmp_path, limits=limits, **ends)
    assert run("plan", mission, "--out", tmp_path / "path.plan", "--out", tmp_path / "path.csv").code == 0
    assert [run("check", mission, tmp_path / name).code for name in ("path.plan", "path.csv")] == [0, 0]
    (tmp_path / "steep.csv").write_text("x,y,z\n0,0,30\n20,0,10\n")
    assert "max_climb_deg is broken by 25 degrees" in run("check", mission, tmp_path / "steep.csv").out


def test_a_breach_has_its_limit_place_and_size(check, tmp_path):
    (breach,) = check("path.json", {"waypoints": GRAZING})["breaches"]
    assert (breach["limit"], breach["leg"]) == ("clearance", 0)
    assert (breach["excess"], *breach["at"]) == pytest.approx((1.5, 50, 5.5, 20), abs=0.1)
    assert "clearance is broken by 1.5 m at (" in run("check", tmp_path / "mission.yaml", tmp_path / "path.json").out


def test_each_broken_limit_is_named(check):
    result = check("path.json", [(0, 30, 20), (20, 30, 7), (40, 30, 20), (60, 30, 70), (80, 30, 20)])
    assert {(b["limit"], round(b["excess"])) for b in result["breaches"]} == {("min_agl", 3), ("bounds", 10)}


GEO = ORIGIN.to_geo(GRAZING).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "x,y,z\n0,5.5,20\n100,5.5,20\n",
        "\ufeffFlight 3;;\r\n\r\nZ (m);X;Y\r\n20;0;5,5\r\n;;\r\n20;100;5,5\r\n",
        'name\tx\ty\tagl\n"a, b"\t0\t5.5\t20\nc\t100\t5.5\t20',
        "Latitude,Longitude,AMSL\n" + "".join("{},{},{}\n".format(*point) for point in GEO),
    ],
)
def test_a_table_reads_as_spreadsheets_save_it(check, text):
    assert [round(breach["excess"], 1) for breach in check("path.csv", text)["breaches"]] == [1.5]


def test_a_plan_from_another_origin_is_placed_by_latitude_and_longitude(check):
    record = {"origin": {"lat": 47, "lon": 8, "amsl": 0}, "waypoints": CLEAR[:2], "geo": GEO}
    assert check("path.json", record)["status"] == "broken"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("path.json", {"waypoints": CLEAR[:2], "geo": GEO}, "out of date"),
        ("path.json", {"version": 2, "waypoints": CLEAR}, "version 2"),
        ("path.json", {"status": "no_path", "waypoints": []}, "0 waypoints"),
        ("path.json", '{"waypoints": [[0, 0, NaN], [1, 1, 1]]}', "NaN"),
        ("path.json", '{"waypoints": [[0, 0, 1], [1, 1', "whole"),
        ("path.json", "[" * 100_000, "whole"),
        ("path.csv", "x,y,z\n0,0,20\n", "1 waypoints"),
        ("path.csv", "lat,lon,alt\n47.39,8.54,20\n47.39,8.55,20\n", "amsl"),
        ("path.csv", "lat,lon,amsl\n8.54,47.39,508\n8.55,47.39,508\n", "swapped"),
        ("path.csv", "x,y,z,amsl\n0,0,20,508\n0,9,30,508\n", "out of date"),
        ("path.gpx", "<gpx/>", "suffix"),
        ("path.plan", {"fileType": "Plan"}, "'mission' is missing"),
        ("path.plan", plan_file(), "no waypoints"),
        ("path.plan", flight(vehicleType=1), "no multicopter"),
        ("path.plan", flight(item(16, height=None)), "height of item 4"),
        ("path.waypoints", "0\t1\t0\t16\n", "QGC WPL 110"),
        ("path.waypoints", "QGC WPL 110\n0\t1\t3\t22\t0\t0\t0\t0\t47.39\t8.54\t20\t1\n", "home"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_the_cause(check, name, content, cause):
    result = check(name, content)
    assert result["status"] == "invalid_input" and cause in result["message"]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ([item(20, frame=2)], "item 4 is Return"),
        ([item(177, frame=2)], "item 4 is a jump"),
        ([item(82, 100, 30)], "item 4 is command 82"),
        ([item(16, 100, 30, frame=10)], "item 4 is in frame 10"),
        ([item(21, 100, 0, 0), item(22, 100, 0)], "item 5 is flown after a landing"),
        ([{"type": "ComplexItem", "complexItemType": "StructureScan"}], "StructureScan"),
    ],
)
def test_motion_that_cannot_be_judged_never_passes(check, more, cause):
    assert check("path.plan", flight(item(206, frame=2)))["status"] == "ok"
    result = check("path.plan", flight(*more))
    assert result["status"] == "invalid_input" and cause in result["message"]


def test_breaches_before_an_unknown_item_are_still_reported(check):
    result = check("path.plan", plan_file(item(22), item(16, 100, 0), item(20, frame=2)))
    assert "on the way to item 2" in result["breaches"][0]["message"] and "Return" in result["warnings"][0]


def test_a_survey_is_checked_by_its_waypoints(check):
    survey = {"type": "ComplexItem", "TransectStyleComplexItem": {"Items": [item(206, frame=2), item(16, 10, 0)]}}
    assert check("path.plan", flight(survey))["status"] == "broken"


def test_a_landing_is_approached_level(check):
    assert check("path.plan", flight(item(21, 100, 40, 0)))["status"] == "ok"
    (breach,) = check("path.plan", flight(item(21, 10, 0, 0)))["breaches"]
    assert (breach["limit"], breach["at"][2]) == ("clearance", 20)


def test_a_take_off_from_below_the_bounds_breaks_them(check, tmp_path):
    write_mission(tmp_path, {"bounds": {"min": [-50, -50, 5], "max": [150, 150, 60]}})
    (breach,) = check("path.plan", flight())["breaches"]
    assert (breach["limit"], breach["leg"]) == ("bounds", 0)


def test_relative_heights_count_from_the_maps_ground(check):
    result = check("path.plan", flight(home=536))  # the ellipsoidal height, which would put the path above the bounds
    assert result["status"] == "ok" and "536.0" in result["warnings"][0]


def test_the_corners_that_px4_cuts_are_checked(check):
    def round_the_tower(**corner):
        return plan_file(item(22), item(16, 0, 8), item(16, 58, 8, **corner), item(16, 58, -40))

    assert check("path.plan", round_the_tower(radius=0.5))["status"] == "ok"
    (breach,) = check("path.plan", round_the_tower(radius=0))["breaches"]
    assert "turns early at item 3 (acceptance radius 10 m)" in breach["message"]
    assert check("path.plan", round_the_tower(radius=0), "--acceptance-radius", 0.5)["status"] == "ok"
    assert check("path.plan", round_the_tower(radius=0, hold=10))["status"] == "ok"
