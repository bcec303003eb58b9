# Flights in Gazebo. Included by the Makefile.
MISSION ?= orchard
SIM_ENV = $(ENV) . .sim/env.sh &&

.PHONY: gazebo sim test-sim bench-sim

gazebo: .sim/env.sh

sim: build gazebo
	$(SIM_ENV) PYTHONPATH=test:$$PYTHONPATH python scripts/sim.py "$(MISSION)" out/flight.png

test-sim: build gazebo
	$(SIM_ENV) python -m pytest test/flight_sim $(PYTEST_ARGS)

bench-sim: build gazebo
	$(SIM_ENV) PYTHONPATH=test:$$PYTHONPATH python benchmarks/flights.py $(MISSIONS)

.sim/env.sh: scripts/install_gazebo.sh | $(INSTALLED)
	$(ENV) scripts/install_gazebo.sh
