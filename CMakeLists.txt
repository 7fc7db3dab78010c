cmake_minimum_required(VERSION 3.20...4.0)
file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(isofactor VERSION ${version} LANGUAGES CXX)

option(ISOFACTOR_PYTHON "Build the Python module. Without it, the C++ library is built" ON)
option(ISOFACTOR_CUDA "Also build the CUDA kernels, which needs nvcc" OFF)
set(ISOFACTOR_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(MSVC)
  message(FATAL_ERROR "isofactor needs GCC or Clang: its kernels use their vector extensions.")
endif()

if(ISOFACTOR_CUDA AND NOT ISOFACTOR_PYTHON)
  message(FATAL_ERROR "The CUDA kernels serve only the Python module.")
endif()
if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Threads REQUIRED)
find_package(Eigen3 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)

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
add_library(isofactor::core ALIAS isofactor_core)
set_target_properties(isofactor_core PROPERTIES EXPORT_NAME core)
target_compile_features(isofactor_core PUBLIC cxx_std_17)
target_include_directories(isofactor_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>)
target_link_libraries(isofactor_core PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> Threads::Threads)
# Clang's `flatten` inlines one level only, and what is left outside a kernel runs without AVX2.
target_compile_options(isofactor_core PRIVATE
  "$<$<CXX_COMPILER_ID:Clang,AppleClang>:SHELL:-mllvm -inline-threshold=3000>")

if(ISOFACTOR_PYTHON)
  include(cpp/cmake/python.cmake)
else()
  include(cpp/cmake/library.cmake)
endif()
