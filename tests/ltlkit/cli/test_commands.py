"""The commands keep the flags that version 0.1.0 released, and their help shows the way."""

import re

import pytest
import typer.main

from data_gen.tasks import TASKS
from ltlkit.cli import app

RELEASED_FLAGS = {
    "generate": """
        --out --workers --overwrite --count --aps --size --seed --operators --labels --perturbed
        --no-perturbed --from --timeout --effort --hard --grid --wide --patterns --cnf --depth
        --skip-symbols --context --audit --shard
    """,
    "train": """
        --out --resume --overwrite --architecture --embedding --symbols --random-width
        --random-method --redraw-every --random-share --freeze-symbols --no-freeze-symbols
        --reset-every --copy-head --no-copy-head --normalize-parts --no-normalize-parts
        --normalize-rows --no-normalize-rows --normalize-features --no-normalize-features --tie
        --no-tie --tree-context --no-tree-context --head-start --no-head-start --loss --width
        --heads --feed-forward --encoder-layers --decoder-layers --dropout --data --fresh
        --no-fresh --mix --hold-out --teacher --minutes --steps --init --seed --device
        --precision --batch-size --optimizer --learning-rate --weight-decay --validation-samples
        --report-seconds
    """,
    "solve": """
        --formula -f --all --valid --solutions --logic --syntax --column --model --engine --beam
        --loops --renamings --complete --timeout --checker --expect --device --out --overwrite
        --timeline --no-timeline --json
    """,
    "verify": "--syntax --logic --checker --timeout --json",
    "evaluate": """
        --model --out --overwrite --json --beam --loops --complete --limit --renamings --renamed
        --draws --spread --solutions --ciphers --checker --timeout --device
    """,
    "experiment": "--out --scale --seeds --jobs --dry-run --report-only --json",
    "equivalent": "--syntax --column --timeout --checker --json",
    "convert": "--formula -f --to --syntax --column --all --out --overwrite",
    "inspect": "--unseen --clusters --json",
    "decipher": "--model --device --json",
    "navigate": "--model --answers --clusters --device --json",
}


def listed(text):
    """Map each heading of a help text to the first words of the entries below it."""
    blocks = (block.strip().splitlines() for block in text.split("\n\n"))
    return {lines[0]: [line.split()[0] for line in lines[1:]] for lines in blocks}


@pytest.mark.parametrize("command", RELEASED_FLAGS)
def test_a_command_keeps_its_released_flags(ltlkit, command):
    parameters = typer.main.get_command(app).commands[command].params
    flags = {flag for each in parameters for flag in (*each.opts, *each.secondary_opts)}
    assert set(RELEASED_FLAGS[command].split()) <= flags
    assert ltlkit(command, "--help").code == 0


def test_the_help_leads_with_the_main_commands_and_sets_the_studies_apart(ltlkit):
    text = ltlkit("--help").out
    *_, main, more, studies = listed(text).items()
    assert main[1] == ["generate", "train", "solve", "verify"]
    assert studies == ("Studies of other papers:", ["decipher", "navigate"])
    assert sorted(main[1] + more[1] + studies[1]) == sorted(typer.main.get_command(app).commands)
    assert not re.search(r"\.\.\.$", text.partition("\n")[2], re.MULTILINE)
    assert "Studies of other papers" in "".join(ltlkit()[1:])


def test_the_help_of_generate_lists_every_task(ltlkit):
    sections = listed(ltlkit("generate", "--help").out)
    paper, others = (tasks for heading, tasks in sections.items() if heading.startswith("Tasks"))
    assert paper[:2] == ["ltl", "prop"] and sorted(paper + others) == sorted(TASKS)


@pytest.mark.parametrize("command", ["generate", "train"])
def test_the_help_leads_with_a_dozen_common_flags_and_groups_all_the_rest(ltlkit, command):
    found = typer.main.get_command(app).commands[command]
    grouped = [name for names in found.callback.flag_groups.values() for name in names]
    assert sorted(grouped) == sorted(each.name for each in found.params[1:])
    blocks = ltlkit(command, "--help").out.partition("Arguments:")[2].split("\n\n")[1:]
    flags = [re.findall(r"^  (--[\w-]+)", block, re.MULTILINE) for block in blocks]
    assert blocks[0].startswith("Common options:") and flags[0][0] == "--out"
    assert len(flags[0]) == max(map(len, flags)) == 12 and flags[-1] == ["--help"]
    assert sum(map(len, flags)) == len(grouped) + 1


def test_the_help_loads_no_heavy_library(python):
    script = """
import sys
from ltlkit.cli import app
app(["--help"], standalone_mode=False)
print(sorted({"rich", "numpy", "torch"} & set(sys.modules)))
"""
    assert python(script).endswith("[]")


def test_nusmv_gets_no_keyword_as_a_name(ltlkit):
    written = ltlkit("convert", "-f", 'init: G "LTLSPEC"', "--to", "nusmv").out
    assert written == "LTLSPEC NAME init_ := G LTLSPEC_\n"
