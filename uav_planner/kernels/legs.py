"""What one leg or corner breaks and costs: the only way in which the stages see the world."""

import math
from typing import Any, NamedTuple

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.jit import inner
from uav_planner.kernels.overflight import terrain_contact
from uav_planner.kernels.solids import nearest_by_sample, nearest_solid
from uav_planner.kernels.terrain import Terrain, height_at
from uav_planner.kernels.vectors import (
    UP,
    Vector,
    along,
    angle,
    between,
    clamp,
    dot,
    into_box,
    minus,
    norm,
    put,
    row,
    unit,
    vector,
)

ROUNDING = 1e-7  # metres or radians by which a limit may seem broken
PROXIMITY_GAIN = 0.08  # beta, AQGTO Eq. 18
MAX_SAMPLES = 2048

RULES = np.dtype(
    [
        ("low", "f8", 3),  # the box that the path stays in; flat ground's band is part of it
        ("high", "f8", 3),
        ("clearance", "f8"),
        ("min_agl", "f8"),
        ("max_agl", "f8"),
        ("max_climb", "f8"),  # sine
        ("max_turn", "f8"),  # radians
        ("min_leg", "f8"),
        ("winding", "f8"),  # a leg steeper than this sine is priced as the winding one that will replace it
        ("ground", "f8"),  # z of the ground without terrain; -FAR if there is none
        ("comfort", "f8"),  # d_s: the distance within which a solid counts against safety
        ("bend_leg", "f8"),  # see `squared_turn`
        ("cruise_agl", "f8"),  # negative if there is none
        ("per_metre", "f8"),  # weights, on: length,
        ("per_rise", "f8"),  # height gained or lost,
        ("per_exposure", "f8"),  # the safety term,
        ("per_turn", "f8"),  # squared radians,
        ("per_stray", "f8"),  # and straying from `cruise_agl`
    ],
    align=True,
)


class Scene(NamedTuple):
    rules: Array  # one RULES record
    nodes: Array
    data: Floats
    terrain: Terrain
    samples: Floats  # (MAX_SAMPLES, 5) of scratch, so a Scene serves one thread


@inner
def contact(scene: Scene, a: Vector, b: Vector, skin: float, enough: float) -> tuple[float, float, Vector]:
    """How deep leg ab is in what it must keep out of, with the t and the way out of the worst place.

    The depth is -`skin` if the leg has that much to spare. The first breach deeper than `enough` is returned.
    """
    rules = scene.rules[0]
    worst = (-skin, 0.0, UP)
    for t, end in ((0.0, a), (1.0, b)):
        back = minus(into_box(end, vector(rules.low), vector(rules.high)), end)
        if norm(back) > max(worst[0], 0.0):
            worst = (norm(back), t, unit(back))
    reach = rules.clearance - worst[0]
    distance, t, normal = nearest_solid(scene.nodes, scene.data, a, b, reach, rules.clearance - enough, False)
    if distance < reach:
        worst = (rules.clearance - distance, t, normal)
    if len(scene.terrain.placement):
        found = terrain_contact(scene.terrain, a, b, rules.clearance, rules.min_agl, rules.max_agl, worst[0], enough)
        if found[0] > worst[0]:
            return found
    return worst


@inner
def stride_cost(rules: Any, a: Vector, b: Vector) -> float:
    """The part of a leg's cost that needs no map. It is a norm, so it also bounds the cost of any way round."""
    rise = abs(b[2] - a[2])
    return rules.per_metre * max(norm(minus(b, a)), rise / rules.winding) + rules.per_rise * rise


@inner
def stride_excess(rules: Any, a: Vector, b: Vector) -> float:
    """Metres by which a leg is too steep or too short."""
    length = norm(minus(b, a))
    return max(abs(b[2] - a[2]) - rules.max_climb * length, 0.0) + max(rules.min_leg - length, 0.0)


@inner
def squared_turn(rules: Any, turn: float, back: Vector, on: Vector) -> float:
    """The smoothness term of one corner. Beside a leg shorter than `bend_leg` it counts as curvature does, so a bend
    only gets cheaper by getting wider, not by being cut into tiny legs.
    """
    return turn * turn * clamp(rules.bend_leg / math.sqrt(min(dot(back, back), dot(on, on)) + 1e-30), 1.0, 100.0)


@inner
def corner(rules: Any, a: Vector, b: Vector, c: Vector) -> tuple[float, float]:
    """The excess and the cost of the turn at b."""
    if rules.per_turn == 0 and rules.max_turn >= math.pi:
        return 0.0, 0.0
    back, on = minus(b, a), minus(c, b)
    turn = angle(back, on)
    return max(turn - rules.max_turn, 0.0), rules.per_turn * squared_turn(rules, turn, back, on)


@inner
def surroundings(scene: Scene, a: Vector, b: Vector) -> tuple[float, float, int]:
    """A leg's safety term, and how far it strays from `cruise_agl`: integrals, so that waypoints do not matter.

    For each `comfort` metres, safety charges AQGTO's Eq. 18 at the clearance, easing to nothing at `comfort` from
    the nearest solid. The count that is returned is of the rows left in `scene.samples`: the force with which the
    weighted terms push on equal parts of the leg.
    """
    rules = scene.rules[0]
    length, comfort = norm(minus(b, a)), rules.comfort
    count = min(math.ceil(length / (comfort / 2)), MAX_SAMPLES)
    samples = scene.samples[:count]
    flat = not len(scene.terrain.placement)
    for k in range(count):
        x, y, z = between(a, b, (k + 0.5) / count)
        agl = z - (rules.ground if flat else height_at(scene.terrain, x, y))
        put(samples, k, UP)
        samples[k, 3], samples[k, 4] = agl if agl < comfort else comfort, agl
    nearest_by_sample(scene.nodes, scene.data, a, b, comfort, samples)

    part, grain = length / max(count, 1), comfort / 8
    gain = PROXIMITY_GAIN / (0.75 * comfort) * part / comfort
    exposure = stray = 0.0
    for k in range(count):
        depth = comfort - max(samples[k, 3], 0.0)
        exposure += gain * depth * depth
        force = along((0.0, 0.0, 0.0), row(samples, k), 2 * gain * depth * rules.per_exposure)
        error = (samples[k, 4] - rules.cruise_agl) / grain
        if rules.cruise_agl >= 0 and error == error:
            rounded = math.sqrt(1 + error * error)  # the height error, without the kink at 0
            stray += (rounded - 1) * part
            force = along(force, UP, -error / rounded / grain * part * rules.per_stray)
        put(samples, k, force)
    return exposure, stray, count
