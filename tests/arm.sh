#!/bin/sh
# Cross-compiles the core for 64-bit Arm and runs its tests under qemu-user, on Debian's Python for
# Arm. Needs Debian with cmake, g++-aarch64-linux-gnu and qemu-user, and changes nothing outside
# build/arm. The first argument is a Python with pip. Any others go to pytest.
set -eu
pip="$1 -m pip install --quiet --disable-pip-version-check --only-binary :all:"
shift
cd "$(dirname "$0")/.."
arm=$PWD/build/arm
site=$arm/site

# apt gets a state of its own, in which nothing is installed.
for_arm() {
  apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1 \
    -o Dir::State="$arm/apt" -o Dir::State::status="$arm/apt/status" -o Dir::Cache="$arm/apt" "$@"
}

if [ ! -e "$arm/ready" ]; then
  mkdir -p "$arm/apt/lists/partial" "$arm/apt/archives/partial"
  : >"$arm/apt/status"
  for_arm update
  for_arm install -y --download-only --no-install-recommends python3 libpython3-dev libstdc++6
  for package in "$arm"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$arm/root"; done
  printf '#!/bin/sh\nexec qemu-aarch64 -cpu cortex-a72 -L "%s" "%s/usr/bin/python3" "$@"\n' \
    "$arm/root" "$arm/root" >"$arm/python"
  chmod +x "$arm/python"

  sed -n '/^dependencies = /,/^]/s/^ *"\(.*\)",$/\1/p' pyproject.toml >"$arm/requirements.txt"
  $pip --upgrade --target "$site" --requirement "$arm/requirements.txt" pytest pybind11 \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
    --python-version "$("$arm/python" -c 'import platform; print(platform.python_version())')"
  $pip --upgrade --target "$arm/eigen" --no-deps 'cmeel-eigen<4'
  touch "$arm/ready"
fi

cmake -S . -B "$arm/objects" -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DCMAKE_CXX_FLAGS="-idirafter $arm/root/usr/include" -DPython_EXECUTABLE="$arm/python" \
  -DCMAKE_PREFIX_PATH="$arm/eigen;$site/pybind11"
cmake --build "$arm/objects"

rm -rf "$site/isofactor"
tar -C python --exclude '*.so' -cf - isofactor | tar -C "$site" -xf -
cmake --install "$arm/objects" --prefix "$site"
mkdir -p "$site/isofactor.dist-info"
sed -n 's/^version = "\(.*\)"/Name: isofactor\nVersion: \1/p' pyproject.toml \
  >"$site/isofactor.dist-info/METADATA"

export PYTHONPATH="$site" OPENBLAS_NUM_THREADS=1
"$arm/python" -c "from isofactor import _core; print(_core.build())" | grep NEON
# That one test is nearly all BLAS, which is very slow to emulate.
"$arm/python" -m pytest tests/core --quiet -p no:cacheprovider \
  --deselect tests/core/test_ica.py::test_256_sources "$@"
