PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/.installed
	$(BIN)/xaudit run demo

test: .venv/.installed-dev
	$(BIN)/pytest

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-dev
	$(BIN)/pytest tests/speed --benchmark-only

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable .
	touch $@

# The peer libraries bring two builds of OpenCV. The one that needs no libGL must come last.
.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install --editable '.[dev]'
	$(BIN)/pip install --force-reinstall --no-deps opencv-python-headless
	touch $@
