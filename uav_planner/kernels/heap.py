"""A binary min-heap in rows of (key, item). Row 0 holds the count."""

from uav_planner.arrays import Floats
from uav_planner.kernels.jit import inner

RUNNING, FOUND, EXHAUSTED, FULL = range(4)  # how a slice of a search ends; FULL asks for larger arrays


@inner
def push(heap: Floats, key: float, item: int) -> None:
    heap[0, 0] += 1
    i = int(heap[0, 0])
    while i > 1 and heap[i >> 1, 0] > key:
        heap[i, 0], heap[i, 1] = heap[i >> 1, 0], heap[i >> 1, 1]
        i >>= 1
    heap[i, 0], heap[i, 1] = key, item


@inner
def drop_first(heap: Floats) -> None:
    count = int(heap[0, 0])
    heap[0, 0] -= 1
    key, item = heap[count, 0], heap[count, 1]
    i = 1
    while 2 * i < count:
        child = 2 * i + (heap[2 * i + 1, 0] < heap[2 * i, 0])
        if heap[child, 0] >= key:
            break
        heap[i, 0], heap[i, 1] = heap[child, 0], heap[child, 1]
        i = child
    heap[i, 0], heap[i, 1] = key, item
