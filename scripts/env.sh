# Source this in bash to use what `make build` made: the Python environment, ROS 2 and this package.
uav_planner_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
. "$uav_planner_root/.venv/bin/activate"
if [ -z "${ROS_DISTRO:-}" ]; then
  export AMENT_PREFIX_PATH=$VIRTUAL_ENV  # ROS 2 came as wheels
fi
if [ -f "$uav_planner_root/install/local_setup.bash" ]; then
  . "$uav_planner_root/install/local_setup.bash"
fi
unset uav_planner_root
