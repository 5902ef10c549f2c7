from glob import glob

from setuptools import find_packages, setup

NAME = "rgbd_segmentation"
ROS_MESSAGES = ("sensor", "diagnostic", "visualization")

setup(
    name=NAME,
    version="0.1.0",
    description="Scene segmentation and object extraction for RGB-D cameras",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["models/*.npz", "py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.launch.py")),
        (f"share/{NAME}/config", glob("config/*")),
    ],
    install_requires=[
        "mcap",
        "numba>=0.57",
        "numpy",
        "opencv-python-headless",
        "pillow",
        "PyMaxflow>=1.3",
        "pyyaml",
        "rosbags>=0.11",
        "scikit-learn",
        "scipy>=1.8",
        "threadpoolctl",
        "tqdm",
    ],
    extras_require={
        "ros": ["ros-jazzy-rclpy[fastrtps]", *(f"ros-jazzy-{kind}-msgs" for kind in ROS_MESSAGES)],
        "test": ["pytest<9", "pytest-timeout"],
        "lint": ["import-linter", "mypy", "ruff", "types-PyYAML"],
    },
    entry_points={
        "console_scripts": [
            f"segmentation_node = {NAME}.ros.main:main",
            f"rgbd-segmentation = {NAME}.cli.main:main",
        ]
    },
    zip_safe=False,
)
