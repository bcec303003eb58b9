# Everything is installed into .venv, build/ and install/. A sourced ROS 2 is used; without one, ROS 2 comes as wheels.
SHELL := bash
PYTHON ?= python3
PYTEST_ARGS ?=

ENV := . scripts/env.sh &&
SUPPORT := PYTHONPATH=test:$$PYTHONPATH
COLCON := colcon --log-level error build --cmake-args -Wno-dev --no-warn-unused-cli -DPython3_EXECUTABLE="$$VIRTUAL_ENV/bin/python"
COLCON_PACKAGES := colcon-ros colcon-bash colcon-output
EXECUTABLES := $(filter-out %.py %.sh %.txt,$(wildcard scripts/*))
INSTALLED := .venv/installed-for-$(or $(ROS_DISTRO),wheels)
OTHER_ROS := $(filter-out $(INSTALLED),$(wildcard .venv/installed-for-*))
HAS_BROWSER := $(TEST_BROWSER)$(shell command -v chromium chromium-browser google-chrome firefox)
OWN_BROWSER := $(if $(HAS_BROWSER),,.venv/browser/bin/firefox)

.PHONY: build demo test-setup test lint bench-ros soak-ros clean

build: $(INSTALLED)
	$(ENV) flock .venv $(COLCON) --symlink-install

demo: build
	$(ENV) $(SUPPORT) python scripts/demo.py out/demo.png

test-setup: build build/test_interfaces/built $(OWN_BROWSER)

test: test-setup
	$(ENV) . build/test_interfaces/install/local_setup.bash && \
	  $(if $(OWN_BROWSER),TEST_BROWSER="$$PWD/$(OWN_BROWSER)") python -m pytest --ignore test/flight_sim $(PYTEST_ARGS)

lint: $(INSTALLED)
	.venv/bin/pip install --quiet ruff mypy types-PyYAML
	.venv/bin/ruff check . $(EXECUTABLES)
	.venv/bin/ruff format --check . $(EXECUTABLES)
	.venv/bin/mypy

bench-ros: build
	$(ENV) $(SUPPORT) python benchmarks/ros_latency.py $(ARGS)

soak-ros: build
	$(ENV) $(SUPPORT) python benchmarks/ros_soak.py $(ARGS)

clean:
	rm -rf .venv build install log

$(INSTALLED): setup.py scripts/ros-wheels.txt
	$(if $(OTHER_ROS),$(error $(OTHER_ROS) shows a set-up for another ROS 2; source that one, or run `make clean`))
	test -x .venv/bin/pip || $(PYTHON) -m venv $(if $(ROS_DISTRO),--system-site-packages) .venv
ifdef ROS_DISTRO
	@# An installed ROS 2 is compiled against the system's NumPy, so its major version must stay.
	.venv/bin/pip install --quiet $(COLCON_PACKAGES) -e '.[test]' \
	  "$$($(PYTHON) -c 'import numpy; print(f"numpy=={numpy.__version__[0]}.*")')"
else
	.venv/bin/pip install --quiet $(COLCON_PACKAGES) -e '.[test]' -r scripts/ros-wheels.txt
	@# The wheels' CMake files name folders of the machine that built them.
	sed -i 's#"/opt/python/[^"]*"#""#' .venv/share/*/cmake/*_pyExport.cmake
endif
	touch $@

# Stand-ins for optional message packages. They stay out of install/, where they would hide the real ones.
build/test_interfaces/built: $(shell find test/support/interfaces -type f) | $(INSTALLED)
	$(ENV) $(COLCON) --base-paths test/support/interfaces --build-base $(@D)/build --install-base $(@D)/install --merge-install
	touch $@

# The HTML report is tested in a real browser. Without one, those tests fail and the others still run.
.venv/browser/bin/firefox: | $(INSTALLED)
	-scripts/conda.sh ./.venv/browser firefox gtk3 alsa-lib dbus

include sim.mk
include bench.mk
