# Each target does its own set-up. It needs Python 3.11 or later, Rust and make.

PYTHON ?= python3
BIN := .venv/bin
export VIRTUAL_ENV := $(CURDIR)/.venv
export PATH := $(VIRTUAL_ENV)/bin:$(PATH)
# maturin refuses to choose between two active environments.
unexport CONDA_PREFIX

.PHONY: demo test lint bench wheels check-packages extension

demo: .venv/demo.stamp extension
	$(BIN)/python examples/demo.py

test: .venv/dev.stamp extension
	cargo test --locked
	$(BIN)/pytest -q -n auto

lint: .venv/dev.stamp extension
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/stubtest --mypy-config-file pyproject.toml dgcm._core
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo clippy --locked --all-targets --features python -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps

bench: .venv/dev.stamp extension
	cargo bench --locked
	$(BIN)/python benches/speed.py

# The wheel is built from the sdist, and zig links it against the old glibc of manylinux2014.
wheels: .venv/wheels.stamp
	rm -rf dist
	$(BIN)/maturin build --release --sdist --out dist \
		$(if $(filter Linux,$(shell uname)),--zig --compatibility manylinux2014)

check-packages: wheels
	PYTHON=$(BIN)/python .ci/check-packages

extension: .venv/build.stamp
	$(BIN)/maturin develop --release --locked --quiet

# The stamp comes last, so an interrupted set-up starts again. PYTHON must not be the half-made one.
.venv/ready:
	PATH="$${PATH#*:}" $(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	touch $@

.venv/%.stamp: pyproject.toml | .venv/ready
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
