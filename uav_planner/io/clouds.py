"""Point clouds, from any of their formats into the world frame."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.polynomial import polynomial

from uav_planner.arrays import Array, Floats, table
from uav_planner.errors import InvalidInput
from uav_planner.io.frame import Frame, Projection, height_unit, is_georeferenced
from uav_planner.io.reading import reading
from uav_planner.io.records import read_pcd, read_ply
from uav_planner.io.survey import read_survey
from uav_planner.io.table import read_table
from uav_planner.world.layers import MAX_POINTS

SURVEYS = (".las", ".laz")
_TEXT = (".xyz", ".xyzn", ".xyzrgb", ".pts", ".txt", ".csv", ".tsv", ".asc")
_CHUNK = 10_000  # points
_FIT_TOLERANCE = 1e-5  # metres


def read_cloud(path: Path, frame: Frame, z_unit: str | None = None, crs: Any = None) -> Floats:
    """The file's finite points, as (n, 3) metres in the world frame."""
    suffix = path.suffix.lower()
    with reading(path, "a point cloud"):
        if suffix in SURVEYS:
            xyz, crs, unit = read_survey(path, z_unit, crs)
        elif suffix in (".pcd", ".ply", *_TEXT):
            xyz, unit = {".pcd": read_pcd, ".ply": read_ply}.get(suffix, _read_text)(path), height_unit(crs, z_unit)
        else:
            raise InvalidInput("this kind of cloud is unknown; convert it to .laz, .las, .pcd, .ply, .xyz or .bt")
        if not (finite := np.isfinite(xyz).all(axis=1)).all():  # organized clouds mark a missing return with NaN
            xyz = xyz[finite]
        if not len(xyz):
            raise InvalidInput("the cloud has no points; export it again, or remove the layer")
        table(xyz, 3, "the cloud")
        box = np.array([(axis.min(), axis.max()) for axis in xyz.T[:2]])
        projection = frame.place(crs, box[0], box[1], path.name)
        if projection != Projection():
            _project(xyz, projection, box)
        xyz[:, 2] *= unit
        xyz[:, 2] -= frame.amsl if is_georeferenced(crs) else 0.0
        return table(xyz, 3, "the cloud")


def _read_text(path: Path) -> Floats:
    columns = read_table(path, ["xyz"], optional=(), cloud=True, max_rows=MAX_POINTS)
    return np.column_stack([columns[axis] for axis in "xyz"])


def _project(xyz: Floats, projection: Projection, box: Floats) -> None:
    """In place. A polynomial, where it fits the projection over `box`, is many times as fast."""
    centre, reach = box.mean(axis=1), np.ptp(box, axis=1) / 2 + 1e-9
    samples = np.stack(np.meshgrid(*[np.linspace(-1, 1, 21)] * 2), axis=-1).reshape(-1, 2)
    exact = np.column_stack(projection(*(centre + reach * samples).T))
    terms = _cubic_terms(samples)
    weights = np.linalg.lstsq(terms, np.nan_to_num(exact, posinf=0), rcond=None)[0]
    fits = np.abs(terms @ weights - exact).max() < _FIT_TOLERANCE
    for first in range(0, len(xyz), _CHUNK):
        xy = xyz[first : first + _CHUNK, :2]
        if fits:
            xy[:] = _cubic_terms((xy - centre) / reach) @ weights
        else:
            xy[:] = np.column_stack(projection(*xy.T))


def _cubic_terms(xy: Floats) -> Array:
    return polynomial.polyvander2d(xy[:, 0], xy[:, 1], (3, 3))
