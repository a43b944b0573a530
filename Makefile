PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint docs lowest clean

demo: $(VENV)/.package
	$(BIN)/hpsearch compare --out results

test: $(VENV)/.test
	$(BIN)/pytest -n auto --dist worksteal

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs/site . site

lowest:
	PYTHON=$(PYTHON) .ci/lowest

clean:
	rm -rf $(VENV) dist site docs/reference

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.package: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

# One stamp for each extra: test, lint, docs, dask, postgres, bench.
$(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
