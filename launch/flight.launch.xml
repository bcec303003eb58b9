<!-- The planner as a vehicle needs it. Included by gazebo.launch.xml and px4.launch.xml, which declare the arguments. -->
<launch>
  <node pkg="uav_planner" exec="planner_node" name="planner" output="screen">
    <param from="$(var planner_params)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="mission" value="$(var mission)" type="str"/>
    <param name="fly_mission" value="$(var fly_mission)"/>
    <!-- Each is the follower's tracking error. -->
    <param name="default_margin" value="0.5"/>
    <param name="stray_distance" value="0.5"/>
    <param name="goal_tolerance" value="0.5"/>
  </node>
</launch>
