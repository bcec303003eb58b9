"""How a command ends: words for people, one object for programs, and an exit code."""

import contextlib
import os
import signal
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from uav_planner.errors import Cancelled, PlanningError
from uav_planner.io.record import failure_record, to_json

INTERRUPTED = 130  # what a shell reports for SIGINT
EXIT_CODES = {"ok": 0, "invalid_input": 2, "cancelled": INTERRUPTED}


@dataclass(frozen=True)
class Answer:
    text: str
    record: dict[str, Any] = field(default_factory=lambda: {"status": "ok", "warnings": []})

    def show(self, as_json: bool) -> int:
        """Print it, and return the exit code. Without a text, the cause goes to standard error."""
        status = self.record["status"]
        if as_json:
            sys.stdout.write(to_json(self.record))
        else:
            _say(sys.stdout, self.text)
            for warning in self.record["warnings"]:
                _say(sys.stderr, f"warning: {warning}")
            if not self.text:
                _say(sys.stderr, f"{status}: {self.record['message']}")
        return EXIT_CODES.get(status, 1)


def _say(stream: Any, text: str) -> None:
    """Names from files may hold control characters, or ones that the terminal's encoding lacks."""
    for line in text.split("\n") if text else ():
        shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)
        encoding = stream.encoding or "utf-8"
        print(shown.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def failure(error: PlanningError) -> Answer:
    return Answer("", failure_record(error))


@contextlib.contextmanager
def ending_on_interrupt(as_json: bool) -> Iterator[None]:
    """Let Ctrl-C end the process at once: numba's compiler would swallow a KeyboardInterrupt. Write no file inside."""

    def end(*_: object) -> None:
        with contextlib.suppress(OSError):
            failure(Cancelled("interrupted")).show(as_json)
            sys.stdout.flush()
        os._exit(INTERRUPTED)

    previous = signal.getsignal(signal.SIGINT)
    if previous is signal.default_int_handler:
        signal.signal(signal.SIGINT, end)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
