<!-- Click a goal in RViz ("2D Goal Pose" or "Publish Point") and see the path. The vehicle stays at the start. -->
<launch>
  <arg name="mission" default="orchard" description="A mission file, or the name of a built-in example"/>
  <arg name="rviz" default="true" description="Open RViz"/>

  <include file="$(find-pkg-share uav_planner)/launch/planner.launch.xml">
    <arg name="mission" value="$(var mission)"/>
  </include>
  <node pkg="uav_planner" exec="parked_node" name="parked" output="screen">
    <param name="mission" value="$(var mission)" type="str"/>
  </node>
  <!-- Not a <node>: where RViz is missing, the planner should run all the same. -->
  <executable name="rviz" cmd="rviz2 -d $(find-pkg-share uav_planner)/config/planner.rviz" if="$(var rviz)"/>
</launch>
