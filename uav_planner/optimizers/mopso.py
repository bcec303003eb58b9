"""Multi-objective particle swarm optimization (Coello Coello, Pulido and Lechuga, 2004), open to a guide."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.kernels.chance import new_stream
from uav_planner.kernels.swarm import fly, measure_deviation, refine, remember
from uav_planner.optimizers.archive import Archive, score
from uav_planner.problem import Problem

INERTIA, DAMPING = 1.0, 0.98  # QL-MOPSO, Table 1
GUIDE_NOISE = 0.03  # of the box


@dataclass(frozen=True)
class Guidance:
    """The three ways in which QL-MOPSO's guide acts on the swarm (Section 2.3.3)."""

    seeding: bool = True  # a third of the swarm starts round it
    attraction: float = 1.0  # c3 of Eq. 12, at first; it falls to 0
    deviation: bool = True  # J5 is an objective (Eq. 14)


UNGUIDED = Guidance(seeding=False, attraction=0.0, deviation=False)


def mopso(
    problem: Problem,
    rng: np.random.Generator,
    size: int,
    generations: int,
    *,
    guide: Floats | None = None,
    guidance: Guidance = UNGUIDED,
    local_share: float = 0.0,
) -> Iterator[None]:
    """QL-MOPSO's Algorithm 2. `guide` is (n, 3); `local_share` of the particles make local moves instead of flying."""
    if guide is None:
        guide, guidance = problem.best, UNGUIDED
    stream, ends = new_stream(rng), np.array([problem.start, problem.goal], dtype=np.float64)
    box = np.array(problem.lower, order="C"), np.array(problem.upper, order="C")

    def evaluate(swarm: Floats) -> Floats:
        scores = score(problem, swarm, extra_columns=guidance.deviation)
        if guidance.deviation:
            measure_deviation(swarm, guide, scores)
        return scores

    swarm = problem.initial(size, rng)
    guided = min(size // 3, size - len(problem.seeds))  # known routes come first, and stay
    if guidance.seeding and guided > 0:
        swarm[-guided:] = guide + GUIDE_NOISE * (box[1] - box[0]) * rng.standard_normal((guided, *guide.shape))
        swarm[-1] = guide
    scores = evaluate(swarm)
    velocity, personal, personal_scores = np.zeros_like(swarm), swarm.copy(), scores.copy()
    archive = Archive(problem, swarm, scores, stream, leaders=size)
    yield

    flying = size - int(local_share * size)
    for generation in range(generations):
        left = 1 - generation / generations
        schedule = INERTIA * DAMPING**generation, guidance.attraction * left, left**2
        fly(swarm[:flying], velocity, personal, archive.paths, archive.leaders, guide, *box, *schedule, stream)
        refine(swarm[flying:], archive.paths, archive.leaders[flying:], problem.best, ends, stream)
        scores = evaluate(swarm)
        remember(swarm[:flying], scores, personal, personal_scores, stream)
        archive.add(swarm, scores)
        yield
