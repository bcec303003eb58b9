"""What the planner may assume of every optimizer."""

import subprocess
import sys

import moocore
import numpy as np
import pytest
from support.toy_problem import SHORTEST, SOUTH_SIDE, Tower, solve, tower_cells

from uav_planner.optimizers import PLANNERS

SWARMS = [name for name in PLANNERS if name != "astar"]
ROUTE = np.array([[[20.0, 62, 10], [35, 66, 10], [50, 68, 10], [65, 66, 10], [80, 62, 10]]])


def test_the_names_are_those_of_the_command_line_and_cost_no_numba():
    code = "import sys; from uav_planner.optimizers import PLANNERS as p; print(*p, 'de' in p, 'numba' in sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed == "aqgto ql_mopso astar pso gwo woa gto de mopso nsga2 mogwo True False\n"
    assert PLANNERS.get("pack") is None


@pytest.mark.parametrize("name", PLANNERS)
def test_finds_a_way_round_the_tower(name):
    problem = solve(PLANNERS[name], Tower(blocked=tower_cells()))
    violation, cost = problem.best_rank
    assert violation == 0 and cost >= SHORTEST
    if name in ("aqgto", "ql_mopso", "astar"):
        assert cost < SOUTH_SIDE * (1.1 if name == "astar" else 1.02)
    else:
        assert problem.best_rank < solve(PLANNERS[name], Tower(), generations=0).best_rank


@pytest.mark.parametrize("name", SWARMS)
def test_the_seed_fixes_the_result(name):
    first, again, other = (solve(PLANNERS[name], Tower(), generations=10, seed=seed).best for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize("name", SWARMS)
def test_yields_once_a_generation(name):
    problem = Tower(blocked=tower_cells())
    counts = [problem.evaluations for _ in PLANNERS[name](problem, np.random.default_rng(0), 7, 3)]
    assert counts == ([7, 21, 35, 49] if name == "gto" else [7, 14, 21, 28])


@pytest.mark.parametrize("name", SWARMS)
def test_known_routes_are_scored_first_and_left_unchanged(name):
    seeds = np.concatenate([ROUTE + np.array([0, north, 0]) for north in range(5)])
    problem = solve(PLANNERS[name], Tower(seeds=seeds.copy(), blocked=tower_cells()), size=6, generations=5)
    assert np.array_equal(problem.populations[0][:5], seeds) and np.array_equal(problem.seeds, seeds)


@pytest.mark.parametrize("name", PLANNERS)
@pytest.mark.parametrize(("size", "count", "generations"), [(1, 1, 4), (2, 30, 1), (5, 2, 0)])
def test_smallest_swarms_in_a_flat_box(name, size, count, generations):
    problem = solve(PLANNERS[name], Tower(count, blocked=tower_cells(), ceiling=10.0), size, generations)
    assert np.isfinite(problem.best_rank).all() and (problem.best[:, 2] == 10).all()


@pytest.mark.parametrize("name", PLANNERS)
def test_the_origin_does_not_matter(name):
    shift = np.array([500_000, 5_000_000, 2000])
    here, there = (solve(PLANNERS[name], Tower(shift=offset), generations=3) for offset in (0 * shift, shift))
    assert there.best - shift == pytest.approx(here.best, abs=1e-4)


@pytest.mark.parametrize("name", ["ql_mopso", "mopso", "nsga2", "mogwo"])
def test_the_front_is_valid_and_non_dominated_at_every_yield(name):
    problem = Tower(seeds=ROUTE, blocked=tower_cells())
    for _ in PLANNERS[name](problem, np.random.default_rng(0), 20, 25):
        scores = Tower().repair_and_measure(problem.front.copy())
        assert (scores.violation < 1e-9).all() and moocore.is_nondominated(scores.objectives, keep_weakly=True).all()
    assert 5 < len(problem.front) <= 40


@pytest.mark.parametrize("name", PLANNERS)
def test_no_front_without_a_valid_path(name):
    problem = Tower(count=2)
    problem.lower[:, 1], problem.upper[:, 1] = 45, 55
    solve(PLANNERS[name], problem, generations=5)
    assert problem.best_rank[0] > 0 and len(problem.front) == 0


@pytest.mark.parametrize("name", ["aqgto", "ql_mopso"])
def test_a_small_budget_improves_a_good_route(name):
    before = Tower().repair_and_measure(ROUTE.copy()).cost[0]
    after = solve(PLANNERS[name], Tower(seeds=ROUTE), size=16, generations=20).best_rank[1]
    assert after - SHORTEST < (before - SHORTEST) / 2
