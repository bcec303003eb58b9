<launch>
  <arg name="mission" default="orchard" description="A mission file or an example's name: the world and the start"/>
  <arg name="fly_mission" default="false" description="Fly its via points and goal; else wait for a goal"/>
  <arg name="gui" default="true" description="Open Gazebo's window"/>
  <arg name="pace" default="1.0" description="Simulated seconds for each real one"/>
  <arg name="planner_params" default="$(find-pkg-share uav_planner)/config/planner.yaml"/>
  <arg name="follower_params" default="$(find-pkg-share uav_planner)/config/follower.yaml"/>

  <set_env name="GZ_IP" value="$(env GZ_IP 127.0.0.1)"/>
  <executable name="gazebo" output="screen"
              cmd="$(find-pkg-prefix uav_planner)/lib/uav_planner/gazebo_world $(var mission) --gui $(var gui) --pace $(var pace)"/>

  <let name="use_sim_time" value="true"/>
  <include file="$(find-pkg-share uav_planner)/launch/flight.launch.xml"/>

  <node pkg="uav_planner" exec="follower_node" name="follower" output="screen">
    <param from="$(var follower_params)"/>
    <param name="vehicle" value="gazebo"/>
    <param name="publish_clock" value="true"/>
  </node>
</launch>
