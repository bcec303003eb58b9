"""The planner node: connects the topics to the navigator. All state changes on the executor's one thread."""

import gc
import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from geometry_msgs.msg import PointStamped, PoseStamped
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_srvs.srv import Trigger

from uav_planner.errors import Cancelled, PlanningError
from uav_planner.planner import warm_up
from uav_planner.ros import messages
from uav_planner.ros.action import PathAction
from uav_planner.ros.course import Vehicle
from uav_planner.ros.diagnostics import ERROR, OK, WARN, Diagnostics
from uav_planner.ros.frames import Frames
from uav_planner.ros.goals import Goal
from uav_planner.ros.live_maps import LiveMaps
from uav_planner.ros.markers import Markers
from uav_planner.ros.navigator import Navigator
from uav_planner.ros.odometry import Odometry
from uav_planner.ros.outputs import Outputs
from uav_planner.ros.parameters import Parameters
from uav_planner.ros.running import run
from uav_planner.ros.settings import Settings
from uav_planner.ros.subscriptions import MatchingSubscription
from uav_planner.ros.worker import Scene, Worker

TICK, POLL = 0.5, 0.1  # seconds between repeats of the status, and between looks at a vehicle that has a goal
_HEALTHY = ("starting", "idle", "planning", "ok", "arrived", "cancelled")


class PlannerNode(Node):
    def __init__(self, executor: Any) -> None:
        super().__init__("planner", automatically_declare_parameters_from_overrides=True)
        self._create_task = executor.create_task
        settings = Parameters(self, self._configure).settings
        self._diagnostics = Diagnostics(self)
        self._frames = Frames(self, settings.options.frame_id)
        self._odometry = Odometry(self, self._frames)
        self._worker = Worker(self._post, self.get_logger().error)
        self._maps = LiveMaps(self, settings, self._frames, self._diagnostics, self._worker, self._update_scene)
        self._navigator = Navigator(settings, self._worker, self._vehicle, self._maps.require, self._publish)
        self._outputs = Outputs(self)
        self._markers = Markers(self, self._worker)
        self._action = PathAction(self, self._frames, self._worker, self._navigator, self._outputs, self._situation)
        self._goal_topics = [
            MatchingSubscription(self, kind, topic, partial(self._take_goal, topic, read), latched=False)
            for kind, topic, read in (
                (PoseStamped, "goal_pose", messages.goal_from_pose),
                (PointStamped, "clicked_point", messages.goal_from_click),
            )
        ]
        self.create_service(Trigger, "cancel", self._cancel)

        self._poll_timer = self.create_timer(POLL, self._poll)
        self.create_timer(TICK, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self.create_timer(TICK, self._repeat_in_simulation)
        self._worker.run(partial(warm_up, self._announce), self._ready)
        self._update_scene()
        self._publish()
        if settings.options.fly_mission:
            self._fly_mission()

    def recover(self, error: Exception) -> None:
        """After an unforeseen fault, nothing vouches for the path."""
        self._navigator.drop_goal(PlanningError(f"internal error: {error!r}; please report it, with the node's log"))

    def _post(self, callback: Callable[[], None]) -> None:
        """From any thread. The newest maps are taken in first, since results are checked against them."""

        def task() -> None:
            self._maps.refresh()
            callback()

        self._create_task(task)

    def _announce(self, text: str) -> None:
        self._post(lambda: self._navigator.say(self._navigator.status, text))

    def _ready(self, outcome: object) -> None:
        gc.freeze()  # or now and then a search of numba's objects for garbage stalls every thread for 80 ms
        if isinstance(outcome, PlanningError):
            self._navigator.drop_goal(outcome)
        elif self._navigator.status == "starting":
            self._navigator.say("idle", "ready for a goal")
        self._worker.prepare()

    def _vehicle(self) -> Vehicle:
        return self._odometry.vehicle(self._navigator.settings.options.odom_timeout)

    def _situation(self, start: Vehicle | None) -> Vehicle:
        self._maps.require()
        return start or self._vehicle()

    def _take_goal(self, topic: str, read: Callable[..., Goal], message: Any) -> None:
        try:
            goal = read(message, self._frames, self._navigator.settings.options.goal_agl)
        except PlanningError as error:  # whatever was meant, it was not the last goal
            self._navigator.drop_goal(error)
            self._diagnostics.report(topic, ERROR, f"refused: {error}")
        else:
            self._navigator.set_goal(goal)
            self._diagnostics.report(topic, OK, "taken")

    def _fly_mission(self) -> None:
        mission = self._navigator.settings.mission
        assert mission and mission.goal
        self._navigator.set_goal(Goal(mission.goal, mission.via))

    def _cancel(self, _: Any, response: Any) -> Any:
        response.success = True
        response.message = "the goal is dropped" if self._navigator.goal else "there was no goal"
        self._navigator.drop_goal(Cancelled("the goal was cancelled"))
        return response

    def _configure(self, before: Settings, settings: Settings) -> None:
        self._navigator.settings, self._frames.target = settings, settings.options.frame_id
        moved = settings.mission is not before.mission or settings.options.frame_id != before.options.frame_id
        if moved:
            reason = Cancelled("the mission or the frame changed, and with it the meaning of the goal")
            self._action.end_query(reason)
            if self._navigator.goal:
                self._navigator.drop_goal(reason)
        self._maps.configure(settings, moved)
        self._update_scene()
        if settings.options.fly_mission and (moved or not before.options.fly_mission):
            self._fly_mission()

    def _update_scene(self) -> None:
        scene = Scene(self._maps.world, self._navigator.settings.limits) if self._maps.world else None
        if scene != self._worker.scene:
            self._worker.scene = scene
            self._navigator.scene_changed()
            self._worker.prepare()

    def _poll(self) -> None:
        if self._navigator.goal:
            self._maps.refresh()
            self._navigator.poll()
        else:
            self._poll_timer.cancel()

    def _publish(self) -> None:
        navigator, before = self._navigator, (self._outputs.status.status, self._outputs.status.message)
        self._outputs.publish(navigator, self._maps.world, self._maps.faults())
        if navigator.goal and self._poll_timer.is_canceled():
            self._poll_timer.reset()
        if (navigator.status, navigator.message) != before:
            figures = self._outputs.status.figures
            summary = f"{figures.length_m:.1f} m in {figures.planning_ms:.0f} ms"
            self.get_logger().info(f"{navigator.status}: {navigator.message or summary}")

    def _repeat_in_simulation(self) -> None:
        """A simulation may run faster than real time, and the follower judges freshness by its clock."""
        if self.get_clock().ros_time_is_active:
            self._publish()

    def _tick(self) -> None:
        self._maps.tick()
        for subscription in self._goal_topics:
            subscription.match()
        self._poll()  # simulated time may stand still
        self._publish()
        self._worker.prepare()
        self._markers.update(self._outputs.plan, self._frames.target)
        self._diagnose()

    def _diagnose(self) -> None:
        navigator, worker = self._navigator, self._worker
        try:
            self._vehicle()
        except PlanningError as error:
            self._diagnostics.report("odom", WARN, str(error))
        else:
            self._diagnostics.report("odom", OK, "in use")
        self._diagnostics.report(
            "planning",
            OK if navigator.status in _HEALTHY else WARN,
            f"{navigator.status}: {navigator.message}".removesuffix(": "),
            goals=navigator.goal_count,
            preparations=worker.preparations,
            prepare_ms=f"{worker.prepare_ms:.1f}",
            **asdict(navigator.settings.limits),
            **navigator.settings.query,
        )
        self._diagnostics.publish()


def main() -> None:
    sys.setswitchinterval(0.0005)  # the default lets a planning thread keep each callback waiting for 5 ms
    run(PlannerNode)
