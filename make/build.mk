# The command and the two libraries, all from one set of objects.

CFLAGS ?= -O2 -g
NM ?= nm
OBJCOPY ?= objcopy
PACKAGES := igraph libxml-2.0 isl libffi nettle jansson zlib
FOLDERS := base graph analysis serialize frontend inliner codegen viewer transforms runtime api
SONAME := libweir.so.$(firstword $(subst ., ,$(VERSION)))

# Expanded on first use, so that `make deps demo` asks pkg-config only once deps are there.
package_flags = $(eval package_flags := $$(patsubst -I%,-isystem %,\
	$$(shell pkg-config --cflags $(PACKAGES))))$(package_flags)
# The headers beside libxml2 may hold an iconv that is not the C library's.
package_libraries = $(shell pkg-config --libs $(PACKAGES)) \
	$(filter -liconv,$(shell pkg-config --static --libs libxml-2.0))

# The interpreter is the reference for generated code, so it must not contract a * b + c.
LANGUAGE = -std=c11 -D_GNU_SOURCE -I. -I$(BUILD) $(package_flags) -ffp-contract=off
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(if $(CI),-Werror)
LIBRARIES = -Wl,--as-needed $(package_libraries) -lm -ldl -pthread

library_sources := $(wildcard $(FOLDERS:=/*.c) $(FOLDERS:=/*/*.c))
cli_sources := $(wildcard cli/*.c)
sources := $(library_sources) $(cli_sources) tools/igraph_stubs.c

objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))

all: $(BUILD)/weir $(BUILD)/libweir.a $(BUILD)/libweir.so

$(BUILD)/objects/%.o: %.c make/build.mk
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) -fPIC -fno-semantic-interposition $(CPPFLAGS) $(CFLAGS) \
		-MMD -MP -c $< -o $@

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
$(BUILD)/libclang.h: always | $(after_deps)
	@tools/find-libclang $(BUILD) $(LLVM)

$(BUILD)/igraph.o: $(call objects,graph/digraph.c) tools/igraph_stubs.c tools/extract-igraph
	@CC="$(CC)" NM="$(NM)" OBJCOPY="$(OBJCOPY)" tools/extract-igraph $< $@

# What a program of this project links. Unlike the libraries, it hides no function.
internals := $(BUILD)/libinternal.a $(BUILD)/igraph.o
link = $(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) $(1) -o $@

$(BUILD)/libinternal.a: $(call objects,$(library_sources))
$(BUILD)/%.a:
	@rm -f $@
	@$(AR) rcsD $@ $^

$(BUILD)/weir: $(call objects,$(cli_sources)) $(internals)
	@echo "LINK $@"
	@$(call link)

# An archive can hide a name only if all its uses are in one object. gcc's -flto would leave that
# object uncompiled.
$(BUILD)/libweir.a: $(BUILD)/libweir.o
$(BUILD)/libweir.o: $(call objects,$(library_sources)) $(BUILD)/igraph.o
	@echo "LINK $@"
	@$(CC) -r -nostdlib $(filter -flto% -m%,$(CFLAGS)) $^ -o $@ \
		$(if $(filter -flto%,$(CFLAGS)),$$($(CC) --version | grep -q clang || \
			echo -flinker-output=nolto-rel))
	@$(OBJCOPY) --wildcard --keep-global-symbol='weir_*' $@

# An archive of igraph that suits a program may not suit a shared library.
link_shared = $(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-soname,$(SONAME) \
	-Wl,--version-script=packaging/exports.map $(filter %.o,$(1)) $(LIBRARIES) -o $@
$(BUILD)/libweir.so.$(VERSION): $(call objects,$(library_sources)) $(BUILD)/igraph.o \
		packaging/exports.map
	@echo "LINK $@"
	@$(call link_shared,$^) 2> /dev/null || $(call link_shared,$(filter-out %/igraph.o,$^))

$(BUILD)/libweir.so: $(BUILD)/libweir.so.$(VERSION)
	@ln -sf $(<F) $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@
