# Each target sets up what it needs, from pinned versions. Pass flags as: make run ARGS="-m MODEL"
PYTHON ?= python3
# One more than there are cores, since many tests wait for a server.
WORKERS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
REAL := NEEDLEWORK_REAL="$(CURDIR)/.real" HF_HOME="$(CURDIR)/.real/hub"
# Stops with the advice in $(2) unless $(1) is a Python that is new enough.
NEED_PYTHON = @$(1) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	|| { echo "Needlework needs Python 3.11 or later, and $(1) is older or missing. $(2)" >&2; exit 2; }

.PHONY: run setup test lint pytest test-real decision docs pins

run: setup
	@$(BIN)/needlework run $(ARGS)

setup: .venv/installed

test: .venv/installed-dev
	@$(MAKE) --no-print-directory --jobs 2 lint pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python -m builder --check

pytest: .venv/installed-dev .venv-trap/bin/tp
	$(BIN)/pytest -n $(WORKERS) --dist worksteal -ra

# Opt-in. It needs micromamba, and keeps the servers and a 270 MB model in .real.
test-real: .venv/installed-dev .real/llama.cpp .real/ollama .real/proxy/bin/litellm
	$(REAL) $(BIN)/pytest -ra tests/real

# The README's decision, on three local models. It needs micromamba, Chromium and 20 GB in .real.
decision: .venv/installed-dev .real/llama.cpp .real/ollama
	$(REAL) $(BIN)/python -m benchmarks.decision

# Rewrites the manual's tables and outputs, and the schemas. Reread the sentences around any change.
docs: .venv/installed-dev
	$(BIN)/python -m builder.gallery > docs/gallery.md
	$(BIN)/python -m docs.tables
	$(BIN)/python -m docs.schemas
	NEEDLEWORK_REWRITE_DOCS=1 $(BIN)/pytest -q tests/test_docs.py

pins: $(BIN)/uv
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate \
		--extra documents --extra dense --extra inspect --group dev pyproject.toml -o constraints.txt

$(BIN)/uv:
	$(call NEED_PYTHON,$(PYTHON),Install one and name it: make run PYTHON=python3.12)
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt uv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(call NEED_PYTHON,$(BIN)/python,Remove the folder .venv and try again.)
	$(INSTALL) -c constraints.txt -e .
	$(BIN)/python -m compileall -q builder judges needlework
	@touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) -c constraints.txt -e ".[documents,dense,inspect]" --group dev
	@touch $@

# trap needs Python 3.13: pyenv's if there is one, else one that uv finds or downloads.
.venv-trap/bin/tp: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python "$$(pyenv prefix 3.13 2>/dev/null || echo 3.13)" .venv-trap \
		&& $(BIN)/uv pip install --quiet --compile-bytecode --python .venv-trap/bin/python trap-cli==0.0.14 \
		|| echo "No Python 3.13 to be had, so the tests that run tp will be skipped."

# Each has an environment of its own, as Ollama crashes when it finds llama.cpp's libraries.
CONDA_CREATE := MAMBA_REGISTER_ENVS=false micromamba create --quiet --yes \
	--root-prefix "$(CURDIR)/.real/mamba" --channel conda-forge --prefix

.real/llama.cpp:
	$(CONDA_CREATE) "$(CURDIR)/$@" "llama.cpp=9222=cpu*"

.real/proxy/bin/litellm: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .real/proxy
	$(BIN)/uv pip install --quiet --python .real/proxy/bin/python \
		"litellm[proxy]==$$(sed -n 's/^litellm==//p' constraints.txt)"

.real/ollama:
	$(CONDA_CREATE) "$(CURDIR)/$@" "ollama=0.24.0=cpu*"
