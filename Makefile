PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint format

# make run SEMANTIC=1 ARGS="~/Pictures --port 9000"
run: .venv/with-base
	@$(BIN)/lookalike serve $(if $(SEMANTIC),--semantic) $(ARGS)

test: .venv/with-dev
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/with-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

.venv/with-%: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Lookalike and its libraries into .venv. The first time, this takes a minute or two."
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt \
		--editable '.$(if $(filter base,$*),,[$*])'
	@touch $@
	@echo "Installed."

$(BIN)/pip:
	@echo "Making a Python environment in .venv."
	@$(PYTHON) -m venv .venv
