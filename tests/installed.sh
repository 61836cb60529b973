#!/usr/bin/env bash
# Installs ltlkit outside the checkout and without Spot, from a wheel and then from the git URL of
# the last commit, and runs every command each time. Run it with `make wheel-test`.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$checkout/.venv/bin/python" -m venv env
PATH="$scratch/env/bin:$PATH"
unset PYTHONPATH
export LTLKIT_CACHE_DIR="$scratch/kernels"

run_the_commands() {
    python -c "import importlib.util as u, sys; sys.exit(u.find_spec('spot') is not None)"
    for logic in ltl prop; do
        ltlkit generate $logic --count 200 --size 5..12 --out "$1/$logic-data"
        ltlkit inspect "$1/$logic-data" >/dev/null
        ltlkit train "$1/$logic-data" --steps 10 --validation-samples 5 --out "$1/$logic-run"
        ltlkit solve "$1/$logic-data/test.txt" --model "$1/$logic-run" --out "$1/$logic.jsonl" >/dev/null
        ltlkit verify "$1/$logic.jsonl" | tail -n 2
        for model in $logic $logic-paper; do
            ltlkit solve -f '!(p & !q) & p' --model $model --engine model
        done
    done
}

pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
pip install --quiet --no-compile "$TORCH" dist/ltlkit-*.whl
run_the_commands wheel

pip uninstall --quiet --yes ltlkit
pip install --quiet "git+file://$checkout"
run_the_commands git
