PYTHON ?= $(shell python$(file <.python-version) -c "import sys; print(sys.executable)" 2>/dev/null || echo python3)
BIN := .venv/bin
INSTALL := PIP_CONSTRAINT=constraints.txt $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable

.PHONY: install demo test lint bench

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) ".[demo,report]"
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) ".[dev]"
	touch $@

demo: .venv/installed
	$(BIN)/farface demo

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 3 --dist loadfile  # many tests wait for cameras and servers

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.peers
