"""Plans in seeded random worlds, and has an independent checker judge every answer.

    python benchmarks/campaign.py 20000           # seeds 0 to 19,999
    python benchmarks/campaign.py 1 --first 731   # one case again

The exit code is 1 if a fault was found.
"""

import argparse
import faulthandler
import os
import sys
import time
from collections import Counter
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle threads would count as CPU time
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from support.trials import CAUTIOUS, FAULTS, trial

from uav_planner.planner import warm_up


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=int)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--time-limit", type=float, default=5.0, help="seconds for each plan")
    arguments = parser.parse_args()
    warm_up(print)

    statuses: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    planted, began = 0, time.process_time()
    for seed in range(arguments.first, arguments.first + arguments.cases):
        # A kernel that never returns cannot be interrupted: print where it is, and exit.
        faulthandler.dump_traceback_later(20 * arguments.time_limit + 60, exit=True)
        if sys.stderr.isatty():
            print(seed, end="\r", file=sys.stderr)
        case, status, faults = trial(seed, arguments.time_limit)
        statuses[status] += 1
        planted += case.planted is not None
        counts.update({kind for kind, _ in faults})
        for kind, details in faults:
            print(f"seed {seed}: {kind}: {details} [{' '.join(dict.fromkeys(case.tags))}]", flush=True)
    faulthandler.cancel_dump_traceback_later()

    print(f"{arguments.cases} cases, {planted} with a planted path, in {time.process_time() - began:.0f} s of CPU time")
    print("answers:", ", ".join(f"{status} {count}" for status, count in statuses.most_common()))
    print("faults:", ", ".join(f"{kind} {counts[kind]}" for kind in FAULTS))
    print("documented errors on the safe side:", counts[CAUTIOUS])
    return int(any(counts[kind] for kind in FAULTS))


if __name__ == "__main__":
    sys.exit(main())
