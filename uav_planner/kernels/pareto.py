"""Pareto dominance and the adaptive-grid archive of Coello Coello, Pulido and Lechuga (2004).

A row of `scores` is a violation followed by the objectives. The smaller violation dominates, whatever the objectives.
"""

import math

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.chance import uniform
from uav_planner.kernels.jit import inner, kernel
from uav_planner.kernels.moves import copy_row

DIVISIONS = 5
INFLATION = 0.1
LEADER_PRESSURE = -2.0
DELETION_PRESSURE = 2.0
BETTER, WORSE = 1, 2


@inner
def compare(scores: Floats, row: int, others: Floats, other: int, columns: int) -> int:
    """BETTER if `row` dominates `other`, WORSE if it is dominated, both bits if neither, and 0 if they are equal."""
    if scores[row, 0] != others[other, 0]:
        return BETTER if scores[row, 0] < others[other, 0] else WORSE
    verdict = 0
    for column in range(1, columns):
        mine, theirs = scores[row, column], others[other, column]
        verdict |= (mine < theirs) * BETTER | (mine > theirs) * WORSE
    return verdict


@inner
def store(paths: Floats, scores: Floats, row: int, to_paths: Floats, to_scores: Floats, to_row: int) -> None:
    copy_row(paths, row, to_paths, to_row)
    for column in range(scores.shape[1]):
        to_scores[to_row, column] = scores[row, column]


@inner
def _locate(scores: Floats, count: int, cells: Array) -> None:
    """Number each member's cell in a grid that spans the archive."""
    for member in range(count):
        cells[member] = 0
    for column in range(1, scores.shape[1]):
        low = high = scores[0, column]
        for member in range(count):
            value = scores[member, column]
            low, high = (value if value < low else low), (value if value > high else high)
        if 0 < high - low < math.inf:
            for member in range(count):
                share = ((scores[member, column] - low) / (high - low) + INFLATION) / (1 + 2 * INFLATION)
                cells[member] = cells[member] * DIVISIONS + int(share * DIVISIONS)


@inner
def _weigh(cells: Array, count: int, pressure: float, wheel: Floats) -> None:
    """A cumulative roulette wheel on which a cell weighs exp(pressure x its members), shared among them."""
    total = 0.0
    for member in range(count):
        crowd = 0
        for other in range(count):
            crowd += cells[other] == cells[member]
        total += math.exp(pressure * (crowd if crowd < 300 else 300)) / crowd
        wheel[member] = total


@inner
def _spin(wheel: Floats, count: int, stream: Array) -> int:
    mark = uniform(stream) * wheel[count - 1]
    member = 0
    for other in range(count - 1):
        member += wheel[other] <= mark
    return member


@kernel
def admit(
    paths: Floats,
    scores: Floats,
    count: int,
    capacity: int,
    new_paths: Floats,
    new_scores: Floats,
    stream: Array,
    cells: Array,
    wheel: Floats,
    leaders: Array,
) -> int:
    """Add the candidates that no member dominates, thin crowded cells, draw `leaders`, and return the new count."""
    for candidate in range(len(new_paths)):
        member, verdict = 0, BETTER
        while member < count and verdict & BETTER:
            verdict = compare(new_scores, candidate, scores, member, scores.shape[1])
            if verdict == BETTER:
                count -= 1
                store(paths, scores, count, paths, scores, member)
            else:
                member += 1
        if verdict & BETTER:
            store(new_paths, new_scores, candidate, paths, scores, count)
            count += 1
    _locate(scores, count, cells)
    while count > capacity:
        _weigh(cells, count, DELETION_PRESSURE, wheel)
        member = _spin(wheel, count, stream)
        count -= 1
        store(paths, scores, count, paths, scores, member)
        cells[member] = cells[count]
    _weigh(cells, count, LEADER_PRESSURE, wheel)
    for draw in range(len(leaders)):
        leaders[draw] = _spin(wheel, count, stream)
    return count


@kernel
def mark_front(scores: Floats, columns: int, on_front: Array) -> None:
    """Mark the feasible rows that no other dominates in the first `columns` columns."""
    for row in range(len(scores)):
        on_front[row] = scores[row, 0] == 0
        for other in range(len(scores)):
            if compare(scores, row, scores, other, columns) == WORSE:
                on_front[row] = False
                break
