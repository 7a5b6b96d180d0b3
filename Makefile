# Each target sets up its own environment in .venv. PACK names the pack; ARGS passes options on.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

# Where every dependency has a wheel. The Pythons are those of requires-python in pyproject.toml.
define CHECK_PYTHON
import sys
if not (3, 11) <= sys.version_info[:2] <= (3, 14):
    found = "%d.%d" % sys.version_info[:2]
    sys.exit("loopkiln needs Python 3.11 to 3.14, and this is %s. Name another: make PYTHON=python3.13 ..." % found)
endef
define PLATFORMS

The install failed. If pip could not find or build a package, this Python or system may be one without wheels.
loopkiln needs a 64-bit Python 3.11 to 3.14 on one of these:
  Linux    x86-64 or ARM, with glibc 2.28 or later (not Alpine)
  macOS    14 or later on Apple silicon; 13 or later on Intel, with Python 3.13 at most
  Windows  x86-64; on ARM, install the x86-64 Python
To try another Python, delete $(VENV) and run: make PYTHON=python3.13 ...
endef
export CHECK_PYTHON PLATFORMS

SHARED ?= ../shared
PACK ?= my-pack
demo: PACK = demo-pack
export PACK

.PHONY: help demo init generate check calibrate review release listing status test test-engines lint bench bench-quality bench-verdicts bench-speed bench-generation

help:
	@echo "make demo                    the whole CPU pipeline on synthesised takes"
	@echo "make init PACK=folder        also: generate, check, calibrate, review, release, listing, status"
	@echo "make test | test-engines | lint"
	@echo "make bench                   or one part: bench-quality, bench-verdicts, bench-speed, bench-generation"

demo init generate check calibrate review release listing status: $(VENV)/.ready
	@$(BIN)/loopkiln $@ "$$PACK" $(ARGS)

test: $(VENV)/.ready-test
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 -m "not engine" $(ARGS)

test-engines: $(VENV)/.ready-test
	$(BIN)/python -m pytest --numprocesses 2 --dist loadgroup -m engine $(ARGS)

lint: $(VENV)/.ready-test $(VENV)/.ready-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

# One at a time, so that no part slows another, and on past a part that fails.
bench:
	@$(MAKE) --no-print-directory --jobs 1 --keep-going bench-quality bench-verdicts bench-speed bench-generation

bench-quality: $(VENV)/.ready-test $(VENV)/.ready-peer
	$(BIN)/python -m bench.quality "$(SHARED)" --peer $(VENV)/peer

bench-verdicts: $(VENV)/.ready-test
	$(BIN)/python -m bench.verdicts --shared "$(SHARED)"

bench-speed: $(VENV)/.ready-test $(VENV)/.ready-peer
	$(BIN)/python -m bench.speed --peer $(VENV)/peer --shared "$(SHARED)" $(ARGS)

bench-generation: $(VENV)/.ready-test
	$(BIN)/python -m bench.generation

$(VENV)/.ready: pyproject.toml constraints.txt
	@$(PYTHON) -c "$$CHECK_PYTHON"
	@echo "Setting up $(VENV), once" >&2
	@$(PYTHON) -m venv $(VENV)
	@$(INSTALL) --editable . >&2 || { echo "$$PLATFORMS" >&2; exit 1; }
	@touch $@

$(VENV)/.ready-test $(VENV)/.ready-lint: $(VENV)/.ready-%: $(VENV)/.ready
	$(INSTALL) --editable ".[$*]"
	@touch $@

# The peer has an environment of its own, so that neither side changes the other's libraries.
$(VENV)/.ready-peer: $(VENV)/.ready
	$(PYTHON) -m venv $(VENV)/peer
	$(VENV)/peer/bin/python -m pip install --quiet pymusiclooper==3.6.0
	@touch $@
