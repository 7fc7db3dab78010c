#!/bin/sh
# Installs the last commit as a source archive, as a wheel and by its git URL, each in a new
# environment outside the checkout, and fits a table with each. The argument is a Python.
set -eu
python=${1:-python3}
checkout=$(cd "$(dirname "$0")/.." && pwd)
commit=$(git -C "$checkout" rev-parse HEAD)
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside"
unset PYTHONPATH

git clone --quiet "$checkout" clone
git -C clone checkout --quiet "$commit"
"$python" -m venv builder
builder/bin/pip install --quiet build
builder/bin/python -m build --outdir dist clone >build.log 2>&1 || { cat build.log; exit 1; }

for source in dist/*.tar.gz dist/*.whl "git+file://$outside/clone@$commit"; do
  echo "Installing $source"
  "$python" -m venv --clear user
  user/bin/pip install --quiet --no-compile --no-cache-dir "$source"
  user/bin/python -c "
import isofactor as iso, pandas as pd
X, Z = iso.datasets.make_swiss_roll(1000)
pd.DataFrame(X, columns=list('xyz')).to_csv('table.csv', index=False)
pd.DataFrame(Z).to_csv('truth.csv', index=False)"
  user/bin/isofactor --version
  user/bin/isofactor fit table.csv -d 2 -o fitted
  user/bin/python -c "
import isofactor as iso, pandas as pd
found = pd.read_csv('fitted/factors.csv').filter(like='factor')
assert iso.metrics.mcc(found, pd.read_csv('truth.csv'), 'spearman') > 0.95"
  rm -r fitted
done
