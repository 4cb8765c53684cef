# The Python for a new environment. Without it, one that is new enough is looked for.
PYTHON ?=
VENV ?= .venv
# Where `make install` puts hookd's own environment, and the links to its executables.
PREFIX ?= $(HOME)/.local
INSTALL_FLAGS ?=

BIN = $(VENV)/bin
READY = $(VENV)/.ready
PIP_INSTALL = -m pip install --quiet --prefer-binary
STRICT_C = -std=c11 -O2 -Wall -Wextra -Werror -pedantic -c -o /dev/null

.PHONY: demo test lint install uninstall bench stress fuzz test-clients test-packages clean
.PHONY: picture test-systemd lost-python

demo: $(READY)
	@$(BIN)/python -m tests.demo

picture: $(READY)
	$(BIN)/python -m tests.picture docs/ui.svg

test: $(READY)
	$(BIN)/python -m pytest -q -n auto

lint: $(READY)
	$(CC) $(STRICT_C) shims/shim.c
	[ "$$(uname -sm)" != "Linux x86_64" ] || $(CC) $(STRICT_C) -ffreestanding shims/bare.c
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --platform linux
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/lint-imports

install:
	@sh shims/environment.sh "$(PREFIX)/share/hookd" $(PYTHON)
	"$(PREFIX)/share/hookd/bin/python" $(PIP_INSTALL) .
	mkdir -p "$(PREFIX)/bin"
	for name in hookd hookctl hookd-shim; do \
		ln -sf "$(PREFIX)/share/hookd/bin/$$name" "$(PREFIX)/bin/$$name"; \
	done
	"$(PREFIX)/bin/hookctl" install $(INSTALL_FLAGS)
	@command -v hookctl >/dev/null || echo 'For hookctl, add $(PREFIX)/bin to your PATH.'

uninstall:
	@test -x "$(PREFIX)/share/hookd/bin/hookctl" || \
		{ echo '`make install` has put nothing in $(PREFIX); set PREFIX, or run: hookctl uninstall'; exit 1; }
	"$(PREFIX)/share/hookd/bin/hookctl" uninstall
	for name in hookd hookctl hookd-shim; do \
		if [ "$(PREFIX)/bin/$$name" -ef "$(PREFIX)/share/hookd/bin/$$name" ]; then \
			rm "$(PREFIX)/bin/$$name"; \
		fi; \
	done
	rm -r "$(PREFIX)/share/hookd"

# It needs the package index. ONLY chooses among the checks, as pytest's -k does.
test-packages: $(READY)
	$(BIN)/python -m pytest -q tests/packaging/check_packages.py \
		tests/packaging/check_platforms.py -k '$(ONLY)'

# It needs root, cgroup v2 and the package index. ONLY chooses among make, pipx and uv.
test-systemd: $(READY)
	$(BIN)/python -m pytest -qs tests/packaging/check_systemd.py -k '$(ONLY)'

bench: $(READY)
	$(BIN)/python -m tests.bench

stress: $(READY)
	$(BIN)/python -m tests.stress

fuzz: $(READY)
	$(BIN)/python $(PIP_INSTALL) atheris
	$(BIN)/python -m tests.fuzz.fuzz_guard -max_total_time=240
	$(BIN)/python -m tests.fuzz.fuzz_scripts -max_total_time=180
	$(BIN)/python -m tests.fuzz.fuzz_recipes -max_total_time=120
	$(BIN)/python -m tests.fuzz.fuzz_tools -max_total_time=120
	$(BIN)/python -m tests.fuzz.fuzz_hosts -max_total_time=120
	$(BIN)/python -m tests.fuzz.fuzz_decoders -max_total_time=60

test-clients: $(READY)
	$(BIN)/python -m tests.clients -q

clean:
	git clean -dX --force

# An editable install copies the compiled shim once, so a change to its source installs again.
$(READY): pyproject.toml $(wildcard shims/*.*) $(shell test -x $(BIN)/python || echo lost-python)
	@rm -f $@
	@sh shims/environment.sh $(VENV) $(PYTHON)
	$(BIN)/python $(PIP_INSTALL) --editable '.[dev]'
	@touch $@
