PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: run test lint docs tutorial wheel lowest bench install

run: $(READY)
	$(BIN)/leaderboard evaluate --suite indices $(ARGS)

test: $(READY)
	$(BIN)/python -m pytest $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/python -m mkdocs build --strict

# Renews the tutorial's printed output, pictures and notebook from docs/tutorial.md. It needs `chromium`.
tutorial: $(READY)
	$(BIN)/python docs/tutorial/build.py

wheel: $(READY)
	$(BIN)/python -m pytest -m release -n 0 tests/release

# The tests again, with each dependency at the lower bound that pyproject.toml states.
lowest:
	$(PYTHON) -m venv .venv-lowest
	$(PYTHON) tests/release/lower_bounds.py > .venv-lowest/bounds.txt
	.venv-lowest/bin/python -m pip install --quiet --constraint .venv-lowest/bounds.txt --editable ".[dev]"
	.venv-lowest/bin/python -m pytest $(ARGS)

bench: $(READY)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[bench]"
	$(BIN)/python -m leaderboard_benchmarks.speed $(if $(JSON),--json $(JSON)) $(ARGS)

install: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
