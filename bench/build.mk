# make bench [SCALE=0.1] [FILTER=points] [BENCH_OPTIONS=--no-peers]
# It runs bench-default, on a server with default settings, and then bench-tuned, beside the peers.
SCALE ?= 1
BENCH_PYTHON ?= $(BUILD)/bench-venv/bin/python
BENCH_ARGUMENTS = --scale=$(SCALE) --filter='$(FILTER)'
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
	for part in statements changes neighbors hmm; do \
		scripts/with-server $(BENCH_PYTHON) bench/$$part.py $(BENCH_ARGUMENTS) || exit; \
	done
	$(if $(FILTER),,scripts/with-server $(BENCH_PYTHON) bench/mapmatch.py --scale=$(SCALE))

bench-tuned: $(BENCH_PYTHON)
	SERVER_OPTIONS='$(TUNED_SERVER)' scripts/with-server $(BENCH_PYTHON) bench/main.py $(BENCH_ARGUMENTS) $(BENCH_OPTIONS)

include bench/published/build.mk

.PHONY: bench bench-default bench-tuned
