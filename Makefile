PYTHON ?= python3
BIN := .venv/bin
TOOLKITS := .venv/toolkits/bin/python
PEERS := .venv/peers/bin/python

.PHONY: demo test test-gpu bench bench-gpu leaks check-install check-bounds check-toolkits fuzz check-cpus lint stubs

demo: .venv/installed
	$(BIN)/python examples/digits.py

test: .venv/installed
	$(BIN)/python -m pytest -q -n auto
ifeq ($(shell uname),Linux)
	PADDLEWHEEL_TEST_GPU=emulated $(BIN)/python -m pytest -q -n auto tests/engine/backend/cuda
endif

GPU ?= real
FROM_SOURCE := PYTHONPATH=src PADDLEWHEEL_CACHE=.venv/cache

test-gpu:
	$(FROM_SOURCE) PADDLEWHEEL_TEST_GPU=$(GPU) $(PYTHON) -m pytest -q -p no:benchmark -n auto --maxprocesses 16 -m '' tests/engine/backend/cuda

bench-gpu:
	$(FROM_SOURCE) $(PYTHON) benchmarks/gpu.py $(ARGS)

PADDLEWHEEL_FUZZ_SECONDS ?= 1800

fuzz: .venv/installed
	PADDLEWHEEL_FUZZ_SECONDS=$(PADDLEWHEEL_FUZZ_SECONDS) $(BIN)/python -m pytest -q -n auto -rP \
		tests/engine/compiler/test_random_programs.py tests/engine/formats/test_fuzzing.py

# Needs qemu-user. Nehalem has no AVX, and Haswell no AVX-512.
# Emulated AVX2 code faults next to guard pages, where a real processor does not.
check-cpus: .venv/installed
	qemu-x86_64 -cpu Nehalem $(BIN)/python examples/digits.py
	qemu-x86_64 -cpu Haswell $(BIN)/python examples/digits.py
	qemu-x86_64 -cpu Nehalem $(BIN)/python -m pytest -q tests/engine/backend/cpu/test_kernels.py -k sse2
	PADDLEWHEEL_GUARD_PAGES=0 qemu-x86_64 -cpu Haswell $(BIN)/python -m pytest -q tests/engine/backend/cpu/test_kernels.py -k avx2

leaks: .venv/installed
	$(BIN)/python tools/leaks.py

check-install:
	sh tools/check_install.sh $(PYTHON)

check-bounds:
	$(PYTHON) tools/check_bounds.py $(ARGS)

check-toolkits: .venv/toolkits/installed
	$(TOOLKITS) -m pytest -q -W ignore --import-mode=prepend tools/toolkits/check.py $(ARGS)

bench: .venv/installed .venv/peers/installed
	$(BIN)/python benchmarks/run.py --paddle $(PEERS) --engines $(PEERS) --torch $(PEERS) $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

stubs: .venv/installed
	$(BIN)/python tools/generate_stubs.py src

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	$(BIN)/python -m compileall -q src
	touch $@

.venv/peers/installed:
	$(PYTHON) -m venv .venv/peers
	$(PEERS) -m pip install --quiet paddlepaddle==3.3.1 setuptools onnxruntime openvino torch
	touch $@

.venv/toolkits/installed: pyproject.toml tools/toolkits/requirements.txt
	$(PYTHON) -m venv .venv/toolkits
	$(TOOLKITS) -m pip install --quiet --editable ".[onnx]" pytest -r tools/toolkits/requirements.txt
	$(TOOLKITS) -m pip install --quiet --no-deps paddledet==2.6.0 paddleseg==2.8.0 paddleclas==2.6.0
	touch $@
