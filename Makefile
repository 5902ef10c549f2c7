# Each target sets up what it needs under .venv/, from Python 3.10 or later.
PYTHON ?= python3
JAZZY := .venv/jazzy
NEWEST := .venv/newest
BENCH := .venv/bench

# These environments bring their own ROS, which must not mix with a sourced one.
unexport PYTHONPATH AMENT_PREFIX_PATH LD_LIBRARY_PATH RMW_IMPLEMENTATION
export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST
export PIP_DISABLE_PIP_VERSION_CHECK := 1

.PHONY: demo test lint benchmark clean

demo: $(JAZZY)/ready
	$(JAZZY)/bin/rgbd-segmentation demo $(if $(BAG),--bag "$(BAG)") $(ARGS)

test: $(JAZZY)/ready $(NEWEST)/ready
	$(JAZZY)/bin/pytest -q
	NUMBA_CACHE_DIR=$(abspath $(NEWEST))/kernels $(NEWEST)/bin/pytest -q --ignore test/ros --ignore test/launch

lint: $(JAZZY)/ready
	$(JAZZY)/bin/pip install -q -c requirements-jazzy.txt -e ".[lint]"
	$(JAZZY)/bin/ruff check .
	$(JAZZY)/bin/ruff format --check .
	$(JAZZY)/bin/mypy
	$(JAZZY)/bin/lint-imports

# make benchmark WHICH=scenes DATA=folder
benchmark: $(BENCH)/ready
	NUMBA_CACHE_DIR=$(abspath $(BENCH))/kernels $(BENCH)/bin/python -m benchmarks.$(WHICH) $(DATA) $(ARGS)

clean:
	rm -rf .venv demo_output

$(JAZZY)/ready: setup.py requirements-jazzy.txt
	$(PYTHON) -m venv $(JAZZY)
	$(JAZZY)/bin/pip install -q -c requirements-jazzy.txt -e ".[ros,test]"
	touch $@

$(NEWEST)/ready: setup.py
	$(PYTHON) -m venv $(NEWEST)
	$(NEWEST)/bin/pip install -q -e ".[test]"
	touch $@

# The peers are in OpenCV's contrib wheel, which takes the place of the plain one.
$(BENCH)/ready: setup.py
	$(PYTHON) -m venv $(BENCH)
	$(BENCH)/bin/pip install -q -e ".[ros]" scikit-image psutil
	$(BENCH)/bin/pip uninstall -q -y opencv-python-headless
	$(BENCH)/bin/pip install -q --force-reinstall --no-deps opencv-contrib-python-headless
	touch $@
