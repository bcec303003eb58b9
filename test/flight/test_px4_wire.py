"""Frames, and the bytes on the wire: pymavlink plays the autopilot, and decodes what it is sent."""

import math
import socket
import time
from contextlib import closing

import numpy as np
import pytest
from pymavlink.dialects.v20 import common
from pyproj import Geod
from support.point_mass import free_port

from uav_planner import InvalidInput, Origin
from uav_planner.flight import px4 as offboard
from uav_planner.flight.frames import GlobalFrame, ShiftedFrame, swap_yaw
from uav_planner.flight.px4 import Px4Vehicle
from uav_planner.flight.vehicle import Intent, Setpoint

MAP = Origin(47.0, 8.0, 500.0)


def test_enu_to_ned():
    assert ShiftedFrame(np.zeros(3)).to_ned(np.array([1.0, 2, 3])) == pytest.approx((2, 1, -3))
    assert GlobalFrame(MAP, MAP).to_ned(np.array([1.0, 2, 3])) == pytest.approx((2, 1, -3), abs=0.005)
    assert [round(math.degrees(swap_yaw(math.radians(yaw)))) for yaw in (0, 90, 180, -45)] == [90, 0, -90, 135]


def test_enu_to_ned_with_px4s_origin_elsewhere():
    frame = ShiftedFrame(np.array([100.0, 200, 10]))
    assert frame.to_ned(np.array([101.0, 202, 13])) == pytest.approx((2, 1, -3))
    assert frame.to_map(np.array([2.0, 1, -3])) == pytest.approx((101, 202, 13))


def test_far_from_the_origins_px4s_sphere_matters():
    lon, lat, _ = Geod(ellps="WGS84").fwd(8.0, 47.0, 90, 5000)
    frame = GlobalFrame(MAP, Origin(47.01, 8.0, 520.0))
    # The spherical triangle, by hand.
    a, b, turn = math.radians(47.01), math.radians(lat), math.radians(lon - 8.0)
    east = 6_371_000 * math.cos(b) * math.sin(turn)
    north = 6_371_000 * (math.cos(a) * math.sin(b) - math.sin(a) * math.cos(b) * math.cos(turn))
    assert 5000 - east > 10
    assert frame.to_ned(np.array([5000.0, 0, 30])) == pytest.approx((north, east, -10), abs=0.01)
    assert frame.to_map(np.array([north, east, -10])) == pytest.approx((5000, 0, 30), abs=0.01)


class Autopilot:
    """At 0.001 degrees north of the map's origin and 10 m above it, armed and in Hold, facing east."""

    def __init__(self, port):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.connect(("127.0.0.1", port))
        self.socket.settimeout(0.02)
        self.write, self.close = self.socket.send, self.socket.close
        self.mav = common.MAVLink(self, srcSystem=7, srcComponent=1)
        self.time, self.heard = 0.0, []

    def report(self, velocity_frame, velocity):
        self.time += 0.1
        self.mav.heartbeat_send(2, 12, 129, 4 << 16 | 3 << 24, 4)
        self.mav.gps_global_origin_send(470_010_000, 80_000_000, 510_000)
        q, unknown = [math.sqrt(0.5), 0, 0, math.sqrt(0.5)], [math.nan] * 21
        stamp = round(self.time * 1e6)
        self.mav.odometry_send(stamp, 1, velocity_frame, 2, 1, -3, q, *velocity, 0, 0, 0.5, unknown, unknown)
        try:
            while True:
                self.heard += self.mav.parse_buffer(self.socket.recv(4096)) or []
        except TimeoutError:
            pass

    def got(self, kind, **fields):
        return [m for m in self.heard if m.get_type() == kind and fields.items() <= m.to_dict().items()]


@pytest.mark.parametrize(
    ("frame", "velocity"), [(common.MAV_FRAME_LOCAL_NED, (1, 2, -3)), (common.MAV_FRAME_BODY_FRD, (2, -1, -3))]
)
def test_the_wire(frame, velocity):
    port, north = free_port(), Geod(ellps="WGS84").inv(8, 47, 8, 47.001)[2]
    vectors = np.array([(1, north + 2, 13), (4, 5, 6), (0.1, 0.2, 0.3)])
    with closing(Px4Vehicle(f"udpin://127.0.0.1:{port}", MAP)) as vehicle, closing(Autopilot(port)) as px4:
        deadline = time.monotonic() + 60
        while not px4.got("COMMAND_LONG", command=common.MAV_CMD_DO_SET_MODE):
            assert time.monotonic() < deadline, vehicle.problem
            px4.report(frame, velocity)
            if heard := vehicle.next_state(0.05):
                state = heard
                vehicle.send(Setpoint(Intent.FLY, *vectors, yaw=0.0, yaw_rate=0.25), state)
            else:
                vehicle.brake()
    assert state.position == pytest.approx((1, north + 2, 13), abs=0.01)
    assert state.velocity == pytest.approx((2, 1, 3), abs=1e-4)
    assert state.attitude == pytest.approx(np.eye(3), abs=1e-4)
    assert state.spin == pytest.approx((0, 0, -0.5))

    switch = px4.got("COMMAND_LONG", command=common.MAV_CMD_DO_SET_MODE)[0]
    assert (switch.target_system, switch.target_component, switch.param1, switch.param2) == (7, 1, 1, 6)
    before = [m for m in px4.heard[: px4.heard.index(switch)] if m.get_type() == "SET_POSITION_TARGET_LOCAL_NED"]
    assert len(before) >= 4
    sent = before[-1]
    assert (sent.target_system, sent.coordinate_frame, sent.type_mask) == (7, common.MAV_FRAME_LOCAL_NED, 0)
    assert (sent.x, sent.y, sent.z) == pytest.approx((2, 1, -3), abs=0.01)
    assert (sent.vx, sent.vy, sent.vz, sent.afx, sent.afy, sent.afz) == pytest.approx((5, 4, -6, 0.2, 0.1, -0.3))
    assert (sent.yaw, sent.yaw_rate) == pytest.approx((math.pi / 2, -0.25))


def test_the_constants_are_mavlinks():
    ignored = ["X", "Y", "Z", "AX", "AY", "AZ", "YAW"]
    assert sum(getattr(common, f"POSITION_TARGET_TYPEMASK_{name}_IGNORE") for name in ignored) == offboard.VELOCITY_ONLY
    assert (offboard.ARM, offboard.SET_MESSAGE_INTERVAL, offboard.ODOMETRY, offboard.GPS_GLOBAL_ORIGIN) == (
        common.MAV_CMD_COMPONENT_ARM_DISARM,
        common.MAV_CMD_SET_MESSAGE_INTERVAL,
        common.MAVLINK_MSG_ID_ODOMETRY,
        common.MAVLINK_MSG_ID_GPS_GLOBAL_ORIGIN,
    )


def test_a_bad_url_is_named():
    with pytest.raises(InvalidInput, match="cannot open 'nonsense'"):
        Px4Vehicle("nonsense", MAP)
