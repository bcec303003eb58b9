"""Flying a path: the follower, and the Gazebo and PX4 vehicles behind it. Nothing here imports ROS."""
