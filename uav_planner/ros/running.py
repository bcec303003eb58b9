"""The life of a node's process."""

import os
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor

from uav_planner.errors import PlanningError


def run(make_node: Callable[[Any], Any]) -> None:
    """Spin `make_node(executor)` until Ctrl-C. A callback that raises is logged, and the node's `recover` is called."""
    code = 0
    try:
        rclpy.init()
        executor = SingleThreadedExecutor()
        node = make_node(executor)
        executor.add_node(node)
        while rclpy.ok():
            try:
                executor.spin()
            except Exception as error:
                if rclpy.ok():
                    node.get_logger().error(traceback.format_exc())
                    node.recover(error)
    except PlanningError as error:
        print(f"error: {error}", file=sys.stderr)
        code = 2
    except KeyboardInterrupt:
        pass
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    rclpy.try_shutdown()
    sys.stdout.flush()
    os._exit(code)  # Python would wait for a thread that is compiling, or preparing a large map
