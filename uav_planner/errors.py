"""Every way in which planning can fail, each with the status that users see."""


class PlanningError(Exception):
    """The message names the cause and what to change."""

    status = "error"


class InvalidInput(PlanningError, ValueError):
    status = "invalid_input"


class StartBlocked(PlanningError):
    status = "start_blocked"


class GoalBlocked(PlanningError):
    """The goal or a via point breaks a limit."""

    status = "goal_blocked"


class StartOutside(PlanningError):
    status = "start_outside"


class GoalOutside(PlanningError):
    """The goal or a via point lies beyond the extent."""

    status = "goal_outside"


class NoPath(PlanningError):
    """The search was exhausted."""

    status = "no_path"


class Timeout(PlanningError):
    """Time ran out before any valid path was found."""

    status = "timeout"


class Cancelled(PlanningError):
    status = "cancelled"
