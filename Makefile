PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo console check test lint crowding speed docs/rules.md

install: .venv/.installed

.venv/.installed: pyproject.toml uv.lock
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv sync --quiet --frozen --inexact --python $(BIN)/python
	@touch $@

demo: install
	$(BIN)/homeward demo

console: install
	$(BIN)/homeward serve --demo $(if $(SIGNER),--name "$(SIGNER)")

# The tests start hundreds of processes. Where PYTHONDONTWRITEBYTECODE is set, each would compile all it imports.
# Many of them wait on a timer, so three at once are faster than two even on two cores.
test: export PYTHONDONTWRITEBYTECODE =
test: install
	$(BIN)/pytest --numprocesses 3 --dist worksteal

check: export PYTHONDONTWRITEBYTECODE =
check: lint
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m 'not server'

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

crowding: install
	$(BIN)/python -m benchmarks.crowding

MIMIC := ../shared/data/mimic
speed: export PYTHONDONTWRITEBYTECODE =
speed: install
	$(BIN)/uv sync --quiet --frozen --inexact --group benchmarks --python $(BIN)/python
	$(BIN)/python -m benchmarks.cold_start b3e54f3
	$(BIN)/python benchmarks/batch.py $(MIMIC) --profile mimic
	$(BIN)/python -m benchmarks.throughput $(MIMIC)
	$(BIN)/python -m benchmarks.snapshots $(MIMIC)

docs/rules.md: install
	$(BIN)/homeward rules --profile default --markdown > $@
