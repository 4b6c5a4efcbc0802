#!/usr/bin/env bash
# The quick tests on the lowest versions that pyproject.toml allows, and a few slow ones that reach the extras.
set -euo pipefail
venv=$1/lowest
uv=.venv/bin/uv

# uv does not read pip's settings.
if index=${PIP_INDEX_URL:-$(.venv/bin/python -m pip config get global.index-url 2>/dev/null)}; then
  export UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$index}
fi
# The test tools have no lower bounds, so they keep their pins.
grep -E '^(hypothesis|moto|polars|pytest|pytest-xdist)==' constraints.txt >"$1/test-tools.txt"
"$uv" venv --quiet --python .venv/bin/python "$venv"
"$uv" pip install --quiet --python "$venv" --resolution lowest-direct -c "$1/test-tools.txt" -e '.[test]'

pytest=("$venv/bin/pytest" -n 2 -q -rfE -p no:cacheprovider --disable-warnings)
"${pytest[@]}" tests/flows/execution/test_cluster.py tests/flows/pipelines/prefect/test_schedules.py \
  -k 's3 or needs_no_set_up'
env -u TALLYFLOW_DATASETS -u TALLYFLOW_TEST_POSTGRES "${pytest[@]}" -m 'not slow'
