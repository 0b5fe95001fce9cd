# The test programs. scripts/test builds and runs them.
TEST_OBJS := $(call objects_of,$(call find_sources,test/engine))
SERVER_TEST_OBJS := $(call objects_of,$(call find_sources,test/server))

# The engine tests bound the work that the CPU does. Without assertions the library counts none, so they then
# link copies of its objects that do.
COUNT_WORK = $(if $(ASSERTIONS),,-DSHOAL_COUNT_WORK)
COUNTING_OBJS := $(if $(ASSERTIONS),$(ENGINE_OBJS),$(ENGINE_OBJS:$(BUILD)/src/%=$(BUILD)/counting/src/%))
$(BUILD)/counting/%.cpp.o: %.cpp $(BUILD)/flags
	@mkdir -p $(@D)
	$(CXX) $(SHOAL_FLAGS) $(HOST_FLAGS) $(COUNT_WORK) -MMD -MP -c $< -o $@

$(BUILD)/test/%.o: LOCAL_FLAGS = -Itest -O1 $(COUNT_WORK)
$(BUILD)/test/server/%.o: LOCAL_FLAGS = -Itest -isystem $(includedir)
# The server tests are only a client. With the same flags in every build, a compiler cache compiles them once.
$(BUILD)/test/server/%.o: private SHOAL_FLAGS = -std=c++20
$(BUILD)/test/server/%.o: private HOST_FLAGS = -Wall -Wextra

# The linker keeps the first copy of an inline function, and those that nvcc compiled do not count.
$(BUILD)/engine_tests: $(TEST_OBJS) $(COUNTING_OBJS)
	$(CXX) $(SANITIZE) $(filter %.cpp.o,$^) $(filter %.cu.o,$^) -lgtest $(ENGINE_LIBS) -o $@

cuda-test-objects: $(filter %.cu.o,$(TEST_OBJS))

$(BUILD)/server_tests: $(SERVER_TEST_OBJS)
	$(CXX) $^ -lgtest -L$(libdir) -lpq -pthread -o $@

# In this copy of the library, the linker sends some CUDA calls through test/faults/inject.cu. The server
# tests install it in place of the real one.
FAULTY_LIBRARY = $(if $(NVCC),$(BUILD)/pg_shoal_faults.so)
WRAPPED = cudaDriverGetVersion cudaGetDeviceCount cudaDeviceGetAttribute cudaMalloc cudaGetLastError
$(BUILD)/pg_shoal_faults.so: $(OBJS) $(call objects_of,test/faults/inject.cu)
	$(CXX) -shared $^ $(SHLIB_LINK) $(WRAPPED:%=-Wl,--wrap=%) -o $@

# The server tests load this to stand in for Citus.
$(BUILD)/test/faults/redirect.cpp.o: LOCAL_FLAGS = $(SERVER_FLAGS)
$(BUILD)/test/faults/redirect.cpp.o: $(BUILD)/server-flags
$(BUILD)/redirect.so: $(BUILD)/test/faults/redirect.cpp.o
	$(CXX) -shared $^ -o $@

# They preload this to stand in for a cold disk.
$(BUILD)/slow_disk.so: $(BUILD)/test/faults/slow_disk.cpp.o
	$(CXX) -shared $^ -o $@

# These tests of the lock-free code are a program of their own, so that ThreadSanitizer has little to compile.
THREAD_TESTS = test/engine/main.cpp test/engine/core/thread_pool_test.cpp test/engine/core/union_find_test.cpp
$(BUILD)/thread_tests: $(call objects_of,$(THREAD_TESTS)) \
		$(filter $(BUILD)/src/core/%,$(ENGINE_OBJS))
	$(CXX) $(SANITIZE) $^ -lgtest $(ENGINE_LIBS) -o $@

# make fuzz-NAME runs test/fuzz/NAME.cpp for ten minutes. What it finds lands in $(BUILD)/fuzz.
FUZZ_CXX ?= clang++
FUZZ_OPTIONS ?= -max_total_time=600
FUZZ_FLAGS = -std=c++20 -Isrc -Itest -O1 -g -ffp-contract=off -fsanitize=fuzzer,address,undefined \
	-fno-sanitize-recover=all
FUZZERS := $(patsubst test/fuzz/%.cpp,$(BUILD)/fuzz/%,$(wildcard test/fuzz/*.cpp))
fuzzed = $(patsubst %,$(BUILD)/fuzz/%.cpp.o,$(1))

$(BUILD)/fuzz/geometry: $(call fuzzed,src/pg/postgis/stored_geometry)
$(BUILD)/fuzz/model_text $(BUILD)/fuzz/model_binary: \
	$(call fuzzed,$(basename $(shell find $(addprefix src/engines/hmm/,model emissions formats) -name '*.cpp')) \
		src/core/cpu src/core/thread)
$(FUZZERS): $(BUILD)/fuzz/%: $(call fuzzed,test/fuzz/% src/core/memory src/core/text)
	@mkdir -p $@.corpus
	$(FUZZ_CXX) $(FUZZ_FLAGS) $^ -o $@

$(BUILD)/fuzz/%.cpp.o: %.cpp
	@mkdir -p $(@D)
	$(FUZZ_CXX) $(FUZZ_FLAGS) -MMD -MP -c $< -o $@

fuzzers: $(FUZZERS)

fuzz-%: $(BUILD)/fuzz/%
	$< -artifact_prefix=$(BUILD)/fuzz/ $(FUZZ_OPTIONS) $<.corpus test/fuzz/corpus/$*

.PHONY: cuda-test-objects fuzzers
-include $(patsubst %.o,%.d,$(TEST_OBJS) $(COUNTING_OBJS) $(SERVER_TEST_OBJS)) $(shell find $(BUILD)/fuzz -name '*.d' 2>/dev/null)
