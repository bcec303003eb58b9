import os
from contextlib import ExitStack

import pytest
import rclpy
from support.launching import isolate
from support.ros_client import grid, planner
from support.ros_worlds import START, field


@pytest.fixture(scope="session", autouse=True)
def ros():
    isolate(domain=1 + os.getpid() % 50)
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    yield
    rclpy.shutdown()


@pytest.fixture
def start_node(tmp_path):
    """Starts nodes that last as long as the test."""
    with ExitStack() as stack:
        yield lambda **arguments: stack.enter_context(planner(tmp_path, **arguments))


@pytest.fixture(scope="session")
def shared_node(ros, tmp_path_factory):
    with planner(tmp_path_factory.mktemp("node"), dawdling=True) as client:
        yield client


@pytest.fixture
def node(shared_node):
    """A node with default parameters and no goal, on an empty field, with the vehicle at START."""
    shared_node.cancel()
    shared_node.reset()
    shared_node.deliver("map", grid(field()))
    shared_node.place(START)
    shared_node.forget()
    yield shared_node
    assert shared_node.process.poll() is None
    assert not [status.message for status in shared_node.statuses if status.status == "error"]
