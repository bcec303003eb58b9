"""Runs one random case through the planner, and names whatever the oracle finds wrong."""

import dataclasses
import math
import time
import traceback
from contextlib import contextmanager
from functools import partial

import numpy as np
from support.oracle import Oracle, angles
from support.worlds import random_case

from uav_planner import Agl, Planner, PlanningError
from uav_planner.planner import check_path

FAULTS = ("unsafe", "crash", "hang", "false_refusal", "timeout", "wrong_figures", "false_pass", "false_alarm")
CAUTIOUS = "cautious"  # no fault: an error on the safe side, where the manual says that there may be one


def trial(seed, time_limit=5.0):
    """The case, the planner's status, and a list of (one of FAULTS or CAUTIOUS, details)."""
    case = random_case(seed)
    try:
        return case, *_judge(case, np.random.default_rng(seed), time_limit)
    except Exception:
        return case, "crash", [("crash", traceback.format_exc(limit=-3))]


def _judge(case, rng, time_limit):
    query = (case.stops[0], case.stops[-1], case.stops[1:-1])
    options = {**case.options, "time_limit": time_limit}
    oracle, lender, reported, faults = Oracle(case.world, case.limits), None, [], []
    extra = rng.integers(4)  # the oracle is slow: it judges every plan, and in turn one thing more
    if case.earlier:
        lender = Planner(case.earlier, case.limits)
        try:
            options["previous"] = lender.plan(*query, **options)
        except PlanningError:
            options["previous"] = None
    planner = Planner(case.world, case.limits, previous=lender)
    try:
        with _within(time_limit + 1, faults):
            plan = planner.plan(*query, **options, on_progress=reported.append)
    except PlanningError as error:
        status, path = error.status, case.stops
        if case.is_promised():
            kind = "timeout" if status == "timeout" else "false_refusal"
            faults.append((CAUTIOUS if _room_is_hidden(case, planner) else kind, f"{status}: {error}"))
    else:
        status, path = "ok", plan.waypoints
        others = [*reported, *plan.alternatives[1:]]
        for shown in [plan, *(others[i] for i in rng.permutation(len(others))[: int(extra == 0)])]:
            if broken := oracle.faults(shown.waypoints):
                faults.append((CAUTIOUS if _is_needless_escape(oracle, shown, broken) else "unsafe", broken))
            if not np.array_equal(shown.waypoints[[row for row, _ in shown.stops]], case.stops):
                faults.append(("unsafe", "a stop is missed"))
        faults += wrong_figures(oracle, plan, sampled=extra == 1)
        if extra == 0 and (breaches := check_path(case.world, case.limits, path)):
            faults.append(("false_alarm", f"on the plan itself: {breaches[0]}"))
    if case.planted is not None and (breaches := planner.check(case.planted)) and case.is_promised():
        faults.append(
            (CAUTIOUS if _is_approximate(case.world) else "false_alarm", f"on the planted path: {breaches[0]}")
        )
    return status, faults + (false_passes(planner, oracle, path, rng) if extra > 1 else [])


@contextmanager
def _within(seconds, faults):
    began = time.process_time()
    try:
        yield
    finally:
        if (taken := time.process_time() - began) > seconds:
            faults.append(("hang", f"{taken:.1f} s"))


def _is_approximate(world):
    """The documented cases in which the planner's picture of a world may be well on the safe side of the truth."""
    low_grid = any(grid.height < math.inf for grid in world.occupancy)
    return len(world.elevation) > 1 or (bool(world.elevation) and low_grid)


def _is_needless_escape(oracle, plan, broken):
    """Whether the only fault is the angles of an announced first or last leg, at a stop that seemed too close."""
    cruise = plan.waypoints[plan.cruise[0] : plan.cruise[1] + 1]
    angles_only = broken.keys() <= {"leg_length", "max_climb_deg", "max_turn_deg"}
    return _is_approximate(oracle.world) and angles_only and bool(plan.warnings) and not oracle.faults(cruise)


def _room_is_hidden(case, planner):
    if not _is_approximate(case.world):
        return False
    ends = [case.stops[0], *case.planted, case.stops[-1]]
    exact = planner.with_limits(dataclasses.replace(case.limits, max_climb_deg=None, max_turn_deg=None))
    return bool(planner.with_limits(case.roomy_limits()).check(case.planted) or exact.check(ends))


def wrong_figures(oracle, plan, sampled=True):
    """Heights and clearance may err on the safe side, by a tenth of the clearance."""
    path, figures, clearance = plan.waypoints, plan.figures, oracle.clearance
    cruise = path[plan.cruise[0] : plan.cruise[1] + 1]
    _, climbs, turns = angles(cruise)
    exact = {
        "length_m": np.linalg.norm(np.diff(path, axis=0), axis=1).sum(),
        "steepest_climb_deg": climbs.max(initial=0),
        "sharpest_turn_deg": turns.max(initial=0),
    }
    for name, value in exact.items():
        if not math.isclose(getattr(figures, name), value, abs_tol=1e-5):
            yield "wrong_figures", f"{name} is {getattr(figures, name)}, not {value}"
    if not math.isclose(plan.terms.length, figures.length_m, abs_tol=1e-5) or not math.isfinite(plan.cost):
        yield "wrong_figures", f"the terms are {plan.terms} for {figures.length_m} m"
    if bool(plan.warnings) != (len(cruise) < len(path)):
        yield "wrong_figures", f"the warnings are {plan.warnings} for cruise {plan.cruise}"
    if len(cruise) < 2 or not sampled:
        return

    reach = min(figures.min_clearance_m + 0.2 * clearance, 20 * clearance)

    def measure(points):
        agl = np.nan_to_num(points[:, 2] - oracle.ground(points))
        return np.column_stack([-oracle.to_solids(points, reach), -oracle.to_ground(points, reach), -agl, agl])

    solid, ground, lowest, highest = oracle.peaks(cruise, measure, reach / 4) * (-1, -1, -1, 1)
    if len(cruise) < len(path):
        solid = -oracle.peaks(path, lambda points: -oracle.to_solids(points, reach)[:, None], reach / 4)[0]
    shortfalls = {"min_clearance_m": min(solid, ground, reach) - min(figures.min_clearance_m, reach)}
    if figures.agl_range_m:
        shortfalls |= {"least agl": lowest - figures.agl_range_m[0], "greatest agl": figures.agl_range_m[1] - highest}
    surveyed = any(cloud.solid_below for cloud in oracle.world.points)  # its gaps are filled in
    draped = any(isinstance(level, Agl) for zone in oracle.world.zones for level in (zone.floor, zone.ceiling))
    for name, shortfall in shortfalls.items():
        if not -1e-3 * clearance <= shortfall <= 0.1 * clearance:
            cautious = shortfall > 0 and (_is_approximate(oracle.world) or surveyed or (draped and "agl" not in name))
            yield (
                CAUTIOUS if cautious else "wrong_figures",
                f"{name} errs by {shortfall / clearance:.4f} clearances on the safe side",
            )


def false_passes(planner, oracle, path, rng):
    """Damage a path in several ways. The first that a check passes must pass the oracle too."""
    nudged, spread = path.copy(), np.ptp(path, axis=0).max()
    nudged[rng.integers(len(path))] += rng.normal(size=3) * oracle.clearance * 10 ** rng.uniform(-2.5, 0)
    damaged = [
        nudged,
        path + rng.normal(size=3) * oracle.clearance * 10 ** rng.uniform(-2.5, 0),
        np.delete(path, rng.integers(len(path)), axis=0) if len(path) > 2 else path[::-1],
        rng.choice(path) + rng.normal(size=(2, 3)) * (spread, spread, oracle.clearance) / 4,
        path + rng.normal(size=3) * (1, 1, 0) * spread * 10 ** rng.uniform(0, 3),
    ]
    margin, parity = bool(rng.random() < 0.8), rng.integers(2)
    if not margin:
        oracle = Oracle(oracle.world, dataclasses.replace(oracle.limits, margin=0.0))
    for kind in rng.permutation(len(damaged)):
        other = damaged[kind]
        near_only = partial(check_path, planner.world, planner.limits)
        check, name = (planner.check, "check") if kind % 2 == parity else (near_only, "check_path")
        if not check(other, margin=margin):
            broken = oracle.faults(other)
            return [("false_pass", f"{name}, damage {kind}, margin={margin}: {broken}")] if broken else []
    return []
