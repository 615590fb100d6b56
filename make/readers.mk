# libFuzzer on each reader (docs/testing.md).

READERS ?= weir script expr xml sdfg npy profile target journal
SECONDS ?= 600
FUZZING_CC ?= clang-19
FUZZING_CFLAGS := -O1 -gline-tables-only -fno-omit-frame-pointer $(SANITIZERS)
fuzzing := $(BUILD)/readers

reader_targets := tests/readers/targets.c
reader_mutators := $(filter-out $(reader_targets),$(wildcard tests/readers/*.c))
sources += $(reader_targets) $(reader_mutators)

.PHONY: fuzz-readers

$(BUILD)/libsupport.a: $(call objects,$(reader_targets))

# The mutators' own branches must not count as coverage.
$(call objects,$(reader_mutators)): override CFLAGS := $(filter-out %fuzzer-no-link,$(CFLAGS))
$(BUILD)/fuzz-reader: $(call objects,$(reader_targets) $(reader_mutators)) $(internals)
	@$(call link,-fsanitize=fuzzer -Xlinker --wrap=xmlSchemaParse -Xlinker --wrap=xmlSchemaFree)

$(fuzzing)/fuzz-reader: always
	@$(MAKE) --no-print-directory BUILD=$(fuzzing) CC="$(FUZZING_CC)" \
		CFLAGS="$(FUZZING_CFLAGS) -fsanitize=fuzzer-no-link" $@

fuzz-readers: $(BUILD)/weir
	@tools/install-packages clang-19 libclang-rt-19-dev llvm-19
	@$(MAKE) --no-print-directory $(fuzzing)/fuzz-reader
	@$(PYTHON) tests/readers/seeds.py $< $(fuzzing) $(wildcard $(DACE_WORK))
	@tests/readers/run $(fuzzing) $(SECONDS) $(READERS)
