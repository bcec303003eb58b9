"""`uav-planner upload`, to the stand-in over loopback."""

import math
import subprocess
import sys
from dataclasses import replace

import pytest
from mavsdk.plugins import mission_raw
from support.point_mass import free_port
from support.px4_stand_in import Px4StandIn

from uav_planner import InvalidInput
from uav_planner.flight.upload import UploadFailed, upload
from uav_planner.io.items import AutopilotMission, FenceCircle, FencePolygon, Item, plan_text, waypoints_text

HOME = (47.4, 8.5, 488.0)
MISSION = AutopilotMission(
    HOME,
    (
        Item(22, 3, (0, 0, 0, math.nan), 47.4, 8.5, 10),
        Item(178, 2, (1, 5, -1, 0), 0, 0, 0),
        Item(16, 3, (4, 0.5, 0, -90), 47.4012345, 8.5023456, 20),
        Item(21, 3, (0, 0, 0, math.nan), 47.402, 8.503, 0),
    ),
    (FencePolygon(((47.39, 8.49), (47.41, 8.49), (47.41, 8.52)), True), FenceCircle(47.405, 8.5, 30, False)),
    ((47.401, 8.5, 15),),
)


@pytest.fixture
def px4():
    address = f"127.0.0.1:{free_port()}"
    vehicle = Px4StandIn(f"udpout://{address}", HOME)
    vehicle.home, vehicle.url = (47.40001, 8.5, 490.0), f"udpin://{address}"
    yield vehicle
    vehicle.close()


@pytest.fixture
def saved(tmp_path):
    def save(mission=MISSION, name="mission.plan"):
        (tmp_path / name).write_text((plan_text if name.endswith(".plan") else waypoints_text)(mission))
        return tmp_path / name

    return save


def test_the_command_sends_the_mission_fence_and_rally_points(px4, saved):
    command = [sys.executable, "-m", "uav_planner", "upload", saved(), "--url", px4.url]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "uploaded and read back: 4 mission items, 1 rally points, 4 fence items\n"
    fence, rally, items = px4.missions
    assert [(item.command, item.param1) for item in fence] == [(5001, 3)] * 3 + [(5004, 30)]
    assert [(item.command, item.x, item.z) for item in rally] == [(5100, 474_010_000, 15)]
    assert [item.command for item in items] == [22, 178, 16, 21]
    stop = items[2]
    assert (stop.frame, stop.param1, stop.param2, stop.param4) == (3, 4, 0.5, -90)
    assert (stop.x, stop.y, stop.z) == (474_012_345, 85_023_456, 20)
    assert math.isnan(items[0].param4)
    assert (px4.events, px4.armed) == ([], False)


def test_a_waypoints_file_goes_without_its_home_row_and_leaves_the_fence(px4, saved):
    upload(saved(name="mission.waypoints"), px4.url, timeout=60)
    assert [[item.command for item in items] for items in px4.missions] == [[22, 178, 16, 21]]


@pytest.mark.parametrize(
    ("home", "armed", "frame", "cause"),
    [
        ((47.40003, 8.5, 488.0), False, 3, "home is 3.3 m from the mission's"),
        ((47.4, 8.5, 536.0), False, 0, "536.0 m above sea level"),
        (HOME, True, 3, "armed"),
    ],
)
def test_it_refuses_and_sends_nothing(px4, saved, home, armed, frame, cause):
    px4.home = home
    px4.arm(armed)
    mission = replace(MISSION, items=(MISSION.items[0]._replace(frame=frame),))
    with pytest.raises(UploadFailed, match=cause):
        upload(saved(mission), px4.url, timeout=60)
    assert px4.missions == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"frame": 6, "param4": 270.0}, None),  # as PX4 answers
        ({"z": 19.0}, "number 3 of the mission items"),
        ({"x": 474_012_445}, "number 3 of the mission items"),
        ({"param2": 0.0}, "number 3 of the mission items"),
    ],
)
def test_what_is_read_back_is_compared(px4, saved, monkeypatch, change, cause):
    download = mission_raw.MissionRaw.download_mission

    def altered(plugin):
        items = download(plugin)
        vars(items[2]).update(change)
        return items

    monkeypatch.setattr(mission_raw.MissionRaw, "download_mission", altered)
    path = saved(replace(MISSION, fence=(), rally=()))
    if cause:
        with pytest.raises(UploadFailed, match=cause):
            upload(path, px4.url, timeout=60)
    else:
        assert upload(path, px4.url, timeout=60).endswith("4 mission items")


def test_no_vehicle_and_bad_files_are_named(saved, tmp_path):
    url = f"udpin://127.0.0.1:{free_port()}"
    with pytest.raises(UploadFailed, match="no autopilot was heard"):
        upload(saved(), url, timeout=0.2)
    with pytest.raises(InvalidInput, match="has 504 mission items"):
        upload(saved(replace(MISSION, items=MISSION.items * 126)), url)
    with pytest.raises(InvalidInput, match=r"absent\.plan"):
        upload(tmp_path / "absent.plan", url)
