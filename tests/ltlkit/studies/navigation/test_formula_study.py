import json
import runpy
import sys
from pathlib import Path

import pytest
import torch

from ltlkit.studies.navigation.formula_prompts import read_prompts, score_replies
from ltlkit.studies.navigation.formula_study import FormulaStrategies, run_formula_study
from solvers.portfolio import Portfolio
from tests.conftest import ROOT
from tests.language_models import CHAT_TEMPLATE, save_with_tokenizer, tiny_network

# Three of these four can be satisfied with `a` alone.
SAMPLES = "|ab\na1\n|a!c\na1\n|&bca\na1\n&!ab\na0b1\n"


def prompts_for(folder, *formulas):
    path = folder / "prompts.jsonl"
    path.write_text("".join(json.dumps({"formula": x, "prompt": x}) + "\n" for x in formulas))
    return read_prompts(path)


@pytest.fixture(scope="module")
def parrot(tmp_path_factory):
    """A folder with a language model whose likeliest reply is `a=1`, whatever it is asked."""
    network = tiny_network("llama", vocabulary=7, tie_word_embeddings=False)
    for weight in network.model.layers.parameters():
        weight.data.zero_()
    network.get_input_embeddings().weight.data = torch.eye(7, 16)
    logits = torch.zeros(7, 16)  # (next token, last token)
    logits[1, 3:] = 5  # A reply ends after one word.
    logits[3:, 2] = torch.tensor([4.0, 3.0, 2.0, 1.0])
    network.get_output_embeddings().weight.data = logits
    words = ["a=1", "b=1", "a=0,b=1", "c=0"]
    return save_with_tokenizer(network, words, tmp_path_factory.mktemp("parrot"), CHAT_TEMPLATE)


@pytest.fixture
def exported(ltlkit):
    Path("test.txt").write_text(SAMPLES)
    flags = ("--prompts", "--renamings", 2, "--out", "prompts.jsonl")
    assert ltlkit("export", "test.txt", *flags).code == 0


def test_the_example_scores_a_language_model(ltlkit, exported, parrot, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["example", str(parrot), "prompts.jsonl", "answers.jsonl"])
    runpy.run_path(str(ROOT / "examples/language_model.py"))
    answers = [
        json.loads(line)["answer"] for line in Path("answers.jsonl").read_text().splitlines()
    ]
    assert len(answers) > 4 and set(answers) == {"Answer:a=1"}
    flags = ("--predictions", "parrot=answers.jsonl", "--extract", "--json")
    (report,) = ltlkit("evaluate", "test.txt", *flags).records
    assert (report["total"], report["correct"]) == (4, 3)
    assert report["alpha_covariance"] < 1  # It says `a`, however the formula is renamed.


def test_navigate_takes_exported_prompts(ltlkit, exported, parrot):
    command = ("navigate", "prompts.jsonl", "--model", parrot, "--answers", 3)
    (report,) = ltlkit(*command, "--json").records
    assert [each["formula"] for each in report["formulas"]][::3] == ["a | b", "!a & b"]
    ways = report["ways"]
    assert ways["greedy"]["vote"] == ways["asking again"]["any"] == 0.75
    assert (ways["navigation"]["any"], ways["navigation"]["distinct"]) == (1, 1.25)
    assert ways["everything true"]["vote"] == 0.75
    assert "majority vote" in ltlkit(*command, "--reasoning", 3).out


class Scripted:
    """It likes low tokens, but high ones once the prompt lists its reply to token 0."""

    def __init__(self, replies):
        self.replies, self.asked = replies, []

    def chat(self, turns):
        return f"<{turns[-1]}>"

    def forget(self):
        pass

    def first_token_probabilities(self, prompts):
        self.asked += prompts
        signs = [1 if f"these:\n{self.replies[0]}" in x else -1 for x in prompts]
        return torch.outer(torch.tensor(signs), torch.arange(len(self.replies) * 1.0)).softmax(1)

    def complete(self, starts, limit, rng=None):
        return [self.replies[token] + "?" * ("these:" in prompt) for prompt, token in starts]


def test_navigation_finishes_from_the_first_prompt_and_asking_again_from_the_new_one():
    model = Scripted(["w0", "w1", "w2", "w3", "w4"])
    ways = FormulaStrategies(model, ["F"], 8, 0).replies(3, torch.Generator())
    ways = {name: [x.removeprefix("Answer:") for x in own] for name, (own,) in ways.items()}
    assert ways["top-k"] == ["w0", "w1", "w2"]
    assert ways["navigation"] == ["w0", "w4", "w3"]
    assert ways["asking again"] == ["w0", "w4?", "w4?"]
    assert "<F\nYour answer must be different from each of these:\nw0\nw4>Answer:" in model.asked


def test_reasoning_is_navigated_and_then_given_an_answer():
    model = Scripted(["w0", "w1", "w2 Answer:"])
    ways = FormulaStrategies(model, ["F"], 8, 5).replies(2, torch.Generator())
    assert ways["navigation"] == [["w0\nAnswer:w0", "w2\nAnswer:w0"]]
    assert "<F\nFirst reason briefly.>w2\nAnswer:" in model.asked


def test_the_checker_steers_no_prompt(tmp_path):
    (solvable,) = prompts_for(tmp_path, "a | b")
    (other,) = prompts_for(tmp_path, "!a & !b")
    models = [Scripted(["a=1", "b=1", "a=0"]) for _ in range(2)]
    reports = [
        run_formula_study(model, [prompt], 3, 8, 0)
        for model, prompt in zip(models, (solvable, other), strict=True)
    ]
    assert [report["ways"]["navigation"]["distinct"] for report in reports] == [2, 0]
    assert [x.replace("a | b", "!a & !b") for x in models[0].asked] == models[1].asked


@pytest.mark.parametrize(
    ("formula", "replies", "hits", "vote"),
    [
        ("a | b", ["a=1", "a=1, b=0", "b=1", "a=0"], [True, False, True, False], True),
        ("a | b", ["a=1", "a=0, b=0", "b=0, a=0"], [True, False, False], False),
        ("a | b", ["a=0", "a=1"], [False, True], False),
        ("a | b", ["no idea", "no idea", "sat", "Answer: `b=1`"], [False] * 3 + [True], True),
        ("a | b", ["a=1, rain=0", "a=1, rain=1"], [True, False], True),
        ("a & !a", ["a=1", "unsat", "UNSAT"], [False, True, False], True),
        ("F a", ["cycle{F a}", "cycle{a & c}", "cycle{a & !c}"], [False, True, False], True),
        ("F a", ["cycle{a}", "!a; cycle{a}"], [True, True], True),
        ("F a", ["what?"], [False], False),
    ],
)
def test_hits_and_votes(tmp_path, formula, replies, hits, vote):
    (prompt,) = prompts_for(tmp_path, formula)
    with Portfolio() as portfolio:
        score = score_replies([prompt.judged(reply, portfolio) for reply in replies], len(replies))
    assert (score["hits"], score["vote"]) == (hits, vote)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ('{"formula": "a"}', (), 'p.jsonl, line 1: the record has no "prompt"'),
        ('\n{"formula": "a &", "prompt": "x"}', (), 'p.jsonl, line 2: in "formula"'),
        ('{"formula": "a", "prompt": "x', (), "cut off"),
        ("", (), "is empty"),
        ('{"formula": "a", "prompt": "x"}', ("--clusters", 2), "--clusters is for questions"),
    ],
)
def test_a_bad_file_is_named_before_the_model_loads(ltlkit, text, flags, message):
    Path("p.jsonl").write_text(text)
    assert message in ltlkit("navigate", "p.jsonl", "--model", "none", *flags).err
