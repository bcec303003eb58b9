"""LAS and LAZ surveys, read in chunks."""

import contextlib
import math
import struct
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from uav_planner.arrays import Floats, table
from uav_planner.errors import InvalidInput
from uav_planner.extras import require
from uav_planner.io.frame import METRES, height_unit, parse_crs
from uav_planner.io.records import check_count, truncated

_CHUNK_BYTES = 16_000_000
_COMPRESSED = 0x80  # a bit of the point format
_LAYERED = {6: (9, 30), 7: (10, 36), 8: (11, 38), 9: (10, 59), 10: (12, 67)}  # point format: LAZ layers, bytes
_WKT_RECORD = 2112
_PROJECTED_CRS, _LINEAR_UNIT, _VERTICAL_CRS, _VERTICAL_UNIT = 3072, 3076, 4096, 4099  # GeoTIFF keys
_USER_DEFINED = 32767
_EPSG_UNITS = {9001: METRES["m"], 9002: METRES["ft"], 9003: METRES["us-ft"]}
_GIVE_CRS = "give the layer as {file: ..., crs: 'EPSG:...'}"


def read_survey(path: Path, z_unit: str | None, crs: Any) -> tuple[Floats, Any, float]:
    """The points as stored, their CRS, and metres per unit of height."""
    laspy, lazrs = require("laspy", "clouds"), require("lazrs", "clouds")
    _check_counts(path)
    only_xyz = laspy.DecompressionSelection.base().decompress_z()
    try:
        with laspy.open(path, laz_backend=laspy.LazBackend.Lazrs, decompression_selection=only_xyz) as survey:
            header = survey.header
            count = check_count(header.point_count)
            table([header.scales, header.offsets], 3, "its header")
            keys = {key.id: key.value_offset for vlr in header.vlrs.get("GeoKeyDirectoryVlr") for key in vlr.geo_keys}
            crs = crs or _stated_crs(header, keys)
            unit = height_unit(crs, z_unit, None if z_unit else _stated_height_unit(keys))
            xyz, done = np.empty((count, 3)), 0
            for chunk in survey.chunk_iterator(_CHUNK_BYTES // header.point_format.size):
                xyz[done : done + len(chunk)] = np.column_stack([chunk.x, chunk.y, chunk.z])
                done += len(chunk)
    except BaseException as error:  # a panic in lazrs has a class that cannot be imported, and is no Exception
        damage = (laspy.LaspyException, lazrs.LazrsError, struct.error, ArithmeticError)
        if isinstance(error, damage) or type(error).__name__ == "PanicException":
            raise ValueError(str(error)) from None
        raise
    if done != count:
        raise truncated(count)
    if not header.scales.all():
        raise InvalidInput("its header has a scale of 0; export it again")
    return xyz, crs, unit


def _check_counts(path: Path) -> None:
    """laspy and lazrs trust the counts in a file: a damaged one would take minutes, or abort the process."""
    with path.open("rb") as file:
        if file.read(4) != b"LASF":
            raise InvalidInput("this is no LAS or LAZ file; give it the suffix of its real format")
        with contextlib.suppress(struct.error):
            if _counts_fit(file, path.stat().st_size):
                return
    raise InvalidInput("the file is damaged or cut short; copy or export it again")


def _counts_fit(file: BinaryIO, size: int) -> bool:
    def read(layout: str, at: int) -> tuple[int, ...]:
        file.seek(at if 0 <= at <= size else size)
        return struct.unpack(layout, file.read(struct.calcsize(layout)))

    minor, points_at, records, point_format, point_size = read("<B70xIIBH", 25)
    if max(points_at, 54 * records, 60 * read("<I", 243)[0] if minor >= 4 else 0) > size:
        return False
    if not point_format & _COMPRESSED or (table_at := read("<q", points_at)[0]) == points_at:
        return True
    table_at = read("<q", size - 8)[0] if table_at == -1 else table_at
    (chunks,) = read("<I", table_at + 4)
    at = points_at + 8
    if layout := _LAYERED.get(point_format - _COMPRESSED):
        layers = layout[0] + point_size - layout[1]  # each extra byte is a layer too
        while at < table_at:  # a chunk is a raw point, a count, the size of each layer, and the layers
            at += point_size + 4
            at += 4 * layers + sum(read(f"<{layers}I", at))
    return 20 * chunks <= size and at <= table_at


def _stated_crs(header: Any, keys: dict[int, int]) -> Any:
    if not keys and all(vlr.record_id != _WKT_RECORD for vlr in [*header.vlrs, *(header.evlrs or ())]):
        return None
    pyproj = require("pyproj", "geo")
    try:
        crs = header.parse_crs()
    except pyproj.exceptions.CRSError:
        raise InvalidInput(f"its CRS cannot be read; {_GIVE_CRS}") from None
    if crs and crs.is_projected:
        unit = crs.axis_info[0].unit_conversion_factor
    elif keys.get(_PROJECTED_CRS) == _USER_DEFINED:
        raise InvalidInput(f"its CRS has no EPSG code; {_GIVE_CRS}")
    else:
        unit = 1.0
    if not math.isclose(_EPSG_UNITS.get(keys.get(_LINEAR_UNIT, 0), unit), unit, rel_tol=1e-4):
        raise InvalidInput(f"its horizontal unit is not that of its CRS; {_GIVE_CRS}")
    return crs


def _stated_height_unit(keys: dict[int, int]) -> float | None:
    if keys.get(_VERTICAL_UNIT) in _EPSG_UNITS:
        return _EPSG_UNITS[keys[_VERTICAL_UNIT]]
    try:
        vertical = parse_crs(f"EPSG:{keys[_VERTICAL_CRS]}")
    except (KeyError, InvalidInput):
        return None
    return height_unit(vertical, None) if vertical.is_vertical else None
