import json
from pathlib import Path

import pytest

import ltlkit as api

TRACE = "a & !b; cycle{b}"


@pytest.mark.parametrize(
    "text",
    [
        f"Answer: {TRACE}",
        f"Let me think.\r\n\r\n**Final answer:** {TRACE}.\r\nThat is all.",
        f"**Answer**: **{TRACE}**",
        f"**Answer: {TRACE}**",
        f"ANSWER:\n\n{TRACE}\n",
        f"The answer is: {TRACE}. It satisfies the formula.",
        f"Answer: `{TRACE}`, since `a U b` needs `b`.",
        f"For `a U b` take `{TRACE}`, in which `b` holds at last.",
        f"```\n{TRACE}\n```",
        f"Answer:\n```text\n{TRACE}\n```\nDone.",
        f"Answer: ```{TRACE}```",
        f"<think>Answer: cycle{{a}}? No.</think><answer>\n{TRACE}\n</answer>",
        f"I write <answer> tags: <answer>{TRACE}</answer>",
        f"Answer: <answer>{TRACE}</answer>",
        f"Answer: $\\boxed{{{TRACE}}}$",
        f"\\[ \\boxed{{\\text{{{TRACE}}}}} \\]",
        r"\boxed{a \land \neg b;\ \text{cycle}\{b\}}",
        r"Answer: $a \& \lnot b; \mathrm{cycle}\{b\}$",
        f"`cycle{{a}}` fails.\nAnswer: cycle{{!a}}\nWait. \\boxed{{unsat}} is wrong too: `{TRACE}`",
    ],
)
def test_the_last_answer_is_found(text):
    outcome = api.check("a & (a U b)", text, extract=True)
    assert outcome.correct and outcome.answer.replace(" ", "").replace("∧", "&") == "a&!b;cycle{b}"


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Answer: a=1, c=0.", "correct"),
        ('Here:\n```json\n{"a": true,\n "c": false}\n```', "correct"),
        (r"\boxed{a = \text{true},\; c = \text{false}}", "correct"),
        ("`a1c0`, so `p1` is free", "correct"),
        ("a=1, c=0", "correct"),
        ("Answer: a=1, c=0\nAnswer: a=0", "incorrect"),
        ("`a=1, c=0` or `a=0`", "incorrect"),
        ("Answer: a=1, c=0\nAnswer: I give up", "malformed"),
        ("<answer>a=1, c=0 or a=0</answer>", "malformed"),
        ("Answer: **unsat**", "incorrect"),
        ("It must be a=1, c=0", "malformed"),
        (" \n", "unknown"),
    ],
)
def test_only_one_answer_is_judged_and_the_checker_does_not_choose_it(text, status):
    assert api.check("a & !c", text, extract=True).status == status


@pytest.mark.parametrize("piece", ["Answer:", "<answer>", "\\boxed{", "```x ", "`", "[", "a=", "{"])
def test_a_reply_that_repeats_itself_is_no_answer(piece):
    assert not api.check("F a", piece * 10_000, extract=True)


def test_text_without_a_marker_has_no_answer():
    assert api.extract("I cannot say.") is None


def test_files_of_free_text_are_scored_only_when_asked(ltlkit):
    replies = ["Hmm, # 1.\nAnswer: cycle{a}", "So `cycle{!a}`"]
    lines = (json.dumps({"formula": "F a", "answer": reply}) for reply in replies)
    Path("p.jsonl").write_text("\n".join(lines))
    Path("p.csv").write_text("formula,answer\n" + "".join(f'F a,"{x}"\n' for x in replies))
    for name in ("p.jsonl", "p.csv"):
        assert ltlkit("verify", name, "--json").records[0]["malformed"] == 2
        (report,) = ltlkit("verify", name, "--extract", "--json").records
        assert (report["correct"], report["incorrect"]) == (1, 1)
    assert "counterexample  cycle{!a}" in ltlkit("verify", "p.jsonl", "--extract").out
