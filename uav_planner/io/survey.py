"""LAS and LAZ surveys, read in chunks."""

import math
import struct
from pathlib import Path
from typing import Any

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.errors import InvalidInput
from uav_planner.extras import require
from uav_planner.io.frame import METRES, height_unit, parse_crs
from uav_planner.io.records import check_count, truncated

_CHUNK_BYTES = 16_000_000
_WKT_RECORD = 2112
_PROJECTED_CRS, _LINEAR_UNIT, _VERTICAL_CRS, _VERTICAL_UNIT = 3072, 3076, 4096, 4099  # GeoTIFF keys
_USER_DEFINED = 32767
_EPSG_UNITS = {9001: METRES["m"], 9002: METRES["ft"], 9003: METRES["us-ft"]}
_GIVE_CRS = "give the layer as {file: ..., crs: 'EPSG:...'}"


def read_survey(path: Path, z_unit: str | None, crs: Any) -> tuple[Floats, Any, float]:
    """The points as stored, their CRS, and metres per unit of height."""
    laspy, lazrs = require("laspy", "clouds"), require("lazrs", "clouds")
    _check_header(path)
    try:
        with laspy.open(path, laz_backend=laspy.LazBackend.Lazrs) as survey:
            header = survey.header
            count = check_count(header.point_count)
            keys = {key.id: key.value_offset for vlr in header.vlrs.get("GeoKeyDirectoryVlr") for key in vlr.geo_keys}
            crs = crs or _stated_crs(header, keys)
            unit = height_unit(crs, z_unit, None if z_unit else _stated_height_unit(keys))
            xyz, done = np.empty((count, 3)), 0
            for chunk in survey.chunk_iterator(_CHUNK_BYTES // header.point_format.size):
                xyz[done : done + len(chunk)] = np.column_stack([chunk.x, chunk.y, chunk.z])
                done += len(chunk)
    except (laspy.LaspyException, lazrs.LazrsError, struct.error, OverflowError) as error:
        raise ValueError(str(error)) from None
    if done != count:
        raise truncated(count)
    if not np.isfinite([header.scales, header.offsets]).all() or not header.scales.all():
        raise InvalidInput("its header has no usable scale; export it again")
    return xyz, crs, unit


def _check_header(path: Path) -> None:
    """laspy trusts the counts of records, and would spend minutes and gigabytes on a damaged one."""
    with path.open("rb") as file:
        header = file.read(247).ljust(247, b"\0")
    signature, minor, start, records, extended = struct.unpack("<4s21xB70xII139xI", header)
    if signature != b"LASF":
        raise InvalidInput("this is no LAS or LAZ file; give it the suffix of its real format")
    if max(start, 54 * records, 60 * extended * (minor >= 4)) > path.stat().st_size:
        raise InvalidInput("its header is damaged or the file cut short; copy or export it again")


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
