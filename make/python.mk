# The Python package. pip builds it through python/hatch_build.py; docs/python.md explains it.

PYTHON_VENV := build/python-venv
staged := $(BUILD)/python/weir

.PHONY: check-deps test-python test-pip

# pip runs this first, for a user who may have no clone in which to run `make deps`.
check-deps:
	@{ $(CC) --version && pkg-config --print-errors --exists $(PACKAGES); } > /dev/null || { \
		echo "Something that building weir needs is missing. On Debian or Ubuntu:"; \
		echo "    sudo apt-get install $(APT_PACKAGES) libclang-19-dev"; exit 1; } >&2

$(PYTHON_VENV)/installed: tests/python/requirements.txt | $(after_deps)
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

test: test-python

# `make test-python ONLY=overlap` runs the tests whose names hold that word.
test-python: $(BUILD)/libweir.so $(PYTHON_VENV)/installed
	@rm -rf $(staged) && mkdir -p $(staged) && cp python/weir/*.py $< $(staged)
	@WEIR_BUILD=$(BUILD) PYTHONPATH="$(abspath $(dir $(staged))):$(CURDIR)/tests" \
		$(PYTHON_VENV)/bin/python -m unittest discover -s tests/python $(addprefix -k ,$(ONLY))

# Installs the last commit as a user would, compiling all of it, and tests that copy.
test-pip:
	$(PYTHON) -m venv --clear $(BUILD)/pip-venv
	$(BUILD)/pip-venv/bin/pip install --disable-pip-version-check numpy "git+file://$(CURDIR)"
	PYTHONPATH="$(CURDIR)/tests:$(CURDIR)/tests/python" $(BUILD)/pip-venv/bin/python -m unittest \
		test_calls test_graphs test_manual
