#!/bin/sh
# sanitized.sh asan|tsan COMMAND... runs a Python that will load modules built with that sanitizer.
set -eu
library() { "${CXX:-g++}" -print-file-name="lib$1.so"; }
runtime=$1
shift

# libstdc++ is preloaded too, or the runtime cannot intercept exceptions. Python itself leaks, and
# ThreadSanitizer needs the fixed address layout that setarch gives.
exec setarch "$(uname -m)" -R env LD_PRELOAD="$(library "$runtime") $(library stdc++)" \
  OPENBLAS_NUM_THREADS=1 ASAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS=halt_on_error=1 "$@"
