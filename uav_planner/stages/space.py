"""The space that a query plans in: a world's geometry, with limits and weights in the kernels' terms."""

import copy
import math

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.errors import InvalidInput
from uav_planner.kernels import assess as measures
from uav_planner.kernels.legs import MAX_SAMPLES, RULES, Scene
from uav_planner.kernels.vectors import FAR
from uav_planner.limits import Limits
from uav_planner.objectives import Terms
from uav_planner.world.geometry import Geometry

COMFORT = 4.0  # clearances within which a solid counts against safety: the paper's 8 m, at the default 2 m
VERTICAL_ENERGY = 0.4  # eta_z, AQGTO Eq. 15
SPARE = 1e-3  # clearances by which the search keeps off a limit, so that no rounding takes a path over it
SPARE_ANGLE = 2e-3  # degrees


class Space:
    def __init__(self, geometry: Geometry, limits: Limits, weights: Terms, cruise_agl: float | None = None) -> None:
        self.geometry, self.limits, self.weights = geometry, limits, np.array(weights)
        self.clearance = limits.clearance + limits.margin
        self.has_angle_limits = limits.max_climb_deg is not None or limits.max_turn_deg is not None
        self.scene = Scene(np.zeros(1, RULES), *geometry.forest, geometry.terrain, np.empty((MAX_SAMPLES, 5)))
        self._set_room(SPARE * self.clearance)
        climb, turn = limits.max_climb_deg or 90.0, limits.max_turn_deg or 180.0
        climb = math.sin(math.radians(climb - SPARE_ANGLE)) if climb < 90 else 1.0
        turn = math.radians(turn - SPARE_ANGLE) if turn < 180 else math.pi

        # The five terms (AQGTO, Eqs. 14-22) from the measures of a path. Lengths scale with the clearance.
        self._terms = np.zeros((measures.MEASURES, len(weights)))
        length, energy, safety, smoothness, altitude = self._terms.T
        length[measures.LENGTH] = energy[measures.LENGTH] = safety[measures.EXPOSURE] = 1
        energy[measures.RISE] = VERTICAL_ENERGY
        smoothness[measures.SQUARED_TURNS] = limits.clearance / 2
        altitude[measures.RISE if cruise_agl is None else measures.STRAY] = 1
        self.prices = self._terms @ self.weights
        self._set(
            max_climb=climb,
            winding=climb,
            max_turn=turn,
            min_leg=limits.clearance / 2 * (1 + SPARE) * self.has_angle_limits,
            ground=0.0 if geometry.world.has_ground else -FAR,
            comfort=COMFORT * self.clearance,
            bend_leg=COMFORT * self.clearance,
            cruise_agl=-1.0 if cruise_agl is None else cruise_agl,
            per_metre=max(self.prices[measures.LENGTH], 1e-3 * max(weights)),  # or a search has no direction
            per_rise=self.prices[measures.RISE],
            per_exposure=self.prices[measures.EXPOSURE],
            per_turn=self.prices[measures.SQUARED_TURNS],
            per_stray=self.prices[measures.STRAY],
        )

    def _set(self, **rules: float | Floats) -> None:
        for name, value in rules.items():
            self.scene.rules[name] = value

    def _set_room(self, spare: float) -> None:
        geometry, limits = self.geometry, self.limits
        min_agl, max_agl = band_of(geometry, limits)
        box = np.clip(geometry.extent + [[limits.margin], [-limits.margin]], -FAR, FAR)  # noqa: RUF005 (arrays)
        cover = geometry.coverage
        low, high = np.maximum(box[0], cover[0]), np.minimum(box[1], cover[1])
        error = 0.0
        if geometry.world.elevation:
            error = geometry.terrain.placement["error"][0]
            lowest, highest = geometry.terrain.pyramid[-1, :2]
            low[2], high[2] = max(low[2], lowest + min_agl), min(high[2], highest + max_agl)
        elif geometry.world.has_ground:
            low[2], high[2] = max(low[2], min_agl), min(high[2], max_agl)
        self._set(low=low, high=high, clearance=self.clearance + spare + error)
        self._set(min_agl=max(min_agl, -FAR) + spare + error, max_agl=min(max_agl, FAR) - spare - error)

    def rule(self, name: str) -> float:
        return float(self.scene.rules[name][0])

    @property
    def box(self) -> Floats:
        """(2, 3): where a waypoint may be."""
        return np.concatenate([self.scene.rules["low"], self.scene.rules["high"]])

    def changed(self, **rules: float | Floats) -> "Space":
        other = copy.copy(self)
        other.scene = self.scene._replace(rules=self.scene.rules.copy())
        other._set(**rules)
        return other

    def without_spare(self) -> "Space":
        """For a query with a stop right on a limit."""
        other = self.changed()
        other._set_room(0.0)
        return other

    def without_angle_limits(self) -> "Space":
        return self.changed(max_climb=1.0, max_turn=math.pi, min_leg=0.0) if self.has_angle_limits else self

    def measure(self, path: Floats) -> Floats:
        """The measures of one path; see kernels.assess."""
        return self.measure_all(path[None])[0]

    def measure_all(self, paths: Floats, surroundings: bool = True) -> Floats:
        """The measures of (m, n, 3 or more) paths."""
        found = np.empty((len(paths), measures.MEASURES))
        known, scratch = np.full((2, paths.shape[1], measures.COLUMNS), np.nan)
        whole = np.ascontiguousarray(paths[:, :, :3], dtype=np.float64)
        measures.assess(self.scene, whole, _NO_BOX, known, scratch, FAR, FAR, 0, surroundings, found)
        return found

    def legs_clear(self, starts: Floats, ends: Floats) -> Array:
        clear: Array = self.measure_all(np.stack([starts[:, :3], ends[:, :3]], 1), False)[:, measures.VIOLATION] == 0
        return clear

    def terms(self, measured: Floats) -> Floats:
        return measured @ self._terms

    def cost(self, path: Floats) -> float:
        return float(self.measure(path) @ self.prices)

    def allows(self, path: Floats) -> bool:
        return not self.measure_all(path[None], surroundings=False)[0, measures.VIOLATION]

    def least_cost(self, path: Floats) -> float:
        """A bound on the cost of any path through these points."""
        legs = np.diff(path[:, :3], axis=0)
        rises = np.abs(legs[:, 2])
        lengths = np.maximum(np.linalg.norm(legs, axis=1), rises / self.rule("winding"))
        return float(self.prices[measures.LENGTH] * lengths.sum() + self.prices[measures.RISE] * rises.sum())


_NO_BOX = np.empty((2, 0, 3))


def band_of(geometry: Geometry, limits: Limits) -> tuple[float, float]:
    """The allowed heights above the ground, margin included."""
    if geometry.world.has_ground:
        return limits.band()
    if limits.min_agl is not None or limits.max_agl not in (None, math.inf):
        raise InvalidInput(
            "min_agl and max_agl need a ground, and a world of points has none; add an elevation layer, "
            "or limit the height with bounds"
        )
    return -math.inf, math.inf
