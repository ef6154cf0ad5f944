PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
LOWEST ?= .venv-lowest
TESTS ?= -n 2

.PHONY: demo test test-lowest test-tools lint bench lock setup

demo: $(READY)
	$(BIN)/sweep run workflows/paper.toml
	$(BIN)/sweep query results/paper.zarr --sel N=10,50,100,200 --bound cheng_main --bound certified --bound sharp
	$(BIN)/sweep run workflows/paper_ridges.toml
	$(BIN)/sweep report results/paper_ridges.zarr -o results/paper.html

# If a program cannot be installed, the tests still run (hence the -), and only those that need it fail.
test: $(READY)
	-.ci/install-test-tools
	$(BIN)/pytest $(TESTS)

# The dev group has no lower bounds, so only the package's own dependencies are resolved to their lowest versions.
test-lowest: | $(BIN)/uv
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --upgrade --python $(LOWEST)/bin/python --resolution lowest-direct \
		pyproject.toml -o $(LOWEST)/lowest.txt
	$(BIN)/uv pip install --quiet --exact --python $(LOWEST)/bin/python -r $(LOWEST)/lowest.txt -e . --group dev
	-.ci/install-test-tools
	$(LOWEST)/bin/pytest $(TESTS)

test-tools:
	.ci/install-test-tools

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python -m benchmarks.peers $(WORKLOADS)

lock: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --group dev -o requirements.lock

setup: $(READY)

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

$(READY): requirements.lock pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.lock -e .
	$(BIN)/python -m compileall -q sweep
	touch $@
