"""Makes a route keep the climb and turn limits."""

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.errors import NoPath
from uav_planner.kernels.heap import EXHAUSTED, FOUND, FULL
from uav_planner.kernels.steer import PINNED, STATE, STEERING, steer
from uav_planner.stages.budget import Budget
from uav_planner.stages.route import GaveUp
from uav_planner.stages.space import Space

FEW_STATES, MAX_STATES = 1 << 14, 1 << 23  # the latter take about 1 GB
COARSE, FINE = 0.7, 0.25  # grains; only the fine one proves that there is no way


class TooTight(NoPath):
    """There is a way, but not within the angle limits."""


def within_angle_limits(space: Space, route: Floats, budget: Budget, max_states: int) -> Floats:
    """Try long steps with little patience first, and at last the shortest that the limits allow."""
    if not space.has_angle_limits or space.allows(route):
        return route
    legs = [space.least_cost(route[i : i + 2]) for i in range(len(route) - 1)]
    guide = np.column_stack([route, np.append(np.cumsum(legs[::-1])[::-1], 0)])
    shortest = 1.01 * space.rule("min_leg")
    long_step = max(np.abs(np.diff(route[:, 2])).sum() / space.rule("max_climb") / 40, 4 * shortest)
    states, grain = FEW_STATES, COARSE
    while True:
        for short, long in ((1, long_step), (4, long_step), (1, long_step / 4), (16, long_step), (1, shortest)):
            steering = np.array([(1, short * shortest, max(long, short * shortest), grain, 0)], STEERING)
            outcome, path = _steer(space, guide, budget, steering, states)
            if outcome == FOUND:
                return path
        if outcome == EXHAUSTED and grain == COARSE:
            grain = FINE
            continue
        if outcome == EXHAUSTED:
            raise TooTight(
                "a way exists, but none that keeps the climb and turn limits; raise max_climb_deg or max_turn_deg, "
                "or give the vehicle more room to turn"
            )
        states *= 8
        if states > max_states:
            raise GaveUp


def _steer(space: Space, guide: Floats, budget: Budget, steering: Array, room: int) -> tuple[int, Floats]:
    states, heap, seen = np.empty(room, STATE), np.empty((room, 2)), np.zeros(2 * room, np.int64)
    states[0] = (guide[0, :3], (0, 0, 0), 0, 0, 1)
    heap[:2] = (1, 0), (0, 0)
    for steps in budget.slices(100):
        outcome = steer(space.scene, steering, guide, states, heap, seen, steps)
        if outcome in (EXHAUSTED, FULL):
            return outcome, guide
        if outcome == FOUND:
            chain = [int(steering["last"][0])]
            while chain[-1]:
                chain.append(int(states["parent"][chain[-1]]))
            points, targets = states["point"][chain[::-1]], states["target"][chain[::-1]]
            # The count of pins behind a state rises exactly where the path is on one.
            passed = np.cumsum(guide[:, PINNED])[targets - 1]
            return FOUND, np.column_stack([points, np.diff(passed, prepend=0) > 0])
    raise GaveUp
