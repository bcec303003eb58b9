"""The state of each input and of planning, for /diagnostics and the log."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._entries: dict[str, DiagnosticStatus] = {}

    def report(self, name: str, level: bytes, message: str, **values: object) -> None:
        """A change of level goes out at once, so that a passing fault is seen too."""
        before, node = self._entries.get(name), self._node.get_fully_qualified_name()
        pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
        self._entries[name] = DiagnosticStatus(
            level=level, name=f"{node[1:]}: {name}", message=message, hardware_id=node, values=pairs
        )
        if level != (before.level if before else OK):
            if level != OK:
                self._node.get_logger().warning(f"{name}: {message}")
            self.publish()

    def faults(self, names: list[str]) -> list[str]:
        entries = ((name, self._entries.get(name)) for name in names)
        return [f"{name}: {entry.message}" for name, entry in entries if entry and entry.level == ERROR]

    def publish(self) -> None:
        message = DiagnosticArray(status=list(self._entries.values()))
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
