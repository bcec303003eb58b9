# The planner's state. Latched, sent on every change and repeated at 2 Hz.

string STARTING=starting            # loading or compiling the kernels; a goal waits
string IDLE=idle                    # ready, and no goal yet
string PLANNING=planning
string OK=ok
string ARRIVED=arrived
string CANCELLED=cancelled
string WITHDRAWN=withdrawn          # the path became invalid; replanning follows
string NO_MAP=no_map
string NO_ODOM=no_odom
string TF_ERROR=tf_error
string START_BLOCKED=start_blocked
string GOAL_BLOCKED=goal_blocked
string START_OUTSIDE=start_outside
string GOAL_OUTSIDE=goal_outside
string NO_PATH=no_path
string TIMEOUT=timeout
string INVALID_INPUT=invalid_input
string ERROR=error                  # a fault of the planner's own

std_msgs/Header header  # when this message was sent
string status           # one of the above
string message          # the cause, and what to change
string[] warnings
uint32 goal_id          # counts the goals taken; a replan keeps it

# The header stamp of the one Path that may be flown, or zero if none may. No two Paths share a stamp.
# This decides, not `status`: the last path stays valid and watched while the next is being planned.
builtin_interfaces/Time path_stamp

# The rest describes that path.
PathStop[] stops     # the via points in order, and last the goal
uint32 cruise_begin  # the pose at which take-off or escape ends; 0 if there is none
uint32 cruise_end    # the pose at which the final descent begins; the last pose if there is none
bool land            # whether the goal is on the ground
PathFigures figures
