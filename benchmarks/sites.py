"""Generated worlds: the built-in missions, and the makings of the scaling cases."""

import numpy as np
import yaml
from PIL import Image

from uav_planner.io.examples import write_example


def blocks(side, count, sizes, seed=0):
    """A square grid with `count` random rectangles on it, and two opposite corners clear."""
    rng, blocked = np.random.default_rng(seed), np.zeros((side, side), bool)
    for row, col, rows, cols in np.hstack([rng.integers(0, side, (count, 2)), rng.integers(*sizes, (count, 2))]):
        blocked[row : row + rows, col : col + cols] = True
    blocked[: sizes[1], : sizes[1]] = blocked[-sizes[1] :, -sizes[1] :] = False
    return blocked


def maze(rooms, width=4, seed=0):
    """`rooms` squared rooms with walls of one cell, and one way between any two."""
    rng, blocked = np.random.default_rng(seed), np.ones((2 * rooms + 1,) * 2, bool)
    trail, blocked[1, 1] = [(1, 1)], False
    while trail:
        row, col = trail[-1]
        near = [(row + 2, col), (row - 2, col), (row, col + 2), (row, col - 2)]
        if unseen := [room for room in near if 0 < min(room) <= max(room) < 2 * rooms and blocked[room]]:
            trail.append(room := unseen[rng.integers(len(unseen))])
            blocked[room] = blocked[(row + room[0]) // 2, (col + room[1]) // 2] = False
        else:
            trail.pop()
    widths = np.resize([1, width - 1], len(blocked))
    return blocked.repeat(widths, 0).repeat(widths, 1)


def hills(x, y):
    return 400 + 200 * np.sin(x / 700) * np.cos(y / 900) + 60 * np.sin(x / 210 + y / 330) + 8 * np.cos(y / 45)


def trees(side, seed=0):
    """Rows of x, y, radius, height: `side` squared trees, 7 m apart."""
    rng = np.random.default_rng(seed)
    xy = 10 + 7 * np.indices((side, side)).reshape(2, -1).T + rng.uniform(-0.5, 0.5, (side**2, 2))
    return np.column_stack([xy, rng.uniform((1.2, 18), (2, 30), (side**2, 2))])


def canopy(count, side, seed=0):
    """A lidar survey of a forest, `side` metres square."""
    xy = np.random.default_rng(seed).uniform(0, side, (count, 2))
    crowns = np.sin(xy / 4).prod(axis=1).clip(0) * (22 + 8 * np.sin(xy.sum(axis=1) / 37))
    return np.column_stack([xy, crowns])


def decks(seed=0):
    """The voxels of a block, 160 x 120 x 100, that is cut by walls and floors with hatches in them."""
    rng, solid = np.random.default_rng(seed), np.zeros((160, 120, 100), bool)
    for axis, at in [(0, 40), (0, 80), (0, 120), (2, 35), (2, 70)]:
        sheet = np.moveaxis(solid, axis, 0)[at]
        sheet[:] = True
        for row, col in rng.integers(0, np.array(sheet.shape) - 8, (8, 2)):
            sheet[row : row + 8, col : col + 8] = False
    return np.argwhere(solid) + 0.5


def write_map(file, blocked, resolution):
    Image.fromarray(np.where(blocked[::-1], 0, 254).astype(np.uint8)).save(file)
    keys = {"resolution": resolution, "origin": [0, 0, 0], "negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}
    file.with_suffix(".yaml").write_text(yaml.safe_dump({"image": file.name, **keys}))
    return file.with_suffix(".yaml")


def write_dem(file, side, cell=10):
    import rasterio

    place = {"crs": "EPSG:32632", "transform": rasterio.Affine(cell, 0, 500_000, 0, -cell, 5_200_000)}
    with rasterio.open(file, "w", "GTiff", side, side, 1, dtype="float32", **place) as dem:
        axis = cell * np.arange(side, dtype=np.float32)
        dem.write(hills(axis, axis[:, None]), 1)
    return file


def write_missions(folder):
    """The examples, and larger missions for each family. Returns the folder."""
    maps = folder / "maps"
    maps.mkdir(parents=True, exist_ok=True)
    np.savetxt(maps / "decks.xyz", decks(), "%.1f")

    def mission(name, world, start, goal, height="z", **limits):
        start, goal = (dict(zip(("x", "y", height), stop, strict=True)) for stop in (start, goal))
        text = yaml.safe_dump({"world": world, "start": start, "goal": goal, "limits": limits}, default_flow_style=None)
        (folder / f"{name}.yaml").write_text(text)

    def grid(name, blocked, resolution):
        return {"occupancy": f"maps/{write_map(maps / f'{name}.png', blocked, resolution).name}"}

    def walls(*boxes):
        zones = [{"polygon": [[a, b], [c, b], [c, d], [a, d]], **dict(more)} for a, b, c, d, *more in boxes]
        return {"bounds": {"min": [0, 0, 5], "max": [200, 200, 50]}, "zones": zones}

    def orchard(side, top):
        cylinders = [dict(zip(("x", "y", "radius", "height"), row, strict=True)) for row in trees(side).tolist()]
        return {"bounds": {"min": [0, 0, 4], "max": [7 * side + 13, 7 * side + 13, top]}, "cylinders": cylinders}

    for name in ("hills", "indoor", "orchard"):
        example = yaml.safe_load(write_example(name, maps / name).read_text())
        for layer, value in example["world"].items():
            if layer in ("elevation", "occupancy"):
                example["world"][layer] = f"maps/{name}/{value['file'] if isinstance(value, dict) else value}"
        (folder / f"example_{name}.yaml").write_text(yaml.safe_dump(example))
    dem = {"elevation": f"maps/{write_dem(maps / 'alps.tif', 500).name}"}
    band = {"clearance": 10, "min_agl": 30, "max_agl": 120}
    mission("terrain_alps", dem, (-2200, -2000, 60), (2100, 2200, 60), "agl", **band)
    hall = grid("hall", blocks(2000, 500, (10, 80)), 0.05)
    mission("indoor_hall_2000", hall, (2, 2, 1), (98, 98, 1.5), clearance=0.3, max_agl=2.5)
    streets = {"clearance": 0.25, "max_agl": 10}
    mission("city_1024", grid("city", blocks(1024, 450, (10, 50)), 1), (9.5, 9.5, 5), (1014.5, 1014.5, 5), **streets)
    mission("maze_256", grid("maze", maze(32, 8), 1), (4.5, 4.5, 5), (252.5, 252.5, 5), **streets)
    block = {"bounds": {"min": [0, 0, 0], "max": [160, 120, 100]}, "points": {"file": "maps/decks.xyz", "voxel": 1}}
    mission("voxels_decks", block, (10.5, 10.5, 10.5), (150.5, 110.5, 90.5), clearance=0.25)
    mission("orchard_dense", orchard(20, 16), (3, 3, 8), (150, 110, 12), clearance=0.8)
    pocket = walls((60, 60, 140, 63), (137, 60, 140, 140), (60, 137, 140, 140))
    mission("trap_pocket", pocket, (125, 95, 10), (180, 105, 10), clearance=2)
    mission("trap_slot", walls((99, -9, 100, 170), (99, 172.6, 100, 209)), (10, 20, 10), (190, 30, 10), clearance=1)
    hurdles = walls((60, -9, 62, 209, ("ceiling", 35)), (120, -9, 122, 209, ("floor", 14)))
    mission("trap_hurdles", hurdles, (10, 80, 10), (190, 120, 35), clearance=2)
    return folder
