# Each target that needs .venv sets it up by itself, with only Python, make and a C++ compiler.
PYTHON ?= python3
VENV ?= .venv
CLANG ?= clang++
GPU_RESULTS ?= build/gpu-results.txt
GPU_SECONDS ?= 465

BIN := $(VENV)/bin
CUDA_SITE := build/cuda-site
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
# Folders are listed too, because deleting a file changes only its folder's time.
SOURCES := pyproject.toml CMakeLists.txt \
	$(shell find cpp python -name __pycache__ -prune -o -name '*.so' -o -print)
CPP_FILES := $(shell find cpp examples tests -name '*.cpp' -o -name '*.hpp' -o -name '*.h' -o -name '*.cu' -o -name '*.cuh')

PANDAS_TESTS := tests/files/test_table_*.py tests/test_anndata.py tests/cli/test_cli_drift.py \
	$(patsubst %,tests/files/test_read_%.py,hdf5 options single_cell table times workbook) \
	tests/time/test_given_times.py tests/time/test_row_labels.py tests/report/test_report_privacy.py

.PHONY: demo docs test lint benchmark test-pandas test-minimums test-sanitizers \
	test-cpp test-clang test-arm test-installs test-cuda-shim test-cuda gpu gpu-wheels gpu-offline clean
.NOTPARALLEL:

demo: $(VENV)/installed
	$(BIN)/isofactor demo

# It runs the examples, and fails on any warning. The README is the first page.
docs: $(VENV)/installed $(VENV)/extra-docs
	rm -rf build/manual build/site
	mkdir -p build/manual
	cp -R docs docs/site/* CHANGELOG.md build/manual
	cat README.md docs/site/contents.txt >build/manual/index.md
	$(BIN)/sphinx-build --quiet --fail-on-warning --doctree-dir build/manual/.doctrees build/manual build/site
	@echo "Open build/site/index.html in a browser."

test: $(VENV)/installed $(VENV)/extra-test
	$(BIN)/pytest -n 2 --dist loadfile

# A plain install gets the newest pandas, but anndata holds .venv back at an older one.
test-pandas: $(VENV)/installed $(VENV)/extra-test
	$(PIP) --no-deps --upgrade --target build/pandas 'pandas>=3.1'
	ANNDATA_ALLOW_WRITE_NULLABLE_STRINGS=1 PYTHONPATH=build/pandas $(BIN)/pytest -q \
		-o 'filterwarnings=error::DeprecationWarning:isofactor' $(PANDAS_TESTS)

# mypy reads the annotations of torch, which the test extra brings.
lint: $(VENV)/installed $(VENV)/extra-test $(VENV)/extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	$(BIN)/mypy
	PYTHONPATH=python $(BIN)/lint-imports --no-cache

benchmark: $(VENV)/installed $(VENV)/extra-benchmark
	$(BIN)/pytest benchmarks

# The tests on the oldest versions that pyproject.toml allows. Give it PYTHON=python3.10.
test-minimums:
	tests/minimums.sh $(PYTHON)

test-sanitizers: $(VENV)/installed $(VENV)/extra-test
	tests/sanitize.sh $(BIN)/python

# The core with no Python, as an installed CMake package.
test-cpp:
	tests/cpp_package.sh $(CMAKE_ARGS)

test-clang: $(VENV)/installed $(VENV)/extra-test
	tests/clang.sh $(BIN)/python $(CLANG)

test-arm:
	tests/arm.sh $(PYTHON)

test-installs:
	tests/installs.sh $(PYTHON)

# The CUDA kernels, compiled for the host and run under the sanitizers. It needs no nvcc.
test-cuda-shim: $(VENV)/installed $(VENV)/extra-test
	$(MAKE) --no-print-directory -j2 -f tests/cuda/shim/Makefile PYTHON=$(BIN)/python

# The same tests on a build by nvcc. Those that need a GPU skip without one.
test-cuda: $(CUDA_SITE)/installed $(VENV)/extra-test
	PYTHONPATH=$(CUDA_SITE) $(BIN)/pytest tests/cuda --cuda-build

gpu: $(CUDA_SITE)/installed $(VENV)/extra-test
	PYTHONPATH=$(CUDA_SITE) $(BIN)/pytest tests/cuda --cuda-build --require-gpu --exitfirst
	PYTHONPATH=$(CUDA_SITE) $(BIN)/pytest benchmarks/test_cuda_speed.py benchmarks/test_gpu_networks.py

# For a GPU with no package registry: the first where there is one, the second on the GPU's machine.
gpu-wheels:
	@$(PYTHON) benchmarks/gpu_offline.py wheels

gpu-offline:
	@$(PYTHON) benchmarks/gpu_offline.py run --results "$(GPU_RESULTS)" --seconds "$(GPU_SECONDS)"

clean:
	rm -rf $(VENV) build isofactor-demo

$(VENV)/created:
	$(PYTHON) -m venv $(VENV)
	@touch $@

# A plain install, so that the tests see the package as users get it.
$(VENV)/installed: $(SOURCES) $(VENV)/created
	@echo "Building isofactor into $(VENV). The first time takes a few minutes."
	$(PIP) .
	@touch $@

# The core is the same in every build, so it is copied and not compiled again.
$(CUDA_SITE)/installed: $(SOURCES) $(VENV)/installed
	CMAKE_ARGS="$(CMAKE_ARGS) -DISOFACTOR_CUDA=ON" $(PIP) --no-deps --upgrade --target $(CUDA_SITE) \
		--config-settings build.targets=_cuda --config-settings install.components=cuda .
	cp $(VENV)/lib/python*/site-packages/isofactor/_core.*.so $(CUDA_SITE)/isofactor
	@touch $@

# Asking for the installed package by name adds the extra without compiling again.
$(VENV)/extra-%: pyproject.toml $(VENV)/created | $(VENV)/installed
	$(PIP) 'isofactor[$*]'
	@touch $@
