"""Grid paths, brought to the number of waypoints that a problem has."""

import heapq
import math

import numpy as np

from uav_planner.arrays import Floats


def corner_areas(points: Floats) -> Floats:
    """The square of twice the area of the triangle that each inner point forms with its neighbours."""
    legs = points[1:] - points[:-1]
    squares = (legs * legs).sum(axis=1)
    areas: Floats = squares[:-1] * squares[1:] - (legs[:-1] * legs[1:]).sum(axis=1) ** 2
    return areas


def resample(points: Floats, count: int) -> Floats:
    """The `count` inner waypoints of a polyline: its main corners, and the rest spread by arc length."""
    while len(points) > 2:
        areas = corner_areas(points)
        dropped = areas < 1e-9
        if not dropped.any():
            excess = len(areas) - count
            if excess <= 0:
                break
            # Many at once, since a guide can have hundreds, but never two neighbours.
            offset = int(areas.argmin()) % 2
            dropped[offset + 2 * areas[offset::2].argsort()[: max(1, excess // 2)]] = True
        points = points[np.concatenate(([True], ~dropped, [True]))]

    corners = points.tolist()
    longest = [(-math.dist(corners[leg], corners[leg + 1]), leg, 1) for leg in range(len(corners) - 1)]
    heapq.heapify(longest)
    for _ in range(count + 2 - len(corners)):
        length, leg, parts = longest[0]
        heapq.heapreplace(longest, (length * parts / (parts + 1), leg, parts + 1))
    places = sorted(leg + part / parts for _, leg, parts in longest for part in range(parts))[1:]
    return np.column_stack([np.interp(places, np.arange(len(points)), values) for values in points.T])
