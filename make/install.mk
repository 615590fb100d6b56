# Installing, uninstalling and the source tarball. docs/install.md explains them.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man

.PHONY: install uninstall dist

quote = '$(subst ','\'',$(1))'
installation = $(foreach name,DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR MANDIR BUILD \
	VERSION SONAME PACKAGES NM,$(name)=$(call quote,$($(name))))

install: all
	@$(installation) packaging/install add

uninstall:
	@$(installation) packaging/install remove

dist:
	@packaging/dist weir-$(VERSION) $(BUILD)
