"""Declares the settings as ROS parameters, and takes changes at run time."""

import difflib
from collections.abc import Callable

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from uav_planner.arrays import unknown_name
from uav_planner.errors import PlanningError
from uav_planner.ros.settings import FIELDS, LIMITS, Settings


class Parameters:
    """`node` must declare its overrides automatically: that tells which the user set."""

    def __init__(self, node: Node, on_change: Callable[[Settings, Settings], None]) -> None:
        self._node, self._on_change = node, on_change
        given = {name: parameter.value for name, parameter in node.get_parameters_by_prefix("").items()}
        # A file for `/**` may hold other nodes' parameters, but a misspelt limit must not pass for one.
        for name in sorted(given.keys() - FIELDS.keys() - {"use_sim_time", "start_type_description_service"}):
            error = unknown_name("parameter", name, FIELDS)
            if difflib.get_close_matches(name.rpartition(".")[2].lower(), LIMITS, cutoff=0.85):
                raise error
            node.get_logger().warning(f"ignoring {error}")
        self.settings = Settings({name: value for name, value in given.items() if name in FIELDS})
        for name in self.settings.given:
            node.undeclare_parameter(name)
        self._declare_missing()

    def _declare_missing(self) -> None:
        for name, entry in FIELDS.items():
            if not self._node.has_parameter(name):
                value = self.settings.given.get(name, None if name in LIMITS else entry.default)
                self._node.declare_parameter(name, value, _describe(name), ignore_override=True)
        self._node.add_on_set_parameters_callback(self._set)

    def _restore_unset(self) -> None:
        self._node.remove_on_set_parameters_callback(self._set)
        self._declare_missing()

    def _set(self, parameters: list[Parameter]) -> SetParametersResult:
        if changes := {parameter.name: parameter.value for parameter in parameters if parameter.name in FIELDS}:
            try:
                before, self.settings = self.settings, self.settings.updated(changes)
            except PlanningError as error:
                return SetParametersResult(successful=False, reason=str(error))
            if None in changes.values():  # rclpy undeclares a parameter that is unset
                self._node.executor.create_task(self._restore_unset)
            self._on_change(before, self.settings)
        return SetParametersResult(successful=True)


def _describe(name: str) -> ParameterDescriptor:
    """Typing is dynamic so that a parameter can be unset, and `clearance: 3` is as good as 3.0."""
    about = FIELDS[name].metadata
    descriptor = ParameterDescriptor(description=about["help"], dynamic_typing=True)
    if choices := about.get("choices"):
        descriptor.additional_constraints = f"One of: {', '.join(choices)}"
    if "range" in about:
        low, high = about["range"]
        if about.get("kind") is int:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    return descriptor
