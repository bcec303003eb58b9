# Every parameter of planner_node. A value given here wins over the mission file's, so those that a mission can
# state are commented out. All can be changed while the node runs.
/**:
  ros__parameters:
    mission: ""                  # a mission file or a built-in example; the node needs only its `world`
    fly_mission: false           # make the mission's via points and goal the active goal
    frame_id: map                # the frame of the mission and the paths; other frames go through tf

    # Limits, which every point of a path keeps.
    # clearance: 2.0             # metres from the vehicle's centre to any solid or the ground
    # margin: 0.0                # metres of tracking error; tightens clearance, band and bounds
    # min_agl: 5.0               # least height above the ground (m); none by default
    # max_agl: 120.0             # greatest height above the ground (m)
    # max_climb_deg: 30.0        # steepest climb or descent; none by default
    # max_turn_deg: 120.0        # sharpest turn at a waypoint; none by default
    default_margin: 0.0          # the margin, unless the mission or `margin` states one

    # Planning.
    # planner: aqgto             # or ql_mopso, or a baseline
    # objective: balanced        # or shortest, safest, smoothest, low_energy
    # cruise_agl: 30.0           # follow the terrain at this height (m); off by default
    # seed: 0                    # the same query and seed give the same path
    # time_limit: 5.0            # seconds for one plan
    # goal_agl: 10.0             # height (m) of a clicked goal; by default the vehicle's, brought inside the limits

    # The path and the flight.
    path_spacing: 0.0            # greatest distance (m) between poses; 0 gives the corners only
    early_path_after: 0.25       # seconds after which a slow plan publishes its best path so far
    braking_accel: 2.0           # m/s^2; a new path first runs on as far as the vehicle needs to stop
    stray_distance: 2.0          # replan when the vehicle is this far (m) from the path
    via_tolerance: 1.0           # a via point is reached within this distance (m)
    goal_tolerance: 0.3          # the vehicle has arrived when it rests within this distance (m)
    odom_timeout: 1.0            # odometry older than this (s) starts no plan

    # Live maps.
    map_threshold: 1             # cells of `map` are solid from this value up; 100 for an inflated costmap
    map_unknown: blocked         # or free
    # map_height: 3.0            # metres of `map`'s solid cells; by default there is no flying over them
    elevation_layer: elevation   # the layer of `elevation_map` that holds the heights
    # points_voxel: 0.5          # each cube of this size (m) that holds a point is solid; by default the point alone
    points_solid_below: false    # all that is under a point is solid, as in a survey from above
    max_map_size: 25000000       # refuse a map of more cells or points
