"""YAML as people type it.

Scalars stay text until a `Section` is asked for a number, a flag or a name. YAML 1.1's own guesses would read 010 as
eight, 1:30 as ninety and 1e3 as a word.
"""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import yaml

from uav_planner.arrays import MAX_COORDINATE, unknown_name
from uav_planner.errors import InvalidInput
from uav_planner.io.reading import limited, typed_number

MAX_MEGABYTES = 16
MAX_DEPTH = 20
MAX_VALUES = 1_000_000  # an alias counts as all that it stands for
_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def read_yaml(path: Path) -> Any:
    """The file's one document, as dicts, lists, text and None."""
    data = limited(path, MAX_MEGABYTES).read_bytes()
    try:
        events = yaml.parse(data, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        composer = _Composer(events)
        values = (composer.value(next(events)) for event in events if isinstance(event, yaml.DocumentStartEvent))
        documents = [value for value in values if value is not None]
    except yaml.MarkedYAMLError as error:
        unclosed = "block" not in str(error.context)  # then name the line where it began
        mark = (unclosed and error.context_mark) or error.problem_mark
        line = mark.line if mark else 0
        text = b"".join(data.splitlines()[line : line + 1]).decode(errors="replace")
        raise InvalidInput(
            f"line {line + 1}, {text!r:.80}, is not valid YAML ({error.problem}); check its brackets and quotes, "
            "and that it is indented and spaced with plain spaces"
        ) from None
    except yaml.YAMLError:
        raise InvalidInput("this is not UTF-8 text; give a YAML file, saved as UTF-8") from None
    if len(documents) > 1:
        raise InvalidInput("the file holds several YAML documents; remove the '---' between them")
    return documents[0] if documents else None


class _Composer:
    """Builds values from parser events, so that limits apply before the memory or the stack is spent."""

    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.count = 0

    def value(self, event: Any, depth: int = 0) -> Any:
        before = self.count
        self.count += 1
        if depth > MAX_DEPTH:
            raise _at(event, f"nested more than {MAX_DEPTH} deep; check the brackets")
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value.lower() in ("", "~", "null") else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(item, depth + 1) for item in self._until(yaml.SequenceEndEvent)]
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(depth + 1)
        elif event.anchor in self.anchors:
            value, size = self.anchors[event.anchor]
            self.count += size
        else:
            raise _at(event, f"*{event.anchor:.60} has no &{event.anchor:.60} above it; define it first")
        if self.count > MAX_VALUES:
            raise _at(event, f"more than {MAX_VALUES:,} values; move long lists to CSV or GeoJSON files")
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self.anchors[event.anchor] = value, self.count - before
        return value

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self.events), end):
            yield event

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for event in self._until(yaml.MappingEndEvent):
            key = self.value(event, depth)
            if not isinstance(key, str):
                raise _at(event, "a key must be a name; check the brackets and colons")
            key = key.strip().lower()
            if key in mapping:
                raise _at(event, f"{key!r:.60} is given twice; keep one, or put several layers in one list")
            mapping[key] = self.value(next(self.events), depth)
        for merged in as_list(mapping.pop("<<", None)):
            if not isinstance(merged, dict):
                raise _at(event, "'<<' merges mappings only; point it at one")
            mapping = merged | mapping
        return mapping


def _at(event: Any, problem: str) -> InvalidInput:
    return InvalidInput(f"line {event.start_mark.line + 1}: {problem}")


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def numbers(value: Any, count: int, name: str) -> tuple[Any, ...]:
    if not isinstance(value, list) or len(value) != count:
        raise InvalidInput(f"{name} is {value!s:.60}; give a list of {count} numbers, with decimal points")
    return tuple(typed_number(item, name) for item in value)


class Section:
    """A mapping with known keys. A key without a value counts as absent."""

    def __init__(self, value: Any, name: str, keys: Collection[str]) -> None:
        if not isinstance(value, dict | None):
            raise InvalidInput(f"{name} is {value!r:.60}; give 'key: value' pairs from {', '.join(keys)}")
        self.name = name
        for key in value or ():
            if key not in keys:
                raise self._unknown(key, keys)
        self.values = {key: item for key, item in (value or {}).items() if item is not None}

    def _unknown(self, key: str, keys: Collection[str]) -> InvalidInput:
        if key.isdigit():
            return InvalidInput(f"{self.name} has a stray {key:.60} after a comma; write decimals with a point")
        if ":" in key:
            return InvalidInput(f"{self.name} has the unknown key {key!r:.60}; put a space after the colon")
        return InvalidInput(f"{self.name}: {unknown_name('key', key, keys)}")

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def __getitem__(self, key: str) -> Any:
        if key not in self.values:
            raise InvalidInput(f"{self.name} has no '{key}'; add it")
        return self.values[key]

    def get(self, key: str, default: Any = None) -> Any:
        return self.values.get(key, default)

    def number(self, key: str, low: float = -MAX_COORDINATE, high: float = MAX_COORDINATE) -> float:
        return typed_number(self[key], f"{key} of {self.name}", low, high)

    def optional(
        self, key: str, default: Any = None, low: float = -MAX_COORDINATE, high: float = MAX_COORDINATE
    ) -> Any:
        return self.number(key, low, high) if key in self else default

    def choice(self, key: str, choices: Collection[str], default: Any = None) -> Any:
        if key not in self:
            return default
        word = str(self[key]).strip().lower()
        if word not in choices:
            raise InvalidInput(f"{self.name}: {unknown_name(key, self[key], choices)}")
        return word

    def flag(self, key: str, default: bool) -> bool:
        return _FLAGS.get(self.choice(key, _FLAGS), default)

    def one_of(self, *keys: str) -> str:
        given = [key for key in keys if key in self]
        if len(given) != 1:
            raise InvalidInput(f"{self.name} has {' and '.join(given) or 'none'} of {', '.join(keys)}; give just one")
        return given[0]

    def file(self, folder: Path, key: str = "file") -> Path:
        if not isinstance(self[key], str):
            raise InvalidInput(f"{key} of {self.name} is {self[key]!r:.60}; give one file name")
        return folder / os.path.expanduser(self[key].replace("\\", "/").replace("\0", ""))
