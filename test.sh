#!/usr/bin/env bash
# Installs the project into .venv and runs its tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")"
[[ -x .venv/bin/python ]] || python3 -m venv .venv
.venv/bin/pip install --quiet -e ".[test]"
# The tests start hundreds of processes, and each would compile the project again.
unset PYTHONDONTWRITEBYTECODE
# Many tests wait for a process, so one more worker than cores is quickest.
workers=$(.venv/bin/python -c 'import os; print(os.process_cpu_count() + 1)')
PATH="$PWD/.venv/bin:$PATH" exec pytest -n "$workers" --dist worksteal "$@"
