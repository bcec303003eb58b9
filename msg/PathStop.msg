# A via point or the goal of a path.

uint32 index    # into the path's poses
float64 yaw     # the heading to take there: radians counter-clockwise from x; NaN if any will do
float64 hold_s  # how long to stay there
