"""What the follower and a vehicle tell each other. Everything is in the map frame (ENU), in metres and radians."""

import math
import queue
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np

from uav_planner.arrays import Floats


@dataclass(frozen=True, eq=False)
class State:
    time: float  # seconds on the vehicle's own clock, so that a simulation may run at any pace
    position: Floats
    velocity: Floats
    attitude: Floats  # (3, 3); its columns are the body's forward, left and up
    spin: Floats = field(default_factory=lambda: np.zeros(3))  # angular velocity in the body frame
    obeys: bool = True  # false while the motors are off, or the pilot or autopilot has control

    @property
    def yaw(self) -> float:
        return math.atan2(self.attitude[1, 0], self.attitude[0, 0])


class Intent(Enum):
    STAY = "stay"  # no reason to start the motors or to ask for control
    FLY = "fly"
    LAND = "land"  # descend from here until the ground is felt, then stop the motors


@dataclass(frozen=True, eq=False)
class Setpoint:
    intent: Intent
    position: Floats
    velocity: Floats
    acceleration: Floats
    yaw: float
    yaw_rate: float = 0.0


class Vehicle(ABC):
    """The transport's thread only fills `_inbox`; all else happens on the one thread that calls these methods."""

    def __init__(self) -> None:
        self.problem = ""  # why the vehicle does not obey, and what to do about it
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def next_state(self, timeout: float) -> State | None:
        """The newest state not yet taken, or None if none comes within `timeout` seconds."""
        newest, deadline = None, time.monotonic() + timeout
        with suppress(queue.Empty):
            while True:
                state = self._digest(self._inbox.get(timeout=0 if newest else max(deadline - time.monotonic(), 0)))
                if state and np.isfinite([*state.position, *state.velocity, *state.attitude.flat]).all():
                    newest = state
        return newest

    @abstractmethod
    def _digest(self, message: Any) -> State | None: ...

    @abstractmethod
    def send(self, setpoint: Setpoint, state: State) -> None:
        """Answer `state` with `setpoint`."""

    @abstractmethod
    def brake(self) -> None:
        """Stop without knowing where the vehicle is. Repeated for as long as no state comes."""

    @abstractmethod
    def close(self) -> None:
        """Leave the vehicle holding its place, and disconnect."""


def wrapped(angle: float) -> float:
    return math.remainder(angle, math.tau)
