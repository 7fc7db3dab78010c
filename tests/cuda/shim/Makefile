# Builds isofactor._cuda for the host, once for each sanitizer, and runs the parity tests on it.
# Run from the project's root. Needs Linux and GCC, and a PYTHON with isofactor[test].
PYTHON ?= python3
OUT ?= build/cuda-shim
SHIM := tests/cuda/shim

RUNTIME := $(wildcard cpp/cuda/support/*.cu) $(SHIM)/device.cpp \
	cpp/src/support/parallel.cpp cpp/src/support/types.cpp
SOURCES := $(sort $(shell find cpp/cuda -name '*.cu') $(RUNTIME))
FLAGS := -std=c++17 -fPIC -fvisibility=hidden -MMD -Wall -Wextra -Werror -Wno-unknown-pragmas \
	-I$(SHIM) -Icpp/cuda -Icpp/include
SANITIZED := -O1 -g1 -ffp-contract=off -fno-sanitize-recover=all
asan := -fsanitize=address,undefined
tsan := -fsanitize=thread --param=tsan-instrument-func-entry-exit=0

.PHONY: test test-asan test-tsan test-plain
.SECONDARY:
test: test-asan test-tsan

# Without sanitizers, for a quick look.
test-plain: $(OUT)/plain/_cuda.so $(OUT)/plain/faults
	$(PYTHON) -m pytest tests/cuda --quiet --cuda-shim=$< $(PYTEST_FLAGS)

test-asan test-tsan: test-%: $(OUT)/%/_cuda.so $(OUT)/%/faults
	tests/sanitized.sh $* $(PYTHON) -m pytest tests/cuda --quiet --capture=sys \
		-p no:cacheprovider --cuda-shim=$< $(PYTEST_FLAGS)

# The bindings only forward, and are slow to compile, so both builds share them.
$(OUT)/module.o: cpp/bindings/cuda/module.cpp
	@mkdir -p $(@D)
	@$(CXX) $(FLAGS) $$($(PYTHON) -m pybind11 --includes) \
		-DISOFACTOR_CUDA_TARGETS='"the host shim"' -c $< -o $@

$(OUT)/grid.o: $(SHIM)/grid.cpp
	@mkdir -p $(@D)
	@$(CXX) $(FLAGS) -O2 -g1 -c $< -o $@

define build
$(OUT)/$1/%.o: %
	@mkdir -p $$(@D)
	@$(CXX) $(FLAGS) $(SANITIZED) $($1) -x c++ -c $$< -o $$@

$(OUT)/$1/_cuda.so: $(SOURCES:%=$(OUT)/$1/%.o) $(OUT)/module.o $(OUT)/grid.o
	@$(CXX) -shared $($1) $$^ -o $$@

$(OUT)/$1/faults: $(RUNTIME:%=$(OUT)/$1/%.o) $(OUT)/$1/$(SHIM)/faults.cu.o $(OUT)/grid.o
	@$(CXX) $($1) $$^ -pthread -o $$@
endef
$(foreach sanitizer,asan tsan plain,$(eval $(call build,$(sanitizer))))

-include $(shell find $(OUT) -name '*.d' 2>/dev/null)
