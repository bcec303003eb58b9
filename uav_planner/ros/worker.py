"""Runs all that is slow on other threads, and hands each outcome back to the executor's."""

import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from uav_planner.arrays import Floats
from uav_planner.errors import Cancelled, PlanningError
from uav_planner.limits import Limits
from uav_planner.planner import Planner, check_path
from uav_planner.result import Breach, Plan
from uav_planner.ros.course import Vehicle
from uav_planner.ros.goals import Goal, Outcome
from uav_planner.ros.settings import Settings
from uav_planner.world import World

PREPARE_EVERY = 0.25  # seconds, at most, while no goal needs it


class Scene(NamedTuple):
    world: World
    limits: Limits

    def breach(self, waypoints: Floats) -> Breach | None:
        """The first broken limit. The first leg may be short: it is what is left of one."""
        breaches = check_path(self.world, self.limits, waypoints)
        return next((breach for breach in breaches if (breach.limit, breach.leg) != ("leg_length", 0)), None)


@dataclass(eq=False)
class Job:
    vehicle: Vehicle
    settings: Settings
    scene: Scene | None = None  # the one in which it plans
    planner: Planner | None = None
    best: Plan | None = None
    began: float = field(default_factory=time.monotonic)
    cancel: threading.Event = field(default_factory=threading.Event)


class Worker:
    """`post(callback)` must have the executor run `callback`. Nothing is queued per map: jobs take the newest scene."""

    def __init__(self, post: Callable[[Callable[[], None]], Any], log: Callable[[str], Any]) -> None:
        self.scene: Scene | None = None
        self.prepare_ms, self.preparations = 0.0, 0
        self._post, self._log = post, log
        self._threads = ThreadPoolExecutor(4)  # the active goal, a query, merging terrain, and the markers
        self._lock = threading.Lock()
        self._planner: Planner | None = None
        self._prepared: Scene | None = None  # or tried in vain
        self._next_preparation = 0.0
        self._running = 0

    def run(self, work: Callable[[], Any], done: Callable[[Any], None]) -> None:
        """`done` gets the result, or a PlanningError."""

        def finish(outcome: Any) -> None:
            self._running -= 1
            done(outcome)

        def attempt() -> None:
            try:
                outcome = work()
            except PlanningError as error:
                outcome = error.with_traceback(None)
            except Exception as error:
                self._log(traceback.format_exc())
                outcome = PlanningError(f"internal error: {error!r}; please report it, with the node's log")
            self._post(lambda: finish(outcome))

        self._running += 1
        self._threads.submit(attempt)

    def planner(self) -> tuple[Scene, Planner]:
        """The newest scene, prepared. Slow: not for the executor's thread."""
        with self._lock:
            scene, planner = self.scene, self._planner
            if scene is None:
                raise Cancelled("the map is gone")
            self._prepared = scene
            if planner is None or planner.world is not scene.world:
                planner = Planner(scene.world, scene.limits, previous=planner)
                self.prepare_ms, self.preparations = planner.prepare_ms, self.preparations + 1
            elif planner.limits != scene.limits:
                planner = planner.with_limits(scene.limits)
            self._planner = planner
            return scene, planner

    def prepare(self) -> None:
        """If there is nothing else to do, get ready for the next goal."""
        if self.scene is not self._prepared and not self._running and time.monotonic() >= self._next_preparation:
            self._next_preparation = time.monotonic() + PREPARE_EVERY
            self.run(self.planner, lambda _: None)

    def plan(
        self, goal: Goal, vehicle: Vehicle, settings: Settings, previous: Plan | None, done: Callable[[Outcome], None]
    ) -> Job:
        """`done` is not called once the job is cancelled."""
        job = Job(vehicle, settings)

        def progress(plan: Plan) -> None:
            job.best = plan
            if listener := goal.on_progress:
                listener(plan)

        def work() -> Plan:
            if job.cancel.is_set():
                raise Cancelled
            job.scene = self.scene  # in case preparing it fails
            job.scene, job.planner = self.planner()
            return goal.plan(job.planner, vehicle, settings, cancel=job.cancel, previous=previous, on_progress=progress)

        self.run(work, lambda outcome: None if job.cancel.is_set() else done(outcome))
        return job
