"""Deterministic local descent on a valid path. Every move is checked whole, so the path is valid at all times."""

from typing import Any

import numpy as np

from uav_planner.arrays import Array
from uav_planner.kernels.jit import inner, kernel
from uav_planner.kernels.legs import ROUNDING, Scene, contact, corner, stride_cost, stride_excess, surroundings
from uav_planner.kernels.terrain import height_at
from uav_planner.kernels.vectors import ZERO, Vector, along, between, clamp, dot, minus, norm, put, row, unit, vector

WAYPOINT = np.dtype(
    [
        ("at", "f8", 3),
        ("normal", "f8", 3),  # of what the next leg touches, or zero
        ("soft", "f8"),  # the next leg's surroundings cost
        ("forces", "f8", (3, 3)),  # with which that cost pushes on the leg's START, its END, and a bend at `kink`
        ("kink", "f8"),
        ("step", "f8"),  # how far to nudge it next
        ("pinned", "?"),
        ("restless", "?"),  # whether it or a neighbour has moved since it was last tried
    ],
    align=True,
)
# A move must gain about `worthwhile`. A waypoint that saves less than `idle` is dropped.
POLISHING = np.dtype(
    [("count", "i8"), ("cursor", "i8"), ("calm", "i8"), ("worthwhile", "f8"), ("idle", "f8")], align=True
)

MAX_GROUP = 32
DROP, SLIDE_BACK, SLIDE_ON, LEVEL, ALIGN, GLIDE, NUDGE, CUT, BEND, DRAPE = range(10)
VARIANTS = (1, 10, 10, 3, 1, 3, 3, 10, 3, 3)
START, END, KINK = range(3)
GAINED, FUTILE, REFUSED = range(3)


@inner
def _copy(source: Any, target: Any) -> None:
    for axis in range(3):
        target.at[axis], target.normal[axis] = source.at[axis], source.normal[axis]
        for end in range(3):
            target.forces[end, axis] = source.forces[end, axis]
    target.soft, target.kink, target.step = source.soft, source.kink, source.step
    target.pinned, target.restless = source.pinned, source.restless


@inner
def _place(waypoint: Any, p: Vector) -> None:
    waypoint.at[0], waypoint.at[1], waypoint.at[2] = p


@inner
def _feel(scene: Scene, waypoint: Any, end: Vector) -> None:
    """Measure the surroundings of the leg from a waypoint."""
    rules, start = scene.rules[0], vector(waypoint.at)
    if rules.per_exposure == 0 and rules.per_stray == 0:
        return
    exposure, stray, count = surroundings(scene, start, end)
    waypoint.soft = rules.per_exposure * exposure + rules.per_stray * stray
    leg = minus(end, start)
    count, strongest, kink = count if waypoint.soft > 0 else 0, 0.0, 0.5
    for k in range(count):
        if dot(row(scene.samples, k), row(scene.samples, k)) > strongest:
            strongest, kink = dot(row(scene.samples, k), row(scene.samples, k)), (k + 0.5) / count
    waypoint.kink = kink = clamp(kink, min(2 / max(count, 1), 0.5), max(1 - 2 / max(count, 1), 0.5))
    tension = waypoint.soft / max(dot(leg, leg), 1e-30)  # a shorter leg collects less
    on_start, on_end, on_kink = along(ZERO, leg, tension), along(ZERO, leg, -tension), ZERO
    for k in range(count):
        t, force = (k + 0.5) / count, row(scene.samples, k)
        on_start, on_end = along(on_start, force, 1 - t), along(on_end, force, t)
        on_kink = along(on_kink, force, min(t / kink, (1 - t) / (1 - kink)))
    for which, force in enumerate((on_start, on_end, on_kink)):
        put(waypoint.forces, which, force)


@inner
def _force(stretch: Array, k: int) -> Vector:
    return along(row(stretch[k - 1].forces, END), row(stretch[k].forces, START), 1.0)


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
def _judge(scene: Scene, path: Array, i: int, j: int, trial: Array, gain: float, give: float, hope: float) -> int:
    """Whether `trial` is valid and `gain` cheaper than path[i] to path[j]. Breaches within `give` are repaired.

    The map is not even asked if the gain needs a surroundings cost under `hope`.
    """
    rules = scene.rules[0]
    budget = _shape(rules, path, i, j, path[i : j + 1])[1] - gain
    for k in range(i, j):
        budget += path[k].soft
    last = len(trial) - 1
    for repairs_left in range(3 if give > 0 else 0, -1, -1):
        excess, cost = _shape(rules, path, i, j, trial)
        if cost + hope >= budget:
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
            touch = unit(way_out) if depth > -0.05 * rules.clearance else ZERO
            trial[k].normal[0], trial[k].normal[1], trial[k].normal[2] = touch
            if depth > ROUNDING:
                share_a, share_b = (1 - t) * (k > 0), t * (k + 1 < last)
                push = (1.05 * depth + 1e-3 * rules.clearance) / max(share_a**2 + share_b**2, 1e-3)
                _place(trial[k], along(a, way_out, push * share_a))
                _place(trial[k + 1], along(b, way_out, push * share_b))
                mended = True
        if not mended:
            for k in range(last):
                _feel(scene, trial[k], vector(trial[k + 1].at))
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
def _straighten(rules: Any, old: Array, trial: Array, move: int, scale: float) -> None:
    """Move each waypoint toward where a taut string would lie under the same forces.

    LEVEL moves them only in z, ALIGN only sideways of the chord, and GLIDE along whatever they touch.
    """
    last = len(old) - 1
    total = flown = 0.0
    sideways = unit((old[last].at[1] - old[0].at[1], old[0].at[0] - old[last].at[0], 0.0))
    ahead = moment = passed_moment = ZERO  # the forces, and their moments about the start
    for k in range(1, last + 1):
        total += norm(minus(vector(old[k].at), vector(old[k - 1].at)))
        if k < last:
            ahead, moment = along(ahead, _force(old, k), 1.0), along(moment, _force(old, k), total)
    for k in range(1, last):
        p = vector(old[k].at)
        flown += norm(minus(p, vector(old[k - 1].at)))
        ahead, passed_moment = along(ahead, _force(old, k), -1.0), along(passed_moment, _force(old, k), flown)
        sag = along(along(passed_moment, moment, -flown / total), ahead, flown)
        pull = along(
            minus(between(vector(old[0].at), vector(old[last].at), flown / total), p), sag, 1 / rules.per_metre
        )
        if old[k - 1].soft + old[k].soft > 0:  # the forces are only known nearby
            pull = along(ZERO, pull, min(1.0, rules.comfort / 2 / (norm(pull) + 1e-30)))
        if move == GLIDE:
            pull = _across(pull, vector(old[k - 1].normal), vector(old[k].normal))
        else:
            pull = (0.0, 0.0, pull[2]) if move == LEVEL else along(ZERO, sideways, dot(pull, sideways))
        _place(trial[k], along(p, pull, scale))


@inner
def _swell(old: Array, trial: Array, shift: Vector) -> Vector:
    """Move a lone waypoint by `shift`, or a run of them in an arch. Return the force that it works with."""
    last = len(old) - 1
    total, flown, force = 0.0, 0.0, ZERO
    for k in range(last if last > 2 else 0):
        total += norm(minus(vector(old[k + 1].at), vector(old[k].at)))
    for k in range(1, last):
        share = 1.0
        if last > 2:
            flown += norm(minus(vector(old[k].at), vector(old[k - 1].at))) / total
            share = 4 * flown * (1 - flown)
        _place(trial[k], along(vector(old[k].at), shift, share))
        force = along(force, _force(old, k), share)
    return force


@inner
def _downhill(rules: Any, path: Array, i: int, j: int, trial: Array) -> Vector:
    """The steepest way down the whole cost for a swell between path[i] and path[j], along whatever its legs touch."""
    old, probe = path[i : j + 1], 1e-6 * rules.comfort
    force, here = _swell(old, trial, ZERO), _shape(rules, path, i, j, trial)[1]
    for axis in ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)):
        _swell(old, trial, along(ZERO, axis, probe))
        force = along(force, axis, (here - _shape(rules, path, i, j, trial)[1]) / probe)
    if old[1].at[2] in (old[0].at[2], old[2].at[2]) and force[2] < 0:  # a level leg costs more either way
        force = (force[0], force[1], min(force[2] + 4 * rules.per_rise, 0.0))
    for k in range(1, j - i):
        force = _across(force, vector(old[k - 1].normal), vector(old[k].normal))
    return unit(force)


@inner
def _propose(scene: Scene, path: Array, i: int, j: int, trial: Array, move: int, variant: int) -> tuple[int, float]:
    """Write a move's version of path[i] to path[j] into `trial`. Each `variant` goes less far than the one before.

    Return its length, and the surroundings cost that the forces predict for it.
    """
    rules, old = scene.rules[0], path[i : j + 1]
    last = len(old) - 1
    count = last + 1 + (move >= CUT) - (move == DROP)
    hope = 0.0
    for k in range(count):
        _copy(old[last if k == count - 1 else min(k, last - 1)], trial[k])
        trial[k].pinned &= k in (0, count - 1)
    for k in range(0 if move == DROP else last):
        hope += old[k].soft
    a, b, c = vector(old[0].at), vector(old[1].at), vector(old[last].at)
    scale = 0.5**variant
    if move in (SLIDE_BACK, SLIDE_ON):
        _place(trial[1], between(b, a if move == SLIDE_BACK else c, scale / 2))
    elif move == CUT:
        cut = scale / 2 * min(norm(minus(a, b)), norm(minus(c, b)))
        _place(trial[1], along(b, unit(minus(a, b)), cut))
        _place(trial[2], along(b, unit(minus(c, b)), cut))
    elif LEVEL <= move <= GLIDE:
        _straighten(rules, old, trial, move, scale * scale if hope else scale)
    elif move == NUDGE:
        _swell(old, trial, along(ZERO, _downhill(rules, path, i, j, trial[:count]), old[1].step * scale * scale))
    elif move == BEND:
        kink, force = old[0].kink, row(old[0].forces, KINK)
        give = kink * (1 - kink) * norm(minus(c, a)) / rules.per_metre
        shift = along(ZERO, unit(force), min(give * norm(force), rules.comfort / 2) * scale * scale)
        _place(trial[1], along(between(a, c, kink), shift, 1.0))
        hope -= dot(force, shift)
    elif move == DRAPE:  # to the cruise height, in the middle or near either end
        share = min(0.25, 2 * rules.comfort / norm(minus(c, a)))
        x, y, _ = between(a, c, 0.5 if variant == 0 else share if variant == 1 else 1 - share)
        ground = height_at(scene.terrain, x, y) if len(scene.terrain.placement) else rules.ground
        _place(trial[1], (x, y, (ground if ground == ground else 0.0) + rules.cruise_agl))
        hope = 0.0
    for k in range(1, last if count == len(old) else 1):
        hope -= dot(_force(old, k), minus(vector(trial[k].at), vector(old[k].at)))
    return count, max(hope, 0.0)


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
    """Try every move at each waypoint in turn, for about `steps` tries. Return whether all have come to rest.

    `count` rows of `path` are in use. A negative `cursor` first measures the legs.
    """
    rules, polishing = scene.rules[0], polishings[0]
    stiff = rules.per_turn > rules.per_metre * rules.clearance  # turns matter as much as length
    while polishing.cursor < 0 and steps > 0:
        k = -1 - polishing.cursor
        _feel(scene, path[k], vector(path[k + 1].at))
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
        while move <= (DRAPE if rules.per_stray else BEND) and i < polishing.count - 1:
            first, last = (i, i + 1) if move >= BEND else (i - 1, i + group)
            usable = first >= 0 and last < polishing.count and (move < CUT or polishing.count < len(path))
            for k in range(first + 1, last if usable else first):
                usable &= not path[k].pinned
            worthwhile = polishing.worthwhile
            gain = -polishing.idle if move == DROP else 4 * worthwhile if move >= CUT else worthwhile / 2
            give = 0.0 if move in (DROP, SLIDE_BACK, SLIDE_ON, ALIGN, CUT) else rules.clearance
            if move == CUT and stiff:  # a wide bend swings outward
                give = rules.comfort
            gained = False
            for variant in range(VARIANTS[move] if usable else 0):
                count, hope = _propose(scene, path[: polishing.count], first, last, trial, move, variant)
                verdict = _judge(scene, path[: polishing.count], first, last, trial[:count], gain, give, hope)
                steps -= verdict != FUTILE
                if verdict == GAINED:
                    if move == NUDGE:
                        trial[1].step = max(trial[1].step * 2 / 4**variant, rules.comfort / 16)
                    _splice(polishing, path, first, last, trial[:count])
                    gained = True
                    if move not in (SLIDE_BACK, SLIDE_ON):
                        break
                elif verdict == FUTILE and move not in (NUDGE, BEND, DRAPE) and not (hope and LEVEL <= move <= GLIDE):
                    break
            if move == DROP and gained:
                polishing.cursor = i
                break
            # Waypoints close together hold each other back, so runs of 2, 4, 8 ... also move as one.
            last_as_one = NUDGE if stiff else GLIDE
            if move == last_as_one and usable and group < MAX_GROUP and (i - 1) % group == 0:
                move, group = LEVEL, min(2 * group, max(polishing.count - 1 - i, group + 1))
            else:
                move, group = move + 1, group if LEVEL <= move < last_as_one else 1
    return False
