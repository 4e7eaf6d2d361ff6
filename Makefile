ifeq ($(OS),Windows_NT)
PYTHON ?= python
SCRIPTS := Scripts
else
PYTHON ?= python3
SCRIPTS := bin
endif
BIN := .venv/$(SCRIPTS)
PEERS := .venv-peers/$(SCRIPTS)
CORE := .venv-core/$(SCRIPTS)
OLDEST := .venv-oldest/$(SCRIPTS)
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PARALLEL := --numprocesses=auto --maxprocesses=4 --dist=loadfile

.PHONY: install run test test-oldest test-gpu lint bench reproduce

install: .venv/.dev

run: .venv/.core
	$(BIN)/python -m sentiment_lab -m model=cnn,gru

test: .venv/.dev
	$(BIN)/pytest $(PARALLEL) $(ARGS)

# With the lowest version that pyproject.toml admits of each dependency that it names.
test-oldest: .venv-oldest/.dev
	$(OLDEST)/pytest $(PARALLEL) $(ARGS)

test-gpu: .venv/.dev
	$(BIN)/pytest -rs tests/gpu $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Compiled first, as an installed package is.
bench: .venv/.dev .venv-core/.installed .venv-peers/.installed
	$(BIN)/python -m compileall -q sentiment_lab benchmarks
	$(BIN)/python -m benchmarks $(ARGS)

reproduce: .venv/.dev
	$(BIN)/python -m benchmarks.reproduce $(ARGS)

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(PIP) --editable .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(PIP) --editable '.[dev]'
	@touch $@ .venv/.core

.venv-oldest/.dev: pyproject.toml
	$(PYTHON) -m venv --clear .venv-oldest
	$(OLDEST)/python -m pip install --quiet uv
	$(OLDEST)/uv pip install --quiet --python .venv-oldest --resolution lowest-direct --editable '.[dev]'
	@touch $@

# Without extras, to measure what they cost at the start of a command.
.venv-core/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-core
	$(CORE)/python -m pip install --quiet --constraint constraints.txt --editable .
	@touch $@

# SetFit and model2vec choose their own transformers, so they get an environment of their own.
# matplotlib is there too, since beside Lightning it would slow every import.
.venv-peers/.installed: constraints.txt
	$(PYTHON) -m venv --clear .venv-peers
	$(PEERS)/python -m pip install --quiet $(shell grep ^torch== constraints.txt) \
		'setfit==1.2.*' accelerate 'model2vec[train,distill]==0.13.*' matplotlib
	@touch $@
