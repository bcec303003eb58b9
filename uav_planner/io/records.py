"""PCD and PLY clouds: a text header, then one record a point.

The libraries for these are copyleft, round coordinates to float32, or fail on files that PCL itself publishes.
"""

import itertools
import struct
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.errors import InvalidInput
from uav_planner.extras import require
from uav_planner.world.layers import MAX_POINTS

_MAX_HEADER_LINES = 1000
_MAX_LZF_RATIO = 88  # three bytes stand for 264 at most
_PLY_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_PLY_TYPES = {"char": "int8", "uchar": "uint8", "short": "int16", "ushort": "uint16", "int": "int32", "uint": "uint32"}
_PLY_TYPES |= {"float": "float32", "double": "float64"}
_PLY_TYPES |= {name: name for name in _PLY_TYPES.values()}


class _Field(NamedTuple):
    name: str
    dtype: np.dtype
    repeats: int = 1

    @property
    def size(self) -> int:
        return self.dtype.itemsize * self.repeats


def check_count(count: int) -> int:
    if not 0 < count <= MAX_POINTS:
        raise InvalidInput(f"its header states {count:,} points; give 1 to {MAX_POINTS:,}, by cropping or thinning it")
    return count


def truncated(count: int) -> InvalidInput:
    return InvalidInput(f"the file does not hold the {count:,} points that its header states; copy or export it again")


def header_lines(file: BinaryIO, last: str, kind: str) -> Iterator[list[str]]:
    """The words of each line in lower case, up to the line that begins with `last`."""
    for _ in range(_MAX_HEADER_LINES):
        if words := file.readline(10_000).decode("utf-8-sig", "replace").lower().split():
            yield words
            if words[0] == last:
                return
    raise InvalidInput(f"this is no {kind} file, or its header is cut short; check its suffix, or export it again")


def read_pcd(path: Path) -> Floats:
    with path.open("rb") as file:
        header = {key: values for key, *values in header_lines(file, "data", "PCD")}
        try:
            names = header.get("fields") or header["columns"]
            columns = zip(names, header["type"], header["size"], header.get("count", "1" * len(names)), strict=True)
            fields = [_Field(name, np.dtype(f"<{_kind(kind)}{int(size)}"), int(n)) for name, kind, size, n in columns]
            cells = int(header["width"][0]) * int(header.get("height", "1")[0]) if "width" in header else None
            count = int(header["points"][0]) if "points" in header or cells is None else cells
            (encoding,) = header["data"]
            read = {"ascii": _read_ascii, "binary": _read_binary, "binary_compressed": _read_compressed}[encoding]
        except (LookupError, TypeError, ValueError) as error:
            raise InvalidInput(f"its PCD header is damaged ({error!s:.60}); export it again") from None
        if cells not in (None, count):
            raise InvalidInput("its POINTS is not WIDTH times HEIGHT; correct the header")
        return read(file, fields, check_count(count))


def _kind(letter: str) -> str:
    return {"f": "f", "i": "i", "u": "u"}[letter]


def read_ply(path: Path) -> Floats:
    with path.open("rb") as file:
        lines = list(header_lines(file, "end_header", "PLY"))
        try:
            encoding = {words[0]: words for words in lines}["format"][1]
            elements: dict[str, tuple[int, list[list[str]]]] = {}
            for key, *words in lines:
                if key == "element":
                    elements[name := words[0]] = int(words[1]), []
                elif key == "property" and elements:
                    elements[name][1].append(words)
            count, properties = elements["vertex"]
            order = _PLY_ORDERS[encoding]
            fields = [_Field(name, np.dtype(_PLY_TYPES[kind]).newbyteorder(order)) for kind, name in properties]  # type: ignore[arg-type]
        except (LookupError, ValueError) as error:
            raise InvalidInput(f"its PLY header is damaged ({error!s:.60}); export it again") from None
        filled = [name for name, (rows, _) in elements.items() if rows]
        if {"face", "tristrips"} & set(filled):
            raise InvalidInput(
                "this is a mesh, and a path could pass through its faces between the vertices; sample points on it "
                "(in CloudCompare or MeshLab) and give those"
            )
        if check_count(count) and filled[0] != "vertex":
            raise InvalidInput(f"its {filled[0]!r:.40} comes before its vertices; export the vertices alone")
        if encoding == "ascii":
            return _read_ascii(file, fields, count, is_last=len(filled) == 1)
        return _read_binary(file, fields, count)


def _axes(fields: list[_Field]) -> list[int]:
    names = [field.name for field in fields]
    if not set("xyz") <= set(names) or any(not 0 < field.repeats < 10_000 for field in fields):
        raise InvalidInput(f"its fields are {' '.join(names):.60}; give a cloud with x, y and z")
    return [names.index(axis) for axis in "xyz"]


def _read_ascii(file: BinaryIO, fields: list[_Field], count: int, is_last: bool = True) -> Floats:
    columns = [sum(field.repeats for field in fields[:axis]) for axis in _axes(fields)]
    rows = filter(bytes.strip, file)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # NumPy's, for no rows at all
        xyz = np.loadtxt(itertools.islice(rows, count), usecols=columns, ndmin=2)
    if len(xyz) != count or (is_last and next(rows, None)):
        raise truncated(count)
    return xyz


def _read_binary(file: BinaryIO, fields: list[_Field], count: int) -> Floats:
    axes = _axes(fields)
    record = np.dtype(
        {
            "names": list("xyz"),
            "formats": [fields[axis].dtype for axis in axes],
            "offsets": [sum(field.size for field in fields[:axis]) for axis in axes],
            "itemsize": sum(field.size for field in fields),
        }
    )
    start = file.tell()
    if file.seek(0, 2) - start < count * record.itemsize:
        raise truncated(count)
    records = np.memmap(file, record, "r", start, count)
    return _stack([records[axis] for axis in "xyz"])


def _read_compressed(file: BinaryIO, fields: list[_Field], count: int) -> Floats:
    """LZF over one array a field."""
    axes, data = _axes(fields), file.read()
    packed, size = struct.unpack_from("<II", data.ljust(8, b"\0"))
    fields = [field._replace(repeats=0) if field.name == "_" else field for field in fields]  # padding is not stored
    if size != count * sum(field.size for field in fields) or not size / _MAX_LZF_RATIO <= packed <= len(data) - 8:
        raise truncated(count)
    data = require("lzf", "clouds").decompress(data[8 : 8 + packed], size)
    if data is None or len(data) != size:
        raise truncated(count)
    return _stack([np.frombuffer(data, fields[a].dtype, count, count * sum(f.size for f in fields[:a])) for a in axes])


def _stack(columns: list[np.ndarray]) -> Floats:
    xyz = np.empty((len(columns[0]), 3))
    with np.errstate(invalid="ignore"):
        xyz[:, 0], xyz[:, 1], xyz[:, 2] = columns
    return xyz
