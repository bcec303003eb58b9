# follower_node. Parameters are read once, at the start.
/**:
  ros__parameters:
    frame_id: map             # of `path` and `odom`; the planner's must be the same
    child_frame_id: base_link
    status_timeout: 1.5       # seconds without the planner's `status` after which the vehicle brakes and holds

    # The tracking error of 0.5 m was measured with these. If you lower max_accel below the planner's
    # braking_accel, lower that too.
    max_speed: 5.0            # m/s
    max_accel: 2.5            # m/s^2, turning and braking together
    max_climb_rate: 2.5       # m/s
    max_descent_rate: 1.5     # m/s
    max_yaw_rate_deg: 45.0    # degrees/s

    # Set by the launch files, or by you if you run the node alone:
    #   vehicle        gazebo or px4
    #   publish_clock  publish a simulated vehicle's time on /clock
    #   url            px4: the MAVSDK connection
    #   arm            px4: arm the vehicle when there is a path to fly
    #   mission        px4: the mission whose origin and ground place PX4 in the map
    #   local_origin   px4: [x, y, z] of PX4's local origin in the map, for a map without an origin
