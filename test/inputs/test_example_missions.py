import subprocess
import sys

import pytest
from support.documents import run_examples

from uav_planner import InvalidInput, Planner
from uav_planner.io.examples import EXAMPLES, write_example
from uav_planner.io.mission import load_mission


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_plans_from_the_ground(tmp_path, name):
    mission = load_mission(write_example(name, tmp_path / "new"))
    planner = Planner(mission.world, mission.limits)
    plan = mission.plan(planner)
    assert planner.check(plan.waypoints) == []
    assert plan.waypoints[0, 2] == pytest.approx(mission.world.ground(plan.waypoints[0]))
    assert plan.waypoints[-1] == pytest.approx(mission.goal.position)
    assert len(plan.waypoints) > 4


def test_no_file_is_replaced(tmp_path):
    assert write_example("Row-Crop", tmp_path) == write_example("row_crop", tmp_path)
    (tmp_path / "indoor_map.pgm").write_text("mine")
    with pytest.raises(InvalidInput, match="exists"):
        write_example("indoor", tmp_path)
    assert (tmp_path / "indoor_map.pgm").read_text() == "mine"
    assert not (tmp_path / "indoor.yaml").exists()


def test_the_orchard_loads_without_map_libraries(tmp_path):
    script = "import sys, uav_planner.io.mission as m; m.load_mission(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, write_example("orchard", tmp_path)], text=True)
    assert "yaml" in modules.split()
    assert not {"pyproj", "rasterio", "shapely", "PIL", "laspy"} & set(modules.split())


def test_the_reference_page_runs(tmp_path):
    assert run_examples("docs/mission-file.md", tmp_path) > 0
