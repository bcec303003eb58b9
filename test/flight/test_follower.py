"""The tracking logic, on a point mass."""

import math

import numpy as np
import pytest
from support.point_mass import PointMass, distances

from uav_planner import InvalidInput
from uav_planner.flight.follower import Follower, Route, Visit
from uav_planner.flight.track import CORNER_CUT, Envelope, Track
from uav_planner.flight.vehicle import Intent, wrapped
from uav_planner.limits import TRACKING_ERROR

ENVELOPE = Envelope()
CORNER = [(0, 0, 5), (40, 0, 5), (40, 40, 5)]


def route(points, vias=(), yaw=math.nan, land=False, name=1, goal=1):
    return Route.through(points, [*vias, Visit(len(points) - 1, yaw)], land, ENVELOPE, name, goal)


class Run:
    def __init__(self, start, **body):
        self.body, self.follower = PointMass(start, **body), Follower(ENVELOPE)
        self.states, self.setpoints = [], []

    def fly(self, route, until=None, seconds=None):
        end = self.body.time + (seconds or 600)
        while self.body.time < end:
            self.states.append(self.body.state)
            self.setpoints.append(self.follower.step(self.body.state, route))
            self.body.step(self.setpoints[-1])
            if until and (until() if callable(until) else self.follower.activity == until):
                return self
        assert seconds, f"still {self.follower.activity} at {self.body.position}"
        return self

    def flown(self, name="position"):
        return np.array([getattr(state, name) for state in self.states])

    def asked(self, name):
        return np.array([getattr(setpoint, name) for setpoint in self.setpoints])


def random_path(seed):
    """Legs from centimetres to tens of metres, with any turn, and some repeated or reversed."""
    rng = np.random.default_rng(seed)
    legs = rng.normal(size=(14, 3)) * [1, 1, 0.4] * 10 ** rng.uniform(-1.5, 1.2, size=(14, 1))
    legs[5], legs[9], legs[11] = 0, -legs[8], (0, 0, 4)
    return np.cumsum([(0, 0, 100), *legs], axis=0)


@pytest.mark.parametrize("seed", range(12))
def test_any_polyline_is_flown_inside_the_envelope_and_the_tracking_error(seed):
    points = random_path(seed)
    run = Run(points[0], dt=1 / 30).fly(route(points), "at the goal")
    assert distances(run.asked("position"), points).max() <= CORNER_CUT + 1e-6
    assert distances(run.flown(), points).max() <= TRACKING_ERROR
    assert all(distances([point], run.flown())[0] < 1 for point in points[::4]), "a part was skipped"
    velocity = run.asked("velocity")
    assert np.linalg.norm(velocity, axis=1).max() <= ENVELOPE.max_speed + 1e-9
    assert -ENVELOPE.max_descent_rate - 0.1 <= velocity[:, 2].min() <= velocity[:, 2].max() <= 0.1 + 2.5
    gained = np.linalg.norm(velocity[15:] - velocity[:-15], axis=1)  # in half a second
    assert gained.max() <= 0.5 * ENVELOPE.max_accel * 1.15


@pytest.mark.parametrize("seed", range(5))
def test_locate_finds_the_nearest_point(seed):
    track = Track(random_path(seed), ENVELOPE)
    dense = np.array([track.at(distance)[0] for distance in np.linspace(0, track.length, 4000)])
    for point in dense[::200] + np.random.default_rng(seed).normal(scale=0.2, size=(20, 3)):
        assert math.dist(track.at(track.locate(point))[0], point) <= np.linalg.norm(dense - point, axis=1).min() + 1e-6


def test_it_slows_for_a_corner_but_not_for_a_curve_of_short_legs_or_spaced_poses():
    def least_speed(points):
        speeds = np.linalg.norm(Run(points[0]).fly(route(points), "at the goal").flown("velocity"), axis=1)
        return speeds[250:-150].min()

    assert 0.3 < least_speed(CORNER) < 1.5
    assert least_speed([(30 * math.sin(a), 30 - 30 * math.cos(a), 5) for a in np.linspace(0, 3, 40)]) > 4.8
    assert least_speed([(x, 0, 5) for x in np.linspace(0, 80, 801)]) > 4.8


def test_a_via_point_is_not_cut():
    run = Run(CORNER[0]).fly(route(CORNER, [Visit(1)]), "at the goal")
    assert distances([CORNER[1]], run.asked("position"))[0] < 0.035
    assert distances([CORNER[1]], run.flown())[0] < 0.15


def test_headings_and_holds():
    run = Run(CORNER[0]).fly(route(CORNER, [Visit(1, -2.5, 4.0)], yaw=3.0), "at the goal")
    there = np.linalg.norm(run.flown() - CORNER[1], axis=1) < 0.3
    assert 4.0 <= 0.02 * np.sum(there & (np.abs(run.flown("yaw") + 2.5) < 0.1)) < 5.0
    assert np.abs(run.asked("yaw_rate")).max() <= math.radians(ENVELOPE.max_yaw_rate_deg)
    run.fly(route(CORNER), seconds=5)
    assert abs(wrapped(run.body.yaw - 3.0)) < 0.02
    assert math.dist(run.body.position, CORNER[2]) < 0.02


def test_take_off_and_landing_and_no_second_take_off_for_the_same_goal():
    points = [(0, 0, 0), (0, 0, 5), (20, 0, 5), (20, 0, 3), (20, 0, 0.5), (20, 0, 0)]
    run = Run(points[0])
    run.body.motors_on = False
    run.fly(None, seconds=1)
    assert set(run.asked("intent")) == {Intent.STAY}
    run.fly(route(points, land=True), "landing").fly(None, "idle")
    assert math.dist(run.body.position, points[-1]) < 0.05
    assert run.flown("velocity")[run.flown()[:, 2] < 0.7, 2].min() > -0.6
    run.fly(route([(20, 0, 0), (20, 0, 5), (20, 0, 0)], land=True, name=2), seconds=2)
    assert not run.body.motors_on
    run.fly(route([(20, 0, 0), (20, 0, 5)], name=3, goal=2), "at the goal")


def test_without_a_route_it_brakes_along_the_last_and_resumes_it():
    arc = [(12 * math.sin(a), 12 - 12 * math.cos(a), 5) for a in np.linspace(0, 5, 40)]
    run = Run(arc[0]).fly(route(arc), seconds=7)
    assert np.linalg.norm(run.body.velocity) > 4.5
    run.fly(None, "holding").fly(None, seconds=4)
    assert np.linalg.norm(run.body.velocity) < 0.02
    assert distances(run.flown(), arc).max() < 0.3
    run.fly(route(arc), "at the goal")


def test_a_path_that_continues_the_motion_is_joined_without_stopping():
    run = Run(CORNER[0]).fly(route(CORNER), seconds=5)
    here, count = run.body.position, len(run.states)
    onward = route([here, here + np.array([6.25, 0, 0]), (60, 10, 5)], name=2)
    run.fly(None, seconds=0.1).fly(onward, "at the goal")
    assert np.linalg.norm(run.flown("velocity")[count : count + 200], axis=1).min() > 3
    assert np.linalg.norm(np.diff(run.flown("velocity"), axis=0), axis=1).max() / 0.02 < 3.5


@pytest.mark.parametrize("turn", [(0, 30, 0), (-30, 0, 0)])
def test_a_path_that_cannot_be_made_at_speed_is_not_swerved_onto(turn):
    run = Run(CORNER[0]).fly(route(CORNER), seconds=5)
    here = run.body.position
    run.fly(route([here, here + turn], name=2), seconds=6)
    assert distances(run.flown(), CORNER).max() < 0.1
    assert "does not pass the vehicle" in run.follower.problem


def test_a_path_that_returns_past_the_vehicle_is_flown_from_its_start():
    points = [(0, 0.2, 5), (20, 0, 5), (0, 0, 5), (0, -5, 5)]
    run = Run((0, 0, 5)).fly(route(points, [Visit(1)]), "at the goal")
    assert run.flown()[:, 0].max() > 19.8


def test_the_setpoint_waits_for_a_vehicle_that_is_held_back():
    run = Run(CORNER[0])
    run.body.wind[0] = -1.5
    run.fly(route(CORNER), seconds=10)
    assert run.asked("position")[:, 0].max() < 5
    run.body.wind[0] = 0
    run.fly(route(CORNER), "at the goal")


def test_after_a_jump_of_the_estimate_it_holds_until_a_new_goal():
    run = Run(CORNER[0]).fly(route(CORNER), seconds=4)
    run.body.position = run.body.position + np.array([0, 2, 0])
    run.fly(route(CORNER), "holding").fly(route(CORNER), seconds=3)
    assert run.body.position[1] == pytest.approx(2, abs=0.01), "it chased the old setpoint"
    onward = [run.body.position, CORNER[2]]
    run.fly(route(onward, name=2), seconds=2)
    assert run.follower.activity == "holding"
    assert "jumped by 2.0 m" in run.follower.problem
    run.fly(route(onward, name=3, goal=2), "at the goal")


def test_after_a_gap_in_odometry_it_goes_on_from_where_it_is():
    path = route(CORNER, [Visit(1)])
    run = Run(CORNER[0])
    run.fly(path, lambda: run.body.position[1] > 10)
    run.body.time += 2
    run.body.position, run.body.velocity = run.body.position + np.array([0, 4, 0]), np.zeros(3)
    count = len(run.states)
    run.fly(path, "at the goal")
    assert run.flown()[count:, 1].min() > 13.9


def test_a_vehicle_taken_over_above_the_speed_limit_is_braked_gently():
    run = Run((0, 0, 5), velocity=(12, 0, 0)).fly(None, "holding")
    assert run.body.position[0] == pytest.approx(12**2 / 2 / 2.5, abs=0.5)


def test_a_path_of_one_point_turns_on_the_spot():
    run = Run((1, 2, 3)).fly(route([(1, 2, 3)], yaw=1.0), seconds=4)
    assert run.body.yaw == pytest.approx(1.0, abs=0.02)
    assert np.allclose(run.flown(), (1, 2, 3))


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: route([(0, 0, 0), (math.nan, 0, 0)]), "NaN"),
        (lambda: route(CORNER, [Visit(7)]), "do not lead to the end"),
        (lambda: route(CORNER, [Visit(1, 0, math.nan)]), "hold_s"),
        (lambda: Envelope(max_speed=0), "max_speed"),
    ],
)
def test_bad_input_is_named(build, cause):
    with pytest.raises(InvalidInput, match=cause):
        build()
