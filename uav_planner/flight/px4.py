"""A PX4 multicopter in offboard mode.

Setpoints are sent as plain messages, one for each state. MAVSDK's Offboard plugin would repeat the last one by
itself, so that a hung follower never tripped PX4's failsafe, and it cannot fall silent without commanding a mode.
Commands are sent only on the heels of a heartbeat, because a second later the pilot may have changed the mode.
"""

import math
import time
from collections.abc import Callable
from enum import Enum, auto
from functools import partial

import numpy as np
from transforms3d.quaternions import quat2mat

from uav_planner.arrays import Floats
from uav_planner.flight.frames import SWAP_BODY, SWAP_WORLD, GlobalFrame, LocalFrame, swap_yaw
from uav_planner.flight.mavlink import ARMED, REQUEST_MESSAGE, Fields, Link
from uav_planner.flight.vehicle import Intent, Setpoint, State, Vehicle
from uav_planner.world import Origin

SET_MODE, ARM, SET_MESSAGE_INTERVAL = 176, 400, 511  # MAV_CMD
GPS_GLOBAL_ORIGIN, ODOMETRY = 49, 331  # message ids
LOCAL_NED = 1  # MAV_FRAME
VELOCITY_ONLY = 0b0101_1100_0111  # POSITION_TARGET_TYPEMASK: ignore position, acceleration and yaw
POSITION, HOLD, LAND, OFFBOARD = (3, 0), (4, 3), (4, 6), (6, 0)  # PX4's main mode and sub-mode

STREAM_FIRST_S = 1.5  # PX4 wants over a second of setpoints before it accepts offboard
STALE_HEARTBEAT_S = 0.3  # one that follows an acknowledgement this closely may still show the mode before it
HEIGHT_ERROR = 10.0  # metres; the most by which a parked vehicle's height is corrected to the map's ground


class Control(Enum):
    WAITING = auto()
    ASKING = auto()
    FLYING = auto()
    LANDING = auto()
    YIELDED = auto()  # for good


class Px4Vehicle(Vehicle):
    """`frame` is the map's origin on the globe, or else the place of PX4's local frame in the map.

    `ground` gives the map's ground height under a point. Satellite heights are metres off, so a vehicle that is
    parked near that height is taken to stand on it.
    """

    def __init__(
        self, url: str, frame: Origin | LocalFrame, arm: bool = False, ground: Callable[[Floats], Floats] | None = None
    ) -> None:
        super().__init__()
        self.problem = f"no autopilot is heard on {url}; start PX4, or set `url`"
        self._map_origin = frame if isinstance(frame, Origin) else None
        self._frame: LocalFrame | None = None if isinstance(frame, Origin) else frame
        self._may_arm, self._ground, self._lift = arm, ground, np.zeros(3)
        self._control = Control.WAITING
        self._mode: tuple[int, int] | None = None
        self._armed = self._just_heard = False
        self._asked_from: tuple[int, int] | None = None
        self._now = self._streaming_since = self._streamed_at = self._switched_at = -math.inf
        self._link = Link(url)
        self._handlers: dict[str, Callable[[Fields], State | None]] = {
            "HEARTBEAT": self._on_heartbeat,
            "COMMAND_ACK": self._on_ack,
            "GPS_GLOBAL_ORIGIN": self._on_origin,
            "ODOMETRY": self._on_odometry,
        }

    def send(self, setpoint: Setpoint, state: State) -> None:
        if self._control is Control.YIELDED or self._frame is None:
            return
        if not 0 <= state.time - self._streamed_at <= 0.5:
            self._streaming_since = state.time
        self._streamed_at = state.time
        ned = self._frame.to_ned(setpoint.position - self._lift)
        values = np.concatenate([ned, SWAP_WORLD @ setpoint.velocity, SWAP_WORLD @ setpoint.acceleration]).tolist()
        fields = dict(zip(("x", "y", "z", "vx", "vy", "vz", "afx", "afy", "afz"), values, strict=True))
        self._stream(type_mask=0, yaw=swap_yaw(setpoint.yaw), yaw_rate=-setpoint.yaw_rate, **fields)
        if self._just_heard:
            self._just_heard = False
            self._pursue(setpoint.intent)

    def brake(self) -> None:
        if self._link.system is None:
            if not self._link.find_autopilot(0):
                return
            for name in self._handlers:
                self._link.subscribe(name, partial(self._post, name))
        if self._control is Control.YIELDED:
            return
        if self._control is not Control.WAITING:
            self._stream(type_mask=VELOCITY_ONLY)
        if self._just_heard:
            self._just_heard = False
            self.problem = "PX4 sends no odometry in its north-east-down frame; check the link and its estimator"
            self._link.command(SET_MESSAGE_INTERVAL, ODOMETRY, 1e6 / 30)
            if self._frame is None:
                self.problem = "PX4 has no global origin yet; wait for its satellite fix, or set `local_origin`"
                self._link.command(SET_MESSAGE_INTERVAL, GPS_GLOBAL_ORIGIN, 1e6)  # sent only when it changes
                self._link.command(REQUEST_MESSAGE, GPS_GLOBAL_ORIGIN)

    def close(self) -> None:
        # Silence alone would trip the failsafe, which may fly home through obstacles.
        deadline, self._just_heard = time.monotonic() + 3, False
        while self._is_offboard and time.monotonic() < deadline:
            self._stream(type_mask=VELOCITY_ONLY)
            if self._just_heard:
                self._just_heard = False
                self._link.command(SET_MODE, 1, *HOLD)
            self.next_state(0.1)
        self._control = Control.YIELDED
        self._link.close()

    @property
    def _is_offboard(self) -> bool:
        return self._control is Control.FLYING or (self._mode == OFFBOARD and self._control is not Control.YIELDED)

    def _stream(self, **fields: float) -> None:
        self._link.send("SET_POSITION_TARGET_LOCAL_NED", coordinate_frame=LOCAL_NED, **fields)

    def _pursue(self, intent: Intent) -> None:
        self.problem = ""
        if intent is Intent.LAND and self._mode == OFFBOARD:
            self._control = Control.LANDING
            self._link.command(SET_MODE, 1, *LAND)
        elif intent is not Intent.FLY or self._now - self._streaming_since < STREAM_FIRST_S:
            if self._control is Control.ASKING:
                self._control = Control.WAITING
        elif not (self._armed or self._may_arm):
            self.problem = "PX4 is disarmed; arm it to start the flight, or set `arm`"
        elif self._control is Control.WAITING and self._armed and self._mode not in (POSITION, HOLD):
            self.problem = "PX4 is busy in another mode; switch to Position, Hold or Offboard to hand over"
        elif self._control in (Control.WAITING, Control.ASKING):
            self.problem = "asking PX4 for offboard mode; if it refuses, a ground station shows why"
            self._control, self._asked_from = Control.ASKING, self._mode
            self._link.command(SET_MODE, 1, *OFFBOARD)
        elif not self._armed:
            self.problem = "asking PX4 to arm; if it refuses, a ground station shows why"
            self._link.command(ARM, 1)

    def _post(self, name: str, fields: Fields) -> None:
        self._inbox.put((name, fields))

    def _digest(self, message: tuple[str, Fields]) -> State | None:
        name, fields = message
        return self._handlers[name](fields)

    def _on_ack(self, ack: Fields) -> None:
        if ack["command"] == SET_MODE and ack["result"] == 0 and self._control is Control.ASKING:
            self._control, self._switched_at = Control.FLYING, self._now

    def _on_heartbeat(self, heartbeat: Fields) -> None:
        mode = (heartbeat["custom_mode"] >> 16 & 255, heartbeat["custom_mode"] >> 24)
        armed = bool(heartbeat["base_mode"] & ARMED)
        if mode == self._asked_from != OFFBOARD and self._now - self._switched_at < STALE_HEARTBEAT_S:
            return
        disarmed, self._mode, self._armed, self._just_heard = self._armed and not armed, mode, armed, True
        allowed = {Control.ASKING: self._asked_from, Control.LANDING: LAND}.get(self._control)
        if self._control is Control.LANDING and not armed:
            self._control = Control.WAITING
        elif self._control is not Control.WAITING and (disarmed or mode not in (OFFBOARD, allowed)):
            self._control = Control.YIELDED
            self.problem = "the pilot or a failsafe took over; restart the follower to fly again"
        elif self._control in (Control.WAITING, Control.ASKING) and mode == OFFBOARD and armed:
            self._control = Control.FLYING

    def _on_origin(self, origin: Fields) -> None:
        if self._map_origin:
            place = Origin(origin["latitude"] * 1e-7, origin["longitude"] * 1e-7, origin["altitude"] * 1e-3)
            self._frame = GlobalFrame(self._map_origin, place)

    def _on_odometry(self, odometry: Fields) -> State | None:
        names = ("x", "y", "z", "vx", "vy", "vz", "rollspeed", "pitchspeed", "yawspeed")
        ned, velocity, spin = np.array([odometry[name] for name in names], dtype=float).reshape(3, 3)
        if self._frame is None or self._mode is None or odometry["frame_id"] != LOCAL_NED or np.isnan(ned).any():
            return None
        body_to_ned = quat2mat(np.array(odometry["q"], dtype=float))
        if odometry["child_frame_id"] != LOCAL_NED:  # older releases give it in the body frame
            velocity = body_to_ned @ velocity
        self._now, position = odometry["time_usec"] * 1e-6, self._frame.to_map(ned)
        if self._ground and not self._armed:
            error = float(self._ground(position)) - position[2]
            self._lift = np.array([0, 0, error if abs(error) <= HEIGHT_ERROR else 0.0])
        attitude, spin = SWAP_WORLD @ body_to_ned @ SWAP_BODY, SWAP_BODY @ np.nan_to_num(spin)
        obeys = self._armed and self._control in (Control.FLYING, Control.LANDING)
        return State(self._now, position + self._lift, SWAP_WORLD @ velocity, attitude, spin, obeys)
