PYTHON ?= python3
BIN := .venv/bin
EXTRAS := cad,models,parquet
export OPENBLAS_NUM_THREADS := 1

.PHONY: demo test test-slow lint bench constraints

demo: .venv/.installed
	$(BIN)/assay demo

test: .venv/.installed
	$(BIN)/pytest -n auto --dist worksteal -q

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	.ci/check-installed

constraints: .venv/.installed
	$(BIN)/uv pip compile -q pyproject.toml --extra $(EXTRAS) --group dev --universal --python-version 3.11 \
		--no-header --no-annotate -o constraints.txt

# The sandbox cannot write bytecode, so it is compiled here.
.venv/.installed: pyproject.toml constraints.txt
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/python -m pip install -q uv; }
	$(BIN)/uv pip install -q --python $(BIN)/python --compile-bytecode -c constraints.txt -e ".[$(EXTRAS)]" --group dev
	touch $@
