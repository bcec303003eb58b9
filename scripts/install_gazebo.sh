#!/usr/bin/env bash
# Writes .sim/env.sh, which gives the active Python a Gazebo: the system's if it works, else conda-forge's.
set -euo pipefail
sim=$(cd "$(dirname "$0")/.." && pwd)/.sim
mkdir -p "$sim"
check='from uav_planner.flight.gazebo import Transport; Transport()'
export GZ_IP=127.0.0.1

gz=$(command -v gz || true)
if [[ -n $gz && $gz != "$sim"/* ]] && python -c "$check" 2>/dev/null; then
  echo "# The system's Gazebo needs no set-up." >"$sim/env.sh"
  exit
fi

version=$(python -c 'import sys; print("%d.%d" % sys.version_info[:2])')
packages=$sim/gazebo/lib/python$version/site-packages
if [[ ! -x $sim/gazebo/bin/gz || ! -d $packages/gz/transport ]]; then
  echo "Installing Gazebo into $sim (about 3 GB)"
  rm -rf "$sim/gazebo"
  "$sim/../scripts/conda.sh" "$sim/gazebo" "python=$version" gz-sim=10.1 gz-transport-python=15 gz-msgs-python=12
fi

# Only Gazebo is let out of that environment: its command, its Python modules, and the newer C++ runtime they need.
mkdir -p "$sim"/{bin,lib,python}
ln -sfn "$packages"/{gz,google} "$sim/python/"
ln -sf "$sim"/gazebo/lib/{libstdc++.so.6,libgcc_s.so.1} "$sim/lib/"
cat >"$sim/bin/gz" <<END
#!/usr/bin/env bash
export CONDA_PREFIX="$sim/gazebo" PATH="$sim/gazebo/bin:\$PATH"
unset LD_LIBRARY_PATH PYTHONPATH "\${!GZ_CONFIG@}"
for script in "\$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "\$script"; done
exec gz "\$@"
END
chmod +x "$sim/bin/gz"
cat >"$sim/env.new" <<END
export PATH="$sim/bin:\$PATH"
export PYTHONPATH="$sim/python\${PYTHONPATH:+:\$PYTHONPATH}"
export LD_LIBRARY_PATH="$sim/lib\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH}"
END
(. "$sim/env.new" && python -c "$check")
mv "$sim/env.new" "$sim/env.sh"
