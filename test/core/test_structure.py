"""The layers of the package, and what a fresh process loads."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

import uav_planner
from uav_planner.planner import warm_up

ROOT = Path(uav_planner.__file__).parent
LAYERS = [
    "errors", "arrays", "extras", "limits", "objectives", "result", "kernels", "world", "problem", "optimizers",
    "stages", "rehearsal", "planner", "io", "flight", "experiments", "msg", "action", "ros", "cli", "__main__",
]  # fmt: skip
MODULES = sorted(file.relative_to(ROOT) for file in ROOT.rglob("*.py") if file != ROOT / "__init__.py")


def imports(module):
    """Every dotted name that a module imports, inside functions too."""
    for node in ast.walk(ast.parse((ROOT / module).read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def layer_of(module):
    return Path(module.parts[0]).stem


def test_each_module_imports_only_from_the_layers_above_it():
    upward = [
        (str(module), name)
        for module in MODULES
        for name in imports(module)
        if name.startswith("uav_planner.")
        and name.split(".")[1] not in ["__version__", *LAYERS[: LAYERS.index(layer_of(module)) + 1]]
    ]
    assert upward == []


@pytest.mark.parametrize(("library", "layer"), [("numba", "kernels"), ("rclpy", "ros")])
def test_one_layer_alone_imports(library, layer):
    assert {layer_of(module) for module in MODULES for name in imports(module) if name.split(".")[0] == library} == {
        layer
    }


SECOND_PROCESS = """
import json, sys
from numba.core import event
from support.worlds import random_case
from uav_planner import Planner, PlanningError
from uav_planner.optimizers import PLANNERS
from uav_planner.planner import check_path

with event.install_recorder("numba:compile") as recorder:
    for seed, name in enumerate(4 * list(PLANNERS)):
        case = random_case(seed)
        planner = Planner(case.world, case.limits)
        planner.clearance(case.stops)
        try:
            plan = planner.plan(case.stops[0], case.stops[-1], **{**case.options, "planner": name}, time_limit=0.2)
            check_path(case.world, case.limits, plan.waypoints)
        except PlanningError:
            pass
compiled = sorted({str(record.data["dispatcher"]) for _, record in recorder.buffer})
print(json.dumps({"compiled": compiled, "modules": list(sys.modules)}))
"""


@pytest.fixture(scope="module")
def second_process():
    warm_up()
    done = subprocess.run(
        [sys.executable, "-c", SECOND_PROCESS], cwd=Path(__file__).parents[1], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_a_second_process_compiles_nothing(second_process):
    assert second_process["compiled"] == []


def test_the_library_loads_no_ros(second_process):
    loaded = second_process["modules"]
    assert "uav_planner.planner" in loaded
    assert [name for name in loaded if name.startswith(("rclpy", "rosidl", "uav_planner.ros")) or "_msgs" in name] == []
