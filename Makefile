# `make` builds build/weir. README.md lists the other targets.

BUILD ?= build
CFLAGS ?= -O2 -g
PACKAGES := igraph libxml-2.0 isl libffi nettle jansson zlib
FOLDERS := base graph analysis serialize frontend inliner codegen viewer transforms runtime api

CLANG_FORMAT ?= clang-format-19
CLANG_TIDY ?= clang-tidy-19
PYTHON ?= python3
VENV := build/venv
BENCH_VENV := build/bench-venv
PDE_VENV := build/pde-venv
DACE2_VENV := build/dace2-venv

APT_PACKAGES := gcc libc6-dev pkg-config libigraph-dev libxml2-dev libisl-dev libcmocka-dev \
	libffi-dev nettle-dev libjansson-dev zlib1g-dev graphviz python3
APT_TEST_PACKAGES := chromium
APT_LINT_PACKAGES := clang-format-19 clang-tidy-19 clang-19 libomp-19-dev python3-venv

# Expanded on first use, so that `make deps demo` asks pkg-config only once deps are there.
package_flags = $(eval package_flags := $$(patsubst -I%,-isystem %,\
	$$(shell pkg-config --cflags $(PACKAGES))))$(package_flags)
package_libraries = $(shell pkg-config --libs $(PACKAGES))

# The interpreter is the reference for generated code, so it must not contract a * b + c.
LANGUAGE = -std=c11 -D_GNU_SOURCE -I. -I$(BUILD) $(package_flags) -ffp-contract=off
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(if $(CI),-Werror)
LIBRARIES = -Wl,--as-needed $(package_libraries) -lm -ldl -pthread
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all

library_sources := $(wildcard $(FOLDERS:=/*.c) $(FOLDERS:=/*/*.c))
cli_sources := $(wildcard cli/*.c)
support_sources := $(wildcard tests/support/*.c)
unit_sources := $(wildcard tests/unit/*.c)
fuzz_sources := $(wildcard tests/fuzz/*.c)
sources := $(library_sources) $(cli_sources) $(support_sources) $(unit_sources) \
	$(fuzz_sources) tools/no_arpack.c
headers := $(wildcard $(FOLDERS:=/*.h) $(FOLDERS:=/*/*.h) cli/*.h tests/*.h tests/*/*.h)
# C that weir reads or that stands beside it, rather than C that it is made of.
bench_kernels := $(wildcard bench/polybench/*.c bench/kernels/*.c bench/pde/*.c)
samples := $(bench_kernels) $(wildcard bench/polybench/*.h tests/hazards/*.c)

objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))
unit_tests := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(unit_sources))

.PHONY: all always deps deps-test deps-lint demo test test-unit test-command test-sanitized lint lint-python \
	format clean test-fuzz fuzz fuzz-c reference bench bench-chain bench-pde bench-product \
	bench-tune bench-dace test-dace
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/weir

deps:
	@tools/install-packages $(APT_PACKAGES)
	@tools/install-libclang
	@pkg-config --print-errors --exists 'igraph >= 0.10'

deps-test: | $(filter deps,$(MAKECMDGOALS))
	@tools/install-packages $(APT_TEST_PACKAGES)

deps-lint: $(VENV)/installed

$(VENV)/installed: tools/lint-requirements.txt | $(filter deps,$(MAKECMDGOALS))
	@tools/install-packages $(APT_LINT_PACKAGES)
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

# Even with -j, `make deps test` compiles nothing until the packages are there.
$(call objects,$(sources)): | $(filter deps,$(MAKECMDGOALS))

demo: $(BUILD)/weir
	@tools/demo $(BUILD)/weir $(BUILD)/demo

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# The schema and the page's files are compiled in as lists of bytes, since C limits the length of a
# string.
list_bytes = mkdir -p $(@D) && od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' > $@
$(BUILD)/objects/serialize/document.o: $(BUILD)/weir_xsd.inc
$(BUILD)/weir_xsd.inc: serialize/weir.xsd
	@$(list_bytes)
$(BUILD)/objects/viewer/page.o: $(patsubst %,$(BUILD)/viewer/page.%.inc,html css js)
$(BUILD)/viewer/%.inc: viewer/%
	@$(list_bytes)

# Looked for on every run, so that installing libclang later is noticed. LLVM=PREFIX names another.
$(call objects,$(wildcard frontend/c/clang*.c)): $(BUILD)/libclang.h
$(BUILD)/libclang.h: always | $(filter deps,$(MAKECMDGOALS))
	@tools/find-libclang $(BUILD) $(LLVM)

$(BUILD)/libweir.a: $(call objects,$(library_sources))
$(BUILD)/libsupport.a: $(call objects,$(support_sources))
$(BUILD)/%.a:
	@rm -f $@
	@$(AR) rcs $@ $^

# The shared igraph loads BLAS, LAPACK and GLPK, which weir never calls but which make it six times
# as costly to start. So igraph's archive is used wherever there is one that links on its own.
no_arpack := $(call objects,tools/no_arpack.c)
link = $(CC) $(CFLAGS) $(LDFLAGS) $^ -l:libigraph.a $(LIBRARIES) $(1) -o $@ 2> /dev/null || \
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter-out $(no_arpack),$^) $(LIBRARIES) $(1) -o $@

$(BUILD)/weir: $(call objects,$(cli_sources)) $(BUILD)/libweir.a $(no_arpack)
	@echo "LINK $@"
	@$(call link)

$(BUILD)/tests/%: $(BUILD)/objects/tests/unit/%.o $(BUILD)/libsupport.a $(BUILD)/libweir.a \
		$(no_arpack)
	@mkdir -p $(@D)
	@$(call link,-lcmocka)

test: $(BUILD)/weir test-unit test-sanitized
	@$(MAKE) --no-print-directory test-command

# `make test-command ONLY=kernels` runs the end-to-end tests whose names hold that word.
test-command: $(BUILD)/weir | $(filter deps-test,$(MAKECMDGOALS))
	@WEIR=$< $(PYTHON) tests/harness.py $(ONLY)

test-unit: $(unit_tests:=.run) test-fuzz
	@$(PYTHON) tests/step_coverage.py $(filter-out %/reference.steps,$(unit_tests:=.steps))

$(BUILD)/fuzz: $(call objects,$(fuzz_sources)) $(BUILD)/libsupport.a $(BUILD)/libweir.a $(no_arpack)
	@$(call link,-lcmocka)

test-fuzz: $(BUILD)/fuzz
	@$< -n 200 -c 20 -l 1

# Leak checking needs no other objects, only another link.
$(BUILD)/fuzz-leaks: $(call objects,$(fuzz_sources)) $(BUILD)/libsupport.a $(BUILD)/libweir.a \
		$(no_arpack)
	@$(call link,-lcmocka -fsanitize=leak)

FUZZ ?= -n 20000 -c 10 -l 200
fuzz: $(BUILD)/fuzz-leaks
	$< $(FUZZ)

# The first seed, how many C functions to try, and any flags for the C compiler.
FUZZ_C ?= 1000 5000 -O1
fuzz-c: $(BUILD)/weir
	WEIR=$< $(PYTHON) tests/test_c_random.py $(FUZZ_C)

$(BUILD)/tests/%.run: $(BUILD)/tests/%
	@: > $<.steps
	@STEP_LOG=$<.steps $<

test-sanitized: | $(filter deps,$(MAKECMDGOALS))
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitized CFLAGS="-O1 -g $(SANITIZERS)" \
		test-unit test-command ONLY=test_cli

lint: lint-python $(patsubst %.c,$(BUILD)/lint/%.tidy,$(sources))
	$(CLANG_FORMAT) --dry-run --Werror $(sources) $(headers) $(samples)
	@$(CC) -std=c11 $(WARNINGS) -Werror -Wno-unknown-pragmas -Wno-missing-prototypes \
		-fsyntax-only $(bench_kernels)

$(BUILD)/lint/%.tidy: %.c $(BUILD)/objects/%.o .clang-tidy
	@mkdir -p $(@D)
	@echo "TIDY $<"
	@$(CLANG_TIDY) --quiet $< -- $(LANGUAGE) $(WARNINGS) -Werror -fno-caret-diagnostics
	@touch $@

lint-python: $(VENV)/installed
	$(VENV)/bin/ruff check --quiet
	$(VENV)/bin/ruff format --quiet --diff
	$(VENV)/bin/mypy --no-error-summary .

format: $(VENV)/installed
	$(CLANG_FORMAT) -i $(sources) $(headers) $(samples)
	$(VENV)/bin/ruff format --quiet

reference: $(BUILD)/weir
	$< help reference > $(BUILD)/steps.md
	cp $(BUILD)/steps.md docs/steps.md

# DaCe 1, DaCe 2 and Devito need different versions of the same packages.
$(BENCH_VENV)/installed: bench/requirements.txt
$(PDE_VENV)/installed: bench/pde/requirements.txt
$(DACE2_VENV)/installed: tests/sdfg/requirements.txt
$(BENCH_VENV)/installed $(PDE_VENV)/installed $(DACE2_VENV)/installed:
	@tools/install-packages python3-venv time
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

# `make test-dace PROGRAMS="gemm spmv"` tests only those. DACE_WORK keeps graphs and DaCe's values.
DACE_WORK ?= $(BUILD)/sdfg
test-dace: $(BUILD)/weir $(BENCH_VENV)/installed $(DACE2_VENV)/installed
	@tools/install-packages g++ libopenblas-openmp-dev liblapacke-dev
	@$(BENCH_VENV)/bin/python tests/sdfg/save.py --values $(DACE_WORK) $(PROGRAMS)
	@$(DACE2_VENV)/bin/python tests/sdfg/save.py $(DACE_WORK) $(PROGRAMS)
	@$(PYTHON) tests/sdfg_check.py $< $(DACE_WORK) $(PROGRAMS)

# docs/performance.md explains KERNELS, TOOLS and BENCH.
BENCH_WORK ?= $(BUILD)/bench
bench: $(BUILD)/weir $(BENCH_VENV)/installed
	@tools/install-packages g++ clang-19 libomp-19-dev libopenblas-openmp-dev liblapacke-dev
	@$(BENCH_VENV)/bin/python bench/bench.py $< $(BENCH_WORK) --kernels $(KERNELS) \
		--tools $(TOOLS) $(BENCH)
	@$(if $(KERNELS)$(TOOLS)$(BENCH),,$(MAKE) --no-print-directory bench-pde bench-dace)

bench-dace: $(BUILD)/weir $(BENCH_VENV)/installed
	@tools/install-packages g++ libopenblas-openmp-dev liblapacke-dev
	@PYTHONPATH="$(CURDIR)/bench:$(CURDIR)/tests/sdfg" $(BENCH_VENV)/bin/python \
		bench/sdfg/sdfg_bench.py $< $(BENCH_WORK) --kernels $(KERNELS) $(BENCH)

bench-pde: $(BUILD)/weir $(PDE_VENV)/installed
	@PYTHONPATH="$(CURDIR)/bench" $(PDE_VENV)/bin/python bench/pde/pde.py $< $(BENCH_WORK) \
		--problems $(PROBLEMS) --tools $(TOOLS) $(BENCH)

# docs/tuning.md explains KERNELS, BUDGET and BENCH.
BUDGET ?= 60
bench-tune: $(BUILD)/weir $(BENCH_VENV)/installed
	@PYTHONPATH="$(CURDIR)/bench:$(CURDIR)/bench/pde" $(BENCH_VENV)/bin/python bench/tune/tune.py \
		$< $(BENCH_WORK) --kernels $(KERNELS) --budget $(BUDGET) $(BENCH)

bench-chain: $(BUILD)/weir $(BENCH_VENV)/installed
	PYTHONPATH=bench $(BENCH_VENV)/bin/python bench/chain/chain.py $< $(BUILD)/bench-chain \
		docs/performance.md

# `make bench-product PRODUCT="--sizes 2000,2000,2000"` passes options to the benchmark.
bench-product: $(BUILD)/weir
	@tools/install-packages libopenblas-openmp-dev
	@$(PYTHON) bench/product/product.py $< $(BUILD)/bench-product $(PRODUCT)

clean:
	rm -rf $(BUILD)

-include $(patsubst %.o,%.d,$(call objects,$(sources)))
