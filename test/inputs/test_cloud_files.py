import itertools

import laspy
import numpy as np
import pyproj
import pytest
from support.mission_files import ORIGIN, load, octomap, pcd, ply, projected, write_survey

from uav_planner import InvalidInput

POINTS = [[1.5, -2.25, 3.0], [1234.5, 5.0, 6.125], [7.0, 8.0, -9.5]]
FILES = {
    "ascii.pcd": pcd([*POINTS, [np.nan] * 3], "ascii"),
    "binary.pcd": pcd([[0, np.inf, 0], *POINTS], "binary"),
    "packed.PCD": pcd(POINTS, "binary_compressed"),
    "ascii.ply": ply(POINTS, "ascii").replace(b"\n", b"\r\n"),
    "little.ply": ply(POINTS, "binary_little_endian"),
    "big.ply": ply(POINTS, "binary_big_endian"),
    "plain.xyz": b"1.5 -2.25 3\n1234.5  5\t6.125\n\n7 8 -9.5",
    "counted.pts": b"3\n1.5 -2.25 3 99\n1234.5 5 6.125 99\n7 8 -9.5 99\n",
    "commas.xyz": b"# scan 4\n1.5, -2.25, 3\n# half way\n1234.5, 5, 6.125\n7, 8, -9.5\n",
    "german.xyz": b"1,5 -2,25 3\n1234,5 5 6,125\n7 8 -9,5\n",
    "named.txt": b"//Z;id;X;Y\n3;1;1.5;-2.25\n6.125;2;1234.5;5\n-9.5;3;7;8\n",
}


def cloud(folder, name, data=None, world=None, **options):
    if data is not None:
        (folder / name).write_bytes(data)
    world = load(folder, {**(world or {}), "points": {"file": name, **options}}).world
    return (world.points or world.boxes)[0]


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_points(tmp_path, name):
    layer = cloud(tmp_path, name, FILES[name], voxel=0.5)
    assert (layer.xyz.tolist(), layer.voxel, layer.solid_below) == (POINTS, 0.5, False)


@pytest.mark.parametrize("name", [name for name in FILES if name.lower().endswith(("pcd", "ply"))])
def test_a_cut_file_is_refused(tmp_path, name):
    with pytest.raises(InvalidInput):
        cloud(tmp_path, name, FILES[name][:-8])


@pytest.mark.parametrize(("name", "version"), [("a.las", "1.2"), ("a.laz", "1.2"), ("a.laz", "1.4")])
@pytest.mark.parametrize("size", [300, 150_000])
def test_a_survey_lands_in_the_world_frame(tmp_path, name, version, size):
    local = np.random.default_rng(0).uniform(-1, 1, (20, 3)) * [size / 2, size / 2, 50]
    write_survey(tmp_path / name, [(*projected(32632, x, y), z + 1500) for x, y, z in local], 32632, version)
    layer = cloud(tmp_path, name, world={"origin": ORIGIN})
    assert layer.xyz == pytest.approx(local, abs=2e-4)
    assert layer.solid_below


@pytest.mark.parametrize("point_format", range(11))
def test_every_point_format_over_several_chunks(tmp_path, point_format):
    survey = laspy.create(point_format=point_format, file_version="1.4")
    survey.add_extra_dim(laspy.ExtraBytesParams("range", "u2"))
    survey.x = survey.y = survey.z = np.arange(60_000) / 100
    survey.write(tmp_path / "a.laz")
    assert np.allclose(cloud(tmp_path, "a.laz").xyz.T, np.arange(60_000) / 100)


def test_a_survey_in_feet(tmp_path):
    points = [[400_000, 1_800_000, 100], [400_100, 1_800_000, 200]]
    write_survey(tmp_path / "a.las", points, 2965, "1.2")
    with pytest.raises(InvalidInput, match="z_unit"):
        cloud(tmp_path, "a.las")
    survey = laspy.read(tmp_path / "a.las")
    (keys,) = survey.header.vlrs.get("GeoKeyDirectoryVlr")
    keys.geo_keys.append(laspy.vlrs.known.GeoKeyEntryStruct(4099, 0, 1, 9003))
    keys.geo_keys_header.number_of_keys += 1
    survey.write(tmp_path / "key.las")
    write_survey(tmp_path / "wkt.las", points, pyproj.CRS("EPSG:2965+6360"))
    for layer in cloud(tmp_path, "a.las", z_unit="us-ft"), cloud(tmp_path, "key.las"), cloud(tmp_path, "wkt.las"):
        assert np.ptp(layer.xyz, axis=0) == pytest.approx([30.48, 0, 30.48], abs=0.1)


def test_map_coordinates_need_their_crs_beside_georeferenced_layers(tmp_path):
    text = "{} {} 1510".format(*projected(32632, 30, 40)).encode()
    with pytest.raises(InvalidInput, match="give its 'crs'"):
        cloud(tmp_path, "a.xyz", text, {"origin": ORIGIN})
    assert cloud(tmp_path, "a.xyz", text, {"origin": ORIGIN}, crs="EPSG:32632").xyz[0] == pytest.approx([30, 40, 10])


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("mesh.ply", ply(POINTS, "ascii", faces=1), "mesh"),
        ("more.pcd", pcd(POINTS, "ascii") + b"0 0 1 1 1\n", "does not hold the 3 points"),
        ("flat.xyz", b"1 2\n3 4\n", "no row of numbers"),
        ("cut.xyz", b"1 2 3\n4 5", "line 2: z is empty"),
        ("sheet.csv", b"x,y,z\n1,2,3\n#DIV/0!,2,3\n", "line 3"),
        ("really_ply.laz", ply(POINTS, "ascii"), "no LAS or LAZ"),
        ("scan.e57", b"ASTM-E57", "convert it"),
    ],
)
def test_what_would_lose_obstacles_is_refused(tmp_path, name, data, cause):
    with pytest.raises(InvalidInput, match=cause):
        cloud(tmp_path, name, data)


@pytest.mark.parametrize("unknown", ["blocked", "free"])
def test_an_octomap_is_solid_where_it_should_be(tmp_path, unknown):
    rng = np.random.default_rng(0)
    keys = list(itertools.product(range(-3, 6), range(-2, 4), range(1, 5)))
    voxels = {key: key[0] > 1 or rng.random() < 0.3 for key in keys if rng.random() < 0.8 or key[0] > 3}
    layer = cloud(tmp_path, "map.bt", octomap(voxels), unknown=unknown)
    centres = (np.array(keys)[:, None] + 0.5) * 0.5
    covers = ((layer.corners[:, :3] < centres) & (centres < layer.corners[:, 3:])).all(axis=2).sum(axis=1)
    assert covers.tolist() == [voxels.get(key, unknown == "blocked") for key in keys]
    assert len(layer.corners) < covers.sum()
    if unknown == "blocked":
        assert (layer.known.min, layer.known.max) == ((-1.5, -1, 0.5), (3, 2, 2.5))
    else:
        assert layer.known is None
