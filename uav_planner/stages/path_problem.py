"""The Problem that optimizers solve on a real map."""

from collections.abc import Sequence

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.errors import InvalidInput
from uav_planner.kernels import assess as kernel
from uav_planner.kernels.vectors import FAR
from uav_planner.problem import GuideGrid, Problem, Scores
from uav_planner.stages.space import Space

KNOWN_LEGS = 2048
GUIDE_CELLS = 24  # along the longer side of the Q-learning grid


class PathProblem(Problem):
    """`max_leg` and `max_rise` are AQGTO's limits on one leg (Eqs. 8 and 9)."""

    sweeps = 5  # of repair

    def __init__(
        self,
        space: Space,
        start: Floats,
        goal: Floats,
        lower: Floats,
        upper: Floats,
        seeds: Floats | None = None,
        max_leg: float = FAR,
        max_rise: float = FAR,
    ) -> None:
        super().__init__(start, goal, lower, upper, seeds)
        self.space, self.max_leg, self.max_rise = space, float(min(max_leg, FAR)), float(min(max_rise, FAR))
        self._box = np.array([lower, upper], dtype=float)
        self._legs, self._path = np.full((KNOWN_LEGS, kernel.COLUMNS), np.nan), np.empty((len(lower) + 2, 3))
        self._path[0], self._path[-1] = start, goal
        self._span = max(float(np.linalg.norm(goal - start)), space.clearance)

    def measure(self, population: Floats, surroundings: bool = True) -> Floats:
        """Repair the candidates in place, and return their measures; see kernels.assess."""
        if not (_fits(population, self.lower.shape) and abs(population.sum()) < np.inf):  # the kernel checks nothing
            raise InvalidInput(
                "the optimizer's population must be a writable, C-contiguous float64 array of shape "
                f"(m, {len(self.lower)}, 3), with at least one row and no NaN or infinity"
            )
        measures = np.empty((len(population), kernel.MEASURES))
        state = self._box, self._legs, self._path, self.max_leg, self.max_rise, self.sweeps
        kernel.assess(self.space.scene, population, *state, surroundings, measures)
        return measures

    def repair_and_measure(self, population: Floats) -> Scores:
        measures = self.measure(population)
        terms = self.space.terms(measures)
        objectives = terms[:, [0, 2, 4, 3]] / self._span  # J2 and J3 are the safety and altitude terms
        objectives[:, 0] = 1 - 1 / np.maximum(objectives[:, 0], 1.0)  # QL-MOPSO, Eq. 5
        objectives[:, 3] = measures[:, kernel.TURNS] / (np.pi * len(self.lower))  # Eq. 9
        return Scores(measures[:, kernel.VIOLATION], terms @ self.space.weights, objectives)

    def initial(self, size: int, rng: np.random.Generator) -> Floats:
        """The seeds, then copies of them that each bulge in one place."""
        seeds = self.seeds if len(self.seeds) else self.best[None]
        population = seeds[np.arange(size) % len(seeds)]
        count, copies = len(self.lower), population[len(self.seeds) :]
        centres, widths = rng.uniform(0, count - 1, (len(copies), 1)), rng.uniform(1, 1 + count / 4, (len(copies), 1))
        bulges = np.maximum(1 - np.abs(np.arange(count) - centres) / widths, 0)
        shifts = rng.normal(size=(len(copies), 1, 3)) * 10 ** rng.uniform(-2, -0.5, (len(copies), 1, 1))
        copies += bulges[:, :, None] * shifts * (self.upper - self.lower)
        return population

    def legs_clear(self, starts: Floats, ends: Floats) -> Array:
        return self.space.legs_clear(starts, ends)

    def guide_grid(self) -> GuideGrid | None:
        """A cell is blocked if its centre is, at each of three heights."""
        ends = np.array([self.start, self.goal])
        low, high = np.vstack([self.lower, ends]).min(0), np.vstack([self.upper, ends]).max(0)
        size = max((high - low)[:2].max() / GUIDE_CELLS, 1e-9)
        cols, rows = np.maximum(np.ceil((high - low)[:2] / size - 1e-9), 1).astype(int)
        xy = low[:2] + size * (np.stack(np.meshgrid(np.arange(cols), np.arange(rows)), -1).reshape(-1, 2) + 0.5)
        floor, ceiling = np.full(len(xy), low[2]), np.full(len(xy), high[2])
        if self.space.geometry.world.elevation:
            ground = np.nan_to_num(self.space.geometry.world.ground(xy))
            floor = np.maximum(floor, ground + self.space.rule("min_agl"))
            ceiling = np.minimum(ceiling, ground + self.space.rule("max_agl"))
        points, blocked = np.column_stack([xy, floor]), np.ones(len(xy), bool)
        free_space = self.space.without_angle_limits()
        for share in (0.5, 0.9, 0.1):
            points[blocked, 2] = (floor + share * (ceiling - floor))[blocked]
            blocked[blocked] = ~free_space.legs_clear(points[blocked], points[blocked])
        start, goal = (_cell((end[:2] - low[:2]) / size, (rows, cols)) for end in ends)
        lifted = points.reshape(rows, cols, 3)
        return GuideGrid(blocked.reshape(rows, cols), start, goal, lambda cells: lifted[cells[:, 0], cells[:, 1]])


def _fits(population: Floats, shape: Sequence[int]) -> bool:
    if not isinstance(population, np.ndarray) or population.dtype != np.float64:
        return False
    return population.flags.carray and population.shape[1:] == shape and len(population) > 0


def _cell(place: Floats, shape: Sequence[int]) -> tuple[int, int]:
    return min(int(place[1]), shape[0] - 1), min(int(place[0]), shape[1] - 1)
