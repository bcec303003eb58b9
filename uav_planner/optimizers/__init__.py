"""The optimizers, by the names that users choose them by.

An optimizer is a generator function `(problem, rng, size, generations)`. It yields after its first evaluation and
after each generation, and may be stopped at any yield. A yield without new evaluations is not a generation: it only
lets the caller stop a long preparation.
"""

import importlib
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from uav_planner.problem import Problem

Optimizer = Callable[[Problem, np.random.Generator, int, int], Iterator[None]]

_NAMES = ("aqgto", "ql_mopso", "astar", "pso", "gwo", "woa", "gto", "de", "mopso", "nsga2", "mogwo")


class _Planners(Mapping[str, Optimizer]):
    """Each is the function of that name in the module of that name, imported when first asked for."""

    def __getitem__(self, name: str) -> Optimizer:
        if name not in self:
            raise KeyError(name)
        optimizer: Optimizer = getattr(importlib.import_module(f"{__name__}.{name}"), name)
        return optimizer

    def __contains__(self, name: object) -> bool:
        return name in _NAMES

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)


PLANNERS: Mapping[str, Optimizer] = _Planners()
