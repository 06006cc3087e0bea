# Everything is installed inside the checkout: .tools, .venv and tests/e2e/node_modules.
PYTHON ?= python3
UV := .tools/uv/bin/uv
BIN := .venv/bin
HOSTS := tests/e2e/node_modules/.package-lock.json
RIPGREP := .tools/bin/rg
POWERSHELL := $(if $(shell command -v pwsh),,$(if $(shell command -v micromamba),.tools/bin/pwsh))
export PYO3_PYTHON := $(abspath $(BIN)/python)

.PHONY: demo test lint wheel bench fuzz dev

demo: $(UV)
	$(UV) sync --locked --inexact --python $(PYTHON)
	@$(BIN)/python examples/demo.py

test: lint wheel $(RIPGREP) $(POWERSHELL) $(if $(shell command -v npm),$(HOSTS))
	cargo test --locked --quiet -p nested-skills-core
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 $(ARGS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	cargo fmt --all --check
	cargo clippy --locked --quiet --all-targets -- -D warnings
	cargo fmt --check --manifest-path benches/floor/Cargo.toml
	cargo fmt --check --manifest-path rust/fuzz/Cargo.toml

wheel: dev
	rm -rf dist
	$(BIN)/maturin build --release --locked --quiet --out dist
	PYTHON=$(BIN)/python .ci/check-install dist/*.whl

bench: dev $(RIPGREP) $(if $(shell command -v npm),$(HOSTS))
	$(BIN)/pytest benches $(ARGS)

fuzz: .tools/bin/cargo-fuzz
	.tools/bin/cargo-fuzz run --fuzz-dir rust/fuzz --sanitizer none frontmatter -- \
		-dict=rust/fuzz/frontmatter.dict -max_total_time=180 -timeout=2 $(ARGS)
	.tools/bin/cargo-fuzz run --fuzz-dir rust/fuzz --sanitizer none stored_index -- -max_total_time=180 -timeout=2 $(ARGS)

dev: $(UV)
	$(UV) sync --locked --all-extras --all-groups --python $(PYTHON)

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet uv

$(RIPGREP):
	cargo install ripgrep --version 15.1.0 --locked --quiet --root .tools

.tools/bin/pwsh:
	micromamba create --yes --quiet --prefix $(abspath .tools/powershell) --channel conda-forge powershell
	mkdir -p .tools/bin
	ln -sf ../powershell/powershell/pwsh $@

.tools/bin/cargo-fuzz:
	cargo install cargo-fuzz --locked --quiet --root .tools

$(HOSTS): tests/e2e/package-lock.json
	npm ci --ignore-scripts --prefix tests/e2e
