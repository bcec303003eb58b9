<launch>
  <arg name="mission" default="" description="A mission file or an example's name; its origin places PX4 in the map"/>
  <arg name="fly_mission" default="false" description="Fly its via points and goal; else wait for a goal"/>
  <arg name="url" default="udpin://127.0.0.1:14540" description="The MAVSDK connection; by default a local PX4 SITL"/>
  <arg name="arm" default="false" description="Arm the vehicle when there is a path to fly"/>
  <arg name="use_sim_time" default="false" description="Run on PX4's clock, for a SITL that is not at real speed"/>
  <arg name="planner_params" default="$(find-pkg-share uav_planner)/config/planner.yaml"/>
  <arg name="follower_params" default="$(find-pkg-share uav_planner)/config/follower.yaml"/>

  <include file="$(find-pkg-share uav_planner)/launch/flight.launch.xml"/>

  <node pkg="uav_planner" exec="follower_node" name="follower" output="screen">
    <param from="$(var follower_params)"/>
    <param name="vehicle" value="px4"/>
    <param name="url" value="$(var url)" type="str"/>
    <param name="arm" value="$(var arm)"/>
    <param name="mission" value="$(var mission)" type="str"/>
    <param name="publish_clock" value="$(var use_sim_time)"/>
  </node>
</launch>
