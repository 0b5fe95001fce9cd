# make, make install, make installcheck.
# make compile_commands.json describes the build for editors.
#   NVCC=            builds without CUDA, as happens when there is no nvcc of CUDA 12 or later
#   CUDA_ARCHS=90    builds for the given compute capabilities alone
#   ASSERTIONS=1     turns on assert() and the standard library's own checks
#   WERROR=-Werror   makes warnings in src/ and cuda/ errors
PG_CONFIG ?= pg_config
# sudo resets PATH, and `sudo make install` would then build again without CUDA.
ifeq ($(origin NVCC),undefined)
NVCC := $(shell PATH=$$PATH:/usr/local/cuda/bin command -v nvcc)
ifneq ($(NVCC),)
ifeq ($(findstring c++20,$(shell $(NVCC) --help)),)
$(warning $(NVCC) is older than CUDA 12, so pg_shoal is built without CUDA)
NVCC :=
endif
endif
endif
# An older toolkit builds those of the architectures that it knows.
KNOWN_ARCHS := $(if $(NVCC),$(subst compute_,,$(shell $(NVCC) --list-gpu-arch)))
CUDA_ARCHS ?= $(filter $(KNOWN_ARCHS),75 80 86 89 90 100 120)
# The newest is built as PTX too, which the driver compiles for later cards.
PTX_ARCH := $(lastword $(shell printf '%s\n' $(CUDA_ARCHS) | sort -n))
BUILD ?= build

EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" extension.control)
LAST_RELEASE = 0.2.0
find_sources = $(sort $(shell find $(1) -name '*.cpp' $(if $(NVCC),-o -name '*.cu')))
objects_of = $(patsubst %,$(BUILD)/%.o,$(1))

SERVER_SOURCES := $(call find_sources,src/pg)
ENGINE_SOURCES := $(filter-out $(SERVER_SOURCES),$(call find_sources,src))
ENGINE_LIBS = -lhwy -lstdc++ -lm -pthread
ifneq ($(NVCC),)
ENGINE_SOURCES := $(filter-out src/core/without_cuda.cpp,$(ENGINE_SOURCES)) $(call find_sources,cuda)
CUDA_ROOT := $(dir $(realpath $(shell command -v $(NVCC))))..
# Static, so that the library loads where there is neither toolkit nor driver.
ENGINE_LIBS += -L$(CUDA_ROOT)/lib64 -L$(CUDA_ROOT)/lib -lcudart_static -ldl -lrt
WITH_CUDA = -DSHOAL_WITH_CUDA
endif
ENGINE_OBJS := $(call objects_of,$(ENGINE_SOURCES))

MODULE_big = pg_shoal
MODULEDIR = extension
OBJS = $(call objects_of,$(SERVER_SOURCES)) $(ENGINE_OBJS)
SHLIB_LINK = $(ENGINE_LIBS) -llz4 -Wl,--exclude-libs,ALL
DATA = $(wildcard sql/extension/pg_shoal--*.sql)
INSTALL_SQL = $(BUILD)/pg_shoal--$(EXTVERSION).sql
UPGRADE_SQL = $(BUILD)/pg_shoal--$(LAST_RELEASE)--$(EXTVERSION).sql
DATA_built = $(BUILD)/pg_shoal.control $(INSTALL_SQL) $(UPGRADE_SQL)
REGRESS ?= $(filter-out setup,$(sort $(basename $(notdir $(wildcard sql/*.sql)))))
REGRESS_OPTS = --outputdir=$(BUILD)/regress --encoding=UTF8 setup
EXTRA_CLEAN = $(BUILD) compile_commands.json
override with_llvm = no
PGXS := $(shell $(PG_CONFIG) --pgxs)
OWN_CXX := $(CXX)
include $(PGXS)
# PGXS names the compilers that built the server, which need not be installed. It links with CC and CFLAGS.
override CFLAGS =
CXX = $(OWN_CXX)
CC = $(OWN_CXX)

# No FMA contraction: both devices must round every operation alike.
HOST_FLAGS = -O3 -fPIC -fvisibility=hidden -ffp-contract=off -fno-math-errno -Wall -Wextra $(SANITIZE)
SHOAL_FLAGS = -std=c++20 -Isrc $(WITH_CUDA) $(if $(ASSERTIONS),-D_GLIBCXX_ASSERTIONS,-DNDEBUG) $(SHOAL_DEFINES)
# Only src/pg is given the server's headers, so nothing else can come to depend on them.
SERVER_FLAGS = -isystem $(includedir_server) -idirafter src/pg/server/compat -fwrapv -fno-strict-aliasing
NVCC_FLAGS = -Icuda -O3 -lineinfo --fmad=false --extended-lambda --expt-relaxed-constexpr \
	$(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	-gencode arch=compute_$(PTX_ARCH),code=compute_$(PTX_ARCH) \
	$(addprefix -Xcompiler=,$(HOST_FLAGS) $(WERROR)) $(if $(WERROR),-Werror all-warnings)

$(BUILD)/src/%.o: LOCAL_FLAGS = $(WERROR)
$(BUILD)/src/pg/%.o: LOCAL_FLAGS = $(SERVER_FLAGS) $(WERROR)

$(BUILD)/%.cpp.o: %.cpp $(BUILD)/flags
	@mkdir -p $(@D)
	$(CXX) $(SHOAL_FLAGS) $(HOST_FLAGS) $(LOCAL_FLAGS) -MMD -MP -c $< -o $@

# nvcc copies a __host__ __device__ lambda through pointers that only the object that made it has set. If the
# linker took a template that handles one from another object, that would call a null pointer. So each object
# gets names of its own for the inline functions that mention such a lambda, or any closure ("Ul").
$(BUILD)/%.cu.o: %.cu $(BUILD)/cuda-flags
	@mkdir -p $(@D)
	$(NVCC) $(SHOAL_FLAGS) $(NVCC_FLAGS) -Itest -MMD -MP -c $< -o $@
	@nm $@ | awk '$$2 ~ /[Wn]/ && /__nv_hdl_wrapper_t|Ul/ { print $$3, $$3 ".$(subst /,_,$*)" }' >$@.names
	objcopy --redefine-syms=$@.names $@

# Each is rewritten only when its text changes, so that the parts of different builds never mix.
$(BUILD)/flags: STAMP = $(SHOAL_FLAGS) $(HOST_FLAGS) $(WERROR)
$(BUILD)/cuda-flags: STAMP = $(SHOAL_FLAGS) $(NVCC_FLAGS)
$(BUILD)/server-flags: STAMP = $(SERVER_FLAGS)
build/link-flags: STAMP = $(OBJS) $(SHLIB_LINK)
$(BUILD)/flags $(BUILD)/cuda-flags $(BUILD)/server-flags build/link-flags: FORCE
	@mkdir -p $(@D)
	@echo '$(STAMP)' | cmp -s - $@ || echo '$(STAMP)' >$@
$(call objects_of,$(SERVER_SOURCES)): $(BUILD)/server-flags
$(shlib): build/link-flags

$(BUILD)/pg_shoal.control: extension.control
	install -D -m 644 $< $@

$(INSTALL_SQL): $(sort $(wildcard sql/extension/[0-9]*.sql))
$(UPGRADE_SQL): $(sort $(wildcard sql/extension/upgrade/*.sql))
$(INSTALL_SQL) $(UPGRADE_SQL):
	@mkdir -p $(@D)
	cat $^ >$@

include bench/build.mk test/build.mk packaging/packaging.mk

# A dry run prints each compiler call, which ends with "-c SOURCE -o OBJECT".
compile_commands.json: FORCE
	$(MAKE) --always-make --dry-run $(OBJS) $(TEST_OBJS) $(SERVER_TEST_OBJS) $(PUBLISHED_OBJS) | \
		jq --raw-input --null-input --arg directory '$(CURDIR)' \
		'[inputs | capture("(?<command>.* -c (?<file>[^ ]+) -o .*)") + {$$directory}]' >$@

print-%:
	@echo $($*)

.PHONY: FORCE
-include $(patsubst %.o,%.d,$(OBJS))
