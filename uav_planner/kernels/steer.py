"""Follows a route within the climb and turn limits: weighted A* over position and heading.

A state's successors are a straight leg to the route's next corner in sight, if the limits allow it, and short legs
that turn and climb. The route gives the heuristic, so a slope too steep to take straight is wound up.
"""

import math
from typing import Any

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.heap import EXHAUSTED, FOUND, FULL, RUNNING, drop_first, push
from uav_planner.kernels.jit import inner, kernel
from uav_planner.kernels.legs import ROUNDING, Scene, contact, stride_cost, stride_excess
from uav_planner.kernels.vectors import Vector, along, angle, clamp, minus, mixed, norm, row, unit, vector

PINNED, TO_GO = 3, 4  # a route's columns after x, y, z
GREED = 1.5
BRANCHES = 48

STATE = np.dtype(
    [("point", "f8", 3), ("heading", "f8", 3), ("cost", "f8"), ("parent", "i4"), ("target", "i4")], align=True
)
# States within `grain` steps of each other count as one.
STEERING = np.dtype(
    [("count", "i8"), ("short_step", "f8"), ("long_step", "f8"), ("grain", "f8"), ("last", "i8")], align=True
)


@inner
def _add(rules: Any, steering: Any, route: Floats, states: Array, heap: Floats, i: int, p: Vector, target: int) -> None:
    """Queue the state that a leg from state i to p leads to, if the leg keeps the angle limits."""
    source = vector(states[i].point)
    heading = unit(minus(p, source))
    turn = angle(vector(states[i].heading), heading)
    if turn > rules.max_turn or stride_excess(rules, source, p) > 0:
        return
    state = states[steering.count]
    for axis in range(3):
        state.point[axis], state.heading[axis] = p[axis], heading[axis]
    # A small price on turns keeps switchbacks long.
    state.cost = states[i].cost + stride_cost(rules, source, p) * (1 + 0.02 * turn)
    state.parent, state.target = i, target
    to_go = 0.0
    if target < len(route):
        swing = max(angle(heading, minus(row(route, target), p)) - rules.max_turn, 0.0)
        swing_length = (swing - math.sin(swing)) * steering.short_step / rules.max_turn
        to_go = stride_cost(rules, p, row(route, target)) + route[target, TO_GO] + rules.per_metre * swing_length
        to_go += 1e-3 * rules.per_metre * norm(minus(row(route, target), p))  # a tie-break while winding
    push(heap, state.cost + GREED * to_go, steering.count)
    steering.count += 1


@inner
def _is_new(rules: Any, state: Any, step: float, grain: float, seen: Array) -> bool:
    """Note a state's place on a lattice in the hash set `seen`."""
    sector = min(rules.max_turn / 2, math.pi / 4)
    key = state.target + 1
    for value in (
        state.point[0] / (grain * step),
        state.point[1] / (grain * step),
        state.point[2] / (grain * step * rules.max_climb),
        math.atan2(state.heading[1], state.heading[0]) / sector if rules.max_turn < math.pi else 0.0,
        state.heading[2] / sector + 0.5 if rules.max_turn < math.pi else 0.0,
        math.log(step) / math.log(2.0),  # numba 0.59 has no log2
    ):
        key = mixed(key + math.floor(value))
    slot = (key >> 20) % len(seen)
    while seen[slot] not in (0, key):
        slot = (slot + 1) % len(seen)
    new = seen[slot] == 0
    seen[slot] = key
    return new


@kernel
def steer(scene: Scene, steerings: Array, route: Floats, states: Array, heap: Floats, seen: Array, steps: int) -> int:
    """Advance by at most `steps` states. On FOUND, `last` is the state at the goal."""
    rules, steering = scene.rules[0], steerings[0]
    steepest = math.asin(rules.max_climb) * (1 - 1e-6)
    sharpest = min(rules.max_turn, 0.8 * math.pi) * (1 - 1e-6)
    for _ in range(steps):
        if heap[0, 0] == 0:
            return EXHAUSTED
        if steering.count + BRANCHES >= len(states):
            return FULL
        i = int(heap[1, 1])
        drop_first(heap)
        state = states[i]
        p, a, b = vector(state.point), vector(states[state.parent].point), vector(state.point)
        clear = False
        while contact(scene, a, b, 0.0, ROUNDING)[0] <= ROUNDING:  # the leg here, then sight of each further corner
            state.target += clear
            clear = True
            if state.target >= len(route) or route[state.target, PINNED]:
                break
            a, b = p, row(route, state.target + 1)
        if not clear:
            continue
        if state.target == len(route):
            steering.last = i
            return FOUND

        target = row(route, state.target)
        aim = minus(target, p)
        step = steering.short_step
        if abs(aim[2]) > rules.max_climb * norm(aim):
            step = clamp(abs(aim[2]) / rules.max_climb / 3, step, steering.long_step)
        if not _is_new(rules, state, step, steering.grain, seen):
            continue
        _add(rules, steering, route, states, heap, i, target, state.target + 1)
        if 0 < norm(aim) < step and not route[state.target, PINNED]:  # too near for a leg, so fly through it
            _add(rules, steering, route, states, heap, i, along(p, unit(aim), step), state.target + 1)

        wanted = clamp(math.atan2(aim[2], math.hypot(aim[0], aim[1])), -steepest, steepest)
        yaw, pitch = math.atan2(state.heading[1], state.heading[0]), math.asin(clamp(state.heading[2], -1.0, 1.0))
        if i == 0:
            yaw, pitch = math.atan2(aim[1], aim[0]), wanted
        tilt = min(steepest, 0.7 * sharpest, 0.7)
        for choice in (wanted, wanted - tilt, wanted + tilt, wanted - 2 * tilt, wanted + 2 * tilt):
            climb = clamp(choice, pitch - 0.7 * sharpest, pitch + 0.7 * sharpest)
            if abs(climb) > steepest * (1 + 1e-9) or (choice != wanted and climb != choice):
                continue
            # The spherical law of cosines gives the yaw that is left after this change of pitch.
            left = (math.cos(sharpest) - math.sin(pitch) * math.sin(climb)) / (math.cos(pitch) * math.cos(climb))
            swing = 0.8 * math.pi if i == 0 else min(math.acos(clamp(left, -1.0, 1.0)), 0.8 * math.pi)
            sides = 2 if swing < 1.2 else 4
            for side in range(-sides, sides + 1):
                turned = yaw + swing * side / sides
                heading = (math.cos(turned) * math.cos(climb), math.sin(turned) * math.cos(climb), math.sin(climb))
                _add(rules, steering, route, states, heap, i, along(p, heading, step), state.target)
    return RUNNING
