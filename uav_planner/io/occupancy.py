"""map_server maps, and the rule that turns OccupancyGrid values into solid cells."""

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from uav_planner.arrays import Array, unknown_name
from uav_planner.errors import InvalidInput
from uav_planner.io.document import Section, numbers, read_yaml
from uav_planner.io.reading import reading
from uav_planner.world import Lattice, Occupancy
from uav_planner.world.layers import MAX_CELLS

UNKNOWN_RULES = ("blocked", "free")
FREE, OCCUPIED, UNKNOWN = 0, 100, -1
UNKNOWN_GREY = 205  # what map savers write for unknown
_KEYS = ("image", "resolution", "origin", "negate", "occupied_thresh", "free_thresh", "mode")


def blocked_cells(values: ArrayLike, threshold: float = 1, unknown: str = "blocked") -> Array:
    """Which OccupancyGrid values are solid: those from `threshold` up. Any outside 0 to 100 is unknown."""
    if unknown not in UNKNOWN_RULES:
        raise unknown_name("rule for unknown cells", unknown, UNKNOWN_RULES)
    cells = np.asarray(values)
    known = (cells >= FREE) & (cells <= OCCUPIED)
    return (cells >= threshold) | ~known if unknown == "blocked" else (cells >= threshold) & known


def read_occupancy(path: Path, height: float = math.inf, unknown: str = "blocked", threshold: float = 1) -> Occupancy:
    values, lattice = read_map(path)
    return Occupancy(blocked_cells(values, threshold, unknown), lattice, height)


def read_map(path: Path) -> tuple[Array, Lattice]:
    """A map's cells as an OccupancyGrid holds them: 0 to 100 or -1, with row 0 at the origin."""
    with reading(path, "a map_server YAML file"):
        document = read_yaml(path) if path.suffix.lower() not in (".pgm", ".png", ".bmp") else None
        if not isinstance(document, dict):
            raise InvalidInput("this is no map_server YAML file; give the one that names the image and its resolution")
        meta = Section({key: document.get(key) for key in _KEYS}, "the map", _KEYS)  # other tools add their own keys
        x, y, yaw = numbers(meta["origin"], 3, "the map's origin")
        lattice = Lattice(meta.number("resolution"), (x, y), yaw)
        values = _read_image(meta.file(path.parent, "image"), _values_by_grey(meta))
    return values[::-1], lattice


def _values_by_grey(meta: Section) -> Array:
    grey = np.arange(256)
    mode = meta.choice("mode", ("trinary", "scale", "raw"), "trinary")
    if mode == "raw":
        return np.where(grey <= OCCUPIED, grey, UNKNOWN).astype(np.int8)
    free, occupied = meta.number("free_thresh", 0, 1), meta.number("occupied_thresh", 0, 1)
    if free > occupied:
        raise InvalidInput(f"free_thresh {free:g} is above occupied_thresh {occupied:g}; swap them")
    likelihood = grey / 255 if meta["negate"] and meta.flag("negate", False) else 1 - grey / 255
    if mode == "scale":
        values = np.ceil(OCCUPIED * np.clip((likelihood - free) / max(occupied - free, 1e-9), 0, 1))
    else:
        values = np.select([likelihood >= occupied, likelihood < free], [OCCUPIED, FREE], UNKNOWN)
    if values[UNKNOWN_GREY] == FREE:
        values[UNKNOWN_GREY] = UNKNOWN
    return values.astype(np.int8)


def _read_image(path: Path, by_grey: Array) -> Array:
    from PIL import Image

    with reading(path, "a PGM, PNG or BMP image", SyntaxError, Image.DecompressionBombError), warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        with Image.open(path) as image:
            if image.width * image.height > MAX_CELLS:
                raise InvalidInput(f"{image.width} x {image.height} is more than {MAX_CELLS:,} cells; crop the map")
            values = _pixel_values(image, by_grey)
            if "A" in image.getbands() or "transparency" in image.info:
                values[np.asarray(image.convert("RGBA").getchannel("A")) < 255] = UNKNOWN
            return values


def _pixel_values(image: Any, by_grey: Array) -> Array:
    if image.mode == "F":
        raise InvalidInput("the image holds floating-point values; save it with 8 or 16 bits a pixel")
    if image.mode.startswith("I"):
        return by_grey[np.clip(np.asarray(image), 0, 65535) >> 8]
    if image.mode in ("1", "L", "LA"):
        return by_grey[np.asarray(image.convert("L"))]
    # Releases of map_server differ: some take a colour's luminance, some its mean. The less free reading counts.
    colour = image.convert("RGBA").convert("RGB")
    luminance, mean = (by_grey[np.asarray(colour.convert("L", mix))] for mix in (None, (1 / 3, 1 / 3, 1 / 3, 0)))
    highest = np.maximum(luminance, mean)
    return np.where(highest > FREE, highest, np.minimum(luminance, mean))
