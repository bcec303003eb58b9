"""The exported world against the World it came from. test/flight_sim flies in such worlds."""

from xml.etree import ElementTree

import numpy as np
import pytest

from uav_planner import Agl, Boxes, Elevation, Lattice, Occupancy, Points, World, Zone
from uav_planner.flight import meshes
from uav_planner.flight.sdf import write_world

WAY = np.array([(1.0, 1, 0), (30, 30, 10)])


def export(folder, world, way=WAY):
    """{model: its triangles in the world frame}, and the quadrotor's place."""
    write_world(folder / "my <site>.sdf", world, way)
    found = {}
    for model in ElementTree.parse(folder / "my <site>.sdf").iter("model"):
        found[model.get("name")] = place = np.array(model.findtext("pose").split()[:3], dtype=float)
        if uri := model.findtext("link/collision/geometry/mesh/uri"):
            rows = [line.split() for line in (folder / uri).read_text().splitlines()]
            vertices = np.array([row[1:] for row in rows if row[0] == "v"], dtype=float)
            faces = np.array([[word.split("//") for word in row[1:]] for row in rows if row[0] == "f"], dtype=int)
            assert faces[..., 1].max() == sum(row[0] == "vn" for row in rows)
            found[model.get("name")] = vertices[faces[..., 0] - 1] + place
    return found


def inside(triangles, points):
    """By the winding number, which is 1 only within a closed surface that faces outwards."""
    a, b, c = np.moveaxis(triangles[None] - np.asarray(points, dtype=float)[:, None, None], 2, 0)
    la, lb, lc = (np.linalg.norm(corner, axis=2) for corner in (a, b, c))
    across = la * lb * lc + (a * b).sum(2) * lc + (b * c).sum(2) * la + (c * a).sum(2) * lb
    return (np.arctan2((a * np.cross(b, c)).sum(2), across).sum(1) / (2 * np.pi) > 0.5).tolist()


def test_trees_and_the_ground_plane(tmp_path):
    found = export(tmp_path, World(cylinders=[(10, 20, 2, 8)]))
    assert inside(found["trees"], [(11.9, 20, 7.9), (10, 20, 0.1), (12.1, 20, 4), (10, 20, 8.1)]) == [1, 1, 0, 0]
    assert found["ground"][2] == 0
    assert found["quadrotor"] == pytest.approx((1, 1, 0.06))


def test_every_cell_of_a_turned_grid(tmp_path):
    blocked, lattice = np.random.default_rng(0).random((12, 15)) < 0.6, Lattice(2, (10, 0), 1.0)
    triangles = export(tmp_path, World(occupancy=Occupancy(blocked, lattice, height=3)))["obstacles"]
    rows, cols = np.indices(blocked.shape).reshape(2, -1)
    centres = np.stack([*lattice(cols + 0.5, rows + 0.5), np.full(len(rows), 2.9)], axis=1)
    assert inside(triangles, centres) == blocked.ravel().tolist()
    assert triangles[..., 2].max() == 3


def test_a_map_with_nothing_in_it(tmp_path):
    assert "obstacles" not in export(tmp_path, World(occupancy=Occupancy(np.zeros((3, 3)), Lattice(1))))


def test_zones(tmp_path):
    bent = Zone([(0, 0), (0, 9), (2, 9), (2, 2), (9, 2), (9, 0)], floor=4, ceiling=Agl(6))
    fence = Zone([(-20, -20), (50, -20), (50, 50), (-20, 50)], keep="in")
    triangles = export(tmp_path, World(zones=[bent, fence]))["zones"]
    places = [(1, 8, 5), (8, 1, 5), (5, 5, 5), (1, 8, 3), (1, 8, 7), (50.5, 1, 15), (49.5, 1, 15)]
    assert inside(triangles, places) == [1, 1, 0, 0, 0, 1, 0]


def test_voxels_and_boxes(tmp_path):
    clouds = [Points([(5.2, 5.2, 5.2)], voxel=1), Points([(9.5, 9.5, 6.5), (9.5, 9.5, 3), (0, 9, 0)], 1, True)]
    found = export(tmp_path, World(points=clouds, boxes=Boxes([(20, 20, 1, 22, 23, 2)])))
    places = [(5.9, 5.9, 5.9), (5.5, 5.5, 4.9), (9.5, 9.5, 1), (9.5, 9.5, 6.9), (9.5, 9.5, 7.1), (21, 22.5, 1.5)]
    assert inside(found["obstacles"], places) == [1, 0, 1, 1, 0, 1]
    assert "ground" not in found


def test_terrain_far_from_zero_with_a_hole_and_a_tree(tmp_path):
    heights = 2000 + np.random.default_rng(1).random((40, 50)) * 3
    heights[30, 40] = np.nan
    corner = np.array([500_000.0, 5_200_000.0])
    world = World(elevation=Elevation(heights, Lattice(5, corner)), cylinders=[(*corner + 50, 1, 10)])
    way = np.array([(*xy, float(world.ground(xy))) for xy in (corner + 21, corner + 30)])
    found = export(tmp_path, world, way)
    ground = found["ground"]
    assert meshes.normals(ground)[:, 2].min() > 0
    assert meshes.normals(ground)[:, 2].sum() / 2 == pytest.approx((39 * 49 - 3) * 25)  # six triangles meet at the hole
    centres = ground.mean(axis=1)
    errors = np.abs(centres[:, 2] - world.ground(centres))
    assert errors[np.linalg.norm(centres - way[0], axis=1) < 10].max() < 0.02
    assert np.nanmax(errors) < 0.7
    assert found["trees"][..., 2].max() == pytest.approx(float(world.ground(corner + 50)) + 10, abs=0.01)
    assert 0.05 < found["quadrotor"][2] - way[0, 2] < 0.3


def test_a_large_world_keeps_what_is_near_the_flight_and_says_so(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(meshes, "MAX_BLOCKS", 8)
    trees = [(15, y, 1, 5) for y in (900, 16, 500, 20, 700)]
    assert export(tmp_path, World(cylinders=trees))["trees"][..., 1].max() == 21
    assert "holds 2 of 5 cylinders" in caplog.text
