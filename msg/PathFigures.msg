# Measured on a path.

float64 length_m
float64 min_clearance_m
float64 steepest_climb_deg
float64 sharpest_turn_deg
float64 cost         # the objective's weighted sum
float64 planning_ms  # from the start of the query, without the work that each map needs once
