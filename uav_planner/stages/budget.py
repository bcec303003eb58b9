"""The clock and the cancel flag of one query."""

from collections.abc import Callable, Iterator
from typing import Protocol

from uav_planner.errors import Cancelled
from uav_planner.kernels.jit import clock

SLICE = 0.002  # seconds that a kernel should run between two looks at the clock


class Flag(Protocol):
    def is_set(self) -> bool: ...


class Budget:
    def __init__(self, time_limit: float, cancel: Flag | None = None) -> None:
        self.time_limit = time_limit
        self._began = clock()
        self._cancelled: Callable[[], bool] = cancel.is_set if cancel else bool

    def elapsed_ms(self) -> float:
        return (clock() - self._began) * 1000

    def spent(self) -> bool:
        """Whether time is up. Raises Cancelled if the query was."""
        if self._cancelled():
            raise Cancelled("planning was cancelled")
        return clock() - self._began >= self.time_limit

    def slices(self, steps: int) -> Iterator[int]:
        """Step counts for a resumable kernel, each sized to take about SLICE, until time is up."""
        while not self.spent():
            began = clock()
            yield steps
            steps = max(int(steps * min(SLICE / (clock() - began + 1e-9), 2)), 1)
