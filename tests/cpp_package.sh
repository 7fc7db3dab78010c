#!/bin/sh
# Installs the core alone, then builds and tests copies of the programs that use it, outside the
# checkout. Needs CMake, Eigen and a LAPACK. The arguments go to the core's CMake.
set -eu
cd "$(dirname "$0")/.."
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT

cmake -S . -B build/cpp -DISOFACTOR_PYTHON=OFF "$@"
cmake --build build/cpp
cmake --install build/cpp --prefix "$outside/prefix"

for program in examples/cpp tests/core/cpp; do
  copy=$outside/$(dirname "$program")
  mkdir -p "$copy"
  cp "$program"/* "$copy"
  cmake -S "$copy" -B "$copy/build" -DCMAKE_PREFIX_PATH="$outside/prefix"
  cmake --build "$copy/build"
  OPENBLAS_NUM_THREADS=1 ctest --test-dir "$copy/build" --output-on-failure --no-tests=error
done
