"""A subscription whose quality of service follows its publishers."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

_PLAIN = ReliabilityPolicy.RELIABLE, DurabilityPolicy.VOLATILE


class MatchingSubscription:
    """No single profile will do: a latched reader never matches a volatile writer, and best effort loses large maps.

    With `latched` false, what was sent before this node started is never taken.
    """

    def __init__(
        self, node: Node, kind: type, topic: str, callback: Callable[[Any], None], depth: int = 1, latched: bool = True
    ) -> None:
        self._node, self._arguments, self._depth, self._latched = node, (kind, topic, callback), depth, latched
        self._type = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
        self._readers: dict[tuple[Any, Any], Any] = {}
        self.topic = node.resolve_topic_name(topic)
        self.advice = ""  # why messages may not come
        self.match()

    def match(self) -> None:
        """Keep one reader for each kind of publisher. Call it now and then."""
        wanted, self.advice = set(), ""
        for publisher in self._node.get_publishers_info_by_topic(self.topic):
            offer = publisher.qos_profile
            if publisher.topic_type != self._type:
                self.advice = f"{publisher.node_name} publishes {publisher.topic_type}, not {self._type}"
            elif offer.reliability == ReliabilityPolicy.BEST_EFFORT:
                wanted.add((offer.reliability, DurabilityPolicy.VOLATILE))
                self.advice = f"{publisher.node_name} is best-effort, which loses large messages; make it reliable"
            elif offer.durability == DurabilityPolicy.TRANSIENT_LOCAL and self._latched:
                wanted.add((ReliabilityPolicy.RELIABLE, offer.durability))
            else:
                wanted.add(_PLAIN)
        wanted = wanted or {_PLAIN}
        for reliability, durability in wanted - self._readers.keys():
            profile = QoSProfile(depth=self._depth, reliability=reliability, durability=durability)
            self._readers[reliability, durability] = self._node.create_subscription(*self._arguments, profile)
        for unused in self._readers.keys() - wanted:
            self._node.destroy_subscription(self._readers.pop(unused))
