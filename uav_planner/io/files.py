"""Writing a file so that a reader sees the old content or the new, never a part."""

import contextlib
import os
import shutil
import uuid
from pathlib import Path

from uav_planner.errors import InvalidInput


def check_writable(path: str | os.PathLike[str]) -> Path:
    """Refuse what `write_atomically` could not write, before the work is done. Returns the file behind any link."""
    try:
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise InvalidInput(f"cannot write {path}: it is a folder or a device; give a file name")
        folder = next(parent for parent in target.parents if parent.exists())
        if not folder.is_dir():
            raise InvalidInput(f"cannot write {path}: {folder} is not a folder; choose another place")
        for needed in (folder, target):
            if needed.exists() and not os.access(needed, os.W_OK):
                raise InvalidInput(f"cannot write {path}: {needed} is read-only; choose another place")
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}; choose another name") from None
    return target


def write_atomically(path: str | os.PathLike[str], data: bytes | str) -> None:
    """Write `data` (text as UTF-8), making missing folders. A replaced file keeps its permissions."""
    target = check_writable(path)
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data.encode(errors="replace") if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}; free space or choose another place") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
