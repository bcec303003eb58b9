"""A MAVSDK connection to one autopilot, speaking plain MAVLink messages."""

import json
import logging
from collections.abc import Callable
from typing import Any

from uav_planner.errors import InvalidInput
from uav_planner.extras import require

DEFAULT_URL = "udpin://127.0.0.1:14540"  # where a PX4 SITL on this machine sends to its companion
AUTOPILOT = 1  # MAV_COMPONENT
ARMED = 128  # MAV_MODE_FLAG
REQUEST_MESSAGE = 512  # MAV_CMD

Fields = dict[str, Any]


class Link:
    def __init__(self, url: str) -> None:
        mavsdk = require("mavsdk", "px4")
        self._plugin = require("mavsdk.plugins.mavlink_direct", "px4")
        mavsdk.log_subscribe(_log)
        kind = mavsdk.ComponentType.COMPANION_COMPUTER
        self._sdk = mavsdk.Mavsdk(mavsdk.Configuration.create_with_component_type(kind))
        self.system: Any = None
        if (result := self._sdk.add_any_connection(url)) != mavsdk.ConnectionResult.SUCCESS:
            self.close()
            raise InvalidInput(
                f"cannot open {url!r:.80} ({result.name.lower()}); give a free port or device, "
                f"such as {DEFAULT_URL} or serial:///dev/ttyACM0:57600"
            )

    def find_autopilot(self, timeout: float) -> bool:
        """The other methods work once this has succeeded."""
        self.system = self._sdk.first_autopilot(timeout)
        if self.system is not None:
            self._direct = self._plugin.MavlinkDirect(self.system)
            self._target = {"target_system": self.system.get_system_id(), "target_component": AUTOPILOT}
        return self.system is not None

    def subscribe(self, name: str, callback: Callable[[Fields], None]) -> None:
        """A NaN field arrives as None.

        `callback` should only pass its message on: MAVSDK's thread loses its thread-local data between calls, and
        pyproj, for one, crashes on that.
        """

        def receive(message: Any, _: None) -> None:
            if message.component_id == AUTOPILOT:  # a gimbal or camera sends heartbeats too
                callback(json.loads(message.fields_json))

        self._direct.subscribe_message(name, receive)

    def send(self, name: str, **fields: object) -> None:
        self._direct.send_message(self._message(name, fields))

    def command(self, command: int, *params: float | None) -> None:
        """Send a command once. Its answer comes as a COMMAND_ACK."""
        self.send("COMMAND_LONG", command=command, **{f"param{n}": value for n, value in enumerate(params, 1)})

    def close(self) -> None:
        self._sdk.destroy()

    def _message(self, name: str, fields: Fields) -> Any:
        return self._plugin.MavlinkMessage(name, 0, 0, *self._target.values(), json.dumps(fields | self._target))


def _log(_level: object, message: str, *_: object) -> bool:
    logging.getLogger("mavsdk").debug(message)
    return True  # or MAVSDK prints it on standard output
