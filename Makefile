PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint docs-gate soak bench bench-scale bench-lookups bench-local

demo: .venv/.product
	$(BIN)/pytest examples/article.dog.yaml

test: lint
	$(BIN)/pytest -n auto --dist worksteal --timeout 600 $(PYTEST_ARGS)

lint: .venv/.tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs-gate: .venv/.product
	$(BIN)/pytest docs/manual.dog.yaml --dog-offline

soak: .venv/.tools
	SOAK_KILLS=200 $(BIN)/pytest -n auto tests -k kill
	SOAK_STEPS=600 $(BIN)/pytest -n auto tests/changes/test_agreement.py

bench: .venv/.tools
	$(BIN)/python tests/benchmarks/peers.py

bench-scale: .venv/.tools
	$(BIN)/python tests/benchmarks/scale.py

bench-lookups: .venv/.tools
	$(BIN)/python tests/benchmarks/lookups.py

bench-local: .venv/.tools
	$(BIN)/python tests/benchmarks/entrance.py -- --reasoning off

.venv/.product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.tools: .venv/.product
	$(BIN)/python -m pip install --quiet --upgrade "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable ".[all]" --group dev
	touch $@
