# Formatting and linting.

CLANG_FORMAT ?= clang-format-19
CLANG_TIDY ?= clang-tidy-19

headers := $(wildcard $(FOLDERS:=/*.h) $(FOLDERS:=/*/*.h) cli/*.h tests/*.h tests/*/*.h)
# C that weir reads or that stands beside it, rather than C that it is made of.
bench_kernels := $(wildcard bench/polybench/*.c bench/kernels/*.c bench/pde/*.c)
samples := $(bench_kernels) $(wildcard bench/polybench/*.h tests/hazards/*.c)

scripts = $(shell grep -ls '^.!/bin/sh' .ci/* tools/* packaging/*)

.PHONY: lint lint-python lint-shell lint-includes format

lint: lint-python lint-shell lint-includes $(patsubst %.c,$(BUILD)/lint/%.tidy,$(sources))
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
	$(VENV)/bin/mypy --no-error-summary --strict python/weir

lint-shell: $(BUILD)/weir.bash | $(filter deps-lint,$(MAKECMDGOALS))
	shellcheck $(scripts) $<

lint-includes:
	$(PYTHON) tools/check_includes.py

format: $(VENV)/installed
	$(CLANG_FORMAT) -i $(sources) $(headers) $(samples)
	$(VENV)/bin/ruff format --quiet
