PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test lint bench openapi reference constraints

demo: install
	$(BIN)/cascade demo

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.interfaces

openapi: .venv/installed-dev
	$(BIN)/python -m api > openapi.yaml

reference: .venv/installed
	$(BIN)/python -m cascade.reference > docs/commands.md

# Pins the newest versions that pyproject.toml allows. Run it on the oldest supported Python.
constraints:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install --quiet '.[dev]'
	build/pins/bin/pip freeze --exclude cascade-recommender > constraints.txt
