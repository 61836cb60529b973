import re
import sys
from pathlib import Path

import pytest
import torch

from ltlkit.studies.navigation.embeddings import cluster
from ltlkit.studies.navigation.huggingface import LanguageModel, ReplyLimit
from ltlkit.studies.navigation.questions import OpenQuestion, read_questions
from ltlkit.studies.navigation.study import Strategies, _probe_gain
from tests.conftest import ROOT
from tests.language_models import WORDS, save_with_tokenizer, tiny_network


@pytest.fixture(scope="module", params=["gpt2", "t5"])
def tiny(request, tmp_path_factory):
    """A folder with a random language model, whose reserved tokens' rows lie together."""
    network = tiny_network(request.param)
    rows = network.get_output_embeddings().weight.data
    rows[-3:] = rows[-1].clone()
    words = [*WORDS, "[unused0]", "[unused1]", "[unused2]"]
    return save_with_tokenizer(network, words, tmp_path_factory.mktemp("model"))


def test_forced_answers_are_those_of_decoding_without_a_cache(tiny):
    model = LanguageModel(str(tiny), torch.device("cpu"))
    prompt, expected = [4, 9, 5], []
    for first in (7, 20):
        answer = [first]
        while len(answer) < 8 and answer[-1] > 2:
            inputs = {"input_ids": torch.tensor([prompt + answer])}
            if model._model.config.is_encoder_decoder:
                inputs = {"input_ids": torch.tensor([prompt])}
                inputs["decoder_input_ids"] = torch.tensor([[0, *answer]])
            answer.append(int(model._model(**inputs).logits[0, -1].argmax()))
        expected.append(" ".join(model.tokens[token] for token in answer if token > 2))
    starts = [("w1 w6 w2", 7), ("w1 w6 w2", 20)]
    assert model.complete(starts, ReplyLimit(8, re.compile("never"))) == expected
    assert model.complete(starts, ReplyLimit(8, re.compile("w4")))[0] == "w4"


def test_the_commands_run_on_a_pretrained_model(ltlkit, tiny):
    (rows,) = ltlkit("inspect", f"hf:{tiny}", "--json").records
    assert rows["unseen"] == {"rows": 3, "mean_cosine": pytest.approx(1)}
    assert abs(rows["others"]["mean_cosine"]) < 0.1
    assert ltlkit("inspect", f"hf:{tiny}", "--unseen", "^w1.$").out.split()[5] == "10"
    Path("q.yaml").write_text("questions:\n  w1: w2, w3\n  w4: [w5, w6]\n")
    (report,) = ltlkit("navigate", "q.yaml", "--model", tiny, "--answers", 7, "--json").records
    assert sum(place["total"] for place in report["probe"].values()) == 2 * (46 - 10)
    assert [len(way["answers"]) for way in report["questions"][0]["ways"].values()] == [7] * 6
    assert "MAP@2" in ltlkit("navigate", "q.yaml", "--model", tiny, "--answers", 2).out


class Scripted:
    """It likes low tokens, unless the prompt asks for something different."""

    def chat(self, turns):
        return turns[-1]

    def first_token_probabilities(self, prompts):
        signs = [1 if re.search("different from: W0, W1|W3\nW4\n$", x) else -1 for x in prompts]
        return torch.outer(torch.tensor(signs), torch.arange(40.0)).softmax(1)

    def complete(self, starts, limit, rng=None):
        assert not any("different" in prompt for prompt, _ in starts)
        return [WORDS[token] for _, token in starts]


def test_the_ways_choose_first_tokens_as_described():
    question = OpenQuestion("a word", {word: word for word in WORDS[20:]})
    strategies = Strategies(Scripted(), [token // 4 for token in range(40)], [question])
    ways = {name: own for name, (own,) in strategies.answers(7, torch.Generator()).items()}
    assert ways["top-k"] == ways["rephrasing"] == WORDS[:7]
    assert ways["by cluster"] == WORDS[:28:4]
    assert ways["navigation"] == ways["navigation by list"] == [*WORDS[:5], "w39", "w38"]
    assert strategies.probe() == [{"inside": [False] * 2, "outside": [False] * 8 + [True] * 20}]


def test_the_probe_is_compared_within_each_question():
    def probe(inside, outside, total=10):
        counts = {"inside": (inside, total), "outside": (outside, 10)}
        return {place: {"correct": x, "total": n} for place, (x, n) in counts.items()}

    ends = _probe_gain([probe(1, 2), probe(5, 8), probe(0, 9, total=0)])
    assert sum(ends) / 2 == pytest.approx(0.2)
    assert _probe_gain([probe(0, 9, total=0)]) is None


def test_clusters_are_found_beside_a_shared_direction():
    torch.manual_seed(0)
    rows = 5 + torch.eye(8)[:2].repeat(20, 1) + 0.05 * torch.randn(40, 8)
    found = cluster(rows, 2)
    assert found[0] != found[1] and found == found[:2] * 20


def test_the_example_questions_know_spellings_and_refuse_near_misses():
    europe = read_questions(ROOT / "examples/questions.yaml")[0]
    replies = ["The Netherlands.", "holland, of course", "Paris", "France and Spain", ""]
    assert list(map(europe.match, replies)) == ["Netherlands"] * 2 + [None] * 3


def test_what_is_missing_is_named(ltlkit, monkeypatch):
    Path("q.yaml").write_text("questions:\n  a fruit: fig\n  a tree:\n")
    assert "q.yaml, line 3" in ltlkit("navigate", "q.yaml", "--model", "x").err
    Path("empty").mkdir()
    assert "empty: cannot be loaded" in ltlkit("inspect", "hf:empty").err
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert "pip install" in ltlkit("inspect", "hf:empty").err
