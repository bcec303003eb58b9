"""The tracking logic: each state of the vehicle is answered with a setpoint that moves along the route."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from uav_planner.arrays import Floats, number, table
from uav_planner.errors import InvalidInput
from uav_planner.flight.track import Envelope, Track
from uav_planner.flight.vehicle import Intent, Setpoint, State, wrapped
from uav_planner.limits import TRACKING_ERROR

ODOM_TIMEOUT = 0.3  # seconds; short enough to keep PX4 supplied with setpoints at 2 Hz
JUMP = 0.5 * TRACKING_ERROR  # a step of the position that the velocity does not explain
AT_STOP = 0.5 * TRACKING_ERROR
AT_HEADING = math.radians(5)
JOIN_MOVING = 0.7 * TRACKING_ERROR  # for the distance to a new route plus the drift while taking its velocity
JOIN_DRIFT_S = 0.4
JOIN_RESTING = 1.5 * TRACKING_ERROR  # above the planner's stray_distance, so that one of the two always acts
LANDING_HEIGHT = 1.0  # from here the vehicle feels for the ground, since no map is exact
LANDING_RATE = 0.5
EASE_S = 0.6  # speed is gained ever more gently, or the vehicle would overshoot the limit
YAW_GAIN = 2.0  # per second


class Visit(NamedTuple):
    """A via point or the goal."""

    row: int
    yaw: float = math.nan
    hold_s: float = 0.0


class Stretch(NamedTuple):
    """From one standstill to the next."""

    track: Track
    yaw: float = math.nan
    hold_s: float = 0.0
    land: bool = False


@dataclass(frozen=True, eq=False)
class Route:
    """A path to fly. `name` tells it from other paths, and `goal` stays the same when it is replanned."""

    stretches: tuple[Stretch, ...]
    name: Hashable
    goal: Hashable

    @classmethod
    def through(
        cls, points: Floats, visits: Sequence[Visit], land: bool, envelope: Envelope, name: Hashable, goal: Hashable
    ) -> "Route":
        """`visits` are the via points still to be passed and then the goal, each with its row in `points`."""
        points = table(points, 3, "the path").copy()
        rows = [visit.row for visit in visits]
        if not rows or rows != sorted(rows) or rows[0] < 0 or rows[-1] != len(points) - 1:
            raise InvalidInput(f"stops at poses {rows} do not lead to the end of a path of {len(points)} poses")
        if land:
            descent = np.logical_and.accumulate(np.hypot(*(points - points[-1])[::-1, :2].T) < 0.01)[::-1]
            heights = points[descent, 2]
            points[descent, 2] = np.maximum(heights, min(heights[-1] + LANDING_HEIGHT, heights.max()))
        stretches, first = [], 0
        vias: list[int] = []
        for count, (row, yaw, hold_s) in enumerate(visits, 1):
            last = count == len(visits)
            if last or number(hold_s, "hold_s", 0) > 0 or math.isfinite(yaw):
                track = Track(points[first : row + 1], envelope, vias)
                stretches.append(Stretch(track, yaw, 0.0 if last else hold_s, land and last))
                first, vias = row, []
            elif row > first:
                vias.append(row - first)
        return cls(tuple(stretches), name, goal)


class Follower:
    """Flies the route that it is given at each step. Given none, it brakes along the last one, and holds."""

    def __init__(self, envelope: Envelope) -> None:
        self.envelope = envelope
        self.activity = "holding"
        self.problem = ""  # why a route is not flown
        self._last: State | None = None
        self._route: Route | None = None  # the one that `_stretches` come from
        self._stretches: list[Stretch] = []  # the present one first
        self._distance = self._speed = self._yaw = self._held = 0.0
        self._landing = False
        self._left: tuple[Hashable, list[Stretch], float] | None = None  # where a route was interrupted
        self._barred: tuple[Hashable, str] | None = None  # a goal that is not flown again, and why

    def step(self, state: State, route: Route | None) -> Setpoint:
        dt = self._take(state, route or self._route)
        self.problem = ""
        if route and self._barred and route.goal == self._barred[0]:
            route, self.problem = None, self._barred[1]
        if not state.obeys:
            self.activity = "waiting for control" if route else "idle"
            rest = np.zeros(3)
            return Setpoint(Intent.FLY if route else Intent.STAY, state.position, rest, rest, state.yaw)
        if self._landing:
            self.activity = "landing"
            x, y, _ = self._stretches[0].track.at(self._distance)[0]
            down = np.array([0, 0, -LANDING_RATE])
            return Setpoint(Intent.LAND, np.array([x, y, state.position[2]]), down, np.zeros(3), self._yaw)
        following = route is not None and self._join(route, state)
        setpoint = self._advance(state, following, dt)
        if not following:
            self.activity = "braking" if self._speed else "holding"
        elif self._stretches[0].track.length - self._distance > 1e-3:
            self.activity = "flying"
        else:
            self._dwell(state, setpoint, dt)
        return setpoint

    def _take(self, state: State, route: Route | None) -> float:
        """Return the time since the last state, and start afresh if this one does not follow from it."""
        last, self._last = self._last, state
        dt = math.inf if last is None else state.time - last.time
        if last and last.obeys and state.obeys and 0 <= dt <= ODOM_TIMEOUT:
            jump = math.dist(state.position, last.position + (state.velocity + last.velocity) / 2 * dt)
            if jump <= JUMP or self._landing:
                return dt
            if route:
                why = f"the position estimate jumped by {jump:.1f} m; check it against the map, then send a new goal"
                self._barred = route.goal, why
        if self._landing and state.obeys:
            return 0.0
        if self._route:
            self._left = self._route.name, self._stretches, self._distance
        self._stretches = [Stretch(Track.braking(state.position, state.velocity, self.envelope))]
        self._route, self._landing = None, False
        self._distance, self._speed, self._yaw = 0.0, math.hypot(*state.velocity), state.yaw
        return 0.0

    def _join(self, route: Route, state: State) -> bool:
        """Move onto `route` if that keeps the vehicle inside the tracking error: all else is unchecked space."""
        if self._route and self._route.name == route.name:
            return True
        stretches, distance = self._left[1:] if self._left and self._left[0] == route.name else (route.stretches, 0.0)
        track = stretches[0].track
        distance = track.locate(state.position, distance)
        position, tangent, _ = track.at(distance)
        speed = min(max(float(state.velocity @ tangent), 0.0), track.speed_limit(distance))
        gap = math.dist(position, state.position)
        drift = JOIN_DRIFT_S * math.dist(state.velocity, speed * tangent)
        if gap + drift > (JOIN_MOVING if self._speed else JOIN_RESTING):
            if not self._speed and gap > JOIN_RESTING:
                self.problem = "the path does not pass the vehicle; plan again from where it is"
            return False
        self._route, self._stretches = route, list(stretches)
        self._distance, self._speed, self._held = distance, speed, 0.0
        return True

    def _advance(self, state: State, following: bool, dt: float) -> Setpoint:
        track, heading, *_ = self._stretches[0]
        # The setpoint waits for a vehicle that lags, as in a gust or while its motors spool up.
        lag = math.dist(track.at(self._distance)[0], state.position)
        pace = min(max(2.5 * (1 - lag / TRACKING_ERROR), 0.0), 1.0) if following else 0.0
        before, accel = self._speed, track.accel_limit(self._distance)
        limit = track.speed_limit(self._distance + before * dt)
        gain = min(pace * self.envelope.max_speed, limit) - before
        change = min(gain / EASE_S, accel) * dt if gain > 0 else max(gain, -accel * dt)
        self._speed = min(before + change, limit)
        self._distance = min(self._distance + (before + self._speed) / 2 * dt, track.length)

        position, tangent, curvature = track.at(self._distance)
        acceleration = ((self._speed - before) / dt if dt else 0.0) * tangent + self._speed**2 * curvature
        acceleration /= max(math.hypot(*acceleration) / self.envelope.max_accel, 1.0)
        if not following:
            heading = self._yaw
        elif not math.isfinite(heading) or track.length - self._distance > 2 * self._speed + AT_STOP:
            travelling = self._speed * math.hypot(tangent[0], tangent[1]) > 0.5
            heading = math.atan2(tangent[1], tangent[0]) if travelling else self._yaw
        fastest = math.radians(self.envelope.max_yaw_rate_deg)
        yaw_rate = min(max(YAW_GAIN * wrapped(heading - self._yaw), -fastest), fastest)
        self._yaw = wrapped(self._yaw + yaw_rate * dt)
        intent = Intent.FLY if following else Intent.STAY
        return Setpoint(intent, position, self._speed * tangent, acceleration, self._yaw, yaw_rate)

    def _dwell(self, state: State, setpoint: Setpoint, dt: float) -> None:
        """At the end of a stretch. Time counts only while the vehicle itself is in place and faces the right way."""
        _, heading, hold_s, land = self._stretches[0]
        self.activity = "at a via point" if self._stretches[1:] else "at the goal"
        facing = not math.isfinite(heading) or abs(wrapped(heading - state.yaw)) <= AT_HEADING
        if not facing or math.dist(state.position, setpoint.position) > AT_STOP:
            return
        self._held += dt
        if land and self._route:
            self._landing, self._barred = True, (self._route.goal, "")
        elif self._held >= hold_s and self._stretches[1:]:
            del self._stretches[0]
            self._distance = self._speed = self._held = 0.0
