PYTHON ?= python3
BIN := .venv/bin
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses=auto --maxprocesses=4 --dist=loadgroup
# Without cached bytecode every command starts several times more slowly.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install check test lint proof generated benchmark

demo: install
	$(BIN)/python -m demo

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "This needs Python 3.11+. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[test]'
	touch $@

check: lint
	$(PYTEST) tests -m "not slow"

test: lint
	$(PYTEST)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

proof: install
	$(BIN)/courseware prove

# Made in the scratch course, so that no real gradebook is touched.
generated: install
	$(BIN)/python -m demo --keep

benchmark: install
	$(BIN)/python -m benchmarks.cohort
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.review
	$(BIN)/python -m benchmarks.pack
	$(BIN)/python -m benchmarks.mends
