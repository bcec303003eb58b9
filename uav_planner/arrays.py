"""Array types, and the checks that turn users' numbers into them."""

import difflib
import math
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from uav_planner.errors import InvalidInput

Floats = NDArray[np.float64]
Array = NDArray[Any]

MAX_COORDINATE = 1e8  # metres; float64 still resolves well under a micrometre here


def number(value: object, name: str, low: float = -MAX_COORDINATE, high: float = MAX_COORDINATE) -> float:
    """Return `value` as a float within [low, high]."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or value != value:
        raise InvalidInput(f"{name} is {value!r:.60}; give a number")
    if not low <= value <= high:  # type: ignore[operator]
        allowed = f"at least {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
        raise InvalidInput(f"{name} is {value!s:.60}; it must be {allowed}")
    return float(value)


def table(values: ArrayLike, columns: int, name: str) -> Floats:
    """Return `values` as a finite, contiguous (n, columns) array."""
    try:
        rows = np.ascontiguousarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InvalidInput(f"{name} must be rows of {columns} numbers") from None
    if rows.size == 0:
        return rows.reshape(0, columns)
    if rows.ndim != 2 or rows.shape[1] != columns:
        raise InvalidInput(f"{name} must be rows of {columns} numbers, not an array of shape {rows.shape}")
    if not (rows.min() >= -MAX_COORDINATE and rows.max() <= MAX_COORDINATE):
        raise InvalidInput(f"{name} holds NaN, infinity or a value beyond {MAX_COORDINATE:g}; give finite metres")
    return rows


def require_type(value: object, kind: type, name: str, optional: bool = False) -> None:
    if not (isinstance(value, kind) or (optional and value is None)):
        raise InvalidInput(f"{name} must be of type {kind.__name__}, not {type(value).__name__}")


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InvalidInput:
    """The error for a misspelt key or choice, with the nearest right one."""
    choices = list(known)
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1, cutoff=0.5)
    hint = f"did you mean '{nearest[0]}'? " if nearest else ""
    return InvalidInput(f"unknown {kind} {name!r:.60}; {hint}choose from {', '.join(choices)}")


def frozen(array: Array) -> Array:
    """A read-only view. Kernels take users' arrays this way, or a read-only one would compile them again."""
    view = array.view()
    view.flags.writeable = False
    return view
