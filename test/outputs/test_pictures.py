import io
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from support.browser import in_browser
from support.commands import plan_through

from uav_planner import Agl, Boxes, Elevation, Lattice, Limits, Occupancy, Planner, Points, World, Zone
from uav_planner.io import picture
from uav_planner.io.report import report
from uav_planner.io.scene import MAX_BOXES, scene
from uav_planner.io.scenery import View, solid_tops

PATH = [(10, 10, 20), (90, 10, 20), (90, 90, 20)]
SQUARE = [(40, 40), (60, 40), (60, 60), (40, 60)]
BLOCK = np.pad(np.ones((20, 20)), 40)
CLOUD = np.mgrid[40:60, 40:60, 5:10].reshape(3, -1).T
LAYERS = {  # each has something at (50, 50), and nothing at (20, 70)
    "occupancy": {"occupancy": Occupancy(BLOCK, Lattice(1))},
    "low occupancy, turned": {"occupancy": Occupancy(BLOCK, Lattice(1, (100, 0), np.pi / 2), height=5)},
    "elevation": {"elevation": Elevation(BLOCK * 10, Lattice(1))},
    "no data": {"elevation": Elevation(np.where(BLOCK, np.nan, 0), Lattice(1))},
    "voxels": {"points": Points(CLOUD, voxel=1)},
    "survey": {"points": Points(CLOUD, solid_below=True, bounded=False)},
    "boxes": {"boxes": Boxes([(40, 40, 5, 60, 60, 10), (30, 30, 5, 30.1, 30.1, 6)])},
    "cylinders": {"cylinders": [(50, 50, 10, 30)]},
    "zone": {"zones": Zone(SQUARE, ceiling=Agl(10))},
    "keep in": {"zones": Zone([(0, 0), (99, 0), (99, 99), (70, 99), (70, 30), (30, 30), (30, 99), (0, 99)], keep="in")},
}


def colour_at(drawing, axes, place):
    pixels = np.asarray(Image.open(io.BytesIO(picture.png_of(drawing))).convert("RGB"), dtype=int)
    fractions = drawing.transFigure.inverted().transform(axes.transData.transform(place))
    cols, rows = (fractions * pixels.shape[1::-1]).astype(int).T
    return pixels[-1 - rows, cols]


@pytest.mark.parametrize("kind", LAYERS)
def test_every_kind_of_layer_shows_in_its_place(kind):
    planner = Planner(World(**LAYERS[kind]), Limits())
    plan = plan_through(planner, PATH)
    drawing = picture.figure(plan, planner)
    thing, empty, also_empty, path = colour_at(drawing, drawing.axes[0], [(50, 50), (20, 70), (80, 70), (50, 10)])
    assert np.abs(thing - empty).sum() > 20 and np.abs(also_empty - empty).sum() < 5
    assert path == pytest.approx([0xE6, 0x43, 0x1B], abs=30)
    shapes = scene(plan, planner)
    assert "elevation" in LAYERS[kind] or any(len(shapes[name]) for name in ("boxes", "cylinders", "walls"))


def test_the_profile_shows_what_is_over_and_under_the_path():
    bridge = Boxes([(40, 0, 24, 60, 20, 26), (40, 0, 0, 60, 20, 12)])
    planner = Planner(World(boxes=bridge, keep_ground=True), Limits(min_agl=5, max_agl=30))
    drawing = picture.figure(plan_through(planner, PATH), planner, r"$\bad$", flown=np.array(PATH) + 0.2)
    colours = colour_at(drawing, drawing.axes[1], [(40, 25), (40, 8), (40, 13), (100, 15), (100, -0.6)])
    expected = [picture.WALL, picture.WALL, picture.NEAR, picture.BAND, picture.EARTH]
    assert ["#{:02x}{:02x}{:02x}".format(*colour) for colour in colours] == expected


def test_a_path_that_goes_nowhere_has_a_picture_and_a_report():
    planner = Planner(World(), Limits())
    for goal in [(0, 0, 30), (0, 0, 10)]:
        assert "<canvas" in report(planner.plan((0, 0, 10), goal), planner)


@pytest.mark.parametrize("yaw", [0, 0.6])
def test_a_wall_thinner_than_a_pixel_stays_whole(yaw):
    blocked = np.zeros((3000, 3000), bool)
    blocked[:, 1501] = True
    lattice = Lattice(0.1, yaw=yaw)
    view = View(np.array([-200.0, -10]), np.array([310.0, 500]), 200)
    tops = solid_tops(World(occupancy=Occupancy(blocked, lattice, bounded=False)), view, np.zeros(view.shape))
    solid = view.centres[np.isposinf(tops)]
    wall = np.column_stack(lattice(np.full(50, 1501.5), np.linspace(0, 3000, 50)))
    assert np.linalg.norm(wall[:, None] - solid, axis=2).min(axis=1).max() < 1.5 * view.step
    assert len(solid) < 3 * 300 / view.step


def test_the_3d_view_of_a_large_cloud_stays_small():
    cloud = np.random.default_rng(0).uniform((15, 15, 0), (85, 85, 22), (300_000, 3))
    planner = Planner(World(points=Points(cloud)), Limits())
    assert MAX_BOXES / 4 < len(scene(plan_through(planner, PATH), planner)["boxes"]) <= MAX_BOXES


PROBE = """
const canvas = document.querySelector("canvas");
const look = async () => {
  await new Promise((done) => setTimeout(done, 100));
  const pixels = new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer);
  const count = (colour) => pixels.filter((pixel) => pixel === colour).length;
  const drawn = 1 - count(0) / pixels.length;
  return { image: canvas.toDataURL(), drawn, red: count(0xff1b43e6), blue: count(0xffd95914) };
};
const first = await look();
canvas.dispatchEvent(new window.PointerEvent("pointerdown", { clientX: 100, clientY: 100 }));
window.dispatchEvent(new window.PointerEvent("pointermove", { clientX: 200, clientY: 120 }));
window.dispatchEvent(new window.PointerEvent("pointerup"));
const turned = await look();
canvas.dispatchEvent(new window.WheelEvent("wheel", { deltaY: -100 }));
const zoomed = await look();
canvas.dispatchEvent(new window.MouseEvent("dblclick"));
const reset = await look();
const rows = document.querySelectorAll("#alternatives tbody tr");
rows[rows.length - 1].click();
return {
  first, turned, zoomed, reset, chosen: await look(), rows: rows.length, text: document.body.innerText,
  title: document.title, injected: document.querySelectorAll(".injected").length,
  images: [...document.images].map((image) => image.naturalWidth),
  fetched: window.performance.getEntriesByType("resource").filter((entry) => !entry.name.startsWith("data:")),
};
"""


def test_the_report_works_in_a_browser(tmp_path):
    planner = Planner(World(cylinders=[(50, 0, 8, 30), (70, 15, 5, 40)]), Limits())
    plan = planner.plan((0, 0, 10), (100, 0, 10), planner="ql_mopso", time_limit=60)
    text = "</title></script><b class=\"injected\">$title & 'ü'</b>"
    page = report(replace(plan, warnings=(text,)), planner, text)
    assert not re.search(r"(https?:)?//[a-z]+\.", re.sub(r"base64,[^\"]*", "", page))

    seen = in_browser(page, PROBE, tmp_path)
    assert seen["first"]["drawn"] > 0.1 and seen["first"]["red"] > 500 and seen["first"]["blue"] == 0
    assert seen["turned"]["image"] != seen["first"]["image"] and seen["zoomed"]["drawn"] > seen["turned"]["drawn"]
    assert seen["reset"]["drawn"] == pytest.approx(seen["first"]["drawn"], abs=1e-3)
    assert seen["rows"] == len(plan.alternatives) > 1 and seen["chosen"]["blue"] > 200
    assert (seen["title"], seen["injected"], seen["text"].count(text)) == (text, 0, 2)
    assert len(seen["images"]) == 3 and min(seen["images"]) > 0 and seen["fetched"] == []
    assert f"{plan.terms.energy:,.2f}" in seen["text"] and f"{plan.length_m:,.1f} m" in seen["text"]
