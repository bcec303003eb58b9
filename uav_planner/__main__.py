"""`python -m uav_planner` is `uav-planner`."""

import sys

from uav_planner.cli import process

if __name__ == "__main__":
    sys.exit(process())
