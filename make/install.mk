# Installing, uninstalling and the source tarball. docs/install.md explains them.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/weir

.PHONY: install uninstall dist

# The manual page and the completions come from the tables that `weir help` prints.
described := $(addprefix $(BUILD)/,weir.1 weir.bash weir.zsh)
sources += packaging/describe.c
all: $(described)

$(BUILD)/describe: $(call objects,packaging/describe.c $(filter-out cli/main.c,$(cli_sources))) \
		$(internals)
	@$(call link)

$(described): $(BUILD)/%: packaging/%.in $(BUILD)/describe
	@$(BUILD)/describe < $< > $@

quote = '$(subst ','\'',$(1))'
installation = $(foreach name,DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR MANDIR DOCDIR \
	BUILD VERSION SONAME PACKAGES NM,$(name)=$(call quote,$($(name))))

install: all
	@$(installation) packaging/install add

uninstall:
	@$(installation) packaging/install remove

dist:
	@packaging/dist weir-$(VERSION) $(BUILD)
