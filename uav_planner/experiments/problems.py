"""The papers' problems: their literal costs, over the planner's own repair and whole-segment violation."""

import math

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.experiments.scenarios import BAND, DRONE_SIZE, GRID_CELLS, GRID_SCALE, Scenario, mid_band
from uav_planner.kernels.assess import EXPOSURE, LENGTH, MEASURES, RISE, SQUARED_TURNS, VIOLATION
from uav_planner.kernels.paper_costs import charge_proximity, fill_objectives
from uav_planner.objectives import OBJECTIVES, Terms
from uav_planner.problem import GuideGrid, Scores
from uav_planner.stages.path_problem import PathProblem
from uav_planner.stages.space import VERTICAL_ENERGY, Space

WAYPOINTS = 10
INITIAL_NOISE = 0.05  # of the box

_TERMS = np.zeros((MEASURES, len(Terms._fields)))  # turns measures into L, E, P_near, S and H
_TERMS[[LENGTH, LENGTH, EXPOSURE, SQUARED_TURNS, RISE], range(5)] = 1
_TERMS[RISE, 1] = VERTICAL_ENERGY
_MEAN = np.full(4, 0.25)


class PaperProblem(PathProblem):
    """Every optimizer starts from the straight line plus noise, with no graph route."""

    def __init__(self, scenario: Scenario, max_leg: float = math.inf, max_rise: float = math.inf) -> None:
        lower, upper = (np.tile(corner, (WAYPOINTS, 1)) for corner in (scenario.bounds.min, scenario.bounds.max))
        space = Space(scenario.planner.geometry, scenario.limits, OBJECTIVES["shortest"]).changed(bend_leg=0.0)
        super().__init__(space, scenario.start, scenario.goal, lower, upper, max_leg=max_leg, max_rise=max_rise)
        self.scenario, self._ends = scenario, np.array([scenario.start, scenario.goal])

    def initial(self, size: int, rng: np.random.Generator) -> Floats:
        line = np.linspace(self.start, self.goal, WAYPOINTS + 2)[1:-1]
        return line + INITIAL_NOISE * (self.upper - self.lower) * rng.standard_normal((size, WAYPOINTS, 3))

    def with_ends(self, population: Floats) -> Floats:
        paths = np.empty((len(population), population.shape[1] + 2, 3))
        paths[:, 0], paths[:, 1:-1], paths[:, -1] = self.start, population, self.goal
        return paths

    def _measure_unrepaired(self, population: Floats) -> Floats:
        return self.space.measure_all(self.with_ends(population), surroundings=False)


class FarmProblem(PaperProblem):
    """AQGTO's Eq. 13 and Table 1. A collision is a violation, not a penalty."""

    def __init__(self, scenario: Scenario, weights: Terms = OBJECTIVES["balanced"]) -> None:
        super().__init__(scenario, max_leg=45.0, max_rise=15.0)
        self._weights, self._trees = np.array(weights), scenario.world.cylinders.copy()
        self._trees[:, 3] += scenario.world.ground(self._trees[:, :2])

    def paper_terms(self, population: Floats, measures: Floats | None = None) -> Floats:
        """L, E, P_near, S and H (Eqs. 14-22)."""
        measures = self._measure_unrepaired(population) if measures is None else measures
        charge_proximity(population, self._ends, self._trees, measures[:, EXPOSURE])
        return measures @ _TERMS

    def repair_and_measure(self, population: Floats) -> Scores:
        measures = self.measure(population, surroundings=False)
        terms = self.paper_terms(population, measures)
        return Scores(measures[:, VIOLATION], terms @ self._weights, terms.take((0, 2, 4, 3), axis=1))

    def guide_grid(self) -> None:
        return None


class ThreatProblem(PaperProblem):
    """QL-MOPSO's J1..J4. The cost is their mean, the paper's "composite cost"."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._threats = scenario.world.cylinders[:, :3] + np.array([0, 0, DRONE_SIZE])

    def paper_objectives(self, population: Floats, measures: Floats | None = None) -> Floats:
        measures = self._measure_unrepaired(population) if measures is None else measures
        objectives = np.empty((len(population), 4))
        fill_objectives(population, self._ends, measures, self._threats, self.space.scene.terrain, BAND, objectives)
        return objectives

    def repair_and_measure(self, population: Floats) -> Scores:
        measures = self.measure(population, surroundings=False)
        objectives = self.paper_objectives(population, measures)
        return Scores(measures[:, VIOLATION], objectives @ _MEAN, objectives)

    def guide_grid(self) -> GuideGrid | None:
        def lift(cells: Array) -> Floats:
            return mid_band(self.scenario.world, (cells + 0.5) * GRID_SCALE)

        blocked = self.scenario.blocked
        return None if blocked is None else GuideGrid(blocked, (0, 0), (GRID_CELLS - 1, GRID_CELLS - 1), lift)
