# Each target sets up what it needs under .venv/. Any python3 will do: it only installs uv, which
# finds or downloads the Python that each environment needs.
PYTHON ?= python3
VERSION := $(shell cat .python-version)
JAZZY_VERSION := 3.12

UV := .venv/uv/bin/uv
NEWEST := .venv/newest
JAZZY := .venv/jazzy
TRAIN := .venv/train
BENCH := .venv/bench

# These environments bring their own ROS, which must not mix with a sourced one.
unexport PYTHONPATH AMENT_PREFIX_PATH LD_LIBRARY_PATH RMW_IMPLEMENTATION
export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST

# Makes the environment of a target, on the Python $(1).
# It has pip, for adding an extra. PYENV_VERSION shows pyenv's own Pythons to uv.
define environment
	@PYENV_VERSION=$(1) $(UV) venv -q --clear --seed --python $(1) $(@D) || { \
		echo "This needs Python $(1), which uv could neither find nor download. Install it" \
		"(from python.org, your system's packages or pyenv), put python$(1) on PATH," \
		"and run make again." >&2; exit 1; }
endef
INSTALL = $(UV) pip install -q --python $(@D)

# Two workers, as the tests over DDS mostly wait.
TESTS := -q -n 2 --dist loadfile --ignore test/training

.PHONY: demo test test-jazzy test-training lint benchmark clean

# The shell reads BAG from its environment, so that a path may hold any character.
demo: export RGBD_BAG := $(value BAG)
demo: $(NEWEST)/ready
	$(NEWEST)/bin/rgbd-segmentation demo $(if $(value BAG),--bag "$$RGBD_BAG") $(ARGS)
unexport BAG

test: $(NEWEST)/ready
	$(NEWEST)/bin/pytest $(TESTS)

test-jazzy: $(JAZZY)/ready
	$(JAZZY)/bin/pytest $(TESTS)

test-training: $(TRAIN)/ready
	$(TRAIN)/bin/pytest -q test/training

lint: $(NEWEST)/ready
	$(UV) pip install -q --python $(NEWEST) -e ".[lint]"
	$(NEWEST)/bin/ruff check .
	$(NEWEST)/bin/ruff format --check .
	$(NEWEST)/bin/mypy
	$(NEWEST)/bin/lint-imports

# make benchmark WHICH=scenes DATA=folder
benchmark: $(BENCH)/ready
	$(BENCH)/bin/python -m benchmarks.$(WHICH) $(DATA) $(ARGS)

clean:
	rm -rf .venv

# From /, because pyenv refuses to start here if it lacks the version in .python-version.
$(UV):
	cd / && $(PYTHON) -m venv "$(CURDIR)/.venv/uv"
	.venv/uv/bin/pip install -q --disable-pip-version-check uv

$(NEWEST)/ready: setup.py .python-version | $(UV)
	$(call environment,$(VERSION))
	$(INSTALL) -e ".[ros,cluster,test]"
	touch $@

$(JAZZY)/ready: setup.py requirements-jazzy.txt | $(UV)
	$(call environment,$(JAZZY_VERSION))
	$(INSTALL) -c requirements-jazzy.txt -e ".[ros,cluster,test]"
	touch $@

$(TRAIN)/ready: setup.py .python-version | $(UV)
	$(call environment,$(VERSION))
	$(INSTALL) -e ".[refine,train,render,test]"
	touch $@

# The peers are in OpenCV's contrib wheel, which takes the place of the plain one.
$(BENCH)/ready: setup.py .python-version | $(UV)
	$(call environment,$(VERSION))
	$(INSTALL) -e ".[ros,cluster,refine,train,render]" open3d scikit-image psutil
	$(UV) pip uninstall -q --python $(@D) opencv-python-headless
	$(INSTALL) --no-deps opencv-contrib-python-headless
	touch $@
