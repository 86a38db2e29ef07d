# Every target sets up what it needs in .venv, so Python, git and make are enough.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
REPO ?= .

.PHONY: run test agents lint screenshots

run: .venv/.app
	@cd "$(REPO)" && "$(BIN)/devloop-tui"

test: .venv/.dev
	"$(BIN)/pytest" -q -n auto $(ARGS)

# The real agent programs. This needs npm; without them their tests are skipped.
agents:
	mkdir -p .agents
	cp tests/support/package.json .agents/
	cd .agents && npm install --no-package-lock --no-audit --no-fund

lint: .venv/.dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

screenshots: .venv/.dev
	"$(BIN)/python" -m tests.screenshots

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.app: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	"$(BIN)/pip" install -q -c constraints.txt -e .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	"$(BIN)/pip" install -q -c constraints.txt -e ".[dev]"
	@touch $@ .venv/.app
