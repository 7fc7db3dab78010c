#!/bin/sh
# Runs the core's tests under AddressSanitizer with UBSan, then under ThreadSanitizer.
# Needs Linux and GCC. The argument is a Python that has isofactor's dependencies and pytest.
set -eu
python=${1:-python3}
cd "$(dirname "$0")/.."

# $1 names the sanitizers, and $2 the runtime that must be loaded before Python starts.
check() {
  site=$PWD/build/$2/site
  "$python" -m pip install --quiet --no-deps --upgrade --target "$site" . \
    --config-settings=build-dir="build/$2/objects" \
    --config-settings=install.strip=false \
    --config-settings=cmake.build-type=None \
    --config-settings=cmake.define.ISOFACTOR_SANITIZE="$1"
  PYTHONPATH="$site" tests/sanitized.sh "$2" "$python" -c "
import sys, isofactor, pytest
assert isofactor.__file__.startswith('$site'), 'the sanitized build was not the one imported'
sys.exit(pytest.main(['tests/core', '--quiet', '--capture=sys']))"
}

check address,undefined asan
check thread tsan
