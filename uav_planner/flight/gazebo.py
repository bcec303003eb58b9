"""The exported world's quadrotor, flown through gz-transport."""

import importlib
import queue
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from transforms3d.quaternions import quat2mat

from uav_planner.errors import InvalidInput
from uav_planner.flight.vehicle import Intent, Setpoint, State, Vehicle, wrapped

WORLD, MODEL = "site", "quadrotor"
RELEASES = (("", ""), ("13", "10"), ("14", "11"))  # suffixes of gz.transport and gz.msgs: Jetty, Harmonic, Ionic

# The model's velocity loop asks for (error / RESPONSE_S) of acceleration, so it can be fed forward exactly.
RESPONSE_S = 0.4
POSITION_GAIN = 1.0  # per second
YAW_GAIN = 1.5
SETTLED_S = 0.1  # until then, Gazebo's velocity includes a leap from the world's origin
TOUCHDOWN_S = 0.6  # of trying to descend without doing so
UNANSWERED = 15  # odometry messages, 0.3 s of the simulation, after which a follower counts as dead


class Transport:
    """gz-transport's node and messages, under the module names of whichever release is installed."""

    def __init__(self) -> None:
        causes = []
        for transport, msgs in RELEASES:
            try:
                self.node = importlib.import_module(f"gz.transport{transport}").Node()
                self._msgs = f"gz.msgs{msgs}"
                self.message("twist", "Twist")
                return
            except ImportError as error:
                causes.append(str(error))
        raise InvalidInput(
            f"Gazebo's Python modules do not load ({'; '.join(dict.fromkeys(causes))}); "
            "install them with your Gazebo, or in the checkout run: make gazebo && . .sim/env.sh"
        )

    def message(self, module: str, name: str) -> Any:
        return getattr(importlib.import_module(f"{self._msgs}.{module}_pb2"), name)

    def ask(self, service: str, request: Any, timeout_ms: int = 200) -> bool:
        """Call one of the world's services, such as `control`.

        The call keeps the GIL, so while messages arrive in this process it may be obeyed and yet time out.
        """
        reply = self.message("boolean", "Boolean")
        answered, answer = self.node.request(f"/world/{WORLD}/{service}", request, type(request), reply, timeout_ms)
        return bool(answered and answer.data)


def seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nsec * 1e-9)


def xyz(vector: Any) -> Any:
    return np.array([vector.x, vector.y, vector.z])


def watch(running: Callable[[], bool]) -> None:
    """Stop the quadrotor whenever its commands cease: Gazebo's controller would follow the last one for ever."""
    gz, commanded = Transport(), queue.SimpleQueue[bool]()
    twist, unanswered = gz.message("twist", "Twist"), 0
    commands = gz.node.advertise(f"/{MODEL}/cmd_vel", twist)
    gz.node.subscribe(twist, f"/{MODEL}/cmd_vel", lambda _: commanded.put(True))
    gz.node.subscribe(gz.message("odometry", "Odometry"), f"/{MODEL}/odometry", lambda _: commanded.put(False))
    try:
        while running():
            with suppress(queue.Empty):
                unanswered = 0 if commanded.get(timeout=0.2) else unanswered + 1
            if unanswered > UNANSWERED:
                commands.publish(twist())
                unanswered = 0
    finally:
        for topic in gz.node.subscribed_topics():
            gz.node.unsubscribe(topic)


class GazeboVehicle(Vehicle):
    """Closes the position loop round Gazebo's MulticopterVelocityControl."""

    def __init__(self) -> None:
        super().__init__()
        self.transport = gz = Transport()
        self._twist, self._boolean = gz.message("twist", "Twist"), gz.message("boolean", "Boolean")
        self._commands = gz.node.advertise(f"/{MODEL}/cmd_vel", self._twist)
        self._enable = gz.node.advertise(f"/{MODEL}/enable", self._boolean)
        self._motors_on = True
        self._running = self._hovering = False
        self._descended_at = 0.0
        self.problem = "Gazebo does not answer; start it on a world from `uav-planner plan --out world.sdf`"
        gz.node.subscribe(gz.message("odometry", "Odometry"), f"/{MODEL}/odometry", self._inbox.put)

    def send(self, setpoint: Setpoint, state: State) -> None:
        if setpoint.intent is not Intent.LAND or state.velocity[2] < -0.1:
            self._descended_at = state.time
        if setpoint.intent is Intent.FLY:
            self._motors_on = True
        elif state.time - self._descended_at > TOUCHDOWN_S:
            self._motors_on = False
        error = setpoint.position - state.position
        velocity = setpoint.velocity + RESPONSE_S * setpoint.acceleration + POSITION_GAIN * error
        self._command(velocity @ state.attitude, setpoint.yaw_rate + YAW_GAIN * wrapped(setpoint.yaw - state.yaw))

    def brake(self) -> None:
        # Gazebo starts paused. It is let run only once the motors have a command, or a start in the air is a fall.
        if self._hovering and not self._running:
            self.transport.ask("control", self.transport.message("world_control", "WorldControl")(pause=False))
        self._hovering = self._commands.has_connections()
        self._command(np.zeros(3), 0.0)

    def close(self) -> None:
        self._command(np.zeros(3), 0.0)  # the controller has no timeout: it would fly on for ever
        self.transport.node.unsubscribe(f"/{MODEL}/odometry")

    def _command(self, velocity: Any, yaw_rate: float) -> None:
        """`velocity` is in the tilted body frame."""
        self._enable.publish(self._boolean(data=self._motors_on))
        self._commands.publish(self._twist(linear=dict(zip("xyz", velocity, strict=True)), angular={"z": yaw_rate}))

    def _digest(self, odometry: Any) -> State | None:
        self._running, self.problem = True, ""
        q, twist = odometry.pose.orientation, odometry.twist
        attitude = quat2mat([q.w, q.x, q.y, q.z])
        time, position = seconds(odometry.header.stamp), xyz(odometry.pose.position)
        if time <= SETTLED_S:
            return None
        return State(time, position, attitude @ xyz(twist.linear), attitude, xyz(twist.angular), self._motors_on)
