"""The route search: Lazy Theta* (Nash, Koenig and Tovey 2010) over boxes that are split where a leg fails.

Every leg is checked exactly, so large boxes lose no safety. When a box next to a reached one cannot be reached, both
are split, a little later in cost order so that a way round gets its chance first. The search is therefore exhausted
only when no passage is left that holds a box of the finest size.
"""

import math
from typing import Any

from uav_planner.arrays import Array, Floats
from uav_planner.kernels.cells import GOAL, ROOT, START, UNSEEN, allowed_part, examine, height, neighbours, size, split
from uav_planner.kernels.heap import EXHAUSTED, FOUND, FULL, RUNNING, drop_first, push
from uav_planner.kernels.jit import inner, kernel
from uav_planner.kernels.legs import ROUNDING, Scene, contact, stride_cost
from uav_planner.kernels.solids import BLOCKED, FREE, MIXED
from uav_planner.kernels.vectors import between, into_box, minus, nearest_on_leg, norm, vector

WORTHWHILE = 1e-3  # share of a route's cost that a better way to a box must save
MAX_TRIES = 6  # legs to try into a box that can still be split


@inner
def _offer(scene: Scene, search: Any, cells: Array, heap: Floats, reached: int, i: int) -> None:
    """Queue box i, in the hope that the parent of its reached neighbour sees it."""
    cell, parent = cells[i], cells[reached].parent
    source, goal = vector(cells[parent].point), vector(cells[GOAL].point)
    point = vector(cell.point)
    if not cell.has_point or (
        cell.state == FREE and i >= ROOT and not cell.reached
    ):  # any place will do: take one on the way
        low, high = allowed_part(scene, cell)
        point = into_box(nearest_on_leg(between(low, high, 0.5), source, goal), low, high)
        point = into_box(nearest_on_leg(point, source, goal), low, high)
        inset = min(0.25, norm(minus(goal, source)) / search.divisions / 4 / size(cell))
        point = between(point, between(low, high, 0.5), inset)
    rules = scene.rules[0]
    if parent == cell.hidden and cell.reached:
        parent, source = reached, vector(cells[reached].point)
    cost = cells[parent].cost + stride_cost(rules, source, point)
    key = cost + search.greed * stride_cost(rules, point, goal)
    if key < cell.key and cost < cell.cost - WORTHWHILE * key:
        cell.key = key
        cell.point[0], cell.point[1], cell.point[2] = point
        push(heap, key, i)


@inner
def _tighten(scene: Scene, search: Any, cells: Array, i: int) -> None:
    """Pull the last bend on the way to box i against what it goes round, so that costs tell routes apart."""
    rules, cell = scene.rules[0], cells[i]
    before = cells[cell.parent].parent
    a, b, c = vector(cells[before].point), vector(cells[cell.parent].point), vector(cell.point)
    if cell.cost - cells[before].cost - stride_cost(rules, a, c) < WORTHWHILE / 10 * cell.key:
        return
    hidden, share = c, 1.0
    for _ in range(3):  # along the last leg, to where a loses sight of it
        middle = between(b, hidden, 0.5)
        depth, t, _way_out = contact(scene, a, middle, 0.0, ROUNDING)
        b, hidden, share = (middle, hidden, share) if depth <= ROUNDING else (b, middle, t)
    share = share if share < 1 else max(1 - 2 * norm(minus(c, b)) / norm(minus(b, a)), 0.5)
    for part in (0.1, 0.4, 0.7):  # back along that line of sight, to what ends it
        bend = between(a, b, share + part * (1 - share))
        if contact(scene, bend, c, 0.0, ROUNDING)[0] <= ROUNDING:
            b = bend
            break
    extra = cells[search.count]  # a point only, outside the tree
    extra.point[0], extra.point[1], extra.point[2] = b
    extra.cost, extra.parent = cells[before].cost + stride_cost(rules, a, b), before
    cell.cost, cell.parent = extra.cost + stride_cost(rules, b, c), search.count
    search.count += 1


@inner
def _connect(scene: Scene, search: Any, cells: Array, i: int, near: Array) -> bool:
    """Reach box i by the cheapest clear leg from a reached neighbour or its parent."""
    cell = cells[i]
    point = vector(cell.point)
    tried = (-1.0, -1)
    for _ in range(MAX_TRIES if i >= ROOT and size(cell) > search.finest else 2 * len(near)):
        best = (math.inf, -1)
        for j in near:
            if cells[j].reached:
                for source in (int(j), int(cells[j].parent)):
                    way = (cells[source].cost + stride_cost(scene.rules[0], vector(cells[source].point), point), source)
                    if (way[0] > tried[0] or (way[0] == tried[0] and source > tried[1])) and (
                        way[0] < best[0] or (way[0] == best[0] and source < best[1])
                    ):
                        best = way
        if best[1] < 0 or best[0] >= cell.cost - WORTHWHILE * cell.key:
            break
        if contact(scene, vector(cells[best[1]].point), point, 0.0, ROUNDING)[0] <= ROUNDING:
            cell.cost, cell.parent, cell.reached = best[0], best[1], True
            if tried[1] >= 0 and best[1] != START:
                _tighten(scene, search, cells, i)
            return True
        cell.hidden = best[1] if tried[1] < 0 else cell.hidden
        tried = best
    return False


@inner
def _queue_parts(cell: Any, heap: Floats) -> None:
    for part in range(cell.first, cell.first + cell.parts):
        push(heap, 0.0, part)


@inner
def _split_and_queue(search: Any, cells: Array, heap: Floats, i: int, upright: bool) -> bool:
    if i < ROOT or not split(search, cells, i, upright):
        return False
    _queue_parts(cells[i], heap)
    return True


@inner
def _refine(search: Any, cells: Array, heap: Floats, i: int, near: Array) -> None:
    """Split the larger side of each face that no leg could cross into box i."""
    cell = cells[i]
    mine, upright, any_split = not cell.has_point, False, False
    for j in near[: len(near) if cell.has_point else 0]:
        other = cells[j]
        if other.reached and other.cost < cell.cost:
            taller = i >= ROOT and height(other) > 1.5 * height(cell)
            upright |= j >= ROOT and height(cell) > 1.5 * height(other)
            mine |= size(other) <= size(cell)
            if taller or i < ROOT or size(other) >= size(cell) or (cell.state == FREE and other.state != FREE):
                any_split |= _split_and_queue(search, cells, heap, j, taller)
    if mine or upright or not any_split:
        _split_and_queue(search, cells, heap, i, upright)


@inner
def _ask_to_refine(scene: Scene, search: Any, cells: Array, heap: Floats, i: int, near: Array, key: float) -> None:
    """Queue a split round box i if it was not reached, or at far more than the cost that `key` hoped for."""
    rules, cell = scene.rules[0], cells[i]
    smallest = size(cell)
    if search.thorough and cell.state == MIXED and smallest < 2 * rules.clearance:
        return  # a surface has too many such boxes to be searched for a mere short cut
    for j in near:
        if cells[j].reached:
            smallest = min(smallest, size(cells[j]))
    patience = max(smallest * rules.per_metre, key / 500)
    if size(cell) < rules.clearance / 2 and i != GOAL:  # such slivers are many, and seldom lead anywhere
        patience += key / 20
    if cell.reached:
        detour = cell.cost + search.greed * stride_cost(rules, vector(cell.point), vector(cells[GOAL].point)) - key
        if not search.thorough or detour < max(patience / 2, 4 * WORTHWHILE * key):
            return
    push(heap, key + (patience if cell.has_point else 4 * patience), -i)
    cell.refinable = True


@kernel
def search_route(scene: Scene, searches: Array, cells: Array, heap: Floats, scratch: Array, steps: int) -> int:
    """Advance by at most `steps` boxes. In the heap, item -i asks to refine round box i, and key 0 is a new box."""
    search = searches[0]
    for _ in range(steps):
        if heap[0, 0] == 0 or heap[1, 0] > search.bound:
            return EXHAUSTED
        key, item = heap[1, 0], int(heap[1, 1])
        i = abs(item)
        cell = cells[i]
        new = key == 0 and i != START
        if search.count + 8 > len(cells) or heap[0, 0] + 8 > len(heap):
            return FULL
        if cell.parts or (not cell.refinable if item < 0 else cell.reached if new else key != cell.key):
            drop_first(heap)  # overtaken since it was queued
            if new:  # a neighbour has split it, and its parts may adjoin boxes that were reached long ago
                _queue_parts(cell, heap)
            continue
        if cell.state == UNSEEN:
            examine(scene, search, cells, i)
        count = 0 if cell.state == BLOCKED else neighbours(scene, search, cells, i, scratch)
        if count < 0 or search.count + 8 * (count + 2) > len(cells) or heap[0, 0] + 8 * (count + 2) > len(heap):
            return FULL
        drop_first(heap)
        near = scratch[:count]

        if item < 0:
            cell.refinable = False
            _refine(search, cells, heap, i, near)
        elif new:
            for j in near:
                if cells[j].reached:
                    _offer(scene, search, cells, heap, j, i)
        else:
            if i == START or (cell.has_point and _connect(scene, search, cells, i, near)):
                if i == GOAL:
                    return FOUND
                cell.refinable = False
                for j in near:
                    if search.thorough or not cells[j].reached:
                        _offer(scene, search, cells, heap, i, j)
            cell.key = math.inf
            if i != START:
                _ask_to_refine(scene, search, cells, heap, i, near, key)
    return RUNNING
