# A thin front for CMake and Ninja. Each target first installs what is missing.

PREFIX ?= /usr/local
WERROR ?= OFF
JOBS ?= $(shell nproc)

VENV = $(CURDIR)/.venv
INSTALL = scripts/install-packages.sh
PYTEST = PATH="$(VENV)/bin:$$PATH" pytest -q -n $(JOBS) --dist worksteal

.PHONY: all demo test test-all test-heavy test-sanitized test-build lint fuzz \
        bench install deb tarball clean
.NOTPARALLEL:

all:
	@$(INSTALL) build
	cmake -S . -B build -G Ninja -DCTUNER_WERROR=$(WERROR)
	ninja -C build installable

demo: all
	build/bin/ctuner-gen examples/matmul/ctuner.json -B build/demo
	ninja -C build/demo -j64

test-build:
	@$(INSTALL) build test pip-test
	cmake -S . -B build -G Ninja -DCTUNER_WERROR=$(WERROR) -DCTUNER_TESTS=ON
	ninja -C build

test: test-build
	$(PYTEST) -m 'not heavy'

test-all: lint test-sanitized test-heavy

test-heavy: test-build
	@$(INSTALL) all pip-all pip-ninja
	$(PYTEST) -m heavy

test-sanitized:
	@$(INSTALL) build test pip-test
	cmake -S . -B build-sanitized -G Ninja -DCTUNER_WERROR=ON -DCTUNER_TESTS=ON \
	    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-O1 \
	    -DCTUNER_SANITIZE=address,undefined
	ninja -C build-sanitized
	CTUNER_BUILD=build-sanitized $(PYTEST) -m 'not heavy'

lint: test-build
	@$(INSTALL) all pip-all
	PATH="$(VENV)/bin:$$PATH" scripts/lint.sh

fuzz:
	@$(INSTALL) build test fuzz
	fuzz/run.sh

bench: test-build
	@$(INSTALL) all pip-all pip-bench
	PATH="$(VENV)/bin:$$PATH" python3 bench/run.py $(BENCH)

install: all
	cmake --install build --prefix "$(PREFIX)"

deb tarball: all
	ninja -C build $@

clean:
	rm -rf build build-sanitized
