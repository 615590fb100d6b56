# The benchmarks, and the comparison with DaCe, which shares their environments.

BENCH_VENV := build/bench-venv
PDE_VENV := build/pde-venv
DACE2_VENV := build/dace2-venv

.PHONY: bench bench-chain bench-pde bench-product bench-scale bench-tune bench-dace test-dace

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

# docs/limits.md explains SCALE.
bench-scale: $(BUILD)/weir
	@tools/install-packages time graphviz
	@PYTHONPATH=bench $(PYTHON) bench/scale/scale.py $< $(BUILD)/bench-scale $(SCALE)

# `make bench-product PRODUCT="--sizes 2000,2000,2000"` passes options to the benchmark.
bench-product: $(BUILD)/weir
	@tools/install-packages libopenblas-openmp-dev
	@$(PYTHON) bench/product/product.py $< $(BUILD)/bench-product $(PRODUCT)
