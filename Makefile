# Every target sets up what it needs, in .venv. Only Python 3.11+ and make must be installed.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench samples

run: .venv/installed
	$(BIN)/scout $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# COHORTS is an optional folder of further CSV files, each with a 0/1 column called outcome.
bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(if $(COHORTS),--cohorts "$(COHORTS)") $(ARGS)

samples: .venv/installed-samples
	$(BIN)/python sample_data/build.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "SCOUT needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -r requirements.txt
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -e ".[$*]"
	@touch $@
