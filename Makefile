PYTHON ?= python3
VENV ?= .venv
# Where `make install` puts hookd's own environment, and the links to its executables.
PREFIX ?= $(HOME)/.local
INSTALL_FLAGS ?=

BIN = $(VENV)/bin
READY = $(VENV)/.ready

.PHONY: demo test lint install uninstall bench stress fuzz test-clients clean

demo: $(READY)
	@$(BIN)/python -m tests.demo

test: $(READY)
	$(BIN)/python -m pytest -q -n auto

lint: $(READY)
	$(CC) -std=c11 -O2 -Wall -Wextra -Werror -pedantic -c -o /dev/null shims/shim.c
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

install:
	$(PYTHON) -m venv "$(PREFIX)/share/hookd"
	"$(PREFIX)/share/hookd/bin/python" -m pip install --quiet .
	mkdir -p "$(PREFIX)/bin"
	for name in hookd hookctl hookd-shim; do \
		ln -sf "$(PREFIX)/share/hookd/bin/$$name" "$(PREFIX)/bin/$$name"; \
	done
	"$(PREFIX)/bin/hookctl" install $(INSTALL_FLAGS)
	@command -v hookctl >/dev/null || echo 'For hookctl, add $(PREFIX)/bin to your PATH.'

uninstall:
	"$(PREFIX)/bin/hookctl" uninstall
	rm "$(PREFIX)/bin/hookd" "$(PREFIX)/bin/hookctl" "$(PREFIX)/bin/hookd-shim"
	rm -r "$(PREFIX)/share/hookd"

bench: $(READY)
	$(BIN)/python -m tests.bench

fuzz: $(READY)
	$(BIN)/python -m pip install --quiet atheris
	$(BIN)/python -m tests.fuzz.fuzz_guard -max_total_time=600

test-clients: $(READY)
	$(BIN)/python -m tests.clients -q

clean:
	git clean -dX --force

# An editable install copies the compiled shim once, so a change to its source installs again.
$(READY): pyproject.toml shims/shim.c shims/build_hook.py
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("hookd needs Python 3.11 or later; try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@
