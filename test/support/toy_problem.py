"""A problem in plain NumPy, for testing optimizers without the planner: pass a round tower."""

import numpy as np

from uav_planner.problem import GuideGrid, Problem, Scores

CENTRE, RADIUS = np.array([50.0, 48.0]), 15.0
START, GOAL = np.array([0.0, 50.0, 10.0]), np.array([100.0, 50.0, 10.0])
SHORTEST, SOUTH_SIDE = 103.39, 105.82  # two tangents and an arc, on each side


def tower_distance(a, b):
    a, leg = a[..., :2] - CENTRE, (b - a)[..., :2]
    along = np.clip(-(a * leg).sum(-1) / np.maximum((leg * leg).sum(-1), 1e-12), 0, 1)
    return np.linalg.norm(a + along[..., None] * leg, axis=-1) - RADIUS


class Tower(Problem):
    def __init__(self, count=5, seeds=None, blocked=None, shift=(0, 0, 0), ceiling=20.0):
        self.shift = np.array(shift, dtype=float)
        lower, upper = (np.tile(self.shift + corner, (count, 1)) for corner in ([0, 0, 10], [100, 100, ceiling]))
        super().__init__(START + self.shift, GOAL + self.shift, lower, upper, seeds)
        self.blocked, self.populations = blocked, []

    def initial(self, size, rng):
        population = self.best + rng.normal(0, 10, (size, *self.lower.shape))
        population[: len(self.seeds)] = self.seeds[:size]
        return population

    def legs_clear(self, a, b):
        return tower_distance(a - self.shift, b - self.shift) >= 0

    def repair_and_measure(self, population):
        assert population.flags.c_contiguous and population.shape[1:] == self.lower.shape
        assert np.isfinite(population).all()
        self.populations.append(population.clip(self.lower, self.upper, out=population).copy())
        paths = np.array([[START, *path, GOAL] for path in population - self.shift])
        distance = tower_distance(paths[:, :-1], paths[:, 1:])
        length = np.linalg.norm(np.diff(paths, axis=1), axis=2).sum(1)
        bends = np.abs(np.diff(paths, 2, axis=1)).sum((1, 2))
        objectives = np.column_stack([length, -distance.min(1), np.abs(paths[..., 2] - 15).mean(1), bends])
        return Scores(np.maximum(-distance, 0).sum(1), length, objectives)

    def guide_grid(self):
        def lift(cells):
            return self.shift + np.column_stack([10.0 * cells[:, ::-1], np.full(len(cells), 10.0)])

        return None if self.blocked is None else GuideGrid(self.blocked, (5, 0), (5, 10), lift)


def tower_cells():
    rows, columns = np.mgrid[:11, :11]
    return np.hypot(10 * columns - CENTRE[0], 10 * rows - CENTRE[1]) < RADIUS + 5


def solve(optimizer, problem, size=20, generations=60, seed=0, **options):
    for _ in optimizer(problem, np.random.default_rng(seed), size, generations, **options):
        pass
    return problem
