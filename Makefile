PYTHON ?= python3
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)
BIN := .venv/bin
INSTALLED := .venv/installed
R_ENV := $(CURDIR)/.r-env
WITH_R := RBRIDGE_PYTHON="$(R_ENV)/bin/python"
# The tests run in parallel, so each keeps BLAS to one thread.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist loadgroup

.PHONY: demo test test-r test-slow lint docs bench

demo: $(INSTALLED)
	$(BIN)/rbridge check --report demo/parity.html
	$(BIN)/rbridge example caith --out demo

test: $(INSTALLED)
	$(PYTEST) -m "not live and not slow"

test-r: $(INSTALLED) .r-env/installed
	$(WITH_R) $(BIN)/rbridge doctor
	$(WITH_R) $(PYTEST) -m "live and not slow"

test-slow: $(INSTALLED) .r-env/installed
	$(WITH_R) $(PYTEST) -m slow

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(INSTALLED)
	$(BIN)/python -m rbridge.documentation docs
	$(BIN)/python docs/make_api.py

bench: $(INSTALLED) .r-env/installed
	$(BIN)/pip install -q -e ".[bench]"
	$(WITH_R) $(BIN)/python -m benchmarks

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e ".[dev]"
	touch $@

.r-env/installed: environment.yml
	@test -n "$(CONDA)" || { echo "This needs micromamba, mamba or conda on the PATH."; exit 1; }
	rm -rf .r-env
	"$(CONDA)" env create -q -y -p "$(R_ENV)" -f environment.yml
	touch $@
