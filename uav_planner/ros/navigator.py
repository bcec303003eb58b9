"""Keeps the active goal's path true while the world changes and the vehicle moves. Runs on the executor's thread."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

from uav_planner.errors import Cancelled, PlanningError
from uav_planner.result import Plan
from uav_planner.ros.course import ON_PATH, Course, Vehicle
from uav_planner.ros.goals import Goal, Outcome
from uav_planner.ros.settings import Settings
from uav_planner.ros.worker import Job, Scene, Worker

RETRY_DISTANCE = 0.5  # metres; a goal that failed is tried again when the vehicle has moved this far


class Navigator:
    """`sense()` gives the vehicle, `require_map()` raises if there is none, and `publish()` sends our state out."""

    def __init__(
        self,
        settings: Settings,
        worker: Worker,
        sense: Callable[[], Vehicle],
        require_map: Callable[[], None],
        publish: Callable[[], None],
    ) -> None:
        self.settings = settings
        self._worker, self._sense, self._require_map, self._publish = worker, sense, require_map, publish
        self.status, self.message = "starting", "loading the planner"
        self.goal: Goal | None = None
        self.goal_count = 0
        self.course: Course | None = None  # the published path; while a new goal is planned, still the last one's
        self._course_goal: Goal | None = None
        self._job: Job | None = None
        self._failed: Job | None = None
        self._previous: Plan | None = None  # for this goal

    def set_goal(self, goal: Goal) -> None:
        self._forget_goal(Cancelled("a newer goal took its place"))
        self.goal = goal
        self.goal_count += 1
        self.status, self.message = "planning", "planning to a new goal"
        self._plan()
        if self._job:
            self._publish()

    def drop_goal(self, reason: PlanningError) -> None:
        self._forget_goal(reason)
        self._withdraw(reason.status, str(reason))

    def scene_changed(self) -> None:
        """Withdraw a path that no longer holds, before anything slow starts."""
        self._track()
        if self.course and (breach := self._scene.breach(self.course.rest)):
            self._withdraw("withdrawn", f"the map or a limit changed: {breach}")
        self._plan()

    def poll(self) -> None:
        """Follow the vehicle, and publish the best path so far of a slow plan."""
        self._track()
        job = self._job
        is_slow = job and time.monotonic() - job.began >= self.settings.options.early_path_after
        if job and job.best and is_slow and not self._has_own_course:
            best, job.best = job.best, None
            self._adopt(job, best, "a first path; a better one may follow")
        self._plan()

    def say(self, status: str, message: str) -> None:
        self.status, self.message = status, message
        self._publish()

    @property
    def _scene(self) -> Scene:
        assert self._worker.scene is not None
        return self._worker.scene

    @property
    def _has_own_course(self) -> bool:
        return self.course is not None and self._course_goal is self.goal

    def _forget_goal(self, outcome: Outcome) -> None:
        if self._job:
            self._job.cancel.set()
        if self.goal:
            self.goal.answer(outcome)
        self.goal = self._job = self._failed = self._previous = None

    def _withdraw(self, status: str, message: str) -> None:
        if self.course or (status, message) != (self.status, self.message):
            self.course = None
            self.say(status, message)

    def _vehicle(self) -> Vehicle | None:
        try:
            return self._sense()
        except PlanningError:
            return None

    def _track(self) -> None:
        course, goal, options = self.course, self._course_goal, self.settings.options
        if not (course and goal and (vehicle := self._vehicle())):
            return
        course.advance(vehicle, options.via_tolerance)
        goal.via = tuple(stop for _, stop in course.stops[:-1])
        if goal is self.goal and course.arrived(vehicle, options.goal_tolerance):
            self._forget_goal(course.plan)
            self._withdraw("arrived", "the vehicle is at the goal")
        elif course.off_path > options.stray_distance:
            self._withdraw("withdrawn", f"the vehicle strayed {course.off_path:.1f} m from the path")

    def _plan(self) -> None:
        """Start planning if the goal has no path, unless that has just failed in this scene from this place."""
        if not self.goal or self._job or self._has_own_course:
            return
        try:
            self._require_map()
            vehicle = self._sense()
        except PlanningError as error:
            self._failed = None
            self._fail(error)
            return
        failed = self._failed
        unmoved = failed and math.dist(failed.vehicle.position, vehicle.position) < RETRY_DISTANCE
        if failed and unmoved and failed.scene is self._scene and failed.settings is self.settings:
            return
        self._job = self._worker.plan(self.goal, vehicle, self.settings, self._previous, self._finish)
        if self.status in ("no_map", "no_odom", "tf_error"):
            self.say("planning", "planning to the waiting goal")

    def _fail(self, error: PlanningError) -> None:
        self._withdraw(error.status, str(error))
        if self.goal:
            self.goal.answer(error)

    def _finish(self, outcome: Outcome) -> None:
        job, goal, self._job = self._job, self.goal, None
        assert job and goal
        if isinstance(outcome, PlanningError):
            self._failed = job
            self._fail(outcome)
        else:
            self._failed, self._previous = None, outcome
            self._adopt(job, outcome, "")
            if self.course and self._has_own_course:
                if self.message:
                    self.say("ok", "")
                goal.answer(self.course.plan)
        self._plan()

    def _adopt(self, job: Job, plan: Plan, message: str) -> None:
        """Publish `plan` if it still holds: the maps, the limits and the vehicle have gone on meanwhile."""
        assert self.goal
        if len(plan.stops) != len(self.goal.via) + 2:  # a via point has been visited since
            return
        course, vehicle = Course(plan), self._vehicle() or job.vehicle
        course.advance(vehicle, 0.0)
        if course.off_path > ON_PATH:
            joined = course.joined_from(vehicle.position)
            if not job.planner or self._scene.breach(joined.waypoints):
                if self.course and not self._has_own_course:  # the vehicle stops, and the next plan finds it there
                    self._withdraw("withdrawn", "the vehicle moved away while the new goal was planned")
                return
            course = Course(replace(joined, figures=job.planner.measure(joined.waypoints)))
        elif job.scene is not self._scene and self._scene.breach(plan.waypoints):
            return
        self.course, self._course_goal = course, self.goal
        self.say("ok", message)
