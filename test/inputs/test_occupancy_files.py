import math

import numpy as np
import pytest
from PIL import Image
from support.mission_files import load, write_map

from uav_planner import InvalidInput
from uav_planner.io.occupancy import blocked_cells, read_map


def values(folder, pixels, **keys):
    return read_map(folder / write_map(folder, pixels, **keys))[0].tolist()


def test_a_rotated_origin_places_the_obstacle(tmp_path):
    file = write_map(tmp_path, [[254, 254, 254], [254, 254, 0]], origin=[10, 0, math.pi / 2])
    (layer,) = load(tmp_path, {"occupancy": {"file": file, "height": 3}}).world.occupancy
    ((row, col),) = np.argwhere(layer.blocked)
    assert layer.lattice(col + 0.5, row + 0.5) == pytest.approx((9.5, 2.5))
    assert layer.height == 3


@pytest.mark.parametrize("image", ["map.png", "map.pgm", "map.bmp"])
def test_grey_205_is_unknown_whatever_the_threshold(tmp_path, image):
    assert values(tmp_path, [[0, 205, 254]], image=image) == [[100, -1, 0]]


@pytest.mark.parametrize(
    ("keys", "pixels", "expected"),
    [
        ({"negate": True}, [0, 100, 205, 255], [0, -1, 100, 100]),
        ({"mode": "scale", "free_thresh": 0, "occupied_thresh": 1}, [255, 254, 128, 0], [0, 1, 50, 100]),
        ({"mode": "raw"}, [0, 1, 100, 101, 255], [0, 1, 100, -1, -1]),
    ],
)
def test_modes(tmp_path, keys, pixels, expected):
    assert values(tmp_path, [pixels], **keys) == [expected]


def test_transparent_coloured_and_deep_pixels(tmp_path):
    yellow, magenta = (255, 255, 0, 255), (255, 130, 255, 255)  # free by luminance alone, and by their mean alone
    assert values(tmp_path, [[(255, 255, 255, 255), (255, 255, 255, 254), yellow, magenta]]) == [[0, -1, -1, -1]]
    assert values(tmp_path, Image.fromarray(np.array([[300, 205 * 257, 65535]], np.uint16))) == [[100, -1, 0]]


def test_unknown_free_opens_only_unknown_cells(tmp_path):
    file = write_map(tmp_path, [[0, 205, 128, 254]], mode="scale")
    (layer,) = load(tmp_path, {"occupancy": {"file": file, "unknown": "free"}}).world.occupancy
    assert layer.blocked.tolist() == [[True, False, True, False]]


def test_a_threshold_for_costmaps():
    cells = np.array([-1, 0, 1, 99, 100, 127], np.int8)
    assert blocked_cells(cells).tolist() == [True, False, True, True, True, True]
    assert blocked_cells(cells, 100, "free").tolist() == [False, False, False, False, True, False]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [({"negate": None}, "no 'negate'"), ({"resolution": 0}, "resolution"), ({"free_thresh": 0.9}, "swap them")],
)
def test_a_mistake_in_the_map_is_named(tmp_path, keys, cause):
    with pytest.raises(InvalidInput, match=cause):
        values(tmp_path, [[0]], **keys)


def test_the_image_alone_is_not_a_map(tmp_path):
    write_map(tmp_path, [[0]])
    with pytest.raises(InvalidInput, match="names the image"):
        load(tmp_path, {"occupancy": "map.png"})
