# Installing what weir needs, on Debian and Ubuntu.

APT_PACKAGES := gcc libc6-dev pkg-config libigraph-dev libxml2-dev libisl-dev libcmocka-dev \
	libffi-dev nettle-dev libjansson-dev zlib1g-dev graphviz python3 python3-venv
APT_TEST_PACKAGES := chromium cmake g++ man-db zsh
APT_LINT_PACKAGES := clang-format-19 clang-tidy-19 clang-19 libomp-19-dev shellcheck
VENV := build/venv

# Even with -j, `make deps test` compiles nothing until the packages are there.
after_deps := $(filter deps,$(MAKECMDGOALS))

.PHONY: deps deps-test deps-lint

deps:
	@tools/install-packages $(APT_PACKAGES)
	@tools/install-libclang
	@pkg-config --print-errors --exists 'igraph >= 0.10'

deps-test: | $(after_deps)
	@tools/install-packages $(APT_TEST_PACKAGES)

deps-lint: $(VENV)/installed

$(VENV)/installed: tools/lint-requirements.txt | $(after_deps)
	@tools/install-packages $(APT_LINT_PACKAGES)
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@
