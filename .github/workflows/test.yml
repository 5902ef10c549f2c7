name: test

on:
  push:
  pull_request:

permissions:
  contents: read

env:
  ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST

jobs:
  colcon:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        distribution: [jazzy, lyrical]
    container:
      image: ros:${{ matrix.distribution }}
      options: --shm-size 2g
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
        with:
          path: src/rgbd_segmentation
      - name: Install dependencies, keeping apt's NumPy and OpenCV
        run: |
          apt-get update
          apt-get install -y g++ python3-dev python3-venv
          rosdep update
          rosdep install --from-paths src --ignore-src -y
          python3 -m venv --system-site-packages /opt/venv
          numpy=$(python3 -c 'import numpy; print(numpy.__version__)')
          /opt/venv/bin/pip install -r src/rgbd_segmentation/requirements-ros.txt "numpy==$numpy"
      - name: Build and test
        env:
          RGBD_REQUIRE_ROS: "1" # a launch test that would skip fails instead
        run: |
          source /opt/ros/${{ matrix.distribution }}/setup.bash
          /opt/venv/bin/python -m colcon build
          /opt/venv/bin/python -m colcon test --return-code-on-test-failure \
            --event-handlers console_direct+

  pypi:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - run: bash .ci/run
