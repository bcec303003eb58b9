"""The numba decorators, and a disk cache that is never stale.

numba's cache misses an edit to a callee in another file, which could leave an old collision check in use. The
cache folder is therefore named after a hash of every kernel source.
"""

import hashlib
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy.ma  # noqa: F401 (numba would import it within the first kernel call, on the clock)
from llvmlite.binding import get_host_cpu_name

Function = TypeVar("Function", bound=Callable[..., Any])


_SOURCES = sorted(Path(__file__).parent.glob("*.py"))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _cache_folder() -> Path | None:
    """A folder for this user and these sources; None if it cannot be written."""
    root = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    checked = os.environ.get("NUMBA_BOUNDSCHECK")  # numba would load the unchecked code all the same
    key = _digest(numba.__version__, checked, *(file.read_bytes() for file in _SOURCES))
    folder = Path(os.environ.get("UAV_PLANNER_CACHE") or Path(root, "uav_planner"), key)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


CACHE = _cache_folder()
# This file says that every kernel is cached. Its name holds whatever else makes numba compile again.
COMPLETE = CACHE and CACHE / _digest(
    sys.version, get_host_cpu_name(), *((str(file), file.stat().st_mtime) for file in _SOURCES)
)
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Loading(threading.local):
    seconds = 0.0


_loading = _Loading()


def clock() -> float:
    """Seconds, less those in which this thread loaded kernels: a process's first query has its whole time limit."""
    return time.perf_counter() - _loading.seconds


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk."""
    setting = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    numba.config.CACHE_DIR = str(CACHE)  # type: ignore[attr-defined]
    try:
        compiled: Any = numba.njit(cache=CACHE is not None, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = setting  # type: ignore[attr-defined]
    load = compiled.compile

    def load_off_the_clock(signature: Any) -> Any:
        began, before = time.perf_counter(), _loading.seconds
        try:
            return load(signature)
        finally:
            _loading.seconds = before + time.perf_counter() - began

    compiled.compile = load_off_the_clock
    return cast(Function, compiled)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call. It may not allocate, and in return counts no references."""
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "_nrt": False}
    compiled: Any = numba.njit(**options)(function)
    template = compiled.get_call_template
    # numba would compile it again for every constant that a caller passes.
    compiled.get_call_template = lambda args, keywords: template(tuple(map(numba.types.unliteral, args)), keywords)
    return cast(Function, compiled)
