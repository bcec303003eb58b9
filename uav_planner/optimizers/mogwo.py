"""The multi-objective grey wolf optimizer (Mirjalili, Saremi, Mirjalili and Coelho, 2016), on MOPSO's archive."""

from collections.abc import Iterator

import numpy as np

from uav_planner.kernels.chance import new_stream
from uav_planner.optimizers.archive import Archive, score
from uav_planner.optimizers.gwo import encircle
from uav_planner.optimizers.pack import Cube
from uav_planner.problem import Problem


def mogwo(problem: Problem, rng: np.random.Generator, size: int, generations: int) -> Iterator[None]:
    cube, wolves = Cube(problem), problem.initial(size, rng)
    archive = Archive(problem, wolves, score(problem, wolves), new_stream(rng), leaders=3 * size)
    yield
    for generation in range(generations):
        leaders = cube.positions(archive.paths)[archive.leaders.reshape(3, size)]
        wolves = cube.paths(encircle(cube.positions(wolves), leaders, generation / generations, rng))
        archive.add(wolves, score(problem, wolves))
        yield
