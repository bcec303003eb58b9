"""The terms that the papers charge differently from the planner, as they print them. Only `reproduce` compiles these.

`ends` holds the start and the goal. The other terms come from the measures of kernels.assess.
"""

import math

from uav_planner.arrays import Floats
from uav_planner.kernels.assess import LENGTH, TURNS
from uav_planner.kernels.jit import inner, kernel
from uav_planner.kernels.legs import PROXIMITY_GAIN
from uav_planner.kernels.terrain import Terrain, height_at
from uav_planner.kernels.vectors import Vector, clamp, minus, norm, row

SAFE_DISTANCE = 8.0  # AQGTO's d_s
DANGER_DISTANCE = 10.0  # QL-MOPSO's D_danger


@inner
def _waypoint(path: Floats, ends: Floats, i: int) -> Vector:
    return row(ends, 0) if i == 0 else row(ends, 1) if i > len(path) else row(path, i - 1)


@kernel
def charge_proximity(population: Floats, ends: Floats, trees: Floats, penalties: Floats) -> None:
    """AQGTO's P_near (Eqs. 16-18). A tree is x, y, radius and the z of its top, with delta_h."""
    for member in range(len(population)):
        total = 0.0
        for i in range(population.shape[1] + 2):
            x, y, z = _waypoint(population[member], ends, i)
            for tree in range(len(trees)):
                square = (x - trees[tree, 0]) ** 2 + (y - trees[tree, 1]) ** 2
                if square < (trees[tree, 2] + SAFE_DISTANCE) ** 2 and z <= trees[tree, 3]:
                    total += SAFE_DISTANCE - max(math.sqrt(square) - trees[tree, 2], 0.0)
        penalties[member] = PROXIMITY_GAIN * total


@inner
def _danger(a: Vector, b: Vector, threats: Floats) -> float:
    """The sum of Eq. 7 over the threats. A collision counts 1 here; its violation makes it rank last."""
    total, (vx, vy, _) = 0.0, minus(b, a)
    length = math.sqrt(vx * vx + vy * vy)
    for threat in range(len(threats)):
        dx, dy = threats[threat, 0] - a[0], threats[threat, 1] - a[1]
        if abs(dx * vy - dy * vx) > (threats[threat, 2] + DANGER_DISTANCE) * length:  # far from the leg's line
            continue
        along = clamp((dx * vx + dy * vy) / max(length * length, 1e-300), 0.0, 1.0)
        square = (dx - along * vx) ** 2 + (dy - along * vy) ** 2
        if square < (threats[threat, 2] + DANGER_DISTANCE) ** 2:
            total += min(1 - (math.sqrt(square) - threats[threat, 2]) / DANGER_DISTANCE, 1.0)
    return total


@kernel
def fill_objectives(
    population: Floats,
    ends: Floats,
    measures: Floats,
    threats: Floats,
    terrain: Terrain,
    band: tuple[float, float],
    objectives: Floats,
) -> None:
    """QL-MOPSO's J1..J4 (Eqs. 5-10). A threat is x, y and R_threat + R_drone."""
    count = population.shape[1]
    for member in range(len(population)):
        path, danger, off_middle = population[member], 0.0, 0.0
        for i in range(count + 1):
            danger += _danger(_waypoint(path, ends, i), _waypoint(path, ends, i + 1), threats)
        for i in range(count):
            off_middle += abs(path[i, 2] - height_at(terrain, path[i, 0], path[i, 1]) - (band[0] + band[1]) / 2)
        objectives[member, 0] = abs(1 - norm(minus(row(ends, 1), row(ends, 0))) / measures[member, LENGTH])
        objectives[member, 1] = danger / ((count + 1) * len(threats))
        objectives[member, 2] = off_middle / count / ((band[1] - band[0]) / 2)
        objectives[member, 3] = measures[member, TURNS] / count / math.pi
