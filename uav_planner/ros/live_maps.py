"""The map topics, and the world that they make together with the mission's."""

import importlib
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from uav_planner.errors import InvalidInput, PlanningError
from uav_planner.ros import layering, map_messages
from uav_planner.ros.diagnostics import ERROR, OK, WARN, Diagnostics
from uav_planner.ros.frames import Frames, TfError, nanoseconds
from uav_planner.ros.settings import Options, Settings
from uav_planner.ros.subscriptions import MatchingSubscription
from uav_planner.ros.worker import Worker
from uav_planner.world import Elevation, World

PATCHES = "map_updates"
PATCH_QUEUE = 1000  # unlike whole maps, patches must all be taken


class NoMap(PlanningError):
    status = "no_map"


@dataclass
class _Topic:
    package: str
    type_name: str
    convert: Callable[[Any, Frames, Options], Any]
    subscription: MatchingSubscription | None = None
    waiting: Any = None  # the newest message, until it is converted or refused
    message: Any = None  # the last good one
    layer: Any = None
    error: PlanningError | None = None
    received: int = 0
    changes: int = 0


class LiveMaps:
    """`on_change` is called when `world` has become another."""

    def __init__(
        self,
        node: Node,
        settings: Settings,
        frames: Frames,
        diagnostics: Diagnostics,
        worker: Worker,
        on_change: Callable[[], None],
    ) -> None:
        self._node, self._settings, self._frames = node, settings, frames
        self._diagnostics, self._worker, self._on_change = diagnostics, worker, on_change
        self._topics = {
            "map": _Topic("nav_msgs", "OccupancyGrid", map_messages.occupancy),
            "elevation_map": _Topic("grid_map_msgs", "GridMap", map_messages.elevation),
            "map_points": _Topic("sensor_msgs", "PointCloud2", map_messages.points),
        }
        for name, topic in self._topics.items():
            if kind := self._message_type(name, topic.package, topic.type_name):
                topic.subscription = MatchingSubscription(node, kind, name, partial(self._receive, topic))
        self._patches: deque[Any] = deque(maxlen=100)
        self._patch_subscription = None
        if kind := self._message_type(PATCHES, "map_msgs", "OccupancyGridUpdate"):
            name = f"{node.resolve_topic_name('map')}_updates"  # as Nav2 names it, so that one remapping moves both
            self._patch_subscription = MatchingSubscription(node, kind, name, self._patch, PATCH_QUEUE, latched=False)
        self._rest_until = 0.0
        self._retry = node.create_timer(0.005, self._refresh_if_rested, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._retry.cancel()
        self._ground: list[Elevation] = []
        self._merging = False
        self.world = self._mission_world

    def _message_type(self, topic: str, package: str, name: str) -> Any:
        try:
            return getattr(importlib.import_module(f"{package}.msg"), name)
        except ImportError:
            self._diagnostics.report(topic, WARN, f"this topic is off, since {package} is not installed")
            return None

    def require(self) -> None:
        """Raise if there is no world to plan in, saying why."""
        if self._merging and not self._ground:
            raise NoMap("the first elevation map is being merged with the mission's ground; wait a moment")
        if self.world is None:
            for topic in self._topics.values():
                if isinstance(topic.error, TfError):
                    raise TfError(str(topic.error))
            raise NoMap("no map yet; publish map, elevation_map or map_points, or set the parameter mission")

    def faults(self) -> list[str]:
        return self._diagnostics.faults([*self._topics, PATCHES])

    def configure(self, settings: Settings, moved: bool) -> None:
        """Read the last messages anew. `moved`: the mission or the frame has changed, so no layer stands."""
        self._settings = settings
        for topic in self._topics.values():
            topic.waiting = topic.waiting or topic.message
            topic.layer = None if moved else topic.layer
        self._ground = [] if moved else self._ground
        self.refresh(changed=moved)

    def tick(self) -> None:
        if self._patch_subscription:
            self._patch_subscription.match()
        for name, topic in self._topics.items():
            if topic.subscription:
                topic.subscription.match()
                self._report(name, topic)
        self._refresh_if_rested()  # a map may be waiting for its transform

    def _receive(self, topic: _Topic, message: Any) -> None:
        topic.waiting = message
        topic.received += 1
        if topic is self._topics["map"]:  # a small patch can overtake the large map that it follows
            stamp = nanoseconds(message.header.stamp)
            for patch in self._patches:
                if 0 < stamp < nanoseconds(patch.header.stamp):
                    self._apply(patch)
            self._patches.clear()
        self._refresh_if_rested()

    def _patch(self, patch: Any) -> None:
        self._patches.append(patch)
        self._apply(patch)
        self._refresh_if_rested()

    def _apply(self, patch: Any) -> None:
        topic = self._topics["map"]
        message = topic.waiting or topic.message
        if message is None or 0 < nanoseconds(patch.header.stamp) < nanoseconds(message.header.stamp):
            return
        try:
            map_messages.apply_patch(message, patch)
        except InvalidInput as error:
            self._diagnostics.report(PATCHES, ERROR, f"refused: {error}")
        else:
            topic.waiting = message
            self._diagnostics.report(PATCHES, OK, "in use")

    def _refresh_if_rested(self) -> None:
        """Maps get at most half of the time, however fast they come; the newest waits for its turn."""
        if time.monotonic() >= self._rest_until:
            self._retry.cancel()
            self.refresh()
        elif self._retry.is_canceled():
            self._retry.reset()

    def refresh(self, changed: bool = False) -> None:
        """Bring `world` up to the newest messages."""
        waiting = {name: topic for name, topic in self._topics.items() if topic.waiting is not None}
        if not waiting and not changed:
            return
        began = time.monotonic()
        if any([self._convert(topic) for topic in waiting.values()]) or changed:  # noqa: C419 (convert them all)
            self.world = self._compose()
            self._on_change()
        for name, topic in waiting.items():
            self._report(name, topic)
        self._rest_until = 2 * time.monotonic() - began

    def _convert(self, topic: _Topic) -> bool:
        """Whether the layer changed. A refused message leaves the last good one in use."""
        try:
            layer = topic.convert(topic.waiting, self._frames, self._settings.options)
        except PlanningError as error:
            topic.error = type(error)(str(error))  # without the traceback, which holds the message
            topic.waiting = topic.waiting if isinstance(error, TfError) else None
            return False
        topic.message, topic.waiting, topic.error = topic.waiting, None, None
        if hasattr(layer, "bounded") and layering.shows_site(self._mission_world):
            layer = replace(layer, bounded=False)
        if topic.layer is not None and _same(layer, topic.layer):
            return False
        topic.layer = layer
        topic.changes += 1
        return True

    def _report(self, name: str, topic: _Topic) -> None:
        if topic.error:
            level, text = ERROR, f"refused: {topic.error}"
        elif topic.layer:
            level, text = OK, "in use"
        elif topic.subscription and topic.subscription.advice:
            level, text = WARN, f"nothing received: {topic.subscription.advice}"
        else:
            level, text = OK, "nothing received"
        self._diagnostics.report(name, level, text, received=topic.received, changes=topic.changes)

    @property
    def _mission_world(self) -> World | None:
        return self._settings.mission.world if self._settings.mission else None

    def _compose(self) -> World | None:
        grid, elevation, cloud = (topic.layer for topic in self._topics.values())
        mission = self._mission_world
        if not (elevation and mission and layering.shows_site(mission)):
            self._ground = [elevation] if elevation else []
        elif not self._merging and elevation not in self._ground:  # the last merged ground serves meanwhile
            self._merging = True
            done = partial(self._merged, mission, self._frames.target)
            self._worker.run(partial(layering.merge_ground, mission, elevation), done)
        return layering.combine(mission, grid, self._ground, cloud)

    def _merged(self, mission: World, frame: str, outcome: list[Elevation] | PlanningError) -> None:
        self._merging, topic = False, self._topics["elevation_map"]
        if mission is self._mission_world and frame == self._frames.target:
            if isinstance(outcome, PlanningError):
                topic.error, topic.layer = outcome, self._ground[-1] if self._ground else None
            else:
                self._ground = outcome
        self.refresh(changed=True)


def _same(one: Any, other: Any) -> bool:
    pairs = ((getattr(one, field.name), getattr(other, field.name)) for field in fields(one))
    return all(
        np.array_equal(a, b, equal_nan=isinstance(one, Elevation)) if isinstance(a, np.ndarray) else a == b
        for a, b in pairs
    )
