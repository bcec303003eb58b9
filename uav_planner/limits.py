"""What a path must keep, and the places that it must visit."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from uav_planner.arrays import Floats, number
from uav_planner.errors import InvalidInput

DEFAULT_MAX_AGL = 120.0
TRACKING_ERROR = 0.5  # metres; the margin of flight launches and autopilot exports


def _limit(default: float | None, low: float, high: float, text: str) -> Any:
    return field(default=default, metadata={"range": (low, high), "help": text})


@dataclass(frozen=True)
class Limits:
    """Hard limits. The fields' metadata also describes the mission keys and the ROS parameters."""

    clearance: float = _limit(2.0, 0.001, 1e4, "Least distance (m) from the vehicle's centre to any solid or ground")
    margin: float = _limit(0.0, 0.0, 1e4, "Room (m) for tracking error; tightens clearance, band and bounds")
    min_agl: float | None = _limit(None, 0.0, 1e5, "Least height (m) above the ground")
    max_agl: float | None = _limit(None, 0.0, math.inf, "Greatest height (m) above the ground; 120 if not set")
    max_climb_deg: float | None = _limit(None, 1.0, 90.0, "Steepest climb or descent (degrees)")
    max_turn_deg: float | None = _limit(None, 1.0, 180.0, "Sharpest change of direction at a waypoint (degrees)")

    def __post_init__(self) -> None:
        for limit in fields(self):
            value = getattr(self, limit.name)
            if value is not None or limit.default is not None:
                object.__setattr__(self, limit.name, number(value, limit.name, *limit.metadata["range"]))
        if self.max_agl is not None:
            self.band()

    def band(self) -> tuple[float, float]:
        """The lowest and highest allowed height above the ground, margin included."""
        max_agl = DEFAULT_MAX_AGL if self.max_agl is None else self.max_agl
        name, least = max(("clearance", self.clearance), ("min_agl", self.min_agl or 0.0), key=lambda pair: pair[1])
        if least + self.margin > max_agl - self.margin:
            margin = f" and a margin of {self.margin:g} m on each side" if self.margin else ""
            raise InvalidInput(
                f"no height keeps {name} {least:g} m, max_agl {max_agl:g} m{margin}; raise max_agl or lower {name}"
            )
        return least + self.margin, max_agl - self.margin


@dataclass(frozen=True)
class Stop:
    """A start, via point or goal in the world frame. `yaw_deg` is counter-clockwise from east."""

    x: float
    y: float
    z: float
    yaw_deg: float | None = None
    hold_s: float = 0.0

    def __post_init__(self) -> None:
        for axis in "xyz":
            object.__setattr__(self, axis, number(getattr(self, axis), axis))
        if self.yaw_deg is not None:
            object.__setattr__(self, "yaw_deg", number(self.yaw_deg, "yaw_deg", -360, 360))
        object.__setattr__(self, "hold_s", number(self.hold_s, "hold_s", 0, 86400))

    def __iter__(self) -> Iterator[float]:
        return iter((self.x, self.y, self.z))

    @property
    def position(self) -> Floats:
        return np.array([self.x, self.y, self.z])


Place = Stop | Sequence[float] | Floats


def as_stop(place: Place, name: str) -> Stop:
    if isinstance(place, Stop):
        return place
    try:
        x, y, z = place
    except (TypeError, ValueError):
        raise InvalidInput(f"{name} is {place!r:.60}; give (x, y, z)") from None
    return Stop(number(x, f"{name} x"), number(y, f"{name} y"), number(z, f"{name} z"))
