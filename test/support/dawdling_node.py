"""The installed planner node, in which the planner "gwo" finds nothing and takes all the time that it is given."""

import runpy
import sys
import time

from uav_planner.optimizers import gwo


def dawdle(problem, rng, size, generations):
    while True:
        time.sleep(0.002)
        yield


gwo.gwo = dawdle
runpy.run_path(sys.argv.pop(1), run_name="__main__")
