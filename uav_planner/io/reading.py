"""What every reader shares: errors that name the file, size limits, and numbers as people type them."""

import contextlib
import json
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from uav_planner.arrays import MAX_COORDINATE, number
from uav_planner.errors import InvalidInput

MEGABYTE = 2**20
_files: ContextVar[list[Path]] = ContextVar("files")


@contextlib.contextmanager
def recording_files() -> Iterator[list[Path]]:
    """A list that collects every file that is read inside the block."""
    files: list[Path] = []
    token = _files.set(files)
    try:
        yield files
    finally:
        _files.reset(token)


@contextlib.contextmanager
def reading(path: Path, kind: str, *faults: type[BaseException]) -> Iterator[None]:
    """Name the file in whatever goes wrong. `faults` are what the format's library raises for a damaged file."""
    faults = (OSError, ValueError, RecursionError, *faults)
    try:
        if not path.is_file():
            raise InvalidInput(
                f"there is no such file; give the name of {kind} (a name inside a file is relative to it)"
            )
        if path.stat().st_size == 0:
            raise InvalidInput(f"the file is empty; give {kind}")
        _files.get([]).append(path)
        yield
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None
    except UnicodeError:
        raise InvalidInput(f"{path}: this is not UTF-8 text; give {kind}, saved as UTF-8") from None
    except PermissionError:
        raise InvalidInput(f"{path}: permission denied; make the file readable") from None
    except MemoryError:
        raise InvalidInput(f"{path}: there is not enough memory to read it; crop or thin it") from None
    except faults as error:
        cause = " ".join(str(error.__cause__ or error).split())
        raise InvalidInput(f"{path}: cannot be read as {kind} ({cause:.200}); is it whole, and of that kind?") from None


def limited(path: Path, megabytes: int) -> Path:
    if path.stat().st_size > megabytes * MEGABYTE:
        raise InvalidInput(f"the file is larger than the limit of {megabytes} MB; crop it to the mission's area")
    return path


def read_json(path: Path, megabytes: int = 64) -> Any:
    """Call it inside `reading`."""
    return json.loads(limited(path, megabytes).read_bytes())


def typed_number(text: object, name: str, low: float = -MAX_COORDINATE, high: float = MAX_COORDINATE) -> float:
    """Read decimal text, such as 1e3, +5 or 010, as a number within [low, high]."""
    if not isinstance(text, str):
        return number(text, name, low, high)
    try:
        value = float(text.replace("\N{MINUS SIGN}", "-").lower().replace(".inf", "inf"))
    except ValueError:
        raise InvalidInput(f"{name} is {text!r:.60}; give a plain number such as 2.5, without a unit") from None
    return number(value, name, low, high)
