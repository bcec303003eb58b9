"""Small mission files and maps, written as other programs write them."""

import json
import struct

import laspy
import lzf
import numpy as np
import pyproj
import rasterio
import yaml
from PIL import Image

from uav_planner.io.mission import load_mission

ORIGIN = {"lat": 46.8, "lon": 9.84, "amsl": 1500}
GEOD = pyproj.Geod(ellps="WGS84")


def load(folder, world=None, **keys):
    """Load a mission with these keys. Without `start`, it has no stops."""
    path = folder / "mission.yaml"
    path.write_text(yaml.safe_dump({"world": world or {}, **keys}, sort_keys=False))
    return load_mission(path, need_stops="start" in keys)


def lon_lat(x, y):
    """The place that lies at x, y in the frame of ORIGIN."""
    return list(GEOD.fwd(ORIGIN["lon"], ORIGIN["lat"], np.degrees(np.arctan2(x, y)), np.hypot(x, y))[:2])


def projected(crs, x, y):
    return pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(*lon_lat(x, y))


def write_map(folder, pixels, image="map.png", **keys):
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(np.array(pixels, np.uint8))).save(folder / image)
    meta = {"resolution": 1, "origin": [0, 0, 0], "negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.25}
    (folder / "map.yaml").write_text(yaml.safe_dump({"image": image, **meta, **keys}))
    return "map.yaml"


def write_dem(path, heights, crs=None, corner=(0, 0), cell=1, nodata=None, **band):
    """`corner` is the north-west one."""
    heights = np.asarray(heights)
    place = {"crs": crs, "transform": rasterio.Affine(cell, 0, corner[0], 0, -cell, corner[1]), "nodata": nodata}
    with rasterio.open(path, "w", "GTiff", *heights.shape[::-1], 1, dtype=heights.dtype, **place) as dem:
        dem.write(heights, 1)
        for name, value in band.items():
            setattr(dem, name, [value])
    return path.name


def write_survey(path, xyz, crs=None, version="1.4"):
    header = laspy.LasHeader(version=version, point_format=6 if version == "1.4" else 1)
    header.offsets, header.scales = np.floor(np.min(xyz, axis=0)), [1e-4] * 3
    if crs:
        header.add_crs(pyproj.CRS(crs))
    survey = laspy.LasData(header)
    survey.x, survey.y, survey.z = np.transpose(xyz)
    survey.write(path)
    return path.name


def pcd(xyz, encoding):
    """With a field of two values in front, and z as a double."""
    records = np.zeros(len(xyz), [("pair", "<u2", 2), ("x", "<f4"), ("y", "<f4"), ("z", "<f8")])
    records["x"], records["y"], records["z"] = np.transpose(xyz)
    header = "# .PCD v0.7\nVERSION 0.7\nFIELDS pair x y z\nSIZE 2 4 4 8\nTYPE U F F F\nCOUNT 2 1 1 1\n"
    header += f"WIDTH {len(xyz)}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {len(xyz)}\nDATA {encoding}\n"
    if encoding == "ascii":
        return (header + "".join(f"0 0  {x}   {y} {z}\n" for x, y, z in xyz)).encode()
    if encoding == "binary":
        return header.encode() + records.tobytes()
    columns = b"".join(records[name].tobytes() for name in records.dtype.names)
    packed = lzf.compress(columns, 2 * len(columns))
    return header.encode() + struct.pack("<II", len(packed), len(columns)) + packed


def ply(xyz, encoding, faces=0):
    header = f"ply\nformat {encoding} 1.0\ncomment a scan\nelement vertex {len(xyz)}\nproperty uchar red\n"
    header += "property double x\nproperty double y\nproperty float z\n"
    header += f"element face {faces}\nproperty list uchar int vertex_indices\nend_header\n"
    if encoding == "ascii":
        return (header + "".join(f"7 {x} {y} {z}\n" for x, y, z in xyz)).encode()
    layout = ">Bddf" if "big" in encoding else "<Bddf"
    return header.encode() + b"".join(struct.pack(layout, 7, *point) for point in xyz)


def octomap(voxels, resolution=0.5):
    """`voxels` maps whole (i, j, k) to whether that voxel is occupied."""

    def node(keys, level):
        children = [
            {key: state for key, state in keys.items() if all(key[a] >> level & 1 == c >> a & 1 for a in range(3))}
            for c in range(8)
        ]
        codes = [0 if not child else 3 if level else 1 + any(child.values()) for child in children]
        below = [node(child, level - 1) for child in children if child and level]
        data = struct.pack("<H", sum(code << 2 * c for c, code in enumerate(codes)))
        return data + b"".join(part for part, _ in below), sum(map(bool, codes)) + sum(size for _, size in below)

    data, size = node({tuple(index + 32768 for index in key): state for key, state in voxels.items()}, 15)
    return f"# Octomap OcTree binary file\n#\nid OcTree\nsize {size + 1}\nres {resolution}\ndata\n".encode() + data


def ring(west, south, east, north):
    return [lon_lat(x, y) for x, y in [(west, south), (east, south), (east, north), (west, north), (west, south)]]


def geojson(*geometries, properties=None):
    features = [
        {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}
        for kind, coordinates in geometries
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


def kml(outline, *holes):
    def boundary(side, corners):
        text = "\n".join(f"{lon}, {lat},0" for lon, lat in corners)
        return f"<{side}BoundaryIs><LinearRing><coordinates>{text}</coordinates></LinearRing></{side}BoundaryIs>"

    rings = boundary("outer", outline) + "".join(boundary("inner", hole) for hole in holes)
    pin = "<Placemark><Point><coordinates>9.84,46.8</coordinates></Point></Placemark>"
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<kml xmlns="http://www.opengis.net/kml/2.2">'
        f"<Folder>{pin}<Placemark><Polygon>{rings}</Polygon></Placemark></Folder></kml>"
    )


def fence(polygons=(), circles=()):
    """Polygons are (ring, inclusion), circles (x, y, radius, inclusion)."""
    shapes = {
        "version": 2,
        "polygons": [{"inclusion": side, "polygon": [p[::-1] for p in corners[:-1]]} for corners, side in polygons],
        "circles": [
            {"inclusion": side, "circle": {"center": lon_lat(x, y)[::-1], "radius": r}} for x, y, r, side in circles
        ],
    }
    return json.dumps({"fileType": "Plan", "version": 1, "geoFence": shapes})
