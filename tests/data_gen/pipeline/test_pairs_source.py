import csv
import gzip
import io
import json
from pathlib import Path

import pytest

import ltlkit as api
from data_gen.pipeline import pairs_source
from tests.swaps import PATTERN, swaps, write_pairs

PAIRS = [*swaps(30), {"problem": '# v1 says "hi",\n  twice', "answer": "-"}]


def generate(ltlkit, file, *more, pattern=PATTERN):
    return ltlkit("generate", "pairs", "--from", file, "--symbols", pattern, "--out", "d", *more)


def exported(ltlkit):
    assert ltlkit("export", "d", "--out", "e.jsonl").code == 0
    records = map(json.loads, Path("e.jsonl").read_text().splitlines())
    return {(record["problem"], record["reference"]) for record in records}


def table(titles=("problem", "answer"), **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows([titles, *(pair.values() for pair in PAIRS)])
    return text.getvalue()


LINES = "".join(json.dumps(pair) + "\n" for pair in PAIRS)
FORMS = {
    "plain.jsonl": LINES,
    "windows.jsonl": "\ufeff\r\n" + LINES.replace("\n", "\r\n\r\n"),
    "capitals.txt": LINES.replace('"problem"', '"Problem"').replace('"answer"', '"ANSWER"'),
    "list.json": json.dumps(PAIRS),
    "indented.json": json.dumps(PAIRS, indent=2),
    "plain.csv": table(),
    "excel.csv": "\ufeffsep=;\r\n" + table(("Problem", " Answer"), delimiter=";"),
    "titled.tsv": "My pairs\t\n\n" + table(delimiter="\t"),
    "joined.csv": table() + table(),
}


@pytest.mark.parametrize("name", [*FORMS, "plain.jsonl.gz"])
def test_a_file_reads_alike_however_it_was_saved(ltlkit, name):
    data = FORMS[name.removesuffix(".gz")].encode()
    Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    assert generate(ltlkit, name, "--all-test").code == 0
    split = api.load("d", "test")
    assert exported(ltlkit) == {tuple(pair.values()) for pair in PAIRS} == {*split} == {*split[:]}
    assert len(split.tokenizer.arrays(split).source) == len(split)


def test_words_that_the_pattern_takes_for_new_names_are_pointed_out(ltlkit, caplog):
    pairs = [{"problem": "is Ann Ann", "answer": "Yes"}, {"problem": "is Ann Bo", "answer": "No"}]
    result = generate(ltlkit, write_pairs("p.jsonl", 2 * pairs), pattern="[A-Z][a-z]+")
    assert "differ only in 'No' and 'Yes' count as equal" in caplog.text
    assert "2 pairs repeat an earlier one" in result.err


def test_renamings_of_a_problem_share_a_split_in_every_dataset(ltlkit):
    splits = {}
    for name, numbers in (("few", range(1, 5)), ("other", range(20, 24))):
        file = write_pairs(f"{name}.jsonl", swaps(1500, numbers, range(2, 6)))
        data = api.generate("pairs", name, source=file, symbols=PATTERN)
        assert min(data.counts.values()) > 50
        for split in data.counts:
            for problem, _ in api.load(data, split):
                words = problem.replace("(", " ").replace(")", "").replace(",", "").split()
                assert splits.setdefault(tuple(map(words.index, words)), split) == split
    report = json.loads(ltlkit("inspect", "few", "--json").out)
    assert [pair["up_to_renaming"] for pair in report["overlap"]] == [0, 0, 0]
    assert report["splits"]["val"]["operators"]["swap"] == report["splits"]["val"]["samples"]


def test_it_shows_the_tokens_and_the_names(ltlkit):
    pairs = [{"problem": "let x=y in x", "answer": "y"}, {"problem": "y", "answer": "t"}]
    result = generate(ltlkit, write_pairs("p.jsonl", pairs), pattern="[a-z]")
    assert "line 1, problem: let  <x>  =  <y>  in  <x>" in result.err
    assert "names (3), commonest first: y x t" in result.err
    assert "new name (1), commonest first: t" in result.err and "a split is empty" in result.err


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("v", "'v' matches no whole token. The first"), ("v(", "is not a regular expression")],
)
def test_a_wrong_pattern_is_refused(ltlkit, pattern, cause):
    result = generate(ltlkit, write_pairs("p.jsonl", PAIRS), pattern=pattern)
    assert result.code == 2 and cause in result.err and not Path("d").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"problem": "v1"}', "the record has no 'answer'"),
        (b'{"problem": " ", "answer": "v1"}', "the problem is empty"),
        (b'{"problem": "v1", "answer": {}}', "'answer' must be text"),
        (b'{"problem": "v1", "ans', "not valid JSON"),
        (b'{"problem": "caf\xe9", "answer": "v1"}', "not UTF-8"),
        (b'{"problem": "v1", "answer": "%s"}' % (b"a " * 1025), "past the limit of 1,024"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named_and_the_others_are_kept(ltlkit, line, cause):
    Path("p.jsonl").write_bytes(LINES.encode() + line + b'\n{"problem": "v1", "answer": 1.50}')
    result = generate(ltlkit, "p.jsonl", "--all-test")
    assert result.code == 2 and f"p.jsonl, line {len(PAIRS) + 1}" in result.err
    assert cause in result.err and ("v1", "1.50") in exported(ltlkit)


def test_a_cell_with_an_unquoted_separator_is_not_cut_short(ltlkit):
    Path("p.csv").write_text("problem,answer\nv1,v1\nf(v1,v2),v2\n")
    result = generate(ltlkit, "p.csv", "--all-test")
    assert "line 3: has more than the table's 2 cells" in result.err
    assert exported(ltlkit) == {("v1", "v1")}


def test_too_many_ordinary_tokens_are_refused(ltlkit, monkeypatch):
    monkeypatch.setattr(pairs_source, "MAX_ORDINARY", 10)
    pairs = ({"problem": f"v1 w{n}", "answer": "v1"} for n in range(11))
    result = generate(ltlkit, write_pairs("p.jsonl", pairs))
    assert result.code == 2 and "past the limit of 10 ordinary tokens, such as: w" in result.err
