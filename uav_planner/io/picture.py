"""The picture of a plan: the map from above, the height profile, and the clearance along the way."""

import io
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps, patheffects
from matplotlib.cm import ScalarMappable
from matplotlib.collections import EllipseCollection
from matplotlib.colors import LightSource, LinearSegmentedColormap, ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch, Rectangle
from matplotlib.path import Path

from uav_planner.arrays import Floats
from uav_planner.io.record import stop_names
from uav_planner.io.scenery import View, along, cylinders_in, frame, solid_tops
from uav_planner.limits import DEFAULT_MAX_AGL
from uav_planner.result import Plan
from uav_planner.world import World

if TYPE_CHECKING:
    from uav_planner.planner import Planner

PATH, FLOWN, ALTERNATIVE, ZONE = "#e6431b", "#111111", "#f2a33c", "#8e44ad"
WALL, NEAR, EARTH, BAND, FLAT, UNKNOWN = "#46505c", "#cfd4da", "#cdbb9c", "#d9edf7", "#f6f4ec", "#b9bcc2"
TERRAIN = LinearSegmentedColormap.from_list("terrain", ["#9dbb8b", "#d6d6a3", "#cdb08a", "#f3eee8"])
SOLIDS = ListedColormap(colormaps["YlGnBu"](np.linspace(0.12, 0.92, 256)))
HALO = [patheffects.withStroke(linewidth=3.5, foreground="white")]


def png(plan: Plan, planner: "Planner", title: str = "", flown: Floats | None = None) -> bytes:
    return png_of(figure(plan, planner, title, flown))


def png_of(drawing: Figure) -> bytes:
    file = io.BytesIO()
    drawing.savefig(file, format="png", dpi=110)
    return file.getvalue()


def figure(plan: Plan, planner: "Planner", title: str = "", flown: Floats | None = None) -> Figure:
    """`flown` is (n, 3) positions of a vehicle, to draw beside the plan."""
    drawing = Figure(figsize=(14, 7.2), layout="constrained")
    axes = drawing.subplot_mosaic([["map", "height"], ["map", "clearance"]], gridspec_kw={"height_ratios": [3, 2]})
    heading = f"{plan.length_m:,.1f} m, {len(plan.waypoints)} waypoints"
    # A dollar sign would begin a formula.
    drawing.suptitle(f"{title[:80]}: {heading}".replace("$", r"\$") if title else heading, fontweight="bold")
    axes["clearance"].sharex(axes["height"])

    points, distance = along(plan.waypoints, 1200)
    _draw_map(axes["map"], plan, planner, flown)
    _draw_section(axes["height"], plan, planner, points, distance)
    _draw_clearance(axes["clearance"], plan, planner, points, distance)
    if flown is not None:
        from scipy.spatial import cKDTree

        beside = distance[cKDTree(points).query(flown)[1]]
        for name, values in (("height", flown[:, 2]), ("clearance", planner.clearance(flown))):
            axes[name].plot(beside, values, color=FLOWN, linewidth=0.9, zorder=6)
    for name in ("height", "clearance"):
        axes[name].spines[["top", "right"]].set_visible(False)
        _legend(axes[name], axes[name].get_legend_handles_labels()[0])
    return drawing


def _legend(axes: Any, handles: list[Any]) -> None:
    axes.legend(handles=handles, loc="lower left", bbox_to_anchor=(0, 1), ncol=5, frameon=False, fontsize=9)


def _draw_map(axes: Any, plan: Plan, planner: "Planner", flown: Floats | None) -> None:
    world, waypoints = planner.world, plan.waypoints
    shown = np.vstack([waypoints, *(other.waypoints for other in plan.alternatives)])
    view = frame(shown, planner.extent, planner.limits.clearance, 640)
    ground = world.ground(view.centres)
    axes.set_facecolor(FLAT if world.has_ground else "white")
    keys = _draw_terrain(axes, view, ground) if world.elevation else []
    keys += _draw_solids(axes, world, view, ground, waypoints[:, 2].max() + planner.limits.clearance)
    keys += _draw_zones(axes, world, view)
    if world.bounds:
        low, high = np.array([world.bounds.min[:2], world.bounds.max[:2]])
        axes.add_patch(Rectangle(low, *(high - low), fill=False, edgecolor=WALL, linestyle="--", linewidth=0.8))

    for index, other in enumerate(plan.alternatives):
        label = None if index else "alternatives"
        axes.plot(*other.waypoints[:, :2].T, color=ALTERNATIVE, linewidth=0.8, alpha=0.8, label=label, zorder=4)
    few = len(waypoints) <= 40
    line = {"color": PATH, "linewidth": 2 if few else 1.4, "zorder": 5}
    axes.plot(*waypoints[:, :2].T, path_effects=HALO if few else [], label="path", **line)
    if few:
        axes.plot(*waypoints[:, :2].T, "o", markersize=3.5, **line)
    if flown is not None:
        axes.plot(*flown[:, :2].T, color=FLOWN, linewidth=0.9, label="flown", zorder=6)
    _mark_stops(axes, plan, waypoints[:, :2])
    axes.set(xlim=view.extent[:2], ylim=view.extent[2:], aspect="equal", xlabel="x, east (m)", ylabel="y, north (m)")
    axes.ticklabel_format(useOffset=False, style="plain")
    _legend(axes, axes.get_legend_handles_labels()[0] + keys)


def _mark_stops(axes: Any, plan: Plan, places: Floats) -> None:
    labels: dict[tuple[float, ...], list[str]] = {}
    for name, (row, _) in zip(stop_names(plan), plan.stops, strict=True):
        axes.plot(*places[row], "o", color="white", markeredgecolor=FLOWN, markersize=7, zorder=7, clip_on=False)
        if len(plan.stops) <= 14 or not name.startswith("via"):
            labels.setdefault(tuple(places[row]), []).append(name)
    for place, names in labels.items():
        style = {"textcoords": "offset points", "ha": "center", "fontsize": 9, "path_effects": HALO, "zorder": 8}
        axes.annotate(", ".join(names), place, (0, 8), **style)


def _draw_terrain(axes: Any, view: View, ground: Floats) -> list[Any]:
    known = np.isfinite(ground)
    axes.set_facecolor(UNKNOWN)
    if known.any():
        heights = np.where(known, ground, ground[known].mean())
        scale = Normalize(ground[known].min(), max(ground[known].max(), ground[known].min() + 1))
        light = LightSource(315, 45).hillshade(heights[::-1], dx=view.step, dy=view.step, fraction=0.8)[::-1]
        image = TERRAIN(scale(heights))
        image[..., :3] *= 0.62 + 0.42 * light[..., None]
        image[..., 3] = known
        axes.imshow(image.clip(0, 1), extent=view.extent, origin="lower")
        _colour_bar(axes, TERRAIN, scale, "ground z (m)")
    return [] if known.all() else [Patch(color=UNKNOWN, label="no data")]


def _draw_solids(axes: Any, world: World, view: View, ground: Floats, below: float) -> list[Any]:
    tops, cylinders = solid_tops(world, view, ground, below), cylinders_in(world, view)
    heights = tops - np.nan_to_num(ground)
    x, y, radius, foot, top = cylinders.T
    finite = np.r_[heights[np.isfinite(heights)], top - foot]
    scale = Normalize(0, 1)
    if finite.size:
        least = min(finite.min(), 0) if world.has_ground else finite.min()
        scale = Normalize(least, max(finite.max(), least + 1))
        _colour_bar(axes, SOLIDS, scale, "obstacle height (m)" if world.has_ground else "obstacle top z (m)")
    image = SOLIDS(scale(np.nan_to_num(heights, posinf=0, neginf=0)))
    image[np.isposinf(heights)] = ListedColormap([WALL])(0)
    image[..., 3] = heights > -np.inf
    axes.imshow(image, extent=view.extent, origin="lower", interpolation="nearest", zorder=1)
    if len(cylinders):
        style = {"facecolors": SOLIDS(scale(top - foot)), "edgecolors": WALL, "linewidths": 0.5 if len(x) < 2000 else 0}
        size = np.maximum(2 * radius, 2 * view.step)
        discs = EllipseCollection(size, size, 0, units="xy", offsets=np.column_stack([x, y]), zorder=2, **style)
        discs.set_offset_transform(axes.transData)
        axes.add_collection(discs, autolim=False)
    return [Patch(color=WALL, label="no flying over")] if np.isposinf(heights).any() else []


def _colour_bar(axes: Any, colours: Any, scale: Normalize, label: str) -> None:
    place = axes.inset_axes([1.02, 0.53 if axes.child_axes else 0.0, 0.025, 0.47])
    bar = axes.figure.colorbar(ScalarMappable(scale, colours), cax=place)
    bar.set_label(label, fontsize=9)
    bar.ax.tick_params(labelsize=8)


def _draw_zones(axes: Any, world: World, view: View) -> list[Any]:
    if not world.zones:
        return []
    import shapely
    from shapely.geometry.polygon import orient

    window = shapely.box(*view.low, *view.high).buffer(10 * view.step)
    keys = {}
    for zone in world.zones:
        area = window - zone.polygon if zone.keep == "in" else window & zone.polygon
        parts = [orient(part) for part in shapely.get_parts(area) if part.geom_type == "Polygon" and part.area]
        if not parts:
            continue
        partial = zone.keep == "out" and (zone.floor, zone.ceiling) != (-np.inf, np.inf)
        style: dict[str, Any] = {"facecolor": ZONE + ("22" if partial else "55"), "edgecolor": ZONE}
        style["hatch"] = "//" if partial else None
        rings = [Path(shapely.get_coordinates(ring), closed=True) for ring in shapely.get_rings(parts)]
        axes.add_artist(PathPatch(Path.make_compound_path(*rings), zorder=3, **style))
        keys[partial] = Patch(label="zone, some heights" if partial else "zone", **style)
    return list(keys.values())


def _draw_section(axes: Any, plan: Plan, planner: "Planner", points: Floats, distance: Floats) -> None:
    """The vertical cut through the world that the path lies in."""
    world, limits, z = planner.world, planner.limits, points[:, 2]
    length = max(distance[-1], limits.clearance)
    at = np.linspace(0, length, 500)
    track = np.column_stack([np.interp(at, distance, points[:, axis]) for axis in (0, 1)])
    ground = world.ground(track)
    room = 0 if world.has_ground else 3 * limits.clearance + 1.5 * np.nan_to_num(plan.min_clearance_m, posinf=0)
    lowest = np.fmin.reduce(np.r_[ground, z.min() - room])
    span = max(z.max() - lowest, 3 * limits.clearance)
    bottom, top = lowest - 0.06 * span, z.max() + 0.35 * span

    floor, ceiling = np.full((2, len(at)), np.array([[bottom], [top]]))
    if world.has_ground:
        floor = ground + max(limits.min_agl or 0, limits.clearance)
        ceiling = ground + (DEFAULT_MAX_AGL if limits.max_agl is None else limits.max_agl)
    if world.bounds:
        floor, ceiling = np.maximum(floor, world.bounds.min[2]), np.minimum(ceiling, world.bounds.max[2])
    if np.fmax.reduce(ceiling) < top + span:
        top = max(top, np.fmax.reduce(ceiling) + 0.05 * span)
    if world.has_ground or world.bounds:
        axes.fill_between(at, floor, ceiling, where=floor < ceiling, color=BAND, linewidth=0, label="allowed band")

    levels = np.linspace(bottom, top, 160)
    grid = np.column_stack([np.tile(track, (len(levels), 1)), np.repeat(levels, len(at))])
    if world.occupancy or world.points or world.boxes or world.zones or len(world.cylinders):
        reach = 1.25 * limits.clearance
        gaps = np.minimum(planner.clearance(grid, reach), reach).reshape(len(levels), len(at))
        inside = limits.clearance / 8  # points have no inside, so a little of their surroundings is drawn as solid
        gaps[levels[:, None] <= ground + 2 * inside] = 2 * inside  # the ground is drawn in its own colour
        axes.contourf(at, levels, gaps, [-1e9, inside, limits.clearance], colors=[WALL, NEAR])
        axes.fill_between([], [], color=WALL, label="solid" if gaps.min() < inside else None)
        axes.fill_between([], [], color=NEAR, label="too close")
    if world.has_ground:
        axes.fill_between(at, bottom, ground, color=EARTH, linewidth=0, label="ground", zorder=3)
    axes.plot(distance, z, color=PATH, linewidth=2, zorder=5, clip_on=False)
    rows = np.r_[0, np.linalg.norm(np.diff(plan.waypoints[:, :2], axis=0), axis=1).cumsum()]
    _mark_stops(axes, plan, np.column_stack([rows, plan.waypoints[:, 2]]))
    axes.set(xlim=(-0.01 * length, 1.01 * length), ylim=(bottom, top), ylabel="z (m)")


def _draw_clearance(axes: Any, plan: Plan, planner: "Planner", points: Floats, distance: Floats) -> None:
    limits, least = planner.limits, plan.min_clearance_m
    gaps = planner.clearance(points)
    axes.plot(distance, gaps, color=PATH, linewidth=1.5 if len(plan.waypoints) < 200 else 0.6)
    axes.axhline(limits.clearance, color=WALL, linestyle="--", linewidth=1, label=f"limit, {limits.clearance:g} m")
    if limits.margin:
        axes.axhline(limits.clearance + limits.margin, color=WALL, linestyle=":", linewidth=1, label="with margin")
    if np.isfinite(least):
        nearest = np.linalg.norm(points - plan.figures.min_clearance_at, axis=1).argmin()
        axes.plot(distance[nearest], least, "v", color=FLOWN, label=f"least, {least:.2f} m", clip_on=False)
    highest = gaps[np.isfinite(gaps)].max(initial=1.5 * (limits.clearance + limits.margin))
    axes.set(ylim=(0, 1.08 * highest), ylabel="clearance (m)", xlabel="distance over the ground (m)")
