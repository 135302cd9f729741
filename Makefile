PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lowest lint docs benchmark results

demo: .venv/core
	$(BIN)/inktrace demo --out demo-output

test: lint docs
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

# What reads, joins and writes tables is where old versions differ; a few tests run the rest once.
# Old libraries call what their own newer dependencies have deprecated.
LOWEST_TESTS = tests/cohort tests/cli tests/io/test_cases.py tests/io/test_sheets.py tests/io/test_text.py \
	tests/io/test_writing.py tests/released/test_stored.py tests/station/test_api.py tests/workflows/test_targets.py

lowest: .venv-lowest/installed
	NUMBA_CACHE_DIR=.venv-lowest/numba .venv-lowest/bin/pytest -n 2 --dist loadfile \
		-W ignore::DeprecationWarning $(LOWEST_TESTS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/dev
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

benchmark: .venv/bench
	$(BIN)/python benchmarks/run.py

results: .venv/bench
	$(BIN)/python benchmarks/results.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e ".[deep,station,cluster,docs,dev]"
	touch $@ .venv/core

.venv-lowest/installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-lowest
	$(PYTHON) .ci/lowest.py > .venv-lowest/constraints.txt
	.venv-lowest/bin/pip install --quiet --no-compile -c .venv-lowest/constraints.txt -e ".[station]" \
		httpx hypothesis openpyxl pytest pytest-xdist
	touch $@

.venv/bench: .venv/dev
	$(BIN)/pip install --quiet -e ".[bench]"
	touch $@
