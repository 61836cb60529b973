import json
import re
import runpy

import pytest
import torch

from tests.conftest import ROOT
from tests.language_models import save_with_tokenizer, tiny_network

pytest.importorskip("transformers")
SCRIPT = runpy.run_path(str(ROOT / "examples/pretrained_stories.py"))
WORDS = "takes the meets former latter hands over everything to who held . ? key book coin"


@pytest.fixture
def base(tmp_path):
    import tokenizers

    words = [*SCRIPT["NAMES"], *WORDS.split()]
    folder = save_with_tokenizer(tiny_network("gpt2", len(words) + 3), words, tmp_path / "base")
    splitter = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    splitter.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()  # It splits off punctuation.
    splitter.save(str(folder / "tokenizer.json"))
    return folder


def test_no_test_story_is_a_renaming_of_a_training_story():
    def shapes(split, count, names):
        for story, answer in SCRIPT["stories"](split, count, "2..6", names):
            people = list(dict.fromkeys(re.findall(SCRIPT["NAME"], story)))
            assert set(answer.split()) <= set(people) <= set(names)
            yield tuple(people.index(w) if w in people else w for w in re.findall(r"\w+", story))

    assert len(set(SCRIPT["SEEN"] + SCRIPT["NEW"])) == 110
    assert not set(shapes("train", 300, SCRIPT["SEEN"])) & set(shapes("test", 50, SCRIPT["NEW"]))


@pytest.mark.parametrize("method", ["plain", "renaming", "interchangeable"])
def test_each_method_trains_and_only_one_moves_all_names_alike(base, method, tmp_path):
    SCRIPT["train"](method, tmp_path / "run", base, steps=2, rate=0.01, seed=0)
    before, after = (SCRIPT["load"](f)[0].lm_head.weight[3:113] for f in (base, tmp_path / "run"))
    assert not torch.equal(before, after)
    # The random parts have two values on each axis, and the shared part has one.
    has_two_parts = bool(((after - after.amin(0)) * (after.amax(0) - after)).max() < 1e-3)
    assert has_two_parts == (method == "interchangeable")


def test_a_model_is_scored_on_each_test(base, capsys):
    SCRIPT["score"](str(base), "val", count=4, renamed_count=1)
    records = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [record["test"] for record in records] == list(SCRIPT["TESTS"])
    assert all(
        r["stories"] == 4 and r["correct"] == 0 <= r["alpha_covariance"] <= 1 for r in records
    )
