"""`--templates` draws conjunctions of the user's own patterns."""

import re
from pathlib import Path

import pytest

from data_gen.datasets.origins import TEMPLATES
from data_gen.formulas.templates import Templates
from data_gen.pipeline.stream import FreshSamples
from data_gen.settings import DataSettings
from data_gen.tasks import TASKS
from ltlkit.experiments.store import Store
from tests.folders import everything, manifest

FLAGS = ("--count", 100, "--size", 25, "--audit", 5, "--workers", 1, "--out", "d")


def read(tmp_path, text, name="t.txt", task="ltl"):
    (tmp_path / name).write_text(text)
    return Templates.of(TASKS[task], DataSettings(templates=tmp_path / name))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.txt", "G(request -> F grant)\n!P W S"),
        ("t.txt", "\ufeff# response\r\nG($p -> F $q)\r\n\r\n!$1 W $2\r\n"),
        ("t.txt", "G({p} -> F{q})\n!{0}W{1}"),
        ("t.txt", "G(?p -> F ?q)\n!<p> W ${q}"),
        ("t.txt", "[](p -> <>q)\n!p W q"),
        ("t.tex", r"$\Box(p \rightarrow \Diamond q)$" "\n" r"$\neg p \mathbin{W} q$"),
        ("t.csv", "name,formula\nresponse,G($p -> F $q)\nprecedence,!$p W $q"),
        ("t.json", '[{"formula": "G({p} -> F {q})"}, {"formula": "!{p} W {q}"}]'),
    ],
)
def test_every_way_of_writing_placeholders_reads_alike(tmp_path, name, text):
    assert read(tmp_path, text, name).text == "G($1 -> F $2)\n!$1 W $2\n"


def test_formulas_are_conjunctions_of_instances(ltlkit):
    Path("t.txt").write_text("G(p -> F q)\np U q\n")
    assert ltlkit("generate", "ltl", "--templates", "t.txt", *FLAGS).code == 0
    samples = everything("d", "ltl")
    assert len(samples) == 100 and all(TASKS["ltl"].is_correct(*sample) for sample in samples)
    instance = r"(?:G->!?([a-e])F!?(?!\1)[a-e]|U!?([a-e])!?(?!\2)[a-e])"
    assert all(re.fullmatch(f"&*{instance}+", sample.problem) for sample in samples)
    assert {sample.problem.count("&") for sample in samples} >= {0, 1, 2, 3}


def test_a_name_without_a_mark_stays_fixed(ltlkit, caplog):
    Path("t.txt").write_text("reset -> $p\n")
    assert ltlkit("generate", "prop", "--templates", "t.txt", *FLAGS).code == 0
    assert all(re.fullmatch("&*(->a!?[b-e])+", x.problem) for x in everything("d", "prop"))
    assert "reset is a" in caplog.text
    copy = Templates.of(TASKS["prop"], DataSettings(templates=Path("d", TEMPLATES)))
    assert copy.text == "a -> $1\n" and copy.fixed


def test_sizes_that_are_never_satisfiable_pass_on_their_share(ltlkit):
    Path("t.txt").write_text("G p\n")
    flags = (*FLAGS, "--aps", 2, "--size", "5..9", "--count", 4)
    assert ltlkit("generate", "ltl", "--templates", "t.txt", *flags).code == 0
    assert all(sample.problem.count("G") == 2 for sample in everything("d", "ltl"))


def test_a_dataset_follows_the_content_of_its_templates(ltlkit):
    command = ("generate", "ltl", "--templates", "t.txt", *FLAGS)
    Path("t.txt").write_text("G(p -> X q)\n")
    ltlkit(*command)
    assert "source_digest" in manifest("d") and "left as it is" in ltlkit(*command).err
    Path("t.txt").write_text("p U q\n")
    assert "already holds a dataset" in ltlkit(*command).err
    assert all("G->" in sample.problem for sample in FreshSamples(Path("d")).draw(20, "0"))
    ltlkit("generate", "ltl", *FLAGS, "--overwrite")
    assert not Path("d", TEMPLATES).exists()


def test_an_experiment_makes_new_data_when_its_templates_change(tmp_path):
    settings, folders = DataSettings(templates=tmp_path / "t.txt"), set()
    for text in ("p U q", "G p"):
        settings.templates.write_text(text)
        folders.add(Store(tmp_path).data(TASKS["ltl"], settings))
    assert len(folders) == 2


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("a U b\nG(a ->)", "ltl", "t.txt, line 2, column 7"),
        ("$a U $b\nG($a ->)", "ltl", "t.txt, line 2: "),
        ("a | b\nG a", "prop", "t.txt, line 2: a propositional formula cannot"),
        ("a\na U b U c", "ltl --aps 2", "line 2: the template needs 3 propositions"),
        ("a U b U c", "ltl --size 4", "line 1: the template has 5 tokens"),
        ("# nothing", "ltl", "t.txt: has no formulas"),
        ("a", "ltl --patterns", "cannot go with --patterns"),
        ("a", "ltl --from t.txt", "cannot go with --from"),
        ("a", "horn", "templates does not apply"),
    ],
)
def test_a_mistake_is_named(ltlkit, text, line, message):
    Path("t.txt").write_text(text)
    result = ltlkit("generate", *line.split(), "--templates", "t.txt", "--out", "d")
    assert result.code == 2 and message in result.err and not Path("d").exists()
