# One verified member of a Pareto set.

nav_msgs/Path path
PathFigures figures
