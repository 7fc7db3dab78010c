# The module isofactor._core, which takes its BLAS from SciPy.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_link_libraries(_core PRIVATE isofactor_core)
target_compile_definitions(_core PRIVATE
  ISOFACTOR_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
# The bindings only check and forward, and pybind11 is slow to compile.
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

install(TARGETS _core DESTINATION isofactor)

if(ISOFACTOR_CUDA)
  add_subdirectory(cpp/cuda)
endif()
