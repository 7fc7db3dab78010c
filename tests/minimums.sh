#!/bin/sh
# Builds and tests the package with every requirement at its declared minimum.
# The first argument is the oldest Python that is declared. Any others go to pytest.
set -eu
python=${1:-python3.10}
[ $# = 0 ] || shift
cd "$(dirname "$0")/.."
venv=build/minimums

# The requirements on the lines that $1 selects, with == for >=.
pinned() {
  sed -n "$1p" pyproject.toml | grep -oE '"[a-z][^" ]*>=[^"]*' | sed 's/"//; s/>=/==/'
}

oldest=$(sed -n 's/^requires-python = ">=\(.*\)"/\1/p' pyproject.toml)
case $("$python" --version) in
  "Python $oldest."*) ;;
  *) echo "The minimums need Python $oldest: make test-minimums PYTHON=python$oldest" >&2; exit 1 ;;
esac

"$python" -m venv "$venv"
{ pinned '/^requires = /'; pinned '/^dependencies = /,/^all = /'; } >"$venv/pins.txt"
export PATH="$PWD/$venv/bin:$PATH"
pip install --quiet --no-compile --requirement "$venv/pins.txt" cmake ninja playwright pytest
pip install --quiet --no-build-isolation --requirement "$venv/pins.txt" '.[all]'
pytest "$@"
