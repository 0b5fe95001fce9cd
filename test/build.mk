# The test programs. scripts/test builds and runs them.
TEST_OBJS := $(call objects_of,$(call find_sources,test/engine))
SERVER_TEST_OBJS := $(call objects_of,$(call find_sources,test/server))

$(BUILD)/test/%.o: LOCAL_FLAGS = -Itest -O1
$(BUILD)/test/server/%.o: LOCAL_FLAGS = -Itest -O0 -isystem $(includedir)

$(BUILD)/engine_tests: $(TEST_OBJS) $(ENGINE_OBJS)
	$(CXX) $(SANITIZE) $^ -lgtest $(ENGINE_LIBS) -o $@

$(BUILD)/server_tests: $(SERVER_TEST_OBJS)
	$(CXX) $^ -lgtest -L$(libdir) -lpq -pthread -o $@

# The library with a seam for GPU faults, which only the linker knows of. It replaces the one that a
# throw-away server has.
FAULTY_LIBRARY = $(if $(NVCC),$(BUILD)/pg_shoal_faults.so)
WRAPPED = cudaDriverGetVersion cudaGetDeviceCount cudaMalloc cudaGetLastError
$(BUILD)/pg_shoal_faults.so: $(OBJS) $(call objects_of,test/faults/inject.cu)
	$(CXX) -shared $^ $(SHLIB_LINK) $(WRAPPED:%=-Wl,--wrap=%) -o $@

# These tests of the lock-free code are a program of their own, so that ThreadSanitizer has little to compile.
THREAD_TESTS = test/engine/main.cpp test/engine/core/thread_pool_test.cpp test/engine/core/union_find_test.cpp
$(BUILD)/thread_tests: $(call objects_of,$(THREAD_TESTS)) \
		$(filter $(BUILD)/src/core/%,$(ENGINE_OBJS))
	$(CXX) $(SANITIZE) $^ -lgtest $(ENGINE_LIBS) -o $@

# make fuzz-geometry, fuzz-model_text or fuzz-model_binary. What they find lands in $(BUILD)/fuzz.
FUZZ_CXX ?= clang++
FUZZ_OPTIONS ?= -max_total_time=600
FUZZED = src/core/job.cpp src/core/memory.cpp src/core/text.cpp
$(BUILD)/fuzz/geometry: src/pg/input/stored_geometry.cpp
$(BUILD)/fuzz/model_text $(BUILD)/fuzz/model_binary: \
	$(patsubst %,src/hmm/%.cpp,binary_format gaussian json json_format model)
$(BUILD)/fuzz/%: test/fuzz/%.cpp $(FUZZED)
	@mkdir -p $@.corpus
	$(FUZZ_CXX) -std=c++20 -Isrc -Itest -O1 -g -ffp-contract=off -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all $^ -o $@

fuzz-%: $(BUILD)/fuzz/%
	$< -artifact_prefix=$(BUILD)/fuzz/ $(FUZZ_OPTIONS) $<.corpus test/fuzz/corpus/$*

-include $(patsubst %.o,%.d,$(TEST_OBJS) $(SERVER_TEST_OBJS))
