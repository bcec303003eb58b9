"""Commented missions to start from, with the maps that they need."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from uav_planner.arrays import unknown_name
from uav_planner.errors import InvalidInput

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


EXAMPLES: dict[str, Callable[[], Files]] = {"orchard": _orchard}


def write_example(name: str, folder: str | os.PathLike[str]) -> Path:
    """Write a mission and its maps into `folder`, and return the mission's path. No file is ever replaced."""
    from uav_planner.io.files import write_atomically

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
