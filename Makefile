# `make` builds the command and the libraries in build/. README.md lists the other targets.

BUILD ?= build
PYTHON ?= python3
VERSION := $(shell sed -n 's/^.define WEIR_VERSION "\(.*\)"$$/\1/p' api/weir.h)

.PHONY: all always demo clean
.DELETE_ON_ERROR:

all:

include make/deps.mk make/build.mk make/install.mk make/test.mk make/readers.mk make/python.mk \
	make/lint.mk make/bench.mk

demo: $(BUILD)/weir
	@tools/demo $(BUILD)/weir $(BUILD)/demo

clean:
	rm -rf $(BUILD)

# Each of those files adds its own to `sources`.
$(call objects,$(sources)): | $(after_deps)
-include $(patsubst %.o,%.d,$(call objects,$(sources)))
