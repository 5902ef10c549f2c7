from glob import glob

from setuptools import find_packages, setup

NAME = "rgbd_segmentation"
ROS_INTERFACES = ("sensor-msgs", "diagnostic-msgs", "visualization-msgs", "std-srvs")

setup(
    name=NAME,
    version="0.1.0",
    description="Scene segmentation and object extraction for RGB-D cameras",
    license="Apache-2.0",
    python_requires=">=3.12",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["models/*.onnx", "py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.launch.py")),
        (f"share/{NAME}/config", glob("config/*")),
    ],
    # Where apt gives ROS 2 Jazzy a library, the bound is that version.
    install_requires=[
        "lz4>=4.0",
        "mcap>=1.7",
        "numba>=0.68",
        "numpy>=1.26",
        "onnx>=1.24",
        "onnxruntime>=1.32",
        "opencv-python-headless>=4.6",
        "pillow>=10.2",
        "pycocotools>=2.0.11",
        "PyMaxflow>=1.3.2",
        "pyyaml>=6.0.1",
        "rosbags>=0.11.11",
        "scikit-learn>=1.4",
        "scipy>=1.11",
        "threadpoolctl>=3.1",
        "tqdm>=4.66",
        "zstandard>=0.22",
    ],
    extras_require={
        "ros": ["ros-jazzy-rclpy[fastrtps]", *(f"ros-jazzy-{name}" for name in ROS_INTERFACES)],
        "cluster": ["distributed>=2027.1"],
        "refine": ["torch>=2.16", "torchvision>=0.29", "transformers>=5.27"],
        "train": ["onnxscript>=0.7.2", "torch>=2.16"],
        "render": ["embreex>=4.4", "mujoco>=4.2", "trimesh>=5.2"],
        "test": [
            "pytest>=9.2; python_version > '3.12'",
            "pytest>=8; python_version == '3.12'",  # Jazzy's launch_testing does not load in 9
            "pytest-timeout>=2.4",
            "pytest-xdist>=3.9",
        ],
        "lint": ["import-linter>=2.18", "mypy>=2.5", "ruff>=0.17", "types-PyYAML>=6.0.12"],
    },
    entry_points={
        "console_scripts": [
            f"segmentation_node = {NAME}.ros.main:main",
            f"rgbd-segmentation = {NAME}.cli.main:main",
        ]
    },
    zip_safe=False,
)
