"""Repairs and measures whole populations of paths, for the optimizers."""

import math
from typing import Any

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.kernels.jit import inner, kernel
from uav_planner.kernels.legs import ROUNDING, Scene, contact, squared_turn, stride_excess, surroundings
from uav_planner.kernels.vectors import FAR, Vector, along, angle, between, clamp, dot, into_box, minus, norm, put, row

VIOLATION, LENGTH, RISE, EXPOSURE, SQUARED_TURNS, TURNS, STRAY = range(7)  # the measures of a path
MEASURES = 7
# Candidates share most of their legs, so checked ones are kept in a hash table. A row is a leg's two ends, then:
DEPTH, DEEPEST_AT, WAY_OUT, LEG_EXPOSURE, LEG_STRAY = 6, 7, 8, 11, 12
COLUMNS = 13


@inner
def _mend_shape(rules: Any, path: Floats, max_leg: float, max_rise: float) -> None:
    """AQGTO, section 3.6: the altitude step and the leg length, from each end in turn, then the turning angle."""
    last = len(path) - 1
    if min(max_leg, max_rise) < FAR or rules.max_climb < 1:
        for step in (1, -1):
            for i in range(1 if step > 0 else last - 1, last if step > 0 else 0, step):
                anchor = row(path, i - step)
                x, y, z = minus(row(path, i), anchor)
                rise = min(max_rise, math.hypot(x, y) * rules.max_climb / math.sqrt(1 - rules.max_climb**2 + 1e-30))
                leg = (x, y, clamp(z, -rise, rise) if rules.max_climb < 1 else clamp(z, -max_rise, max_rise))
                if leg[2] != z or norm(leg) > max_leg:
                    put(path, i, along(anchor, leg, min(max_leg / norm(leg), 1.0) * (1 - 1e-9)))
    for i in range(1, last if rules.max_turn < math.pi else 0):
        for _ in range(4):
            a, b, c = row(path, i - 1), row(path, i), row(path, i + 1)
            back, on = minus(b, a), minus(c, b)
            if (dot(back, on) > 0 and rules.max_turn > math.pi / 2) or angle(back, on) <= rules.max_turn:
                break
            put(path, i, between(b, between(a, c, 0.5), 0.5))


@inner
def _checked(scene: Scene, legs: Floats, a: Vector, b: Vector) -> int:
    """Leg ab's row in the table, filled now unless it is there."""
    key = dot(a, (127.1, 311.7, 74.73)) + dot(b, (269.53, 183.37, 246.19))
    key -= np.floor(key)
    slot = int(key * len(legs)) if key < 1 else 0
    leg = legs[slot]
    if (leg[0], leg[1], leg[2]) != a or (leg[3], leg[4], leg[5]) != b:
        depth, leg[DEEPEST_AT], way_out = contact(scene, a, b, 0.0, FAR / 2)  # exact only near 0
        leg[DEPTH], leg[LEG_EXPOSURE] = depth if depth > ROUNDING else 0.0, -1.0
        for axis in range(3):
            leg[axis], leg[3 + axis], leg[WAY_OUT + axis] = a[axis], b[axis], way_out[axis]
    return slot


@inner
def _mend_legs(scene: Scene, legs: Floats, path: Floats) -> bool:
    """Shift the ends of each leg out of its worst breach. True if none was shifted."""
    settled = True
    for i in range(len(path) - 1):
        a, b = row(path, i), row(path, i + 1)
        leg = legs[_checked(scene, legs, a, b)]
        share_a, share_b = (1 - leg[DEEPEST_AT]) * (i > 0), leg[DEEPEST_AT] * (i + 2 < len(path))
        if leg[DEPTH] > 0 and share_a + share_b > 0.05:
            distance = (1.05 * leg[DEPTH] + 0.01 * scene.rules[0].clearance) / (share_a**2 + share_b**2)
            way_out = (leg[WAY_OUT], leg[WAY_OUT + 1], leg[WAY_OUT + 2])
            put(path, i, along(a, way_out, distance * share_a))
            put(path, i + 1, along(b, way_out, distance * share_b))
            settled = False
    return settled


@kernel
def assess(
    scene: Scene,
    population: Floats,
    box: Floats,
    legs: Floats,
    path: Floats,
    max_leg: float,
    max_rise: float,
    sweeps: int,
    surroundings_too: bool,
    measures: Floats,
) -> None:
    """Repair each candidate in place, within box[0] and box[1], and fill its row of `measures`.

    Candidates are whole paths, or lack their two ends and take those of the scratch `path`. `legs`, the table of
    checked legs, starts as NaN and may have any length.
    """
    rules = scene.rules[0]
    last = len(path) - 1
    first = (len(path) - population.shape[1]) // 2  # the waypoint that a candidate begins with
    for member in range(len(population)):
        for i in range(population.shape[1]):
            put(path, first + i, row(population[member], i))
        for sweep in range(sweeps + 1 if sweeps else 0):
            if sweep < sweeps:
                _mend_shape(rules, path, max_leg, max_rise)
            for i in range(1, last):
                put(path, i, into_box(row(path, i), row(box[0], i - 1), row(box[1], i - 1)))
            if sweep == sweeps or _mend_legs(scene, legs, path):
                break

        violation = length = rise = exposure = squared_turns = turns = stray = 0.0
        direction = (0.0, 0.0, 0.0)
        for i in range(last):
            a, b = row(path, i), row(path, i + 1)
            leg, checked = minus(b, a), legs[_checked(scene, legs, a, b)]
            turn = angle(direction, leg) if norm(leg) > 0 and norm(direction) > 0 else 0.0
            squared_turns += squared_turn(rules, turn, direction, leg)
            direction = leg if norm(leg) > 0 else direction
            excess = stride_excess(rules, a, b) + max(turn - rules.max_turn, 0.0) * rules.clearance
            excess += max(norm(leg) - max_leg, 0.0) + max(abs(leg[2]) - max_rise, 0.0)
            violation += checked[DEPTH] + (excess if excess > ROUNDING else 0.0)
            length, rise, turns = length + norm(leg), rise + abs(leg[2]), turns + turn
            if surroundings_too:
                if checked[LEG_EXPOSURE] < 0:
                    checked[LEG_EXPOSURE], checked[LEG_STRAY], _ = surroundings(scene, a, b)
                exposure, stray = exposure + checked[LEG_EXPOSURE], stray + checked[LEG_STRAY]
            if i and sweeps:
                put(population[member], i - first, a)
        for column, value in enumerate((violation, length, rise, exposure, squared_turns, turns, stray)):
            measures[member, column] = value
