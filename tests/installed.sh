#!/usr/bin/env bash
# Installs ltlkit outside the checkout and without Spot: from a wheel, to run every command, and
# from the git URL of the last commit, to run a shipped model. Run it with `make wheel-test`.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$checkout/.venv/bin/python" -m venv env
PATH="$scratch/env/bin:$PATH"
unset PYTHONPATH PYTHONDONTWRITEBYTECODE # without bytecode, each import of torch is slow
export LTLKIT_CACHE_DIR="$scratch/kernels"

pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
pip install --quiet --no-compile "$TORCH" dist/ltlkit-*.whl
python -c "import importlib.util as u, sys; sys.exit(u.find_spec('spot') is not None)"
for logic in ltl prop; do
    ltlkit generate $logic --count 200 --size 5..12 --out $logic-data
    ltlkit inspect $logic-data >/dev/null
    ltlkit train $logic-data --steps 10 --validation-samples 5 --out $logic-run
    ltlkit solve $logic-data/test.txt --model $logic-run --out $logic.jsonl >/dev/null
    ltlkit verify $logic.jsonl | tail -n 2
    for model in $logic $logic-looped-small paper-$logic; do
        ltlkit solve -f '!(p & !q) & p' --model $model --engine model
    done
done
ltlkit equivalent 'a W b' 'G a | (a U b)'
ltlkit convert -f 'G(p -> F q)' --to spin
ltlkit evaluate prop-data --model prop --renamings 2 --out report >/dev/null
ltlkit export ltl-data --prompts --renamings 2 --out prompts.jsonl
ltlkit solve -f 'a U (b | c)' --solutions 3
ltlkit experiment "$checkout/examples/experiments/quick.yaml" --dry-run >/dev/null
ltlkit generate text --from "$checkout/LICENSE" --context 32 --out text-data
ltlkit train text-data --steps 2 --validation-samples 0 --out text-run
echo 'uryyb jbeyq' | ltlkit decipher - --model text-run

pip uninstall --quiet --yes ltlkit
pip install --quiet "git+file://$checkout"
ltlkit solve -f 'G(p -> F q) & F p' --engine model --json | ltlkit verify -
