import numpy as np
import pytest
from support.mission_files import ORIGIN, load, lon_lat, projected

from uav_planner import InvalidInput

TREES = np.array([[1210.5, -20.25, 1.5, 12], [30, 40, 2, 8.5]])
CLEAN = "x,y,radius,height\n1210.5,-20.25,1.5,12\n30,40,2,8.5\n"


def cylinders(folder, text, world=None, **options):
    (folder / "trees.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load(folder, {**(world or {}), "cylinders": {"file": "trees.csv", **options}}).world.cylinders


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.upper().replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "Orchard 7, spring,,,\n\n" + CLEAN.replace("\n", ",,\n,,,,\n") + "# checked\n",
        CLEAN.replace("1210.5", '"1,210.5"'),
        CLEAN.replace("1210.5", "1'210.5"),
        "x;y;radius;height\n1.210,5;-20,25;1,5;12\n30;40;2;8,5\n",
        "Height (cm),radius_m,height_source,Northing,Easting\n1200,1.5,tape,-20.25,1210.5\n850,2,,40,30\n",
        "x,y,radius,height\nm,m,cm,m\n1210.5,-20.25,150,12\n30,40,200,8.5\n",
        'n,x,y,radius,height\n"Café,\nold",1210.5,-20.25,1.5,12\n#2,30,40,2,8.5\n'.encode("cp1252"),
        "n,x,y,radius,height\n1,1210.5,-20.25,1.5,12\nTotal,30,40,2,8.5\nTotal,1240.5,19.75,3.5,20.5\n",
    ],
)
def test_a_table_as_spreadsheets_save_it(tmp_path, text):
    assert cylinders(tmp_path, text) == pytest.approx(TREES)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("radius", "diameter"), "no column 'radius'"),
        (CLEAN.replace("height", "height (storeys)"), "storeys"),
        (CLEAN.replace("height", "height,Height"), "2 columns"),
        (CLEAN.replace("8.5", ""), "line 3: height is empty"),
        (CLEAN.replace("8.5", "NaN"), "line 3: height is 'NaN'"),
        (CLEAN.replace("8.5", "-8"), "cylinder 2 has height -8"),
        (CLEAN.replace("8.5", "8,5"), "line 3 has more cells"),
        (CLEAN.replace("1210.5", '"1,210"'), "decimals or thousands"),
        ('x,y,radius,height,note\n1,2,3,4,"open\n5,6,7,8,shut\n', "quote"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("x,y,radius,height\n", "no rows"),
    ],
)
def test_an_unclear_table_is_refused(tmp_path, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        cylinders(tmp_path, text)


def test_trees_by_latitude_or_in_a_crs(tmp_path):
    def table(header, place):
        return f"{header},radius,height\n" + "".join("{},{},{},{}\n".format(*place(x, y), r, h) for x, y, r, h in TREES)

    world, utm = {"origin": ORIGIN}, table("x,y", lambda x, y: projected(32632, x, y))
    assert cylinders(tmp_path, table("Longitude,Latitude", lon_lat), world) == pytest.approx(TREES)
    assert cylinders(tmp_path, utm, world, crs=32632) == pytest.approx(TREES)
    for text, cause in [(table("lat,lon", lon_lat), "swapped"), (table("x,y", lon_lat), "degrees"), (utm, "'crs'")]:
        with pytest.raises(InvalidInput, match=cause):
            cylinders(tmp_path, text, world)
