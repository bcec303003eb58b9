"""Zones from QGroundControl geofences, GeoJSON and KML."""

import logging
import math
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import shapely
from shapely.geometry import shape as from_geojson

from uav_planner.arrays import Floats, number, table
from uav_planner.errors import InvalidInput
from uav_planner.io.frame import WGS84, Frame, Projection, parse_crs
from uav_planner.io.items import FenceCircle, parse_fence
from uav_planner.io.reading import MEGABYTE, limited, read_json, reading, typed_number

MAX_MEGABYTES = 32
ARC_TOLERANCE = 0.02  # metres by which a polygon may differ from the circle that it stands for, on the safe side
_LONGEST_EDGE = 0.05  # degrees
_FAULTS = (LookupError, TypeError, AttributeError, OverflowError, shapely.errors.ShapelyError)
_ARCHIVE_FAULTS = (ElementTree.ParseError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


class _Shape(NamedTuple):
    geometry: Any  # one point, line or polygon; x is the longitude
    radius: float = 0.0
    keep: str | None = None


def read_zones(path: Path, frame: Frame, keep: str | None, buffer: float = 0.0) -> list[tuple[Any, str]]:
    """Shapely areas in the world frame, each with "in" or "out". Every shape is first widened by `buffer` metres."""
    suffix = path.suffix.lower()
    with reading(path, "a .plan, GeoJSON or KML file", *_FAULTS, *_ARCHIVE_FAULTS):
        if suffix == ".plan":
            return _fence(read_json(path, MAX_MEGABYTES), path, frame, keep, buffer)
        if suffix not in (".geojson", ".json", ".kml", ".kmz"):
            raise InvalidInput("this kind of zone file is unknown; convert it to .geojson, .kml, .kmz or .plan")
        if keep is None:
            raise InvalidInput("the file does not say which side is allowed; give {file: ..., keep: out} or keep: in")
        if suffix in (".kml", ".kmz"):
            shapes, crs = list(_kml_shapes(path)), WGS84
        else:
            document = read_json(path, MAX_MEGABYTES)
            shapes, crs = list(_geojson_shapes(document)), _geojson_crs(document)
        shapes = [shape._replace(keep=keep) for shape in _with_area(shapes, keep, buffer)]
        return [(shapely.union_all(_areas(shapes, crs, path, frame, buffer)), keep)]


def _with_area(shapes: list[_Shape], keep: str, buffer: float) -> list[_Shape]:
    """Pins beside polygons are labels. A line to keep out of, such as a power line, is never dropped."""
    kept = []
    for shape in shapes:
        if shape.geometry.geom_type == "LineString" and not buffer:
            if shape.geometry.is_ring:
                shape = _Shape(shapely.Polygon(shape.geometry.coords))
            elif keep == "out":
                raise InvalidInput("it holds a line, which has no area; give 'buffer' in metres, or remove the line")
        if shape.geometry.geom_type == "Polygon" or shape.radius or buffer:
            kept.append(shape)
    if not kept:
        raise InvalidInput("it holds no polygon; draw one, or give 'buffer' in metres to widen its points and lines")
    return kept


def _fence(document: Any, path: Path, frame: Frame, keep: str | None, buffer: float) -> list[tuple[Any, str]]:
    """One zone a shape: as in PX4, the vehicle must be inside every inclusion shape at once."""
    if document["geoFence"].get("polygon"):
        raise InvalidInput("its geofence is of version 1; open the plan in QGroundControl and save it again")
    shapes = [
        _Shape(shapely.Point(part.lon, part.lat), part.radius, "in" if part.inclusion else "out")
        if isinstance(part, FenceCircle)
        else _Shape(shapely.Polygon([corner[::-1] for corner in part.corners]), 0.0, "in" if part.inclusion else "out")
        for part in parse_fence(document["geoFence"])
    ]
    if not shapes:
        logging.getLogger("uav_planner").warning("%s has an empty geofence, so it adds no zone", path)
        return []
    if buffer or any(keep not in (None, shape.keep) for shape in shapes):
        raise InvalidInput("a geofence states its own sides and sizes; remove 'keep' and 'buffer'")
    zones = [(area, str(shape.keep)) for area, shape in zip(_areas(shapes, WGS84, path, frame), shapes, strict=True)]
    inside = [area for area, side in zones if side == "in"]
    if inside and not shapely.intersection_all(inside).area:
        raise InvalidInput("PX4 must stay inside every inclusion shape, and these share no area; keep just one")
    return zones


def _areas(shapes: list[_Shape], crs_name: str, path: Path, frame: Frame, buffer: float = 0.0) -> list[Any]:
    crs = parse_crs(crs_name)
    corners = table(shapely.get_coordinates([shape.geometry for shape in shapes]), 2, "a shape")
    if crs.is_geographic and (np.abs(corners) > [360, 90]).any():
        raise InvalidInput("its coordinates are not longitude, latitude; are they swapped, or in a projected CRS?")
    projection = frame.place(crs, corners[:, 0], corners[:, 1], path.name)
    areas = []
    for index, (geometry, radius, keep) in enumerate(shapes, 1):
        if not geometry.is_valid:
            cause = shapely.is_valid_reason(geometry)
            raise InvalidInput(f"shape {index} is no proper outline ({cause}); redraw it without crossing itself")
        area = _to_world(geometry.segmentize(_LONGEST_EDGE) if crs.is_geographic else geometry, projection, keep)
        areas.append(_widened(area, radius + buffer, keep) if radius + buffer else area)
    return areas


def _to_world(geometry: Any, projection: Projection, keep: str | None) -> Any:
    """An edge that is straight in degrees bows in the world frame; the outline moves to the safe side by as much."""

    def project(xy: Floats) -> Floats:
        return table(np.column_stack(projection(xy[:, 0], xy[:, 1])), 2, "a shape, seen from the origin,")

    area, bow = shapely.transform(geometry, project), 0.0
    for ring in shapely.get_rings(geometry):
        own = shapely.get_coordinates(ring)
        ends, middles = project(own), project((own[1:] + own[:-1]) / 2)
        bow = max(bow, np.linalg.norm(middles - (ends[1:] + ends[:-1]) / 2, axis=1).max())
    return area.buffer(bow if keep == "out" else -bow, join_style="mitre") if bow > 1e-3 else area


def _widened(geometry: Any, radius: float, keep: str | None) -> Any:
    """Arcs become chords: outside the true arc to keep out of, inside it to keep in."""
    steps = math.ceil(np.clip(math.pi / 4 * math.sqrt(radius / (2 * ARC_TOLERANCE)), 8, 256))  # in a quarter turn
    step = math.pi / 2 / steps * (1 if geometry.geom_type == "Point" else 1.5)  # GEOS rounds the count at a corner
    return geometry.buffer(radius / math.cos(step / 2) if keep == "out" else radius, quad_segs=steps)


def _geojson_shapes(node: Any, radius: float = 0.0) -> Iterator[_Shape]:
    kind = str(node.get("type", "")).lower() if isinstance(node, dict) else None
    if kind in ("featurecollection", "geometrycollection"):
        for member in node["features" if kind == "featurecollection" else "geometries"]:
            yield from _geojson_shapes(member, radius)
    elif kind == "feature":
        properties = {key.lower(): value for key, value in (node.get("properties") or {}).items()}
        if node["geometry"] is not None:  # web maps save a circle as a point with a radius
            is_circle = node["geometry"]["type"] in ("Point", "MultiPoint") and properties.get("radius") is not None
            radius = typed_number(properties["radius"], "a point's radius", 0) if is_circle else 0.0
            yield from _geojson_shapes(node["geometry"], radius)
    elif kind:
        with np.errstate(invalid="ignore"):
            parts = shapely.get_parts(from_geojson(node))
        yield from (_Shape(shapely.force_2d(part), radius) for part in parts if not part.is_empty)
    else:
        raise InvalidInput("this is not GeoJSON: an object has no 'type'; export it again as GeoJSON")


def _geojson_crs(document: Any) -> str:
    """The standard has dropped `crs`, but GDAL and QGIS still write it for projected layers."""
    return document["crs"]["properties"]["name"] if document.get("crs") else WGS84


class _PlainXml(ElementTree.TreeBuilder):
    def doctype(self, *_: object) -> None:
        raise InvalidInput("KML has no DOCTYPE; remove that line")  # its entities could expand without end


def _kml_shapes(path: Path) -> Iterator[_Shape]:
    for text in _kml_documents(limited(path, MAX_MEGABYTES)):
        root = ElementTree.fromstring(text.lstrip(), ElementTree.XMLParser(target=_PlainXml()))
        if root.find(".//{*}NetworkLink") is not None:
            raise InvalidInput("it links to other files, whose zones would be missed; save the shapes in one file")
        for polygon in root.iterfind(".//{*}Polygon"):
            (outline,) = polygon.iterfind("{*}outerBoundaryIs//{*}coordinates")
            holes = [_kml_corners(ring) for ring in polygon.iterfind("{*}innerBoundaryIs//{*}coordinates")]
            yield _Shape(shapely.Polygon(_kml_corners(outline), holes))
        for parent in ("LineString", "Placemark/{*}LinearRing", "MultiGeometry/{*}LinearRing", "Point"):
            for element in root.iterfind(f".//{{*}}{parent}/{{*}}coordinates"):
                corners = _kml_corners(element)
                yield _Shape(shapely.LineString(corners) if len(corners) > 1 else shapely.Point(corners[0]))


def _kml_documents(path: Path) -> list[bytes]:
    if path.suffix.lower() == ".kml":
        return [path.read_bytes()]
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if member.filename.lower().endswith(".kml")]
        if sum(member.file_size for member in members) > MAX_MEGABYTES * MEGABYTE:
            raise InvalidInput(f"unpacked, it is larger than {MAX_MEGABYTES} MB; crop it to the mission's area")
        return [archive.read(member) for member in members]


def _kml_corners(element: ElementTree.Element) -> list[tuple[float, ...]]:
    """Tuples of lon,lat[,alt], parted by spaces; Google Earth also takes spaces round the commas."""
    tuples = [text.split(",") for text in ",".join(part.strip() for part in (element.text or "").split(",")).split()]
    if not tuples or any(len(values) not in (2, 3) for values in tuples):
        raise InvalidInput("a shape's coordinates are not lon,lat or lon,lat,alt parted by spaces; export it again")
    return [tuple(number(float(value), "a coordinate") for value in values[:2]) for values in tuples]
