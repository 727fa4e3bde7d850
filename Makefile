PYTHON ?= python3
BIN := .venv/bin
OUT ?= tightbound-report

.PHONY: report test matrix

report: $(BIN)/tightbound
	$(BIN)/tightbound verify --out $(OUT) $(ARGS)
	if $(BIN)/python -c 'import pytest_benchmark' 2>/dev/null; then \
		$(BIN)/pytest -q benchmarks/test_cost.py --benchmark-json $(OUT)/timings.json && \
		$(BIN)/tightbound report $(OUT)/results.json --timings $(OUT)/timings.json; \
	fi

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
