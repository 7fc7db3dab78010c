#!/bin/sh
# Runs the core's tests on a build by Clang with libc++. The first argument is a Python that has
# isofactor's dependencies and pytest, and the second is the compiler. Any others go to pytest.
set -eu
python=$1 compiler=$2
shift 2
cd "$(dirname "$0")/.."
build=$PWD/build/$(basename "$compiler")

# libc++ is linked statically, since the system's shared one can be older than its headers.
CXX=$compiler CXXFLAGS=-stdlib=libc++ LDFLAGS=-static-libstdc++ \
  "$python" -m pip install --quiet --no-deps --upgrade --target "$build/site" \
  --config-settings=build-dir="$build/objects" .
export PYTHONPATH="$build/site"
"$python" -c "from isofactor import _core; print(_core.build())" | grep Clang
"$python" -m pytest tests/core --quiet "$@"
