"""The route search's map: a tree of boxes, split only where and when the search asks.

A box whose contents are alike at every height is split sideways only, so a floor plan costs no more than in 2D.
"""

import math
from typing import Any

import numpy as np

from uav_planner.arrays import Array
from uav_planner.kernels.jit import inner
from uav_planner.kernels.legs import ROUNDING, Scene, contact
from uav_planner.kernels.overflight import terrain_contact
from uav_planner.kernels.solids import BLOCKED, COLUMN, FREE, MIXED, survey
from uav_planner.kernels.terrain import ground_round
from uav_planner.kernels.vectors import FAR, Vector, along, between, clamp, into_box, minus, norm, vector

START, GOAL, ROOT = range(3)  # the ends are small boxes outside the tree
UNSEEN = -1

CELL = np.dtype(
    [
        ("low", "f8", 3),
        ("high", "f8", 3),
        ("above", "i4"),  # the box that was split to make this one
        ("first", "i4"),  # its own parts, if it was split
        ("parts", "i2"),
        ("state", "i2"),  # see kernels.solids; or UNSEEN
        ("has_point", "?"),
        ("reached", "?"),
        ("refinable", "?"),  # whether a split round it is still wanted
        ("point", "f8", 3),  # a free place in it
        ("cost", "f8"),  # of the best way from the start to `point`
        ("key", "f8"),
        ("hidden", "i4"),  # the last box whose point could not see this one's
        ("parent", "i4"),  # the box whose point that way comes from
    ],
    align=True,
)

SEARCH = np.dtype(
    [
        ("count", "i8"),  # of cells
        ("divisions", "f8"),  # a box near a solid is no larger than this fraction of the way through it
        ("finest", "f8"),  # a box this small is never split
        ("greed", "f8"),  # the weight on the heuristic
        ("bound", "f8"),  # give up at this key
        ("thorough", "?"),  # whether to look for a cheaper way to a box that was reached
    ],
    align=True,
)


@inner
def width(cell: Any) -> float:
    return max(cell.high[0] - cell.low[0], cell.high[1] - cell.low[1])


@inner
def height(cell: Any) -> float:
    return cell.high[2] - cell.low[2]


@inner
def size(cell: Any) -> float:
    return max(width(cell), height(cell)) if cell.state == MIXED else width(cell)


@inner
def allowed_part(scene: Scene, cell: Any) -> tuple[Vector, Vector]:
    low, high = vector(scene.rules[0].low), vector(scene.rules[0].high)
    return into_box(vector(cell.low), low, high), into_box(vector(cell.high), low, high)


@inner
def _classify(scene: Scene, cell: Any) -> int:
    rules = scene.rules[0]
    for axis in range(3):
        if cell.low[axis] > rules.high[axis] or cell.high[axis] < rules.low[axis]:
            return BLOCKED
    low, high = allowed_part(scene, cell)
    state = survey(scene.nodes, scene.data, low, high, rules.clearance)
    if state == BLOCKED or not len(scene.terrain.placement):
        return state
    x, y, _ = between(low, high, 0.5)
    radius = math.hypot(high[0] - low[0], high[1] - low[1]) / 2
    _, lowest, highest = ground_round(scene.terrain, x, y, radius)
    if high[2] < lowest + rules.min_agl or low[2] > highest + rules.max_agl:
        return BLOCKED
    if radius < rules.clearance:  # the ground is nearer to all of the box than the middle of its lid allows
        lid = (x, y, high[2])
        if terrain_contact(scene.terrain, lid, lid, rules.clearance - radius, -FAR, FAR, 0.0, 0.0)[0] > 0:
            return BLOCKED
    return max(state, COLUMN)


@inner
def _find_point(scene: Scene, cell: Any, z: float) -> None:
    """Look for a free place: near the middle, at height z if it can be, else by the corners."""
    rules = scene.rules[0]
    low, high = allowed_part(scene, cell)
    middle = between(low, high, 0.5)
    if cell.state == MIXED:
        z = middle[2]
    for trial in range(9 if cell.state == MIXED else 5):
        p = (middle[0], middle[1], clamp(z, low[2], high[2]))
        if trial:
            x, y = high[0] if trial & 1 else low[0], high[1] if trial & 2 else low[1]
            p = between(p, (x, y, p[2] if cell.state != MIXED else high[2] if trial > 4 else low[2]), 0.9)
        if len(scene.terrain.placement):  # leave room for the ground to rise or fall on the way to a neighbour
            ground, lowest, highest = ground_round(scene.terrain, p[0], p[1], width(cell) / 2 + rules.clearance)
            floor, ceiling = max(ground + rules.min_agl, low[2]), min(ground + rules.max_agl, high[2])
            if not floor <= ceiling:
                continue
            half = (floor + ceiling) / 2
            floor, ceiling = clamp(highest + rules.min_agl, floor, half), clamp(lowest + rules.max_agl, half, ceiling)
            p = (p[0], p[1], clamp(p[2], floor, ceiling))
        spare = size(cell) / 8
        for _ in range(1 if trial else 4):
            depth, _t, way_out = contact(scene, p, p, 0.0, ROUNDING if trial else FAR / 2)
            if depth <= ROUNDING:
                cell.point[0], cell.point[1], cell.point[2] = p
                cell.has_point = True
                return
            p, spare = into_box(along(p, way_out, depth + spare), low, high), spare / 4


@inner
def examine(scene: Scene, search: Any, cells: Array, i: int) -> bool:
    """Find a new box's state and, unless it is to be split first, its point. Return whether it is."""
    cell, start, goal = cells[i], vector(cells[START].point), vector(cells[GOAL].point)
    if cell.state == UNSEEN:
        cell.state = _classify(scene, cell)
    if cell.state in (FREE, BLOCKED):
        cell.has_point = cell.state == FREE
        return False
    middle = between(vector(cell.low), vector(cell.high), 0.5)
    behind = norm(minus((middle[0], middle[1], start[2]), start))
    ahead = norm(minus((middle[0], middle[1], goal[2]), goal))
    divisions = search.divisions / (2 if search.thorough and cell.state == MIXED else 1)  # in 3D, boxes are many more
    if size(cell) > max((behind + ahead + abs(goal[2] - start[2])) / divisions, scene.rules[0].clearance / 2):
        return True
    _find_point(scene, cell, start[2] + (goal[2] - start[2]) * behind / (behind + ahead + 1e-9))
    return False


@inner
def split(search: Any, cells: Array, i: int, upright: bool) -> bool:
    """Halve a box's long sides; with `upright`, its height in any case. False if it is too small already."""
    cell = cells[i]
    least = max(size(cell) * 0.6, search.finest)
    sideways = width(cell) > least
    upright = height(cell) > (search.finest if upright else least if cell.state == MIXED else FAR * FAR)
    if not (sideways or upright):
        return False
    cell.first = search.count
    for corner in range(8):
        if (corner & 3 and not sideways) or (corner & 4 and not upright):
            continue
        part = cells[search.count]
        search.count += 1
        cell.parts += 1
        for axis in range(3):
            part.low[axis], part.high[axis] = cell.low[axis], cell.high[axis]
            if sideways if axis < 2 else upright:
                if corner >> axis & 1:
                    part.low[axis] = (cell.low[axis] + cell.high[axis]) / 2
                else:
                    part.high[axis] = (cell.low[axis] + cell.high[axis]) / 2
        part.above, part.parts, part.state, part.has_point, part.reached = i, 0, UNSEEN, False, False
        part.refinable = False
        part.key, part.cost, part.parent, part.hidden = math.inf, math.inf, -1, -1
    return True


@inner
def _adjoin(a: Any, b: Any) -> bool:
    """Whether two boxes share a face, or more."""
    x = min(a.high[0], b.high[0]) - max(a.low[0], b.low[0])
    y = min(a.high[1], b.high[1]) - max(a.low[1], b.low[1])
    z = min(a.high[2], b.high[2]) - max(a.low[2], b.low[2])
    return min(x, y, z) >= 0 and (x > 0) + (y > 0) + (z > 0) >= 2


@inner
def _surrounds(outer: Any, cell: Any, root: Any) -> bool:
    for axis in range(3):
        if root.low[axis] < outer.low[axis] == cell.low[axis] or root.high[axis] > outer.high[axis] == cell.high[axis]:
            return False
    return True


@inner
def neighbours(scene: Scene, search: Any, cells: Array, i: int, found: Array) -> int:
    """List the unsplit, unblocked boxes that adjoin box i. -1 if `cells` has no room for the splits that takes."""
    cell = cells[i]
    top = ROOT if i < ROOT else i
    while top != ROOT and not _surrounds(cells[top], cell, cells[ROOT]):
        top = cells[top].above
    count, waiting = 0, len(found) - 1  # boxes still to look into pile up from the far end
    found[waiting] = top
    while waiting < len(found):
        j = found[waiting]
        waiting += 1
        other = cells[j]
        if other.state == UNSEEN:
            if search.count + 8 > len(cells):
                return -1
            if examine(scene, search, cells, j):
                split(search, cells, j, False)
        for part in range(other.first, other.first + other.parts):
            if part != i and _adjoin(cells[part], cell):
                waiting -= 1
                found[waiting] = part
        if not other.parts and other.state != BLOCKED and j != i:
            found[count] = j
            count += 1
    for end in (START, GOAL):
        if end != i and _adjoin(cells[end], cell):
            found[count] = end
            count += 1
    return count
