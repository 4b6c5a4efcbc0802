#!/usr/bin/env bash
# Installs as users do, from the wheel and from a git URL, and runs from a folder with packages named like ours.
set -euo pipefail
checkout=$PWD
scratch=$1

git clone --quiet . "$scratch/clone"
.venv/bin/python -m build --wheel --outdir "$scratch/dist" "$scratch/clone" >/dev/null
python3 -m venv "$scratch/venv"
bin=$scratch/venv/bin
"$bin/pip" install --quiet -c constraints.txt "$scratch"/dist/*.whl

mkdir -p "$scratch"/user/{flows,storage}
cd "$scratch/user"
for package in flows storage; do
  echo "raise SystemExit('Tallyflow imported the $package package of its user')" >"$package/__init__.py"
done

"$bin/tallyflow" init .
"$bin/tallyflow" run pipeline.toml
test -s scored/april.csv
TALLYFLOW_COMMAND="$bin/tallyflow" "$checkout/.venv/bin/pytest" -q -p no:cacheprovider \
  "$checkout/tests/flows/pipelines/prefect/test_schedules.py" -k new_files

# Every source file must be in the wheel, and importable.
"$bin/pip" install --quiet -c "$checkout/constraints.txt" scikit-learn universal-pathlib
git -C "$checkout" ls-files 'bayes_core/*.py' 'cli/*.py' 'configs/*.py' 'flows/*.py' 'storage/*.py' |
  DO_NOT_TRACK=1 PREFECT_HOME="$scratch/prefect" "$bin/python" -c '
import importlib, sys
for path in sys.stdin.read().split():
    importlib.import_module("tallyflow." + path.removesuffix(".py").removesuffix("/__init__").replace("/", "."))'

"$bin/pip" install --quiet --no-deps --force-reinstall "git+file://$checkout"
"$bin/tallyflow" score churn inbox/april.csv --output again.parquet
