PYTHON ?= python3
BIN := .venv/bin

.PHONY: report test matrix

report: $(BIN)/tightbound
	$(BIN)/tightbound verify $(ARGS)

test: $(BIN)/pytest
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto -m "not slow" $(ARGS)

matrix: $(BIN)/tox
	$(BIN)/tox $(ARGS)

$(BIN)/tightbound: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

$(BIN)/pytest: $(BIN)/tightbound
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@

$(BIN)/tox: $(BIN)/tightbound
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
