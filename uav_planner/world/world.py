"""The immutable World: all layers, in one frame."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from uav_planner.arrays import Floats, require_type, table
from uav_planner.errors import InvalidInput
from uav_planner.world.layers import Bounds, Boxes, Elevation, Occupancy, Points, Zone
from uav_planner.world.origin import Origin


@dataclass(frozen=True, eq=False)
class World:
    """Each kind of layer may be one layer or a sequence. Derive a changed world with `dataclasses.replace`."""

    bounds: Bounds | None = None
    origin: Origin | None = None
    elevation: Sequence[Elevation] = ()
    occupancy: Sequence[Occupancy] = ()
    points: Sequence[Points] = ()
    boxes: Sequence[Boxes] = ()
    zones: Sequence[Zone] = ()
    cylinders: Floats = field(default_factory=lambda: np.empty((0, 4)))  # rows of x, y, radius, height
    keep_ground: bool = False  # keep the plane z = 0 although there are points or boxes

    def __post_init__(self) -> None:
        kinds = {"elevation": Elevation, "occupancy": Occupancy, "points": Points, "boxes": Boxes, "zones": Zone}
        for name, kind in kinds.items():
            given = getattr(self, name)
            layers = tuple(given) if isinstance(given, Sequence) else (given,)
            for layer in layers:
                require_type(layer, kind, f"each layer of {name}")
            object.__setattr__(self, name, layers)
        require_type(self.bounds, Bounds, "bounds", optional=True)
        require_type(self.origin, Origin, "origin", optional=True)
        object.__setattr__(self, "cylinders", table(self.cylinders, 4, "cylinders"))
        if (unreal := np.flatnonzero((self.cylinders[:, 2:] <= 0).any(axis=1))).size:
            raise InvalidInput(f"cylinder {unreal[0] + 1} needs a positive radius and height")

    @property
    def has_ground(self) -> bool:
        return bool(self.elevation) or self.keep_ground or not (self.points or self.boxes)

    def ground(self, xy: ArrayLike) -> Floats:
        """The ground's z under (..., 2 or 3) points; NaN where it is unknown, or the world has none."""
        try:
            places = np.asarray(xy, dtype=float)[..., [0, 1]]
        except (TypeError, ValueError, IndexError):
            raise InvalidInput("ground takes (x, y) places, or rows of them") from None
        if not self.elevation:
            return np.full(places.shape[:-1], 0.0 if self.has_ground else np.nan)
        from uav_planner.world.terrain import ground_heights

        return ground_heights(self.elevation, places.reshape(-1, 2)).reshape(places.shape[:-1])
