# The planner beside its peers; see docs/performance.md. Included by the Makefile.
BENCH_ARGS ?=
OMPL := .bench/ompl

.PHONY: bench peers

bench: peers
	.venv/bin/python benchmarks/bench.py $(if $(MISSIONS),"$(MISSIONS)") $(BENCH_ARGS)

peers: .bench/driver .bench/grids/installed .bench/swarms/installed

$(OMPL)/lib/libompl.so:
	scripts/conda.sh $(CURDIR)/$(OMPL) ompl=1.7 eigen libboost-headers

# No -march=native: Eigen's alignment must match the library's.
.bench/driver: benchmarks/ompl/driver.cpp benchmarks/ompl/checker.hpp | $(OMPL)/lib/libompl.so
	$(CXX) -std=c++17 -O3 -DNDEBUG $(addprefix -isystem $(OMPL)/include/,. ompl-1.7 eigen3) $< -o $@ \
	  -L$(OMPL)/lib -lompl -Wl,-rpath,'$$ORIGIN/ompl/lib'

# These two run in the planner's own process.
.bench/grids/installed: | $(INSTALLED)
	.venv/bin/pip install --quiet --upgrade --no-deps --target $(@D) w9-pathfinding==0.1.3 dijkstra3d==1.15.2
	touch $@

# mealpy pins an old NumPy.
.bench/swarms/installed: setup.py
	test -x $(@D)/bin/pip || $(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet mealpy==3.0.3 pymoo==0.6.2 -e '.[papers]'
	touch $@
