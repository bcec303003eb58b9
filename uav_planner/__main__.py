"""`python -m uav_planner` is `uav-planner`."""

import sys

from uav_planner.cli import main

if __name__ == "__main__":
    sys.exit(main())
