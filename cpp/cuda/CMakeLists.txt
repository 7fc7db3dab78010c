# The module isofactor._cuda. It is apart from _core so that the CPU path is the same in every build.
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
# Code for 8.x and 9.0, and PTX that the driver compiles for later GPUs. CUDAARCHS overrides it.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
endif()

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(FATAL_ERROR "ISOFACTOR_CUDA is on, but nvcc was not found. Put it on PATH, or in CUDACXX.")
endif()
enable_language(CUDA)

file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS *.cu)
# It needs only two of the core's sources, so it can be built without the rest.
pybind11_add_module(_cuda NO_EXTRAS ../bindings/cuda/module.cpp ${kernel_sources}
  ../src/support/parallel.cpp ../src/support/types.cpp)
target_include_directories(_cuda PRIVATE . ../include)
target_link_libraries(_cuda PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
list(JOIN CMAKE_CUDA_ARCHITECTURES " " targets)
target_compile_definitions(_cuda PRIVATE ISOFACTOR_CUDA_TARGETS="architectures ${targets}")
# Kernels call the core's constexpr helpers. Any other call into host code must stop the build.
# ptxas warns of registers that spill.
target_compile_options(_cuda PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Werror=cross-execution-space-call;-Xptxas=-warn-spills>")

install(TARGETS _cuda DESTINATION isofactor COMPONENT cuda)
