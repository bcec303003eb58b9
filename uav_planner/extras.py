"""Optional dependencies, imported where they are used so that an onboard install stays small."""

import importlib
from typing import Any

from uav_planner.errors import InvalidInput


def require(module: str, extra: str) -> Any:
    """Import `module`, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InvalidInput(
            f"this needs {module} ({error}); in the uav_planner checkout, run: pip install '.[{extra}]'"
        ) from None
