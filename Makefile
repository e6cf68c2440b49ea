PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo up test lint bench rehearse screenshots lock

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("ccfqa needs Python 3.11 to 3.13. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	@echo "Installing into .venv. This takes a few minutes, once."
	$(BIN)/pip install --quiet --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

demo: install
	$(BIN)/ccfqa demo demo

up: install
	@test -f ccfqa.toml || $(BIN)/ccfqa init .
	$(BIN)/ccfqa up

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/pip install --quiet --quiet --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python -m benchmarks

rehearse: install
	$(BIN)/python -m rehearsal $(OPTIONS)

screenshots: install
	CCFQA_SCREENSHOTS=docs/images $(BIN)/pytest -m browser

COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

lock:
	$(COMPILE) pyproject.toml --all-extras --output-file constraints.txt
	echo label-studio==1.23.2 | $(COMPILE) - --output-file ccfqa/services/label-studio.txt
