# make bench [SCALE=0.1] [FILTER=points] [BENCH_OPTIONS=--no-peers]
# It runs bench-default, on a server with default settings, and then bench-tuned. bench/run.py --help lists the options.
SCALE ?= 1
BENCH_PYTHON ?= $(BUILD)/bench-venv/bin/python
BENCH = $(BENCH_PYTHON) bench/run.py --scale=$(SCALE) --filter='$(FILTER)' $(BENCH_OPTIONS)
TUNED_SERVER = -c shared_buffers=8GB -c max_worker_processes=32 -c max_parallel_workers=32

# The system's packages are visible, so that a PyTorch that is installed there joins the peers.
$(BUILD)/bench-venv/bin/python: bench/requirements.txt
	python3 -m venv --system-site-packages $(BUILD)/bench-venv
	$@ -m pip install --quiet --requirement $<

# The parts run one after the other, even under make -j.
bench:
	$(MAKE) --silent bench-default
	$(MAKE) --silent bench-tuned

bench-default: $(BENCH_PYTHON)
	scripts/with-server $(BENCH)

bench-tuned: $(BENCH_PYTHON)
	SERVER_OPTIONS='$(TUNED_SERVER)' scripts/with-server $(BENCH) --tuned

include bench/published/build.mk

.PHONY: bench bench-default bench-tuned
