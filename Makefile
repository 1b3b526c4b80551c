PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# Many tests start a process, which would otherwise compile all that it imports anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test bench lint format install install-dev

demo: install
	$(BIN)/kbqa demo

test: install-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

bench: install-dev
	$(if $(DATA),,$(error Name the data folder: make bench DATA=DIR))
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	PYTHONPATH=benchmarks $(BIN)/python -m peers $(DATA) $(if $(ONLY),--only $(ONLY))

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

install: $(VENV)/.installed
install-dev: $(VENV)/.installed-dev

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("kbqa needs Python 3.11 or newer. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --editable .
	@touch $@

# torch is pinned to the release that the shipped model was trained and exported with.
$(VENV)/.installed-dev: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --no-compile torch==2.13.0 --editable ".[dev]"
	@touch $(VENV)/.installed $@
