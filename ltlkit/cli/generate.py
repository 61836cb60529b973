"""`ltlkit generate` makes a dataset with `data_gen/pipeline`, and says what it holds."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from data_gen.settings import DataSettings
from data_gen.splits import SPLIT_RULE
from data_gen.tasks import find_task
from ltlkit.cli.flags import Overwrite, flag_groups, settings_flags
from ltlkit.cli.terminal import counted, exit_code, progress_bar, say

_AUDITORS = {"spot": "Spot", "pysat": "PySAT", "builtin": "the uncompiled built-in solver"}
_FLAG_GROUPS = {
    "Common options": "out count aps size operators hard labels source symbols seed workers "
    "overwrite",
    "Other kinds of formula": "grid wide patterns cnf templates trace_length family scale unsat",
    "Labels and their checks": "perturbed timeout effort audit",
    "Splits and shards": "all_test shard",
    "Options of the studies' tasks": "depth skip_symbols context",
}


@flag_groups(_FLAG_GROUPS)
@settings_flags(DataSettings)
def generate(
    task: Annotated[str, typer.Argument(help="ltl, prop, or another task from the lists above.")],
    out: Annotated[Path, typer.Option(help="The dataset folder to write.")],
    workers: Annotated[
        int | None, typer.Option(min=1, help="Worker processes. Default: one per core, up to 16.")
    ] = None,
    overwrite: Overwrite = False,
    **flags: Any,
) -> None:
    """Make a dataset of problems and their answers.

    The dataset is a folder with train.txt, val.txt and test.txt. A symbol is a token that may be
    renamed, such as a proposition.

    \b
    Tasks of the paper on interchangeable tokens (arXiv 2410.17161):
      ltl          LTL formulas, each with a trace that satisfies it
      prop         propositional formulas, each with a satisfying assignment
      copy         strings of symbols, to be copied

    \b
    Tasks of your own, for finite traces, and for the studies of other papers:
      pairs        your problems and answers (--from), whose names match --symbols
      ltlf         LTL formulas on finite traces, each with a shortest trace
      horn         questions about Horn rules, each with a proof
      stories      short stories with a question, in which names are symbols
      text         pieces of a text file (--from), to be continued
      lookup       pairs of characters, of which one is to be recalled
      permutation  examples of a reordering, to be applied once more

    \b
    Example:
      ltlkit generate ltl --count 10000 --aps 5 --out data/ltl
    """
    chosen = find_task(task)
    settings = DataSettings(**{**chosen.defaults, **flags})
    # Nothing here multiplies matrices, and numpy's idle threads would spin beside the workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from data_gen.pipeline import generation
    from solvers.support.processes import available_cores

    workers = workers or available_cores()
    with progress_bar("generating", at_once=False) as update:  # workers fork before any thread
        made = generation.generate(chosen, settings, out, workers, overwrite, update, flags)
    manifest = made.manifest
    for note in made.notes:
        say(note)
    for error in made.errors:
        say(f"error: {error}")
    if made.already_existed:
        say(f"{out} holds this very dataset already, and is left as it is")
    elif audit := manifest.get("audit"):
        late = f"; {counted(audit['timed_out'], 'check')} timed out" if audit["timed_out"] else ""
        checks = counted(audit["labels"], "label"), counted(audit["rejections"], "rejection")
        say(f"audit: {_AUDITORS[audit['by']]} confirmed {' and '.join(checks)}{late}")
    if manifest["split_rule"] != SPLIT_RULE and chosen.has_unordered_parts:
        say(
            f"{out} keeps the old split rule, under which a test problem may be a training problem "
            "in another order; --overwrite makes it anew"
        )
    if not made.already_existed and (replaced := manifest.get("replaced")):
        share = replaced / (replaced + sum(manifest["counts"].values()))
        advice = "a longer --timeout" if settings.timeout else "--timeout SECONDS"
        say(
            f"replaced {counted(replaced, 'formula')} ({share:.2%} of those tried) whose labels "
            f"take too long; {advice} waits for them"
        )
    if settings.symbols and not settings.all_test and 0 in manifest["counts"].values():
        say("note: a split is empty, since there are few problems, not counting their renamings")
    counts = ", ".join(f"{count:,} {split}" for split, count in manifest["counts"].items())
    marked = "".join(
        f"; {manifest[key]:,} marked {key.replace('_', ' ')}"
        for key in ("unsatisfiable", "timed_out")
        if manifest[key]
    )
    print(f"{out}: {counts} samples of {chosen.name}{marked}")
    raise typer.Exit(exit_code(bool(made.errors), False, manifest["timed_out"] > 0))
