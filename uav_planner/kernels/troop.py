"""AQGTO's four actions (Section 3.5.2) and its survivor selection. A troop is (m, n, 3)."""

import math

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.chance import below, uniform
from uav_planner.kernels.jit import kernel
from uav_planner.kernels.moves import approach, copy_row, reshape, stretch

EXPLORE, FOLLOW_PEER, FOLLOW_SILVERBACK, DIVERSIFY = range(4)


@kernel
def act(action: int, troop: Floats, silverback: Floats, ends: Floats, stream: Array, moved: Floats) -> None:
    """Write each gorilla's next position into `moved`."""
    size, count = troop.shape[0], troop.shape[1]
    for gorilla in range(size):
        copy_row(troop, gorilla, moved, gorilla)
        path = moved[gorilla]
        if action == EXPLORE:
            reshape(path, ends, stream, 0.01, 0.3)
        elif action == FOLLOW_PEER:  # Eq. 23
            first, stop = stretch(stream, count)
            approach(path, troop[below(stream, size)], first, stop, 1.0 if uniform(stream) < 0.5 else uniform(stream))
        elif action == FOLLOW_SILVERBACK:  # Eq. 24 with r = 1; the first gorillas, which hold the routes, stay apart
            approach(path, silverback, 0, count, 1.0 if gorilla >= size // 6 else 0.0)
            reshape(path, ends, stream, 0.003, 0.12)
        else:
            approach(path, silverback, 0, count, 1.0)
            reshape(path, ends, stream, 0.05, 0.4)


@kernel
def survive(
    troop: Floats, violation: Floats, cost: Floats, moved: Floats, new_violation: Floats, new_cost: Floats
) -> tuple[float, float]:
    """Keep each move that is no worse. Return the troop's diversity and feasible share (Section 3.5.1)."""
    size, count = troop.shape[0], troop.shape[1]
    feasible = 0
    for gorilla in range(size):
        gain = violation[gorilla] - new_violation[gorilla]
        if gain > 0 or (gain == 0 and new_cost[gorilla] <= cost[gorilla]):
            copy_row(moved, gorilla, troop, gorilla)
            violation[gorilla], cost[gorilla] = new_violation[gorilla], new_cost[gorilla]
        feasible += violation[gorilla] == 0
    centroid = moved[0]  # free by now
    for point in range(count):
        for axis in range(3):
            total = 0.0
            for gorilla in range(size):
                total += troop[gorilla, point, axis]
            centroid[point, axis] = total / size
    diversity = 0.0
    for gorilla in range(size):
        square = 0.0
        for point in range(count):
            for axis in range(3):
                square += (troop[gorilla, point, axis] - centroid[point, axis]) ** 2
        diversity += math.sqrt(square)
    return diversity / size, feasible / size
