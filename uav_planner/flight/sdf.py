"""A world as Gazebo's SDF, with a quadrotor at the start."""

import os
import re
from pathlib import Path

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.flight.gazebo import MODEL, RESPONSE_S, WORLD
from uav_planner.flight.meshes import Meshes, normals
from uav_planner.io.files import write_atomically
from uav_planner.result import Plan
from uav_planner.world import World

STEP_S = 0.004
MASS = 1.5
WIDTH, HEIGHT = 0.42, 0.1  # of the box that collides
ARM = 0.17
MOTOR, MOMENT = 8.54858e-06, 0.016  # thrust per squared rotor speed; torque per thrust
ROTORS = ((ARM, -ARM, "ccw"), (-ARM, ARM, "ccw"), (ARM, ARM, "cw"), (-ARM, -ARM, "cw"))
COLOURS = {"ground": (0.5, 0.45, 0.3), "trees": (0.15, 0.45, 0.15), "obstacles": (0.6, 0.6, 0.6), "zones": (1, 0, 0)}


def write_world(path: str | os.PathLike[str], world: World, way: Plan | Floats, pace: float = 1.0) -> None:
    """Write `path`, and its meshes in a folder beside it. `pace` is simulated seconds for each real one."""
    path = Path(path)
    points = way.waypoints if isinstance(way, Plan) else way
    meshes, folder = Meshes(world, points), re.sub(r"[^\w.-]", "_", path.stem) + "_meshes"
    anchor = points[0].round()  # meshes are single precision, so they are kept near zero
    layers = {"ground": meshes.terrain, "trees": meshes.trees, "obstacles": meshes.obstacles, "zones": meshes.zones}
    models = []
    for name, layer in layers.items():
        if len(triangles := np.concatenate([np.empty((0, 3, 3)), *layer()])):
            write_atomically(path.parent / folder / f"{name}.obj", _obj(triangles - anchor))
            models.append(_scenery(name, anchor, f"<mesh><uri>{folder}/{name}.obj</uri></mesh>"))
    if world.has_ground and not world.elevation:
        side = 2 * np.ptp(points, axis=0).max() + 1000
        plane = f"<plane><normal>0 0 1</normal><size>{side:.0f} {side:.0f}</size></plane>"
        models.append(_scenery("ground", anchor * [1, 1, 0], plane))
    write_atomically(path, _world("".join(models) + _quadrotor(_parked(world, points[0])), pace))


def _parked(world: World, start: Floats) -> Floats:
    """The start, raised until no corner of the body is under the ground."""
    corners = start[:2] + np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) * WIDTH / 2
    return np.array([*start[:2], np.nanmax([start[2], *world.ground(corners) + HEIGHT / 2 + 0.01])])


def _obj(triangles: Floats) -> str:
    """Gazebo crashes on a mesh without normals."""
    areas = np.linalg.norm(directions := normals(triangles), axis=1)
    triangles, directions = triangles[areas > 0], directions[areas > 0] / areas[areas > 0, None]
    vertices, corners = np.unique(triangles.round(3).view("V24"), return_inverse=True)
    faces = np.dstack(np.broadcast_arrays(corners.reshape(-1, 3), np.arange(len(triangles))[:, None])) + 1
    parts = (
        ("v %.3f %.3f %.3f\n", vertices.view(float).reshape(-1, 3)),
        ("vn %.3f %.3f %.3f\n", directions),
        ("f %d//%d %d//%d %d//%d\n", faces),
    )
    return "".join(line * len(rows) % tuple(rows.ravel().tolist()) for line, rows in parts)


def _numbers(values: Floats | tuple[float, ...]) -> str:
    return " ".join(f"{value:.12g}" for value in values)


def _world(models: str, pace: float) -> str:
    return f"""<?xml version="1.0"?>
<sdf version="1.9">
  <world name="{WORLD}">
    <physics name="default" type="ignored">
      <max_step_size>{STEP_S}</max_step_size>
      <real_time_factor>{pace:g}</real_time_factor>
    </physics>
    <plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics"/>
    <plugin filename="gz-sim-contact-system" name="gz::sim::systems::Contact"/>
    <plugin filename="gz-sim-user-commands-system" name="gz::sim::systems::UserCommands"/>
    <plugin filename="gz-sim-scene-broadcaster-system" name="gz::sim::systems::SceneBroadcaster"/>
    <light name="sun" type="directional">
      <diffuse>0.9 0.9 0.9 1</diffuse>
      <direction>-0.5 0.3 -0.8</direction>
    </light>{models}
  </world>
</sdf>
"""


def _scenery(name: str, place: Floats, geometry: str) -> str:
    colour = _numbers(COLOURS[name])
    return f"""
    <model name="{name}">
      <static>true</static>
      <pose>{_numbers(place)} 0 0 0</pose>
      <link name="link">
        <collision name="collision"><geometry>{geometry}</geometry></collision>
        <visual name="visual">
          <geometry>{geometry}</geometry>
          <material><ambient>{colour} 1</ambient><diffuse>{colour} 1</diffuse></material>
          <transparency>{0.7 if name == "zones" else 0}</transparency>
        </visual>
      </link>
    </model>"""


def _quadrotor(place: Floats) -> str:
    configuration = "".join(
        f"""
          <rotor>
            <jointName>rotor_{index}_joint</jointName>
            <forceConstant>{MOTOR}</forceConstant>
            <momentConstant>{MOMENT}</momentConstant>
            <direction>{1 if turning == "ccw" else -1}</direction>
          </rotor>"""
        for index, (_, _, turning) in enumerate(ROTORS)
    )
    return f"""
    <model name="{MODEL}">
      <pose>{_numbers(place)} 0 0 0</pose>
      <link name="base_link">
        <inertial>
          <mass>{MASS}</mass>
          <inertia><ixx>0.0348</ixx><iyy>0.0459</iyy><izz>0.075</izz></inertia>
        </inertial>
        <collision name="body"><geometry><box><size>{WIDTH} {WIDTH} {HEIGHT}</size></box></geometry></collision>
        <visual name="body">
          <geometry><box><size>0.3 0.16 {HEIGHT}</size></box></geometry>
          <material><ambient>1 0.4 0 1</ambient><diffuse>1 0.4 0 1</diffuse></material>
        </visual>
        <sensor name="contact" type="contact">
          <contact><collision>body</collision><topic>/{MODEL}/contact</topic></contact>
        </sensor>
      </link>{"".join(_rotor(index, *rotor) for index, rotor in enumerate(ROTORS))}
      <plugin filename="gz-sim-multicopter-control-system" name="gz::sim::systems::MulticopterVelocityControl">
        <robotNamespace>{MODEL}</robotNamespace>
        <commandSubTopic>cmd_vel</commandSubTopic>
        <enableSubTopic>enable</enableSubTopic>
        <comLinkName>base_link</comLinkName>
        <velocityGain>{_numbers((MASS / RESPONSE_S,) * 3)}</velocityGain>
        <attitudeGain>4 5.3 0.15</attitudeGain>
        <angularRateGain>0.6 0.8 0.18</angularRateGain>
        <maximumLinearAcceleration>5 5 4</maximumLinearAcceleration>
        <rotorConfiguration>{configuration}
        </rotorConfiguration>
      </plugin>
      <plugin filename="gz-sim-odometry-publisher-system" name="gz::sim::systems::OdometryPublisher">
        <dimensions>3</dimensions>
        <odom_topic>/{MODEL}/odometry</odom_topic>
        <odom_publish_frequency>50</odom_publish_frequency>
      </plugin>
    </model>"""


def _rotor(index: int, x: float, y: float, turning: str) -> str:
    return f"""
      <link name="rotor_{index}">
        <pose>{x} {y} 0.03 0 0 0</pose>
        <inertial>
          <mass>0.005</mass>
          <inertia><ixx>1e-06</ixx><iyy>4.2e-05</iyy><izz>4.3e-05</izz></inertia>
        </inertial>
        <visual name="blade"><geometry><box><size>0.2 0.02 0.005</size></box></geometry></visual>
      </link>
      <joint name="rotor_{index}_joint" type="revolute">
        <parent>base_link</parent>
        <child>rotor_{index}</child>
        <axis><xyz>0 0 1</xyz></axis>
      </joint>
      <plugin filename="gz-sim-multicopter-motor-model-system" name="gz::sim::systems::MulticopterMotorModel">
        <robotNamespace>{MODEL}</robotNamespace>
        <jointName>rotor_{index}_joint</jointName>
        <linkName>rotor_{index}</linkName>
        <turningDirection>{turning}</turningDirection>
        <actuator_number>{index}</actuator_number>
        <commandSubTopic>motor_speed</commandSubTopic>
        <motorType>velocity</motorType>
        <motorConstant>{MOTOR}</motorConstant>
        <momentConstant>{MOMENT}</momentConstant>
        <maxRotVelocity>1000</maxRotVelocity>
        <timeConstantUp>0.0125</timeConstantUp>
        <timeConstantDown>0.025</timeConstantDown>
        <rotorDragCoefficient>2e-05</rotorDragCoefficient>
        <rollingMomentCoefficient>1e-06</rollingMomentCoefficient>
        <rotorVelocitySlowdownSim>10</rotorVelocitySlowdownSim>
      </plugin>"""
