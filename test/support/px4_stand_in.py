"""A stand-in for PX4, made of MAVSDK's server plugins and as strict as PX4's manual.

It refuses offboard without a second of setpoints at 2 Hz, fails over after a second of silence, spools up slowly,
and counts from an origin of its own on PX4's sphere. It shares no conversion with the product.
Run as a program (URL LAT LON AMSL of the world's origin), it flies the Gazebo quadrotor.
"""

import json
import math
import sys
import threading

import mavsdk
import numpy as np
from mavsdk.plugins import action_server, mavlink_direct_server, mission_raw_server
from mavsdk.plugins.action_server import FlightMode
from pyproj import Geod
from scipy.spatial.transform import Rotation

from uav_planner.flight.vehicle import Intent, Setpoint

ELLIPSOID, SPHERE = Geod(ellps="WGS84"), Geod(a=6371000, b=6371000)
ENU_TO_NED = Rotation.from_euler("xz", [180, 90], degrees=True)
FRD_TO_FLU = Rotation.from_euler("x", 180, degrees=True)
LOSS_S = SPOOL_UP_S = 1.0
MODES = {"POSCTL": (3, 0), "HOLD": (4, 3), "RETURN_TO_LAUNCH": (4, 5), "LAND": (4, 6), "OFFBOARD": (6, 0)}
REST = np.zeros(3)


def _to_geo(globe, origin, east, north, up):
    lon, lat, _ = globe.fwd(origin[1], origin[0], math.degrees(math.atan2(east, north)), math.hypot(east, north))
    return lat, lon, origin[2] + up


def _to_enu(globe, origin, lat, lon, amsl):
    azimuth, _, distance = globe.inv(origin[1], origin[0], lon, lat)
    return distance * math.sin(math.radians(azimuth)), distance * math.cos(math.radians(azimuth)), amsl - origin[2]


class Px4StandIn:
    """`world_origin` is (lat, lon, amsl); `offset` is where, in the world, the estimator started."""

    def __init__(self, url, world_origin, offset=(-310.0, 420.0, 7.0)):
        self.world_origin, self.origin = world_origin, _to_geo(ELLIPSOID, world_origin, *offset)
        self.home = None
        self.mode, self.armed = FlightMode.HOLD, False
        self.estimate_error = np.zeros(3)  # north, east, down
        self.sends_odometry = True
        self.events = []  # what was asked of it and what it did, in words
        self.setpoints, self.missions = [], []
        self._now = self._stream_began = self._heard_at = self._armed_at = -math.inf
        self._held, self._told_to_arm = None, 0
        self._lock = threading.RLock()

        mavsdk.log_subscribe(lambda *_: True)
        self._sdk = mavsdk.Mavsdk(mavsdk.Configuration.create_with_component_type(mavsdk.ComponentType.AUTOPILOT))
        server = self._sdk.server_component()
        self._action = action_server.ActionServer(server)
        self._direct = mavlink_direct_server.MavlinkDirectServer(server)
        self._mission = mission_raw_server.MissionRawServer(server)
        self._action.set_armable(True, False)
        self._action.set_disarmable(False, False)
        self._allow(offboard=False)
        self._action.set_flight_mode_internal(self.mode)
        self._action.subscribe_arm_disarm(self._on_arm)
        self._action.subscribe_flight_mode_change(self._on_mode)
        self._mission.subscribe_incoming_mission(lambda _, plan, __: self.missions.append(plan.mission_items))
        self._direct.subscribe_message("SET_POSITION_TARGET_LOCAL_NED", self._on_setpoint)
        self._direct.subscribe_message("COMMAND_LONG", self._on_command)
        assert self._sdk.add_any_connection(url) == mavsdk.ConnectionResult.SUCCESS

    def close(self):
        self._sdk.destroy()

    def switch(self, mode):
        """As the pilot or a failsafe does."""
        with self._lock:
            self.mode, self._held = mode, None
            self._action.set_flight_mode_internal(mode)
            self._heartbeat()

    def arm(self, armed=True):
        with self._lock:
            self.armed, self._armed_at = armed, self._now
            self._told_to_arm += 1
            self._action.set_armed_state(armed)
            self._heartbeat()

    def step(self, state):
        """Report the true `state`, and return what the body is to do."""
        with self._lock:
            if self._now // 1 != state.time // 1 or self._now == -math.inf:
                self._heartbeat()  # MAVSDK's own follow the wall clock
            self._now = state.time
            self._report(state)
            silent = self._now - self._heard_at > LOSS_S
            self._allow(offboard=not silent and self._heard_at - self._stream_began >= 1.0)
            if silent and self.mode == FlightMode.OFFBOARD:
                self._note("failsafe")
                self.switch(FlightMode.HOLD)
            return self._fly(state)

    def _fly(self, state):
        if not self.armed or self._now - self._armed_at < SPOOL_UP_S:
            return Setpoint(Intent.LAND, state.position, np.array([0, 0, -0.5]), REST, state.yaw)
        if self._held is None:
            self._held = state.position
        if self.mode == FlightMode.LAND:
            if not state.obeys:
                self._note("landed")
                self.arm(False)
            place = np.array([*self._held[:2], state.position[2]])
            return Setpoint(Intent.LAND, place, np.array([0, 0, -0.7]), REST, state.yaw)
        if self.mode != FlightMode.OFFBOARD:
            return Setpoint(Intent.STAY, self._held, REST, REST, state.yaw)
        target = self.setpoints[-1]

        def wanted(names, ignore_bit):
            return None if target["type_mask"] & ignore_bit else np.array([target[name] for name in names.split()])

        ned, velocity, acceleration = wanted("x y z", 1), wanted("vx vy vz", 8), wanted("afx afy afz", 64)
        position = state.position if ned is None else self._true_place(ned)
        velocity, acceleration = (REST if v is None else ENU_TO_NED.inv().apply(v) for v in (velocity, acceleration))
        yaw = state.yaw if target["type_mask"] & 1024 else math.pi / 2 - target["yaw"]
        return Setpoint(Intent.FLY, position, velocity, acceleration, yaw, -target["yaw_rate"])

    def _true_place(self, ned):
        north, east, down = ned - self.estimate_error
        return np.array(_to_enu(ELLIPSOID, self.world_origin, *_to_geo(SPHERE, self.origin, east, north, -down)))

    def _report(self, state):
        geo = _to_geo(ELLIPSOID, self.world_origin, *state.position)
        if not self.armed:
            self.home = geo
        east, north, up = _to_enu(SPHERE, self.origin, *geo)
        x, y, z, w = (ENU_TO_NED * Rotation.from_matrix(state.attitude) * FRD_TO_FLU).as_quat()
        values = [
            *(np.array([north, east, -up]) + self.estimate_error),
            *ENU_TO_NED.apply(state.velocity),
            *FRD_TO_FLU.apply(state.spin),
        ]
        names = ["x", "y", "z", "vx", "vy", "vz", "rollspeed", "pitchspeed", "yawspeed"]
        if self.sends_odometry:
            fields = dict(zip(names, values, strict=True), time_usec=round(state.time * 1e6), q=[w, x, y, z])
            self._send("ODOMETRY", frame_id=1, child_frame_id=1, **fields)

    def _heartbeat(self):
        main, sub = MODES[self.mode.name]
        mode = main << 16 | sub << 24
        self._send("HEARTBEAT", type=2, autopilot=12, base_mode=1 + 128 * self.armed, custom_mode=mode)

    def _allow(self, offboard):
        self._action.set_allowable_flight_modes(
            action_server.AllowableFlightModes(False, offboard, False, True, False, True, True)
        )

    def _send(self, name, **fields):
        self._direct.send_message(mavlink_direct_server.MavlinkMessage(name, 0, 0, 0, 0, json.dumps(fields)))

    def _note(self, event):
        self.events.append(event)
        print(event, flush=True)

    def _on_setpoint(self, message, _):
        setpoint = json.loads(message.fields_json)
        with self._lock:
            if setpoint["coordinate_frame"] == 1 and setpoint["target_system"] == 1:
                if self._now - self._heard_at > 0.5:
                    self._stream_began = self._now
                self._heard_at = self._now
                self.setpoints.append(setpoint)

    def _on_command(self, message, _):
        """Like PX4, it tells its origin and home only when asked."""
        command = json.loads(message.fields_json)
        name, place = {49: ("GPS_GLOBAL_ORIGIN", self.origin), 242: ("HOME_POSITION", self.home)}.get(
            command["param1"], (None, None)
        )
        if command["command"] == 512 and place:  # MAV_CMD_REQUEST_MESSAGE
            lat, lon, amsl = place
            self._send(name, latitude=round(lat * 1e7), longitude=round(lon * 1e7), altitude=round(amsl * 1e3))

    def _on_arm(self, result, request, _):
        with self._lock:
            if self._told_to_arm:  # set_armed_state calls this too
                self._told_to_arm -= 1
            elif result == action_server.ActionServerResult.SUCCESS and not self.armed:
                self._note("armed")
                self.armed, self._armed_at = request.arm, self._now

    def _on_mode(self, result, mode, _):
        # MAVSDK's server never grants Hold, which PX4 always does.
        accepted = result == action_server.ActionServerResult.SUCCESS or mode == FlightMode.HOLD
        self._note(mode.name.lower() + ("" if accepted else " refused"))
        if accepted:
            self.switch(mode)


def main(url, *world_origin):
    from uav_planner.flight.gazebo import GazeboVehicle

    body, px4 = GazeboVehicle(), Px4StandIn(url, tuple(map(float, world_origin)))
    try:
        while True:
            if state := body.next_state(0.1):
                body.send(px4.step(state), state)
            elif body.problem:
                body.brake()
    except KeyboardInterrupt:
        body.close()
        px4.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
