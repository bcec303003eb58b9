"""The `world` section of a mission file: reads each layer's options and hands its file to the right reader."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from uav_planner.arrays import Array, Floats
from uav_planner.errors import InvalidInput
from uav_planner.io.document import Section, as_list, numbers
from uav_planner.io.elevation import Raster, read_elevation
from uav_planner.io.frame import MAX_RANGE, METRES, WGS84, Frame, lat_lon, parse_crs
from uav_planner.io.occupancy import UNKNOWN_RULES, read_occupancy
from uav_planner.world import Agl, Bounds, Boxes, Occupancy, Origin, Points, World, Zone

MAX_LAYERS = 256  # files of each kind


class Site:
    """Every layer, in one frame. Rasters wait for `world`, because the stops decide how much of them is read."""

    def __init__(self, value: Any, folder: Path) -> None:
        readers = {
            "elevation": self._add_elevation,
            "occupancy": self._add_occupancy,
            "points": self._add_points,
            "cylinders": self._add_cylinders,
            "zones": self._add_zone,
        }
        section = Section(value, "world", ("bounds", "origin", *readers))
        self.folder = folder
        self.frame = Frame(_origin(section["origin"]) if "origin" in section else None)
        self.bounds = _bounds(section["bounds"]) if "bounds" in section else None
        self.rasters: list[Raster] = []
        self._occupancy: list[Occupancy] = []
        self._clouds: list[Points | Boxes] = []
        self._cylinders: list[Floats] = [np.empty((0, 4))]
        self._zones: list[Zone] = []
        for kind in section.values:  # in the file's order: the first georeferenced layer sets the origin
            entries = as_list(section[kind]) if kind in readers else []
            if (
                sum(isinstance(entry, str) or (isinstance(entry, dict) and "file" in entry) for entry in entries)
                > MAX_LAYERS
            ):
                raise InvalidInput(f"{kind} names more than {MAX_LAYERS} files; merge them, or name only those needed")
            for index, entry in enumerate(entries, 1):
                name = f"{kind} entry {index}" if len(entries) > 1 else kind
                readers[kind]({"file": entry} if isinstance(entry, str) else entry, name)
        self.frame.refuse_strays()

    def on_rasters(self, xy: Floats) -> Array:
        return np.any([raster.covers(xy) for raster in self.rasters], axis=0)

    def world(self, stops: Floats, room: float) -> World:
        """The world, with the elevation that a flight between the (n, 2) `stops` can use and `room` metres more."""
        area = None
        if self.bounds:
            (west, south, _), (east, north, _) = self.bounds.min, self.bounds.max
            area = np.array([[west, south], [west, north], [east, south], [east, north]])
        elevation = read_elevation(self.rasters, area, stops, room) if self.rasters else []
        if self.rasters and not elevation:
            raise InvalidInput("the elevation has no data where the mission is; check the bounds, stops and nodata")
        return World(
            bounds=self.bounds,
            origin=self.frame.origin,
            elevation=elevation,
            occupancy=self._occupancy,
            points=[cloud for cloud in self._clouds if isinstance(cloud, Points)],
            boxes=[cloud for cloud in self._clouds if isinstance(cloud, Boxes)],
            zones=self._zones,
            cylinders=np.vstack(self._cylinders),
        )

    def _add_elevation(self, entry: Any, name: str) -> None:
        layer = Section(entry, name, ("file", "z_unit", "crs", "nodata", "resolution"))
        raster = Raster(
            layer.file(self.folder),
            self.frame,
            layer.choice("z_unit", METRES),
            parse_crs(layer.get("crs")),
            layer.optional("nodata", None, -math.inf, math.inf),
            layer.optional("resolution", None, 1e-4, 1e5),
        )
        self.rasters.append(raster)

    def _add_occupancy(self, entry: Any, name: str) -> None:
        layer = Section(entry, name, ("file", "height", "unknown", "threshold"))
        height = layer.optional("height", math.inf, 0, math.inf)
        unknown, threshold = layer.choice("unknown", UNKNOWN_RULES, "blocked"), layer.optional("threshold", 1, 1, 100)
        self._occupancy.append(read_occupancy(layer.file(self.folder), height, unknown, threshold))

    def _add_points(self, entry: Any, name: str) -> None:
        from uav_planner.io.clouds import SURVEYS, read_cloud
        from uav_planner.io.octomap import read_octomap

        layer = Section(entry, name, ("file", "voxel", "solid_below", "z_unit", "crs", "unknown"))
        path, voxel = layer.file(self.folder), layer.optional("voxel", None, 1e-3, 1e4)
        if path.suffix.lower() == ".bt":
            layer = Section(entry, f"{name} (an OctoMap)", ("file", "unknown"))
            self._clouds.append(read_octomap(path, layer.choice("unknown", UNKNOWN_RULES, "blocked")))
        elif "unknown" in layer:
            raise InvalidInput(f"{name}: only an OctoMap tells unknown space from free; remove 'unknown'")
        else:
            solid_below = layer.flag("solid_below", path.suffix.lower() in SURVEYS)
            xyz = read_cloud(path, self.frame, layer.choice("z_unit", METRES), parse_crs(layer.get("crs")))
            self._clouds.append(Points(xyz, voxel, solid_below))

    def _add_cylinders(self, entry: Any, name: str) -> None:
        if isinstance(entry, dict) and "file" in entry:
            from uav_planner.io.cylinders import read_cylinders

            layer = Section(entry, name, ("file", "crs"))
            self._cylinders.append(read_cylinders(layer.file(self.folder), self.frame, parse_crs(layer.get("crs"))))
        else:
            cylinder = Section(entry, name, ("x", "y", "lat", "lon", "radius", "height"))
            size = cylinder.number("radius", 1e-6), cylinder.number("height", 1e-6)
            self._cylinders.append(np.array([[*self.position(cylinder, is_layer=True), *size]]))

    def _add_zone(self, entry: Any, name: str) -> None:
        layer = Section(entry, name, ("polygon", "file", "floor", "ceiling", "keep", "buffer"))
        floor, ceiling = self._level(layer, "floor", -math.inf), self._level(layer, "ceiling", math.inf)
        keep = layer.choice("keep", ("out", "in"))
        if layer.one_of("polygon", "file") == "file":
            from uav_planner.io.zones import read_zones

            shapes = read_zones(layer.file(self.folder), self.frame, keep, layer.optional("buffer", 0.0, 0, 1e5))
        elif "buffer" in layer:
            raise InvalidInput(f"{name}: 'buffer' widens the shapes of a file; remove it, and move the corners")
        else:
            shapes = [([self._corner(corner, f"a corner of {name}") for corner in as_list(layer["polygon"])], keep)]
        try:
            self._zones += [Zone(shape, floor, ceiling, "in" if side == "in" else "out") for shape, side in shapes]
        except InvalidInput as error:
            raise InvalidInput(f"{name}: {error}") from None

    def _corner(self, corner: Any, name: str) -> tuple[float, ...]:
        if isinstance(corner, dict):
            return self.position(Section(corner, name, ("x", "y", "lat", "lon")), is_layer=True)
        return numbers(corner, 2, name)

    def _level(self, zone: Section, key: str, default: float) -> float | Agl:
        if not isinstance(zone.get(key), dict):
            return zone.optional(key, default, -math.inf, math.inf)
        level = Section(zone[key], f"the {key} of {zone.name}", ("z", "agl", "amsl"))
        kind = level.one_of("z", "agl", "amsl")
        if kind == "agl":
            return Agl(level.number(kind))
        return self.frame.from_amsl(level.number(kind), level.name) if kind == "amsl" else level.number(kind)

    def position(self, place: Section, is_layer: bool = False) -> tuple[float, float]:
        """The x and y of anything that has `x` and `y`, or `lat` and `lon`."""
        if "lat" not in place and "lon" not in place:
            return place.number("x"), place.number("y")
        if "x" in place or "y" in place:
            raise InvalidInput(f"{place.name} mixes x, y with lat, lon; give one pair")
        lat, lon = lat_lon(place)
        if is_layer and self.frame.origin is None:
            self.frame.place(parse_crs(WGS84), lon, lat, place.name)
        x, y = self.frame.locate(lat, lon, place.name)
        if is_layer and (distance := math.hypot(x, y)) > MAX_RANGE:
            raise InvalidInput(f"{place.name} is {distance / 1000:,.0f} km from the origin; check its lat and lon")
        return x, y


def _origin(value: Any) -> Origin:
    origin = Section(value, "origin", ("lat", "lon", "amsl"))
    return Origin(*lat_lon(origin), origin.optional("amsl", 0.0))


def _bounds(value: Any) -> Bounds:
    bounds = Section(value, "bounds", ("min", "max"))
    return Bounds(numbers(bounds["min"], 3, "min of bounds"), numbers(bounds["max"], 3, "max of bounds"))
