cmake_minimum_required(VERSION 3.16)
project(uav_planner)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
set(message_packages action_msgs builtin_interfaces geometry_msgs nav_msgs std_msgs)
foreach(package IN LISTS message_packages)
  find_package(${package} REQUIRED)
endforeach()

rosidl_generate_interfaces(${PROJECT_NAME}
  action/ComputePath.action
  msg/Alternative.msg
  msg/PathFigures.msg
  msg/PathStop.msg
  msg/PlanStatus.msg
  DEPENDENCIES ${message_packages}
)

# The generator exports NumPy's include folder, which CMake refuses when it lies in the sources, as .venv does.
if(TARGET ${PROJECT_NAME}__rosidl_generator_py)
  set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
endif()

# The generated messages are already installed as the Python package uav_planner, so ament_python_install_package
# would clash. The sources join that package instead, and our __init__.py replaces its empty one.
configure_file(uav_planner/__init__.py rosidl_generator_py/${PROJECT_NAME}/__init__.py COPYONLY)
ament_get_python_install_dir(python_dir)
install(DIRECTORY uav_planner/ DESTINATION ${python_dir}/${PROJECT_NAME} PATTERN "__pycache__" EXCLUDE)

# Scripts with a suffix serve the Makefile; the others are the package's executables.
file(GLOB executables CONFIGURE_DEPENDS scripts/*)
list(FILTER executables EXCLUDE REGEX "\\.[a-z]+$|__pycache__")
install(PROGRAMS ${executables} DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME})

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(installed_node test/ros/test_node_goals.py TIMEOUT 600)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
