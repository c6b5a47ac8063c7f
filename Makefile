PYTHON ?= python3
OUT ?= out/gallery
BIN := .venv/bin

.PHONY: demo lab test lint bench gallery

demo: .venv/has-base
	$(BIN)/tinygrad-edu demo --out out/demo

lab: .venv/has-base
	$(BIN)/tinygrad-edu lab

test: .venv/has-test
	$(BIN)/python -m pytest --numprocesses=auto --dist=worksteal

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: .venv/has-bench
	$(BIN)/python -m benchmarks

gallery: .venv/has-demos
	set -e; for demo in demos/[a-z]*.py; do echo "== $$demo"; $(BIN)/python $$demo $(OUT); done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-base: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/has-%: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
