"""Time to a verified path within 1% of the reference: the planner and C++ OMPL, by family of map."""

import math
import zlib

import numpy as np
from harness import FAMILIES, cases, figure, geometric_mean, progress, random_queries, say, table
from ompl_peer import SETUPS, Ompl, Unsuited

from uav_planner import PlanningError

WITHIN = 1.01
QUICK_MS = 2.0  # where OMPL needs less, the target is to be under this
TUNING_SEED = 1000
EVERY_SETUP = [(name, setting) for name, settings in SETUPS.items() for setting in settings]


def time_to(trace, target):
    return next((ms for ms, length in trace if length <= target), math.inf)


def shortest(trace):
    return min((length for _, length in trace), default=math.inf)


def middle(traces, target):
    """The run with the median time."""
    return sorted(traces, key=lambda trace: (time_to(trace, target), shortest(trace)))[len(traces) // 2]


def best_of_ompl(ompl, stops, target, seeds, cap_ms):
    """The set-up with the best median, and its median run.

    All set-ups race on one seed under a cap that grows until one succeeds; from a tenth of the full cap on, only each
    planner's best. The leaders then run on fresh seeds. If none succeeds within the full cap, that is the result.
    """
    setups = EVERY_SETUP
    for limit in cap_ms * np.array([0.002, 0.02, 0.1, 1]):
        runs = {}
        for setup in setups:
            runs[setup] = ompl.run(setup, stops, TUNING_SEED, limit, target)
            limit = min(limit, 1 + 3 * time_to(runs[setup], target))
        setups = sorted(runs, key=lambda setup: (time_to(runs[setup], target), shortest(runs[setup])))
        if math.isfinite(lead := time_to(runs[setups[0]], target)):
            break
        if limit >= 0.02 * cap_ms:
            setups = list({name: (name, setting) for name, setting in reversed(setups)}.values())[::-1]
    else:
        return min(runs.items(), key=lambda pair: shortest(pair[1]))

    results, limit = {}, cap_ms
    for setup in setups[: len(setups) if lead < 20 else 3 if lead < 0.02 * cap_ms else 1]:
        traces = []
        for seed in range(seeds if lead < 0.1 * cap_ms else min(seeds, 3)):
            if sum(math.isinf(time_to(trace, target)) for trace in traces) <= seeds // 2:
                traces.append(ompl.run(setup, stops, seed, limit, target))
        results[setup] = middle(traces, target)
        limit = min(limit, 1 + time_to(results[setup], target))  # a slower run cannot make a better median
    return min(results.items(), key=lambda pair: (time_to(pair[1], target), shortest(pair[1])))


def race(planner, ompl, stops, reference, seeds, cap_ms):
    options = {"objective": "shortest", "time_limit": max(cap_ms / 1000, 5)}
    try:
        plan = planner.plan(stops[0], stops[-1], stops[1:-1], **options)
    except PlanningError:
        cruise, ends, ours = stops, 0.0, [[]]
    else:  # OMPL is given the take-off, escape and landing
        first, last = plan.cruise
        cruise = np.vstack([plan.waypoints[first], stops[1:-1], plan.waypoints[last]])
        legs = np.linalg.norm(np.diff(plan.waypoints, axis=0), axis=1)
        ends = float(legs.sum() - legs[first:last].sum())
        ours = [progress(planner, stops, seed=seed, **options) for seed in range(seeds)]
    if reference is None:
        searches = (ompl.run(setup, cruise, TUNING_SEED + 1, 0.05 * cap_ms, 0) for setup in EVERY_SETUP[1::2])
        reference = min(*map(shortest, ours), *(ends + shortest(trace) for trace in searches))
    if math.isinf(reference):
        raise Unsuited("neither side finds a path")
    target = WITHIN * reference
    setup, theirs = best_of_ompl(ompl, cruise, target - ends, seeds, cap_ms)
    traces = {"ours": middle(ours, target), "theirs": [(ms, length + ends) for ms, length in theirs]}
    return {
        "setup": "{} {:g}".format(*setup),
        "cap": cap_ms,
        "stops": stops.tolist(),
        **{side: time_to(trace, target) for side, trace in traces.items()},
        "traces": {side: [(ms, length / reference) for ms, length in trace] for side, trace in traces.items()},
    }


def measure(args):
    for case in cases(args):
        if len(case.mission.world.elevation) > 1:
            say(f"left out {case.name}: the OMPL driver takes one elevation layer")
            continue
        planner = case.planner()
        with Ompl(planner, case.stops) as ompl:
            shared = {"family": case.family, "prepare": [case.prepare_ms(), ompl.prepare_ms]}
            rng = np.random.default_rng([args.seed, zlib.crc32(case.name.encode())])
            drawn = random_queries(case, planner, ompl.box, args.random, rng)
            queries = [(case.name, case.stops, case.reference, args.cap)]
            queries += [(f"{case.name} #{n}", stops, None, args.cap / 5) for n, stops in enumerate(drawn, 1)]
            for name, stops, reference, cap in queries:
                ompl.refused = 0
                try:
                    result = race(planner, ompl, stops, reference, args.seeds, cap * 1000)
                except Unsuited as cause:
                    say(f"left out {name}: {cause}")
                    continue
                result |= {"name": name, "random": name != case.name, "refused": ompl.refused, **shared}
                say(*_detail(result))
                yield result


def _capped(result, side):
    return min(result[side], result["cap"])


def _speed_up(results):
    return geometric_mean([_capped(result, "theirs") / _capped(result, "ours") for result in results])


def _detail(result):
    def side(name):
        least = shortest(result["traces"][name])
        reached = f"{least - 1:.1%} long" if math.isfinite(least) else "no path"
        return result[name] if math.isfinite(result[name]) else f"over {figure(result['cap'])} ({reached})"

    prepare = ("", "") if result["random"] else result["prepare"]
    ratio = _speed_up([result])
    return result["name"], side("ours"), side("theirs"), result["setup"], ratio, *prepare, result["refused"]


def summary(results):
    for family in FAMILIES:
        for random in (False, True):
            if not (group := [each for each in results if (each["family"], each["random"]) == (family, random)]):
                continue
            quick = [each for each in group if each["theirs"] < QUICK_MS]
            slow = [each for each in group if each["theirs"] >= QUICK_MS]
            under = sum(each["ours"] < QUICK_MS for each in quick)
            verdicts = [f"{figure(_speed_up(slow))}x on {len(slow)}"] if slow else []
            verdicts += [f"under 2 ms on {under} of {len(quick)}"] if quick else []
            if failed := sum(math.isinf(each["ours"]) for each in group):
                verdicts.append(f"never within 1% on {failed}")
            yield (
                f"Within 1%: {family}, {'random queries' if random else 'missions'} ({len(group)})",
                "OMPL",
                *(geometric_mean([_capped(each, side) for each in group]) for side in ("ours", "theirs")),
                "2x, or under 2 ms",
                "; ".join(verdicts),
                (not slow or _speed_up(slow) >= 2) and under == len(quick) and not failed,
            )


def details(results):
    header = "Query", "Ours, ms", "OMPL, ms", "Its best set-up", "Speed-up"
    header += "Our preparation, ms", "Its preparation, ms", "Its paths refused"
    ordered = sorted(results, key=lambda result: FAMILIES.index(result["family"]))
    return table(header, map(_detail, ordered))


def plot(results, file):
    from matplotlib.figure import Figure

    picture = Figure(figsize=(12, 7), layout="constrained")
    panels = picture.subplots(2, 3, sharex=True, sharey=True)
    for panel, family in zip(panels.flat, FAMILIES, strict=True):
        missions = [each for each in results if each["family"] == family and not each["random"]]
        for side, label, colour in (("ours", "uav_planner", "#0072b2"), ("theirs", "OMPL, best set-up", "#d55e00")):
            for trace in filter(None, (each["traces"][side] for each in missions)):
                ms, lengths = np.transpose(trace)
                excess = 100 * (np.minimum.accumulate(lengths) - 1)
                panel.step(ms, excess, where="post", color=colour, marker="o", markevery=[-1], ms=4, lw=1, label=label)
        panel.axhline(1, color="grey", linestyle=":", label="within 1%")
        panel.set(title=family, xscale="log")
        panel.set_yscale("symlog", linthresh=2)
        panel.set_yticks([-5, -1, 0, 1, 2, 5, 10, 20, 50], labels=["-5", "-1", "0", "1", "2", "5", "10", "20", "50"])
    entries = {line.get_label(): line for panel in panels.flat for line in panel.lines}
    picture.legend(entries.values(), entries, loc="outside upper center", ncols=3)
    picture.supxlabel("CPU time, ms (the median run of each mission; OMPL is stopped once within 1%)")
    picture.supylabel("Length above the reference, %")
    picture.savefig(file, dpi=110)
