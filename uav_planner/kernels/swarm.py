"""MOPSO's particle updates, with QL-MOPSO's guidance (Eqs. 11-13). A swarm is (m, n, 3)."""

import math

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.chance import below, uniform
from uav_planner.kernels.jit import kernel
from uav_planner.kernels.moves import approach, copy_row, reshape, stretch
from uav_planner.kernels.pareto import BETTER, WORSE, compare, store

COGNITIVE = SOCIAL = 1.5  # c1 and c2


@kernel
def fly(
    swarm: Floats,
    velocity: Floats,
    personal: Floats,
    archive: Floats,
    leaders: Array,
    guide: Floats,
    lower: Floats,
    upper: Floats,
    inertia: float,
    attraction: float,
    mutation: float,
    stream: Array,
) -> None:
    """Eq. 12, which is Eq. 11 when `attraction` (c3) is 0; then, with probability `mutation`, move one coordinate."""
    count = swarm.shape[1]
    for particle in range(len(swarm)):
        for point in range(count):
            for axis in range(3):
                here, low, high = swarm[particle, point, axis], lower[point, axis], upper[point, axis]
                speed = (
                    inertia * velocity[particle, point, axis]
                    + COGNITIVE * uniform(stream) * (personal[particle, point, axis] - here)
                    + SOCIAL * uniform(stream) * (archive[leaders[particle], point, axis] - here)
                    + attraction * uniform(stream) * (guide[point, axis] - here)
                )
                if abs(speed) > (high - low) / 2:
                    speed = math.copysign((high - low) / 2, speed)
                swarm[particle, point, axis] = here + speed
                velocity[particle, point, axis] = speed if low <= here + speed <= high else -speed
        if uniform(stream) < mutation:
            point, axis = below(stream, count), below(stream, swarm.shape[2])
            reach = mutation * (upper[point, axis] - lower[point, axis])
            swarm[particle, point, axis] += reach * (2 * uniform(stream) - 1)


@kernel
def refine(swarm: Floats, archive: Floats, leaders: Array, best: Floats, ends: Floats, stream: Array) -> None:
    """Put each particle one local move away from its leader or, for two in three, from the cheapest path."""
    count = swarm.shape[1]
    for particle in range(len(swarm)):
        copy_row(archive, leaders[particle], swarm, particle)
        path = swarm[particle]
        if particle % 3 != 0:
            approach(path, best, 0, count, 1.0)
        if uniform(stream) < 0.1:
            first, stop = stretch(stream, count)
            approach(path, archive[below(stream, len(archive))], first, stop, 1.0)
        else:
            reshape(path, ends, stream, 0.003, 0.12)


@kernel
def measure_deviation(swarm: Floats, guide: Floats, scores: Floats) -> None:
    """Write J5 (Eq. 13) into the last column. The start and the goal count, and deviate by nothing."""
    for particle in range(len(swarm)):
        total = 0.0
        for point in range(len(guide)):
            square = 0.0
            for axis in range(3):
                square += (swarm[particle, point, axis] - guide[point, axis]) ** 2
            total += math.sqrt(square)
        scores[particle, scores.shape[1] - 1] = total / (len(guide) + 2)


@kernel
def remember(swarm: Floats, scores: Floats, personal: Floats, personal_scores: Floats, stream: Array) -> None:
    """Replace each personal best that the particle dominates; toss a coin if neither dominates."""
    for particle in range(len(swarm)):
        verdict = compare(scores, particle, personal_scores, particle, scores.shape[1])
        if verdict == BETTER or (verdict != WORSE and uniform(stream) < 0.5):
            store(swarm, scores, particle, personal, personal_scores, particle)
