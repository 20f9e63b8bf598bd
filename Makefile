PYTHON ?= python3
BIN := .venv/bin
# Harbor needs Python 3.12 or later.
HARBOR_PYTHON ?= 3.12
EXTRAS := cad,models,parquet
# Extras that conflict with each other. Each NAME is tested by tests/integrations/test_NAME.py, in .venv-NAME.
INTEGRATIONS := serve mcp verifiers
# These share .venv-trainers.
TRAINERS := verl skyrl trl inspect
# One more than the cores, because many of the sandbox's tests wait for a time-out.
WORKERS ?= $(shell expr `getconf _NPROCESSORS_ONLN` + 1)
export OPENBLAS_NUM_THREADS := 1

.PHONY: demo test test-families test-integrations test-slow lint bench catalogue constraints

demo: .venv/.installed
	$(BIN)/assay demo

test: .venv/.installed
	$(BIN)/pytest -n $(WORKERS) --dist worksteal -q -m "not slow and not families"

test-families: .venv/.installed
	$(BIN)/pytest -n auto --dist worksteal -q -m "not slow and families"

test-integrations: $(INTEGRATIONS:%=.venv-%/.installed) .venv-trainers/.installed
	set -e; for name in $(INTEGRATIONS); do .venv-$$name/bin/pytest -q tests/integrations/test_$$name.py; done
	.venv-trainers/bin/pytest -q $(TRAINERS:%=tests/integrations/test_%.py)

test-slow: .venv-slow/.installed .venv-harbor/.installed
	.venv-slow/bin/pytest -n auto --dist worksteal -q -m slow $(TESTS)

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	.ci/check-installed
	$(BIN)/python .ci/catalogue.py --check

bench: .venv/.installed
	$(BIN)/python -m benchmarks

catalogue: .venv/.installed
	$(BIN)/python .ci/catalogue.py

constraints: .venv/.installed
	$(BIN)/uv pip compile -q pyproject.toml --extra $(EXTRAS) --group dev --universal --python-version 3.11 \
		--no-header --no-annotate -o constraints.txt

# The sandbox cannot write bytecode, so it is compiled here.
.venv/.installed: pyproject.toml constraints.txt
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/python -m pip install -q uv; }
	$(BIN)/uv pip install -q --python $(BIN)/python --compile-bytecode -c constraints.txt -e ".[$(EXTRAS)]" --group dev
	touch $@

# pip installs torch, so that its settings can choose a CPU build.
.venv-slow/.installed: pyproject.toml | .venv/.installed
	test -x .venv-slow/bin/pip || $(PYTHON) -m venv .venv-slow
	.venv-slow/bin/pip install -q torch==2.13.0
	$(BIN)/uv pip install -q --python .venv-slow/bin/python --compile-bytecode \
		-e ".[$(EXTRAS),ray,trl,inspect]" --group slow
	touch $@

# verl and SkyRL get only what their rollout code imports. SkyRL asks for Python 3.12; see test_skyrl.py.
.venv-trainers/.installed: pyproject.toml | .venv/.installed
	test -x .venv-trainers/bin/pip || $(PYTHON) -m venv .venv-trainers
	.venv-trainers/bin/pip install -q --no-compile torch==2.13.0
	.venv-trainers/bin/pip install -q --no-compile --no-deps --ignore-requires-python verl==0.9.1 skyrl==0.4.0
	$(BIN)/uv pip install -q --python .venv-trainers/bin/python -e ".[trl,inspect,models]" --group trainers
	touch $@

.venv-harbor/.installed: | .venv/.installed
	$(BIN)/uv venv -q --allow-existing --python $(HARBOR_PYTHON) .venv-harbor
	$(BIN)/uv pip install -q --python .venv-harbor/bin/python harbor==0.25.0
	touch $@

# An integration's environment. The tests' conftest.py imports hypothesis.
.venv-%/.installed: pyproject.toml | .venv/.installed
	$(BIN)/uv venv -q --allow-existing --python $(BIN)/python .venv-$*
	$(BIN)/uv pip install -q --python .venv-$*/bin/python -e ".[$*]" pytest hypothesis
	touch $@
