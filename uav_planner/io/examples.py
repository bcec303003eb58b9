"""Commented missions to start from, with the maps that they need."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from uav_planner.arrays import unknown_name
from uav_planner.errors import InvalidInput
from uav_planner.extras import require
from uav_planner.io.files import write_atomically

Files = dict[str, str | bytes]


def _orchard() -> Files:
    """Five rows of five trees, none quite in its place."""
    trees = "\n".join(
        f"    - {{x: {40 + 30 * (i // 5) + 3 * np.sin(2.4 * i):.1f}, y: {40 + 30 * (i % 5) + 3 * np.cos(1.7 * i):.1f}, "
        f"radius: {4 + np.sin(5.1 * i):.1f}, height: {24 + 5 * np.cos(3.3 * i):.1f}}}"
        for i in range(25)
    )
    mission = f"""\
# Across an orchard, from take-off to landing. Plan it with: uav-planner plan orchard.yaml --out orchard.png
# Metres throughout: x east, y north, z up.
version: 1
world:
  bounds: {{min: [0, 0, 0], max: [200, 200, 60]}}   # where the vehicle's centre may be
  origin: {{lat: 47.397742, lon: 8.545594, amsl: 488}}   # where (0, 0, 0) is; set your own before you export a .plan
  cylinders:                      # the trees; or a CSV file with these columns
{trees}
start: {{x: 10, y: 10, agl: 0}}     # on the ground, so the path begins with a vertical take-off
goal: {{x: 190, y: 190, agl: 0}}    # and ends with a landing
limits:
  clearance: 2                    # from the vehicle's centre to any tree, and to the ground
  min_agl: 5                      # the band of heights above the ground
  max_agl: 20                     # below most treetops, so the path goes between the trees
planner: aqgto                    # or ql_mopso
objective: balanced               # or shortest, safest, smoothest, low_energy
"""
    return {"orchard.yaml": mission}


def _row_crop() -> Files:
    mission = """\
# Low over a field, with two inspection stops. Plan it with: uav-planner plan row_crop.yaml --out row_crop.png
# Metres throughout: x east, y north, z up.
version: 1
world:
  bounds: {min: [0, 0, 0], max: [200, 120, 30]}
  origin: {lat: 47.397742, lon: 8.545594, amsl: 488}   # where (0, 0, 0) is; set your own before you export a .plan
  cylinders: row_crop_plants.csv  # the rows and two poles, as a spreadsheet saves them: x, y, radius, height
  zones:
    - polygon: [[85, 45], [115, 45], [115, 75], [85, 75]]   # people work here: keep out, at every height
    - polygon: [[150, 0], [152, 0], [152, 120], [150, 120]] # a power line: pass under it
      floor: {agl: 9}
start: {x: 8, y: 10, agl: 0}
via:                              # visited in order
  - {x: 60, y: 40, agl: 4, yaw_deg: 90, hold_s: 3}    # face north for 3 s; 0 is east
  - {x: 130, y: 80, agl: 4, yaw_deg: -90, hold_s: 3}
goal: {x: 192, y: 110, agl: 0}
limits:
  clearance: 1.5                  # from the vehicle's centre to any solid, and to the ground
  min_agl: 3                      # the band of heights above the ground
  max_agl: 15
objective: low_energy             # or balanced, shortest, safest, smoothest
"""
    plants = [
        f"row {row + 1},{x},{30 + 20 * row},1.5,{4 + np.sin(x + row):.1f}"
        for row in range(4)
        for x in range(24, 180, 4)
    ]
    table = ["name,x,y,radius,height", *plants, "pole,151,20,0.3,12", "pole,151,100,0.3,12"]
    return {"row_crop.yaml": mission, "row_crop_plants.csv": "\n".join(table) + "\n"}


def _hills() -> Files:
    mission = """\
# Two kilometres over hills, from a DEM to a mission for QGroundControl. The terrain is made up: do not fly it.
# Plan it with: uav-planner plan hills.yaml --out hills.png --out hills.plan
version: 1
world:
  elevation: hills.tif            # a GeoTIFF in any CRS; the world's origin is its centre
  zones:
    - polygon:                    # a village to keep out of; or {file: fence.plan}, or {file: x.kml, keep: out}
        - {lat: 46.9490, lon: 8.9975}
        - {lat: 46.9490, lon: 9.0020}
        - {lat: 46.9520, lon: 9.0030}
        - {lat: 46.9525, lon: 8.9985}
start: {lat: 46.9440, lon: 8.9890, agl: 0}    # on the ground, so the path begins with a vertical take-off
goal: {lat: 46.9570, lon: 9.0110, agl: 0}     # and ends with a landing
limits:
  clearance: 10                   # metres from the vehicle's centre to the terrain, sideways too
  min_agl: 30                     # the band of heights above the ground
  max_agl: 120
cruise_agl: 50                    # follow the terrain at this height; remove it to fly as level as the band allows
"""
    x, y = np.meshgrid(np.arange(-1195, 1200, 10), np.arange(995, -1000, -10))
    heights = 600 + 0.02 * x + 8 * np.sin(x / 130) * np.cos(y / 170)
    for east, north, height, width in [(-450, -150, 170, 230), (350, 450, 210, 260), (450, -450, 130, 300)]:
        heights += height * np.exp(-((x - east) ** 2 + (y - north) ** 2) / (2 * width**2))
    rasterio = require("rasterio", "geo")
    place = {"crs": "EPSG:32632", "transform": rasterio.Affine(10, 0, 498_800, 0, -10, 5_200_660)}
    with rasterio.MemoryFile() as memory:
        with memory.open(driver="GTiff", width=x.shape[1], height=len(x), count=1, dtype="float32", **place) as dem:
            dem.write(heights.round(2).astype(np.float32), 1)
        return {"hills.yaml": mission, "hills.tif": memory.read()}


def _indoor() -> Files:
    mission = """\
# Through a warehouse, on a map as Nav2's map_saver writes it.
# Plan it with: uav-planner plan indoor.yaml --out indoor.png
# Metres throughout, in the map's frame.
version: 1
world:
  occupancy:
    file: indoor_map.yaml
    unknown: blocked              # unexplored cells are solid; or free
    # height: 2.5                 # would let the vehicle fly over every occupied cell
start: {x: 2, y: 2, z: 0}         # on the floor, so the path begins with a vertical take-off
goal: {x: 27, y: 3, z: 1.5, yaw_deg: 180}   # hover in the store room, facing west
limits:
  clearance: 0.4                  # from the vehicle's centre to walls, racks and the floor
  min_agl: 1
  max_agl: 3                      # the map has no ceiling, so this must keep the vehicle under it
objective: safest                 # the middle of each aisle; or balanced, shortest, smoothest, low_energy
"""
    meta = """\
image: indoor_map.pgm
mode: trinary
resolution: 0.1
origin: [0.0, 0.0, 0.0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
"""
    occupied, unknown, free = 0, 205, 254
    grey = np.full((180, 300), occupied, np.uint8)  # rows from the south, 0.1 m a cell
    grey[2:-2, 2:-2] = free
    for col, row in [(50, 2), (100, 45), (150, 2)]:  # racks
        grey[row : row + 133, col : col + 12] = occupied
    grey[:90, 220:223] = grey[87:90, 220:245] = grey[87:90, 275:] = occupied  # the store room and its door
    grey[140:-2, 230:-2] = unknown
    image = b"P5\n300 180\n255\n" + grey[::-1].tobytes()
    return {"indoor.yaml": mission, "indoor_map.yaml": meta, "indoor_map.pgm": image}


EXAMPLES: dict[str, Callable[[], Files]] = {
    "orchard": _orchard,
    "row_crop": _row_crop,
    "hills": _hills,
    "indoor": _indoor,
}


def write_example(name: str, folder: str | os.PathLike[str]) -> Path:
    """Write a mission and its maps into `folder`, and return the mission's path. No file is ever replaced."""
    key = name.lower().replace("-", "_").replace(" ", "_")
    if key not in EXAMPLES:
        raise unknown_name("example", name, EXAMPLES)
    files = {
        Path(folder, file): data.encode() if isinstance(data, str) else data for file, data in EXAMPLES[key]().items()
    }
    try:
        missing = {path: data for path, data in files.items() if not os.path.lexists(path)}
        for path in files.keys() - missing.keys():
            if not path.is_file() or path.stat().st_size != len(files[path]) or path.read_bytes() != files[path]:
                raise InvalidInput(f"{path} exists and differs from the example; move it, or choose another folder")
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidInput(f"cannot write the example to {folder} ({error.strerror}); choose another folder") from None
    for path, data in missing.items():
        write_atomically(path, data)
    return Path(folder, f"{key}.yaml")
