# The front door. CMake does the building, and scripts/ the rest. `make help` lists the targets.

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE ?= cmake
CMAKE_FLAGS ?=
FUZZ_SECONDS ?= 60
# Debian's packages serve this interpreter, which need not be the first on PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

# Some shells leave the tilde of PREFIX=~/DIR alone.
INSTALL_DIR = $(patsubst ~/%,$(HOME)/%,$(PREFIX))

export BUILD PYTHON
MAKEFLAGS += --no-print-directory

# $(call cmake_build,DIR,FLAGS,TARGETS). Configuring each time picks up new libraries. CMake heeds
# the variable only in a new DIR.
define cmake_build
@if command -v ninja >/dev/null; then export CMAKE_GENERATOR=Ninja; fi; \
	$(CMAKE) -S . -B "$1" --log-level=NOTICE $(CMAKE_FLAGS) $2 >/dev/null
@$(CMAKE) --build "$1" --parallel $(JOBS) --target $3
endef

# $(call run_tests,DIR,PYTEST FLAGS)
define run_tests
@cd "$1" && ctest --output-on-failure --no-tests=error --timeout 600 --parallel $(JOBS)
@TARRY="$1/bin/tarry" scripts/offline $(PYTHON) -m pytest -q tests/e2e $2 $(TESTS)
endef

.PHONY: all setup demo test test-cluster test-sanitized lint fuzz bench install packages clean help

ifneq ($(shell command -v $(CMAKE)),)
all: ## build what this machine's libraries allow
	$(call cmake_build,$(BUILD),,all)

install: all ## install into PREFIX; the tree can be moved afterwards
	@$(CMAKE) --install "$(BUILD)" --prefix "$(INSTALL_DIR)"
else
all:
	@echo "tarry: building the measuring half only, as cmake is missing; 'make setup' gets the rest"
	@scripts/build-without-cmake "$(BUILD)"

install: all
	mkdir -p "$(DESTDIR)$(INSTALL_DIR)"
	cp -Rf "$(BUILD)/bin" "$(BUILD)/lib" "$(BUILD)/include" "$(DESTDIR)$(INSTALL_DIR)"
endif

setup: ## install Debian's packages for a full build, and build
	@scripts/install-packages build
	$(call cmake_build,$(BUILD),,all)

demo: ## find the imbalance in an example MPI program
	@scripts/install-packages build demo
	$(call cmake_build,$(BUILD),,all)
	@scripts/demo

test: ## run all tests; TESTS='-k mpi' selects among the end-to-end ones
	@scripts/install-packages build demo test packages
	$(call cmake_build,$(BUILD),,all unit_tests)
	$(call run_tests,$(BUILD),-m "not cluster")

test-cluster: ## run the tests on machines made of namespaces, with Slurm too; needs root
	@scripts/install-packages build demo test cluster
	$(call cmake_build,$(BUILD),,all)
	@TARRY="$(BUILD)/bin/tarry" $(PYTHON) -m pytest -q tests/e2e -m cluster $(TESTS)

# Findings go to files, so that one in a child process or in a run that should fail still counts.
test-sanitized: FINDINGS = $(abspath $(BUILD)-sanitize)/finding
test-sanitized: export ASAN_OPTIONS = log_path='$(FINDINGS)'
test-sanitized: export UBSAN_OPTIONS = log_path='$(FINDINGS)':print_stacktrace=1
test-sanitized: ## run the tests of the analysis half under ASan and UBSan
	@scripts/install-packages build demo test sanitize
	$(call cmake_build,$(BUILD)-sanitize,-DCMAKE_C_COMPILER=clang -DTARRY_SANITIZE=ON,all unit_tests)
	@rm -f "$(FINDINGS)".*
	$(call run_tests,$(BUILD)-sanitize,-m "not unsanitized and not cluster")
	@! cat "$(FINDINGS)".* 2>/dev/null

lint: ## check format, static analysis and the direction of dependencies
	@scripts/install-packages build demo test lint
	$(call cmake_build,$(BUILD),,all)
	@scripts/lint

fuzz: ## run each fuzzer for FUZZ_SECONDS; 0 replays the seeds
	@scripts/install-packages build sanitize
	$(call cmake_build,$(BUILD)-fuzz,-DCMAKE_C_COMPILER=clang -DTARRY_FUZZ=ON,fuzzers)
	@scripts/fuzz "$(BUILD)-fuzz" $(FUZZ_SECONDS)

bench: ## measure tarry beside its peers; ROWS='start otf2' selects
	@scripts/install-packages build demo bench
	$(call cmake_build,$(BUILD),,all)
	@scripts/offline $(PYTHON) -m bench $(ROWS)

packages: ## build a .deb and a source tarball in BUILD/packages
	@scripts/install-packages build packages
	$(call cmake_build,$(BUILD),,all)
	@cd "$(BUILD)" && cpack && cpack --config CPackSourceConfig.cmake

clean: ## remove all that was built
	rm -rf "$(BUILD)" "$(BUILD)-sanitize" "$(BUILD)-fuzz"

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s%s\n", $$1, $$2 }' Makefile
