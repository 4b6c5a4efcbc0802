PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test quick check docs

demo: .venv/.base ## Install, then write and run the example pipeline
	$(BIN)/tallyflow init example
	$(BIN)/tallyflow run example/pipeline.toml

test: .venv/.test ## Install, then run the tests
	$(BIN)/pytest -n 2

quick: .venv/.test ## The tests that need no server and no outside data, in under a minute
	env -u TALLYFLOW_DATASETS -u TALLYFLOW_TEST_POSTGRES $(BIN)/pytest -n 2 -q -m "not slow" -rfE

check: .venv/.dev ## Lint, and check types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports

docs: .venv/.base ## Write the generated reference pages
	$(BIN)/python docs/generate.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Tallyflow needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	@touch $@

.venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[$*]'
	@touch $@
