"""The action `compute_path`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from rclpy.action import ActionServer, CancelResponse
from rclpy.node import Node
from std_msgs.msg import Header

from uav_planner.action import ComputePath
from uav_planner.errors import Cancelled, InvalidInput, PlanningError, Timeout
from uav_planner.io.mission import MAX_VIA
from uav_planner.msg import Alternative
from uav_planner.result import Plan
from uav_planner.ros import messages
from uav_planner.ros.course import Vehicle
from uav_planner.ros.frames import Frames
from uav_planner.ros.goals import Goal, Outcome
from uav_planner.ros.navigator import Navigator
from uav_planner.ros.outputs import Outputs
from uav_planner.ros.settings import checked
from uav_planner.ros.worker import Job, Worker

Result = ComputePath.Result
ERROR_CODES = {
    "tf_error": Result.TF_ERROR,
    "no_odom": Result.TF_ERROR,  # Nav2's code for a robot whose pose is unknown
    "start_outside": Result.START_OUTSIDE_MAP,
    "goal_outside": Result.GOAL_OUTSIDE_MAP,
    "start_blocked": Result.START_OCCUPIED,
    "goal_blocked": Result.GOAL_OCCUPIED,
    "timeout": Result.TIMEOUT,
    "no_path": Result.NO_VALID_PATH,
}
MAX_ATTEMPTS = 10  # of a query whose every answer a newer map has spoilt
RESULT_LIFETIME = 10  # seconds for which a client can fetch a result; rclpy's 15 minutes would hoard them


class _InvalidPlanner(InvalidInput):
    pass


class PathAction:
    """A request with `execute` goes to the navigator. The others are queries, of which the newest wins."""

    def __init__(
        self,
        node: Node,
        frames: Frames,
        worker: Worker,
        navigator: Navigator,
        outputs: Outputs,
        situation: Callable[[Vehicle | None], Vehicle],
    ) -> None:
        self._node, self._frames, self._worker = node, frames, worker
        self._navigator, self._outputs, self._situation = navigator, outputs, situation
        self._open: dict[bytes, Goal] = {}
        self._query: tuple[Goal, Job] | None = None
        # Execution is deferred until there is a result: rclpy would spin a core on a callback that awaits one.
        self._server = ActionServer(
            node,
            ComputePath,
            "compute_path",
            lambda _: Result(),
            handle_accepted_callback=self._accept,
            cancel_callback=self._ask_to_cancel,
            result_timeout=RESULT_LIFETIME,
        )

    def _accept(self, handle: Any) -> None:
        request = handle.request
        try:
            goal, start = self._read(request)
        except PlanningError as error:
            self._answer(handle, error)
            return
        goal.on_progress = lambda plan: handle.publish_feedback(
            ComputePath.Feedback(best=messages.figures_message(plan))
        )
        goal.on_outcome = partial(self._answer, handle)
        self._open[bytes(handle.goal_id.uuid)] = goal
        if request.execute:
            self._navigator.set_goal(goal)
        else:
            self.end_query(Cancelled("a newer goal took its place"))
            self._ask(goal, start, None, 1)

    def _read(self, request: Any) -> tuple[Goal, Vehicle | None]:
        if request.execute and request.use_start:
            raise InvalidInput("execute flies from where the vehicle is; leave use_start false")
        if len(request.via) > MAX_VIA:
            raise InvalidInput(f"there are {len(request.via):,} via points, and the limit is {MAX_VIA:,}; split them")
        if len(request.via_hold_s) not in (0, len(request.via)):
            raise InvalidInput("via_hold_s must be empty, or have one time for each via point")
        try:
            choices = {"planner": checked("planner", request.planner)} if request.planner else {}
        except InvalidInput as error:
            raise _InvalidPlanner(str(error)) from None
        if request.objective:
            choices["objective"] = checked("objective", request.objective)
        holds = list(request.via_hold_s) or [0.0] * len(request.via)
        via = tuple(
            messages.stop_from_pose(pose, self._frames, f"via point {count}", request.use_via_yaw, hold)
            for count, (pose, hold) in enumerate(zip(request.via, holds, strict=True), 1)
        )
        goal = Goal(messages.stop_from_pose(request.goal, self._frames, "the goal"), via, choices=choices)
        if not request.use_start:
            return goal, None
        return goal, Vehicle(messages.stop_from_pose(request.start, self._frames, "the start").position, np.zeros(3), 0)

    def _ask(self, goal: Goal, start: Vehicle | None, previous: Plan | None, attempt: int) -> None:
        def finish(outcome: Outcome) -> None:
            self._query, scene = None, self._worker.scene
            if isinstance(outcome, PlanningError) or scene is None or scene is job.scene:
                goal.answer(outcome)
            elif not scene.breach(outcome.waypoints):
                valid = tuple(other for other in outcome.alternatives if not scene.breach(other.waypoints))
                goal.answer(replace(outcome, alternatives=valid))
            elif attempt < MAX_ATTEMPTS:
                self._ask(goal, start, outcome, attempt + 1)
            else:
                goal.answer(Timeout(f"the map changed across each of {attempt} paths before it was ready; try again"))

        try:
            vehicle = self._situation(start)
        except PlanningError as error:
            goal.answer(error)
        else:
            job = self._worker.plan(goal, vehicle, self._navigator.settings, previous, finish)
            self._query = goal, job

    def end_query(self, reason: PlanningError) -> None:
        if self._query:
            (goal, job), self._query = self._query, None
            job.cancel.set()
            goal.answer(reason)

    def _ask_to_cancel(self, handle: Any) -> CancelResponse:
        """rclpy marks the request only after this returns, so the work follows as a task."""
        if (goal := self._open.get(bytes(handle.goal_id.uuid))) is None:
            return CancelResponse.REJECT
        self._node.executor.create_task(self._cancel, goal)
        return CancelResponse.ACCEPT

    def _cancel(self, goal: Goal) -> None:
        reason = Cancelled("the client cancelled the goal")
        if goal is self._navigator.goal:
            self._navigator.drop_goal(reason)
        elif self._query and goal is self._query[0]:
            self.end_query(reason)

    def _answer(self, handle: Any, outcome: Outcome) -> None:
        self._open.pop(bytes(handle.goal_id.uuid), None)
        options = self._navigator.settings.options
        header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id=options.frame_id)
        if outcome is self._outputs.plan:
            header.stamp = self._outputs.status.path_stamp
        result = _result(outcome, header, options.path_spacing)

        def conclude(_: Any) -> Any:
            if handle.is_cancel_requested:
                handle.canceled()
            elif isinstance(outcome, Plan):
                handle.succeed()
            else:
                handle.abort()
            return result

        handle.execute(conclude)


def _result(outcome: Outcome, header: Header, spacing: float) -> Any:
    if isinstance(outcome, PlanningError):
        code = Result.INVALID_PLANNER if isinstance(outcome, _InvalidPlanner) else ERROR_CODES.get(outcome.status)
        return Result(status=outcome.status, error_code=code or Result.UNKNOWN, error_msg=str(outcome))
    return Result(
        path=messages.path_message(outcome, header, spacing),
        stops=messages.stop_messages(outcome, spacing),
        figures=messages.figures_message(outcome),
        alternatives=[
            Alternative(path=messages.path_message(other, header, 0), figures=messages.figures_message(other))
            for other in outcome.alternatives
        ],
        warnings=list(outcome.warnings),
        status="ok",
    )
