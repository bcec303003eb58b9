"""The follower and Px4Vehicle over real MAVLink on loopback, against the stand-in flying a point mass."""

import math
import time

import numpy as np
import pytest
from mavsdk.plugins.action_server import FlightMode
from support.point_mass import PointMass, distances, free_port
from support.px4_stand_in import Px4StandIn

from uav_planner import Origin, World
from uav_planner.flight.follower import Follower, Route, Visit
from uav_planner.flight.px4 import Px4Vehicle
from uav_planner.flight.track import Envelope
from uav_planner.flight.vehicle import Intent, Setpoint

ORIGIN = (47.4, 8.5, 488.0)
POINTS = np.array([(5, 5, 0), (5, 5, 4), (45, 25, 4), (45, 25, 0)], dtype=float)
ROUTE = Route.through(POINTS, [Visit(3)], True, Envelope(), name=1, goal=1)


class Loop:
    def __init__(self, **options):
        address = f"127.0.0.1:{free_port()}"
        self.vehicle = Px4Vehicle(f"udpin://{address}", Origin(*ORIGIN), **options)
        self.px4 = Px4StandIn(f"udpout://{address}", ORIGIN)
        self.body, self.follower = PointMass(POINTS[0], dt=0.04), Follower(Envelope())
        self.body.motors_on, self.flown, self.state = False, [], None

    def connect(self):
        deadline = time.monotonic() + 60
        while not self.state:
            assert time.monotonic() < deadline, self.vehicle.problem
            self.vehicle.brake()
            self.body.step(self.px4.step(self.body.state))
            self.state = self.vehicle.next_state(0.05)
        return self

    def run(self, route, until=None, seconds=None):
        end = self.body.time + (seconds or 90)
        while self.body.time < end:
            now, heard = self.body.time, len(self.px4.setpoints)
            self.body.step(self.px4.step(self.body.state))
            self.flown.append(self.body.position)
            while self.px4.sends_odometry and self.state.time < now - 1e-4:
                self.state = self.vehicle.next_state(60)
            if self.px4.sends_odometry:
                self.vehicle.send(self.follower.step(self.state, route), self.state)
            else:
                self.vehicle.brake()
            if "took over" not in self.vehicle.problem:
                wait(lambda heard=heard: len(self.px4.setpoints) > heard)
            if until and until():
                return self
        assert seconds, f"{self.follower.activity}; {self.vehicle.problem}; {self.px4.events}"
        return self

    def cruise(self):
        return self.connect().run(ROUTE, lambda: self.body.position[0] > 18)


def wait(done):
    deadline = time.monotonic() + 60
    while not done():
        assert time.monotonic() < deadline
        time.sleep(0.0002)


@pytest.fixture
def start():
    loops = []
    yield lambda **options: loops.append(Loop(**options)) or loops[-1]
    for loop in loops:
        loop.vehicle.close()
        loop.px4.close()


def test_it_streams_switches_arms_flies_lands_and_can_fly_again(start):
    loop = start(arm=True).connect().run(None, seconds=3)
    assert loop.px4.events == []
    loop.run(ROUTE, lambda: "landed" in loop.px4.events).run(ROUTE, seconds=3)
    assert loop.px4.events == ["offboard", "armed", "land", "landed"]
    assert distances(loop.flown, POINTS).max() < 0.4
    assert math.dist(loop.body.position, POINTS[-1]) < 0.1
    assert {setpoint["type_mask"] for setpoint in loop.px4.setpoints} == {0}
    loop.run(Route.through(POINTS[:1:-1], [Visit(1)], False, Envelope(), 2, 2), lambda: loop.body.position[2] > 3)


def test_it_does_not_arm_by_default_and_flies_once_the_pilot_has(start):
    loop = start().connect().run(ROUTE, seconds=5)
    assert loop.px4.events == []
    assert "disarmed" in loop.vehicle.problem
    loop.px4.arm()
    loop.run(ROUTE, lambda: loop.body.position[2] > 3)
    assert loop.px4.events == ["offboard"]


@pytest.mark.parametrize("takeover", [lambda px4: px4.switch(FlightMode.POSCTL), lambda px4: px4.arm(False)])
def test_it_gives_way_for_good(start, takeover):
    loop = start(arm=True).cruise()
    takeover(loop.px4)
    loop.run(ROUTE, seconds=0.01)
    assert "took over" in loop.vehicle.problem
    heard = len(loop.px4.setpoints)
    loop.run(ROUTE, seconds=3)
    loop.px4.switch(FlightMode.HOLD)
    loop.run(Route.through([loop.body.position, (0, 0, 9)], [Visit(1)], False, Envelope(), 2, 2), seconds=5)
    loop.vehicle.brake()
    loop.vehicle.close()
    assert len(loop.px4.setpoints) == heard
    assert [event for event in loop.px4.events if event != "failsafe"] == ["offboard", "armed"]


def test_it_does_not_interrupt_a_return_to_launch(start):
    loop = start(arm=True).connect()
    loop.px4.switch(FlightMode.RETURN_TO_LAUNCH)
    loop.px4.arm()
    loop.run(ROUTE, seconds=5)
    assert loop.px4.events == []
    assert "another mode" in loop.vehicle.problem


def test_it_holds_on_an_estimator_jump(start):
    loop = start(arm=True).cruise()
    loop.px4.estimate_error[:] = (3, -2, 1)
    loop.run(ROUTE, seconds=8)
    assert "jumped" in loop.follower.problem
    assert np.linalg.norm(loop.body.velocity) < 0.05
    assert distances(loop.flown, POINTS).max() < 0.4, "it moved the vehicle to suit the new estimate"
    assert loop.px4.mode == FlightMode.OFFBOARD


def test_it_brakes_without_odometry_and_then_carries_on(start):
    loop = start(arm=True).cruise()
    loop.px4.sends_odometry = False
    loop.run(ROUTE, seconds=4)
    assert np.linalg.norm(loop.body.velocity) < 0.05
    loop.px4.sends_odometry = True
    loop.run(ROUTE, lambda: "landed" in loop.px4.events)
    assert "failsafe" not in loop.px4.events


def test_closing_leaves_it_in_hold_not_in_a_failsafe(start):
    loop = start(arm=True).cruise()
    loop.vehicle.close()
    wait(lambda: loop.px4.events[-1] == "hold")


@pytest.mark.parametrize(("error", "height"), [(4.0, 0.0), (-4.0, 0.0), (-30.0, 30.0)])
def test_a_parked_vehicle_stands_on_the_maps_ground_unless_it_is_far_from_it(start, error, height):
    loop = start(arm=True, ground=World().ground)
    loop.px4.estimate_error[2] = error
    assert loop.connect().state.position == pytest.approx((5, 5, height), abs=0.02)
    if not height:
        assert distances(loop.cruise().flown, POINTS).max() < 0.4


def test_the_stand_in_is_strict(start):
    """Or the tests above would prove little."""
    loop = start(arm=True).connect()
    loop.vehicle._link.command(176, 1, 6, 0)
    wait(lambda: loop.px4.events == ["offboard refused"])
    loop.cruise()
    for _ in range(30):  # a hung follower
        loop.px4.step(loop.body.state)
        loop.body.step(Setpoint(Intent.STAY, loop.body.position, np.zeros(3), np.zeros(3), 0.0))
    assert loop.px4.events[-1] == "failsafe"
