"""The library and `uav-planner`, without ROS. colcon builds the ROS package from CMakeLists.txt."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_namespace_packages, setup

manifest = ElementTree.parse(Path(__file__).with_name("package.xml"))

extras = {
    "geo": ["rasterio>=1.3"],
    "clouds": ["laspy[lazrs]>=2.4", "python-neo-lzf>=0.3.5"],
    "plot": ["matplotlib>=3.5"],
    "px4": ["mavsdk>=4.1,<5"],
    "papers": ["joblib", "moocore", "tqdm", "matplotlib>=3.5"],
}
extras["all"] = sorted({requirement for extra in extras.values() for requirement in extra})
extras["test"] = [
    *extras["all"],
    "pytest>=7",
    "pymavlink",
]

setup(
    name="uav_planner",
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    license=manifest.findtext("license"),
    python_requires=">=3.10",
    packages=find_namespace_packages(include=["uav_planner", "uav_planner.*"], exclude=["*.__pycache__"]),
    include_package_data=True,
    install_requires=[
        "numpy>=1.24",
        "scipy>=1.10",
        "numba>=0.59",
        "transforms3d>=0.4.2",
        "pyyaml>=5.4",
        "pillow>=9",
        "shapely>=2.1",
        "pyproj>=3.6",
    ],
    extras_require=extras,
    entry_points={"console_scripts": ["uav-planner = uav_planner.cli:process"]},
)
