cmake_minimum_required(VERSION 3.20...4.0)
project(isofactor LANGUAGES CXX)

option(ISOFACTOR_CUDA "Also build the CUDA kernels, which needs nvcc" OFF)
set(ISOFACTOR_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(MSVC)
  message(FATAL_ERROR "isofactor needs GCC or Clang: its kernels use their vector extensions.")
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Threads REQUIRED)
find_package(Eigen3 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

# No -march and no -ffast-math: kernels choose their instructions at run time. The vector types never
# cross a library's edge, so the warning about their calling convention does not apply.
# Compilers differ in which products they would fuse with a sum, so only the source may ask for that.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-psabi;-ffp-contract=off;-fno-math-errno>")
if(ISOFACTOR_SANITIZE)
  add_compile_options(-fsanitize=${ISOFACTOR_SANITIZE} -fno-sanitize-recover=all -O1 -g1 -UNDEBUG)
  add_link_options(-fsanitize=${ISOFACTOR_SANITIZE})
endif()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS cpp/src/*.cpp)
add_library(isofactor_core STATIC ${core_sources})
target_include_directories(isofactor_core PUBLIC cpp/include)
target_link_libraries(isofactor_core PRIVATE Eigen3::Eigen Threads::Threads)
# Clang's `flatten` inlines one level only, and what is left outside a kernel runs without AVX2.
target_compile_options(isofactor_core PRIVATE
  "$<$<CXX_COMPILER_ID:Clang,AppleClang>:SHELL:-mllvm -inline-threshold=3000>")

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
