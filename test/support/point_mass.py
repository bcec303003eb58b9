"""A vehicle for tests without a simulator: a lagging point mass under PX4's default position and velocity gains."""

import math
import socket
from itertools import pairwise

import numpy as np
from transforms3d.euler import euler2mat

from uav_planner.flight.vehicle import Intent, State, wrapped


class PointMass:
    def __init__(self, position, velocity=(0, 0, 0), dt=0.02):
        self.position, self.velocity = np.array(position, dtype=float), np.array(velocity, dtype=float)
        self.acceleration, self.wind = np.zeros(3), np.zeros(3)
        self.time, self.yaw, self.dt, self.motors_on = 0.0, 0.0, dt, True

    @property
    def state(self):
        return State(self.time, self.position, self.velocity, euler2mat(0, 0, self.yaw), obeys=self.motors_on)

    def step(self, setpoint):
        self.time += self.dt
        self.motors_on |= setpoint.intent is Intent.FLY
        if not self.motors_on:
            return
        velocity = setpoint.velocity + 0.95 * (setpoint.position - self.position)
        wanted = setpoint.acceleration + np.array([1.8, 1.8, 4]) * (velocity - self.velocity)
        self.acceleration += (wanted - self.acceleration) * (1 - math.exp(-self.dt / 0.12))
        self.velocity = self.velocity + (self.acceleration + self.wind) * self.dt
        self.position = self.position + self.velocity * self.dt
        self.yaw += (setpoint.yaw_rate + 2.8 * wrapped(setpoint.yaw - self.yaw)) * self.dt
        if self.position[2] < 0:
            self.position[2], self.velocity = 0.0, np.zeros(3)
            self.motors_on = setpoint.intent is not Intent.LAND


def distances(points, polyline):
    """From each point to the polyline."""
    points, nearest = np.asarray(points), np.inf
    for start, end in pairwise(polyline):
        leg = np.subtract(end, start)
        along = np.clip((points - start) @ leg / max(leg @ leg, 1e-18), 0, 1)
        nearest = np.minimum(nearest, np.linalg.norm(points - start - along[:, None] * leg, axis=1))
    return nearest


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
