"""Time every command and every public function, on a small and a large input, with peak memory.

    python benchmarks/everything.py out/everything [--against CHECKOUT] [--only REGEX]

Each row is a whole process on one core, with its imports, after a small run that fills the cache of
machine code. With `--against`, another checkout of ltlkit runs the same rows as the peer.
"""

import argparse
import json
import math
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from random import Random
from typing import NamedTuple

from harness import LTLKIT, print_table

ROOT = Path(__file__).parents[1]
SMALL = 20


class Case(NamedTuple):
    """A command line, or Python code. `{n}` is the input's size, and `{d}` its folder."""

    work: str
    large: int
    unit: str


GENERATE = "generate {task} --count {{n}} --seed 7 --workers 1 --out new --overwrite"
TRAIN = "train {d}/%s --steps 1 --validation-samples 0 --out run --overwrite"
COMMANDS = {
    "generate ltl": Case(GENERATE.format(task="ltl"), 200_000, "samples"),
    "generate stories": Case(GENERATE.format(task="stories"), 50_000, "samples"),
    "generate pairs": Case(
        r"generate pairs --from {d}/pairs.jsonl --symbols 'v\d+' --out new --overwrite",
        200_000,
        "pairs",
    ),
    "train ltl": Case(TRAIN % "ltl" + " --architecture transformer", 200_000, "samples, one step"),
    "train pairs": Case(TRAIN % "pairs", 200_000, "pairs, one step"),
    "solve": Case("solve {d}/formulas.ltl --json", 10_000, "formulas"),
    "solve with a model": Case(
        "solve {d}/formulas.ltl --model ltl-transformer --engine model --json", 1000, "formulas"
    ),
    "verify": Case("verify {d}/predictions.jsonl", 200_000, "answers"),
    "verify a log": Case("verify {root}/examples/logs/pump.ltl {d}/log.csv", 200_000, "rows"),
    "evaluate": Case("evaluate {d}/ltl/train.txt --limit {n} --model ltl", 10_000, "formulas"),
    "export": Case(
        "export {d}/ltl --split train --out new.jsonl --overwrite",
        200_000,
        "samples, of which 80% are written",
    ),
    "experiment": Case("experiment {d}/experiment.yaml --out {fresh}", 1000, "samples and steps"),
    "equivalent": Case("equivalent {d}/responses.ltl {d}/reversed.ltl", 100, "requirements"),
    "convert": Case("convert {d}/formulas.ltl --to nusmv", 10_000, "formulas"),
    "inspect": Case("inspect {d}/ltl", 200_000, "samples"),
    "inspect pairs": Case("inspect {d}/pairs", 200_000, "pairs"),
    "decipher": Case("decipher {d}/cipher.txt --model text-run", 200_000, "characters"),
    "navigate": Case("navigate {root}/examples/questions.yaml --model lm --answers {n}", 100, "k"),
}
RECORDS = "records = list(map(json.loads, open('{d}/predictions.jsonl')))\n"
COLUMNS = RECORDS + "formulas, answers = ([r[k] for r in records] for k in ('formula', 'answer'))\n"
FUNCTIONS = {
    "generate": Case("generate('prop', 'new', count={n}, overwrite=True)", 200_000, "samples"),
    "train": Case("train('{d}/ltl', 'run', steps=1, overwrite=True)", 200_000, "samples, one step"),
    "solve": Case("solve(Path('{d}/responses.ltl'))", 1000, "requirements"),
    "solve_each": Case("list(solve_each(Path('{d}/formulas.ltl')))", 10_000, "formulas"),
    "verify": Case(RECORDS + "verify(records)", 200_000, "answers"),
    "verify_log": Case("verify_log('G(request -> F !request)', '{d}/log.csv')", 200_000, "rows"),
    "check": Case(COLUMNS + "list(map(check, formulas, answers))", 10_000, "answers"),
    "check_all": Case(COLUMNS + "check_all(formulas, answers)", 200_000, "answers"),
    "extract": Case("for _ in range({n}): extract('Well. ' * 99 + 'Answer: a')", 10_000, "texts"),
    "parse": Case(COLUMNS + "list(map(parse, formulas))", 10_000, "formulas"),
    "equivalent": Case(COLUMNS + "equivalent(formulas[1:], formulas[:-1])", 1000, "pairs"),
    "evaluate": Case(
        "evaluate('{d}/ltl/train.txt', lambda x: ['cycle{{a}}'] * len(x))", 10_000, "formulas"
    ),
    "alpha_covariance": Case(
        "problems = [json.loads(line)['problem'] for line in open('{d}/pairs.jsonl')]\n"
        "alpha_covariance(list, problems, symbols='v[0-9]+')",
        10_000,
        "problems",
    ),
    "load": Case("list(load('{d}/ltl'))", 200_000, "samples"),
    "load, and collate": Case(
        "split = load('{d}/ltl')\n"
        "for at in range(0, len(split), 256): split.collate(split[at : at + 256])",
        200_000,
        "samples",
    ),
    "stream": Case("list(itertools.islice(stream('ltl'), {n}))", 200_000, "samples"),
    "load_model": Case(COLUMNS + "load_model('paper-ltl')(formulas)", 1000, "formulas"),
    "make_interchangeable": Case(
        "from transformers import GPT2Config, GPT2LMHeadModel; import torch\n"
        "model = make_interchangeable(GPT2LMHeadModel(GPT2Config(n_layer=1)), range({n}))\n"
        "model.train()(ids := torch.arange(64)[None], labels=ids).loss.backward()",
        1000,
        "tokens, one step",
    ),
    "DualPartEmbedding and AdaCos": Case(
        "import torch; table, ids = DualPartEmbedding(9, {n}, 128, 16), torch.arange(4096) % {n}\n"
        "AdaCos(9 + {n})(table(ids) @ table.weight.T, ids).backward()",
        10_000,
        "symbols, one step",
    ),
}
EXPERIMENT = """task: copy
data: {{count: {n}, size: 3..12}}
train: {{steps: {n}, encoder_layers: 1, decoder_layers: 1, batch_size: 8}}
tests: {{unseen: {{count: {n}, aps: 20, size: 3..12}}}}
models: {{plain: {{embedding: plain}}}}
"""


def make_inputs(folder: Path, size: int) -> None:
    """Write every kind of input at one size, from seeds that nothing else uses."""
    from own_tasks import infix_to_code

    import ltlkit

    if (folder / "log.csv").exists():
        return
    rng = Random(2027)
    data = ltlkit.generate("ltl", folder / "ltl", count=size, seed=2027, overwrite=True)
    subprocess.run([*LTLKIT, "export", data.path, "--split", "train", "--out", folder / "e.jsonl"])
    records = list(map(json.loads, (folder / "e.jsonl").read_text().splitlines()))
    records = [{"formula": x["formula"], "answer": x["reference"]} for x in (2 * records)[:size]]
    pairs = (infix_to_code([f"v{n}" for n in range(9)], rng) for _ in range(size))
    responses = [
        f"G(request{n} -> F(grant{n} & !grant{n + 1})) & F request{n}" for n in range(size)
    ]
    files = {
        "predictions.jsonl": map(json.dumps, records),
        "formulas.ltl": (record["formula"] for record in records),
        "pairs.jsonl": (json.dumps({"problem": x, "answer": y}) for x, y in pairs),
        "responses.ltl": responses,
        "reversed.ltl": reversed(responses),
        "experiment.yaml": [EXPERIMENT.format(n=size)],
        "cipher.txt": ["".join(rng.choices("etaoin shrdlu", k=size))],
        "log.csv": ["request,mode,pressure"]
        + [f"{rng.randrange(2)},{rng.choice(['idle', 'running'])},{n % 8}" for n in range(size)],
    }
    for name, lines in files.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines))
    source = folder / "pairs.jsonl"
    ltlkit.generate("pairs", folder / "pairs", source=source, symbols=r"v\d+", overwrite=True)


def make_models(folder: Path) -> None:
    """Make the untrained models that the studies' commands need. Their time ignores the weights."""
    if not (folder / "lm").exists():
        sys.path.insert(0, str(ROOT))
        import ltlkit
        from tests.language_models import WORDS, save_with_tokenizer, tiny_network

        text = ltlkit.generate("text", folder / "text", source=ROOT / "LICENSE", context=64)
        ltlkit.train(text, folder / "text-run", steps=1)
        save_with_tokenizer(tiny_network("llama"), WORDS, folder / "lm")


def cost(case: Case, size: int, is_command: bool, out: Path, checkout: Path) -> tuple[float, float]:
    """Give the CPU seconds and the peak megabytes of one run, or not-a-number if it fails."""
    work = case.work.format(n=size, d=size, root=ROOT, fresh=f"new-{os.urandom(4).hex()}")
    names = re.findall(r"\w+", work)
    imports = f"import itertools, json, ltlkit\nfrom pathlib import Path\nnames = {names}\n"
    imports += "globals().update({x: getattr(ltlkit, x) for x in names if x in ltlkit.__all__})\n"
    command = (
        [*LTLKIT, *shlex.split(work)] if is_command else [sys.executable, "-c", imports + work]
    )
    variables = {key: v for key, v in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    variables |= {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1"}
    with (out / "last.log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, cwd=out, env=variables)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in ((0, 1, 3) if is_command else (0,)):
        print(f"{work}: {(out / 'last.log').read_text()[-300:]}", file=sys.stderr)
        return float("nan"), float("nan")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="a folder for the inputs, which are kept")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--only", default="", metavar="REGEX", help="the rows to run")
    arguments = parser.parse_args()
    (out := arguments.out.absolute()).mkdir(parents=True, exist_ok=True)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    cases = [(name, case, True) for name, case in COMMANDS.items()]
    cases += [(f"ltlkit.{name}", case, False) for name, case in FUNCTIONS.items()]
    cases = [each for each in cases if re.search(arguments.only, each[0])]
    # A child's peak memory counts its parent's at the fork, so the inputs are made in another.
    if not os.fork():
        make_models(out)
        for size in {SMALL, *(case.large for _, case, _ in cases)}:
            make_inputs(out / str(size), size)
        os._exit(0)
    os.wait()

    def row(name: str, case: Case, is_command: bool) -> list[str]:
        def costs(checkout: Path) -> list[tuple[float, float]]:
            sizes = (SMALL, SMALL, case.large)
            return [cost(case, size, is_command, out, checkout) for size in sizes][1:]

        own = costs(ROOT)
        cells = [f"{seconds:.2f} s, {megabytes:,.0f} MB" for seconds, megabytes in own]
        pairs = (
            zip(own, costs(arguments.against.absolute()), strict=True) if arguments.against else ()
        )
        ratios = ", ".join(f"{b[0] / a[0]:.1f}x" for a, b in pairs if not math.isnan(b[0]))
        return [name, cells[0], f"{case.large:,} {case.unit}", cells[1], ratios]

    header = ["work", f"small ({SMALL})", "large input", "large", "speed over the peer"]
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    print_table(header, (row(*each) for each in cases))


if __name__ == "__main__":
    main()
