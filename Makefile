PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmark results

demo: .venv/core
	$(BIN)/inktrace demo --out demo-output

test: lint
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/bench
	$(BIN)/python benchmarks/run.py

results: .venv/dev
	$(BIN)/python benchmarks/results.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e ".[deep,station,cluster,dev]"
	touch $@ .venv/core

.venv/bench: .venv/dev
	$(BIN)/pip install --quiet -e ".[bench]"
	touch $@
