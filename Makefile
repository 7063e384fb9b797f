PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test install reference

demo: .venv/installed
	$(BIN)/evenhand demo --force

test: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

install: .venv/installed-dev

reference: .venv/installed-dev
	$(BIN)/python -m docs.reference

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --no-compile --constraint constraints.txt --editable ".[dev]"
# Apart, for one test: wherever transformers can see torchao, it imports it, slowly and loudly.
	$(BIN)/python -m pip install --constraint constraints.txt --upgrade --no-deps \
		--target .venv/torchao torchao
	touch $@ .venv/installed
