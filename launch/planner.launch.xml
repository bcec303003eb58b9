<launch>
  <arg name="mission" default="" description="A mission file, whose world and limits the planner uses"/>
  <arg name="params_file" default="$(find-pkg-share uav_planner)/config/planner.yaml" description="ROS parameters"/>
  <arg name="namespace" default="/" description="One for each vehicle"/>
  <arg name="use_sim_time" default="false" description="Follow /clock"/>

  <!-- An empty `mission` must not override the one in params_file. -->
  <let name="has_mission" value="$(eval 'bool(&quot;&quot;&quot;$(var mission)&quot;&quot;&quot;)')"/>

  <node pkg="uav_planner" exec="planner_node" name="planner" namespace="$(var namespace)" output="screen"
        if="$(var has_mission)">
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="mission" value="$(var mission)" type="str"/>
  </node>
  <node pkg="uav_planner" exec="planner_node" name="planner" namespace="$(var namespace)" output="screen"
        unless="$(var has_mission)">
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>
</launch>
