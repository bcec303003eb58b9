"""Saving a plan, in the format that the file's suffix names."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

import numpy as np

from uav_planner.arrays import unknown_name
from uav_planner.errors import InvalidInput
from uav_planner.extras import require
from uav_planner.io.autopilot import autopilot_mission, check_exportable
from uav_planner.io.files import write_atomically
from uav_planner.io.items import plan_text, waypoints_text
from uav_planner.io.judge import georeference
from uav_planner.io.record import SPEED, VERSION, plan_record, stop_names, to_json
from uav_planner.limits import TRACKING_ERROR
from uav_planner.result import Plan
from uav_planner.world import World

if TYPE_CHECKING:
    from uav_planner.planner import Planner

AUTOPILOT_SUFFIXES = (".plan", ".waypoints")
SUFFIXES = (".json", ".csv", ".geojson", ".kml", *AUTOPILOT_SUFFIXES, ".png", ".html")


def check_format(path: str | os.PathLike[str], world: World, *, amsl: bool = False) -> str:
    """Refuse a format that is unknown, not installed or not possible in this world. Returns the suffix."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InvalidInput(f"{path}: {unknown_name('suffix', suffix, SUFFIXES)}")
    if suffix in AUTOPILOT_SUFFIXES:
        check_exportable(world, amsl)
    elif suffix in (".geojson", ".kml"):
        georeference(world, f"a {suffix} file")
    elif suffix in (".png", ".html"):
        require("matplotlib", "plot")
    return suffix


def render(
    path: str | os.PathLike[str],
    plan: Plan,
    planner: "Planner",
    *,
    title: str = "",
    speed: float | None = None,
    amsl: bool = False,
    least_margin: float = TRACKING_ERROR,
) -> tuple[bytes | str, tuple[str, ...]]:
    """The content that `export` writes, and its warnings."""
    world, suffix = planner.world, check_format(path, planner.world, amsl=amsl)
    title = "".join(filter(str.isprintable, title))
    if suffix in AUTOPILOT_SUFFIXES:
        if planner.limits.margin < least_margin:
            raise InvalidInput(
                f"an autopilot mission needs room for tracking error; plan with Limits(margin={least_margin:g}), "
                "or pass a smaller least_margin"
            )
        mission = autopilot_mission(plan, planner, amsl=amsl, speed=speed)
        if suffix == ".plan":
            return plan_text(mission, speed or SPEED), mission.warnings
        unfenced = ("a .waypoints file holds no geofence; a .plan does",) if mission.fence else ()
        return waypoints_text(mission), mission.warnings + unfenced
    if suffix == ".json":
        return to_json(plan_record(plan, world, planner.limits, speed or SPEED)), ()
    if suffix == ".png":
        from uav_planner.io.picture import png

        return png(plan, planner, title), ()
    if suffix == ".html":
        from uav_planner.io.report import report

        return report(plan, planner, title, speed or SPEED), ()
    return {".csv": _csv, ".geojson": _geojson, ".kml": _kml}[suffix](plan, world, title), ()


def export(path: str | os.PathLike[str], plan: Plan, planner: "Planner", **options: Any) -> tuple[str, ...]:
    """Save `plan`, which `planner` made, and return any warnings. The options are those of `render`.

    `title` names the plan. `speed` (m/s) sets the flight time, and the speed of an autopilot mission. With `amsl`
    that mission's heights are above sea level, not above home. It is refused with a margin under `least_margin`.
    """
    content, warnings = render(path, plan, planner, **options)
    write_atomically(path, content)
    return warnings


def _csv(plan: Plan, world: World, title: str) -> str:
    points, stops = plan.waypoints, dict(plan.stops)
    columns: dict[str, Any] = dict(zip("xyz", points.T.tolist(), strict=True))
    if world.origin:
        columns.update(zip(("lat", "lon", "amsl"), world.origin.to_geo(points).T.tolist(), strict=True))
    if world.has_ground:
        columns["agl"] = np.round(points[:, 2] - world.ground(points), 3).tolist()
    for name in ("yaw_deg", "hold_s"):
        columns[name] = [getattr(stops.get(row), name, None) for row in range(len(points))]
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows)


def _lon_lat_amsl(plan: Plan, world: World) -> list[list[float]]:
    return list(georeference(world, "this file").to_geo(plan.waypoints)[:, [1, 0, 2]].tolist())


def _geojson(plan: Plan, world: World, title: str) -> str:
    def feature(kind: str, coordinates: Any, **properties: Any) -> dict[str, Any]:
        return {"type": "Feature", "geometry": {"type": kind, "coordinates": coordinates}, "properties": properties}

    line = _lon_lat_amsl(plan, world)
    figures = {name: value for name, value in asdict(plan.figures).items() if name != "min_clearance_at"}
    features = [
        feature("LineString", line, name=title or "path", version=VERSION, heights="amsl", cost=plan.cost, **figures),
        *(
            feature("Point", line[row], name=name, yaw_deg=stop.yaw_deg, hold_s=stop.hold_s)
            for name, (row, stop) in zip(stop_names(plan), plan.stops, strict=True)
        ),
    ]
    return to_json({"type": "FeatureCollection", "features": features})


def _kml(plan: Plan, world: World, title: str) -> str:
    def add(parent: ElementTree.Element, tag: str, **children: str) -> ElementTree.Element:
        element = ElementTree.SubElement(parent, tag)
        for name, text in children.items():
            ElementTree.SubElement(element, name).text = text
        return element

    line = [f"{lon:.9f},{lat:.9f},{amsl:.3f}" for lon, lat, amsl in _lon_lat_amsl(plan, world)]
    mode = "absolute"
    if world.has_ground and not world.elevation:  # a flat world's heights mean the same over the viewer's terrain
        mode = "relativeToGround"
        line = [f"{text.rsplit(',', 1)[0]},{z:.3f}" for text, z in zip(line, plan.waypoints[:, 2], strict=True)]
    root = ElementTree.Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = add(root, "Document", name=title or "path")
    track = add(document, "Placemark", name="path")
    add(add(track, "Style"), "LineStyle", color="ff1b3ce6", width="3")
    add(track, "LineString", altitudeMode=mode, coordinates=" ".join(line))
    for name, (row, _) in zip(stop_names(plan), plan.stops, strict=True):
        add(add(document, "Placemark", name=name), "Point", altitudeMode=mode, coordinates=line[row])
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"
