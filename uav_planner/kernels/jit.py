"""The numba decorators, and a disk cache that is never stale.

numba's cache misses an edit to a callee in another file, which could leave an old collision check in use. The
cache folder is therefore named after a hash of every kernel source.
"""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def _cache_folder() -> Path | None:
    """A folder for this user and these sources; None if it cannot be written."""
    sources = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    key = hashlib.sha256(sources + numba.__version__.encode()).hexdigest()[:16]
    root = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(os.environ.get("UAV_PLANNER_CACHE") or Path(root, "uav_planner"), key)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


CACHE = _cache_folder()
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk."""
    setting = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    numba.config.CACHE_DIR = str(CACHE)  # type: ignore[attr-defined]
    try:
        return cast(Function, numba.njit(cache=CACHE is not None, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = setting  # type: ignore[attr-defined]


def inner(function: Function) -> Function:
    """Compile a function that only kernels call. It may not allocate, and in return counts no references."""
    compiled = numba.njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function)
    template = compiled.get_call_template
    # numba would compile it again for every constant that a caller passes.
    compiled.get_call_template = lambda args, keywords: template(tuple(map(numba.types.unliteral, args)), keywords)
    return cast(Function, compiled)
