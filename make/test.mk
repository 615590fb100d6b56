# The unit tests, the end-to-end tests and the random testers.

CLANG ?= clang-19
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all

support_sources := $(wildcard tests/support/*.c)
unit_sources := $(wildcard tests/unit/*.c)
fuzz_sources := $(wildcard tests/fuzz/*.c)
sources += $(support_sources) $(unit_sources) $(fuzz_sources)
unit_tests := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(unit_sources))

.PHONY: test test-unit test-command test-sanitized test-fuzz test-clang test-igraph fuzz fuzz-c \
	coverage reference

.SECONDARY: $(unit_tests)

$(BUILD)/libsupport.a: $(call objects,$(support_sources))

$(BUILD)/tests/%: $(BUILD)/objects/tests/unit/%.o $(BUILD)/libsupport.a $(internals)
	@mkdir -p $(@D)
	@$(call link,-lcmocka)

test: all test-unit test-sanitized
	@$(MAKE) --no-print-directory test-command

# `make test-command ONLY=kernels` runs the end-to-end tests whose names hold that word.
test-command: $(BUILD)/weir | $(filter deps-test,$(MAKECMDGOALS))
	@WEIR=$< $(PYTHON) tests/harness.py $(ONLY)

test-unit: $(unit_tests:=.run) test-fuzz
	@$(PYTHON) tests/step_coverage.py $(filter-out %/reference.steps,$(unit_tests:=.steps))

$(BUILD)/fuzz: $(call objects,$(fuzz_sources)) $(BUILD)/libsupport.a $(internals)
	@$(call link,-lcmocka)

test-fuzz: $(BUILD)/fuzz
	@$< -n 200 -c 20 -l 1

# Leak checking needs no other objects, only another link.
$(BUILD)/fuzz-leaks: $(call objects,$(fuzz_sources)) $(BUILD)/libsupport.a $(internals)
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

test-sanitized: | $(after_deps)
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitized CFLAGS="-O1 -g1 $(SANITIZERS)" \
		test-unit test-command ONLY=test_cli

# The two below repeat the tests in other builds. CI leaves them out: `make lint` already has clang's
# warnings as errors.
test-clang:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/clang CC=$(CLANG) CI=1 all test-unit

# `make test-igraph IGRAPH=PREFIX` prefers the libraries that are installed there.
test-igraph:
	@test -e "$(IGRAPH)/lib/pkgconfig/igraph.pc" || \
		{ echo "IGRAPH must name a prefix with lib/pkgconfig/igraph.pc." >&2; exit 2; }
	@PKG_CONFIG_PATH=$(abspath $(IGRAPH))/lib/pkgconfig $(MAKE) --no-print-directory CI=1 \
		BUILD=$(BUILD)/other-igraph LDFLAGS=-Wl,-rpath,$(abspath $(IGRAPH))/lib all test-unit

# GCOV names the gcov that goes with CC.
coverage: | $(after_deps)
	@mkdir -p $(BUILD)/coverage
	@find $(BUILD)/coverage -name '*.gcda' -delete
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/coverage CFLAGS="-O0 --coverage" \
		test-unit test-command
	@tools/coverage $(BUILD)/coverage $(sort $(library_sources) $(cli_sources))

reference: $(BUILD)/weir
	$< help reference > $(BUILD)/steps.md
	cp $(BUILD)/steps.md docs/steps.md
