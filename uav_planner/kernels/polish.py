"""Deterministic local descent on a valid path. Every move is checked whole, so the path is valid at all times."""

from typing import Any

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.jit import inner, kernel
from uav_planner.kernels.legs import ROUNDING, Scene, contact, corner, stride_cost, stride_excess, surroundings_cost
from uav_planner.kernels.terrain import height_at
from uav_planner.kernels.vectors import UP, Vector, along, between, cross, dot, minus, norm, unit, vector

WAYPOINT = np.dtype(
    [
        ("at", "f8", 3),
        ("normal", "f8", 3),  # of what the next leg touches, or zero
        ("soft", "f8"),  # the next leg's surroundings cost
        ("step", "f8"),  # how far to nudge it next
        ("pinned", "?"),
        ("restless", "?"),  # whether it or a neighbour has moved since it was last tried
    ],
    align=True,
)
POLISHING = np.dtype([("count", "i8"), ("cursor", "i8"), ("calm", "i8"), ("worthwhile", "f8")], align=True)

MAX_GROUP = 32
DROP, SLIDE_BACK, SLIDE_ON, LEVEL, GLIDE, NUDGE, CUT, BEND = range(8)
GAINED, FUTILE, REFUSED = range(3)


@inner
def _copy(source: Any, target: Any) -> None:
    for axis in range(3):
        target.at[axis], target.normal[axis] = source.at[axis], source.normal[axis]
    target.soft, target.step, target.pinned = source.soft, source.step, source.pinned
    target.restless = source.restless


@inner
def _place(waypoint: Any, p: Vector) -> None:
    waypoint.at[0], waypoint.at[1], waypoint.at[2] = p


@inner
def _shape(rules: Any, path: Array, i: int, j: int, stretch: Array) -> tuple[float, float]:
    """The excess, and the cost that needs no map, of `stretch` in the place of path[i] to path[j]."""
    excess = cost = 0.0
    last = len(stretch) - 1
    for k in range(last + 1):
        p = vector(stretch[k].at)
        if k < last:
            excess += stride_excess(rules, p, vector(stretch[k + 1].at))
            cost += stride_cost(rules, p, vector(stretch[k + 1].at))
        if (k > 0 or i > 0) and (k < last or j < len(path) - 1):
            before, after = stretch[k - 1] if k else path[i - 1], stretch[k + 1] if k < last else path[j + 1]
            turn_excess, turn_cost = corner(rules, vector(before.at), p, vector(after.at))
            excess, cost = excess + turn_excess, cost + turn_cost
    return excess, cost


@inner
def _judge(scene: Scene, path: Array, i: int, j: int, trial: Array, gain: float, give: float) -> int:
    """Whether `trial` is valid and this much cheaper than path[i] to path[j]. Breaches within `give` are repaired."""
    rules = scene.rules[0]
    budget = _shape(rules, path, i, j, path[i : j + 1])[1] - gain
    for k in range(i, j):
        budget += path[k].soft
    last = len(trial) - 1
    for repairs_left in range(3 if give > 0 else 0, -1, -1):
        excess, cost = _shape(rules, path, i, j, trial)
        if cost >= budget:
            return FUTILE if repairs_left == 3 or give == 0 else REFUSED
        if excess > ROUNDING:
            return REFUSED
        mended = False
        for k in range(last):
            a, b = vector(trial[k].at), vector(trial[k + 1].at)
            enough = give if repairs_left else ROUNDING
            depth, t, way_out = contact(scene, a, b, 0.05 * rules.clearance, enough)
            if depth > enough:
                return REFUSED
            touch = unit(way_out) if depth > -0.05 * rules.clearance else (0.0, 0.0, 0.0)
            trial[k].normal[0], trial[k].normal[1], trial[k].normal[2] = touch
            if depth > ROUNDING:
                share_a, share_b = (1 - t) * (k > 0), t * (k + 1 < last)
                push = (1.05 * depth + 1e-3 * rules.clearance) / max(share_a**2 + share_b**2, 1e-3)
                _place(trial[k], along(a, way_out, push * share_a))
                _place(trial[k + 1], along(b, way_out, push * share_b))
                mended = True
        if not mended:
            for k in range(last):
                trial[k].soft = surroundings_cost(scene, vector(trial[k].at), vector(trial[k + 1].at))
                cost += trial[k].soft
                if cost >= budget:
                    return REFUSED
            return GAINED
    return REFUSED


@inner
def _across(direction: Vector, normal: Vector, other: Vector) -> Vector:
    """`direction` less what points into two touched surfaces."""
    if dot(direction, normal) > dot(direction, other):
        normal, other = other, normal
    direction = along(direction, normal, max(-dot(direction, normal), 0.0))
    if dot(direction, other) < 0:
        other = along(other, normal, -dot(other, normal))
        if dot(other, other) > 1e-4:
            direction = along(direction, other, -dot(direction, other) / dot(other, other))
    return direction


@inner
def _propose(scene: Scene, old: Array, trial: Array, move: int, variant: int, scale: float) -> int:
    """Write a move's version of the stretch `old` into `trial`, and return its length."""
    last = len(old) - 1
    count = last + 1 + (move in (CUT, BEND)) - (move == DROP)
    for k in range(count):
        _copy(old[last if k == count - 1 else min(k, last - 1)], trial[k])
        trial[k].pinned &= k in (0, count - 1)
    a, b, c = vector(old[0].at), vector(old[1].at), vector(old[last].at)
    if move in (SLIDE_BACK, SLIDE_ON):
        _place(trial[1], between(b, a if move == SLIDE_BACK else c, scale))
    elif move == CUT:
        cut = scale * min(norm(minus(a, b)), norm(minus(c, b)))
        _place(trial[1], along(b, unit(minus(a, b)), cut))
        _place(trial[2], along(b, unit(minus(c, b)), cut))
    elif move in (LEVEL, GLIDE):  # toward the chord, each waypoint at its share of the way
        total = flown = 0.0
        for k in range(last):
            total += norm(minus(vector(old[k + 1].at), vector(old[k].at)))
        for k in range(1, last):
            p = vector(old[k].at)
            flown += norm(minus(p, vector(old[k - 1].at)))
            pull = minus(between(a, c, flown / total), p)
            pull = (
                (0.0, 0.0, pull[2])
                if move == LEVEL
                else _across(pull, vector(old[k - 1].normal), vector(old[k].normal))
            )
            _place(trial[k], along(p, pull, scale))
    elif move != DROP:
        forward = unit(minus(c, a))
        side = unit(cross(forward, UP)) if abs(forward[2]) < 0.999 else (1.0, 0.0, 0.0)
        direction = side if variant >> 1 == 0 else cross(side, forward) if variant >> 1 == 1 else forward
        p = b if move == NUDGE else between(a, c, 0.5)
        p = along(p, direction, scale if variant & 1 else -scale)
        rules = scene.rules[0]
        if move == BEND and variant >= 4:  # to the cruise height, in the middle or near either end
            share = min(0.25, 4 * scale / norm(minus(c, a)))
            x, y, _ = between(a, c, 0.5 if variant == 4 else share if variant == 5 else 1 - share)
            ground = height_at(scene.terrain, x, y) if len(scene.terrain.placement) else rules.ground
            p = (x, y, (ground if ground == ground else 0.0) + rules.cruise_agl)
        _place(trial[1], p)
    return count


@inner
def _splice(polishing: Any, path: Array, i: int, j: int, trial: Array) -> None:
    grown = len(trial) - (j + 1 - i)
    if grown:
        for k in range(polishing.count - 1, j, -1) if grown > 0 else range(j + 1, polishing.count, 1):
            _copy(path[k], path[k + grown])
    polishing.count += grown
    for k in range(len(trial)):
        _copy(trial[k], path[i + k])
        path[i + k].restless = True


@kernel
def polish(scene: Scene, polishings: Array, path: Array, trial: Array, steps: int) -> bool:
    """Try every move at up to `steps` waypoints, going round the path. Return whether all have come to rest.

    `count` rows of `path` are in use. A negative `cursor` first measures the legs.
    """
    rules, polishing = scene.rules[0], polishings[0]
    while polishing.cursor < 0 and steps > 0:
        k = -1 - polishing.cursor
        path[k].soft = surroundings_cost(scene, vector(path[k].at), vector(path[k + 1].at))
        polishing.cursor, steps = polishing.cursor + 1, steps - 1
    while steps > 0:
        if polishing.calm >= polishing.count:
            return True
        i = polishing.cursor % polishing.count
        polishing.cursor, polishing.calm = i + 1, polishing.calm + 1
        if not path[i].restless:
            continue
        path[i].restless, polishing.calm, steps = False, 0, steps - 1

        move, group = DROP, 1
        while move <= BEND and i < polishing.count - 1:
            first, last = (i, i + 1) if move == BEND else (i - 1, i + group)
            usable = first >= 0 and last < polishing.count and (move < CUT or polishing.count < len(path))
            soft = 0.0
            for k in range(first, last if usable else first):
                usable &= k == first or not path[k].pinned
                soft += path[k].soft
            if move == NUDGE and usable:
                soft += corner(rules, vector(path[first].at), vector(path[i].at), vector(path[last].at))[1]
            worthwhile = polishing.worthwhile
            gain = -worthwhile if move == DROP else 4 * worthwhile if move >= CUT else worthwhile / 2
            usable &= move not in (NUDGE, BEND) or soft > 4 * gain
            tries = 1 if move == DROP else 6 if move == NUDGE else 4 + 3 * (rules.per_stray > 0) if move == BEND else 10
            scale = path[i].step if move == NUDGE else rules.comfort / 2 if move == BEND else 1.0
            verdict, gained = REFUSED, False
            for variant in range(tries if usable else 0):
                if move in (SLIDE_BACK, SLIDE_ON, CUT) or (variant and move in (LEVEL, GLIDE)):
                    scale /= 2
                    if variant >= 3 and move in (LEVEL, GLIDE):
                        break
                count = _propose(scene, path[first : last + 1], trial, move, variant, scale)
                give = 0.0 if move in (DROP, SLIDE_BACK, SLIDE_ON, CUT) else rules.clearance
                verdict = _judge(scene, path[: polishing.count], first, last, trial[:count], gain, give)
                if verdict == GAINED:
                    _splice(polishing, path, first, last, trial[:count])
                    gained = True
                    if move not in (SLIDE_BACK, SLIDE_ON, NUDGE):
                        break
                elif verdict == FUTILE and move not in (NUDGE, BEND):
                    break
            if move == NUDGE and usable:
                path[i].step *= 1.5 if gained else 0.25
                path[i].restless |= path[i].step > rules.comfort / 20
                path[i].step = max(path[i].step, rules.comfort / 20)
            if move == DROP and gained:
                polishing.cursor = i
                break
            # Waypoints close together hold each other back, so runs of 2, 4, 8 ... also move as one.
            if move == GLIDE and usable and group < MAX_GROUP and (i - 1) % group == 0:
                move, group = LEVEL, min(2 * group, max(polishing.count - 1 - i, group + 1))
            else:
                move, group = move + 1, group if move == LEVEL else 1
    return False
