"""The world and its layers."""

from uav_planner.world.layers import Agl, Bounds, Boxes, Elevation, Lattice, Occupancy, Points, Zone
from uav_planner.world.origin import Origin
from uav_planner.world.world import World

__all__ = ["Agl", "Bounds", "Boxes", "Elevation", "Lattice", "Occupancy", "Origin", "Points", "World", "Zone"]
