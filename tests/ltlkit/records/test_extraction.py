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
        f"`cycle{{a}}` fails.\nAnswer: cycle{{!a}}\n\\boxed{{unsat}} is wrong. Answer: `{TRACE}`",
        f"<think>\nAnswer: cycle{{a}}\n</think>\n\n{TRACE}",
        f"Answer: cycle{{a}}, or perhaps not.\n</think>\n{TRACE}<|im_end|>",
        f"<|channel|>analysis<|message|>Answer: unsat<|end|><|channel|>final<|message|>{TRACE}",
        "Answer:\na & !b;\ncycle{\n  b\n}\nThat holds.",
        "Answer: `a & !b`; `cycle{b}`",
        f"Answer: {TRACE}\nThe trace `cycle{{a}}` would never reach `b`.",
        f"Answer: {TRACE}\nIf the answer is unsat, I am wrong. The answer is not obvious.",
        f"Answer: see below.\n```\n{TRACE}\n```\nUnlike `cycle{{a}}`, it reaches `b`.",
        f"So the final answer is {TRACE}, because `b` comes.",
        f"The answer is **{TRACE}**.<|eot_id|>",
        f"Answer: {TRACE}<\uff5cend\u2581of\u2581sentence\uff5c>",
        f"{TRACE}<end_of_turn>\n<eos>",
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
        *(
            (f"Answer:\n{x}\n\nDone: c=1 fails.", "correct")
            for x in ("a=1\nc=0", "- a = 1\n- c = 0")
        ),
        *(
            (f"Answer: {x}", "correct")
            for x in ("`a=1`, `c=0`", "**a=1** and **c=0**", "$a=1$, $c=0$")
        ),
        *((x, "correct") for x in ("Set `a=1` and `c=0`.", r"\boxed{a=1}, \boxed{c=0}")),
        ("Both must hold, so the answer is a=1 and c=0.</s>", "correct"),
        ("Answer: a=1, c=0\nThe other choice, `c=1`, fails.", "correct"),
        ("Answer: a=0, c=0\nI ruled out `a=1, c=0`.", "incorrect"),
        ("Answer: a=1, c=0\nNo, the answer is a=0.", "incorrect"),
        ("Answer: a=1, c=0\nNo, the answer is a=1, c=0 or a=0.", "malformed"),
        ("Answer: `a=1`, `c=0`, `c=1`", "malformed"),
        ("<think>Answer: a=1, c=0</think>I found nothing.", "malformed"),
        ("<think>\nAnswer: a=1, c=0\nLet me check that", "unknown"),
        ("<think>x</think>Answer: a=1, c=0 <think>But wait", "unknown"),
        ("<think>Answer: a=1, c=0</think>", "unknown"),
        *(
            (f"Answer: a=1, c=0\nNo. {cut}", "unknown")
            for cut in ("Answer:", "<answer>a=1, c=0", r"\boxed{a=1, c=0", "Answer:\n```\na=1, c=0")
        ),
    ],
)
def test_only_one_answer_is_judged_and_the_checker_does_not_choose_it(text, status):
    assert api.check("a & !c", text, extract=True).status == status


@pytest.mark.parametrize(
    "piece",
    [
        "Answer:",
        "<answer>",
        "\\boxed{",
        "```x ",
        "`",
        "[",
        "a=",
        "{",
        "Answer: a=1\n",
        "`a=1`, ",
        "the answer is ",
        "a=1\n",
        "*",
    ],
)
def test_a_reply_that_repeats_itself_is_no_answer(piece):
    assert not api.check("F a", "Answer: " + piece * 10_000, extract=True)


def test_reasoning_of_any_length_stays_reasoning():
    reply = "<think>" + "Hmm. " * 300_000 + "Answer: cycle{a}"
    assert api.check("F a", reply, extract=True).status == "unknown"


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
