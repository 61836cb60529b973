import json
from pathlib import Path

import ltlkit as api


def test_verify_says_which_part_fails_and_when(ltlkit):
    record = {"formula": "F a & G(a -> X b) & !F c", "answer": "!a & !c; cycle{a & !c}"}
    Path("p.jsonl").write_text(json.dumps(record))
    out = ltlkit("verify", "p.jsonl").out
    assert "because         a -> X b is false at step 1" in out and "loop: step" in out


def test_verify_takes_polish_in_records_two_files_and_data_files(ltlkit):
    records = [
        {"formula": "a U b", "answer": "a;{b}"},
        {"formula": "Uab", "answer": "{b}"},
        {"formula": "&a!b", "answer": "a1b0"},
        {"formula": "a | b", "answer": "a0"},
        {"formula": "G a", "answer": "{a&a}"},
    ]
    report = api.verify(records)
    assert (report.correct, report.incorrect, report.malformed) == (3, 1, 1)
    assert "infix steps" in report.failures[1]["reason"]

    def counts(*texts):
        for index, text in enumerate(texts):
            Path(f"{index}.txt").write_text(text)
        result = ltlkit("verify", *(f"{index}.txt" for index in range(len(texts))), "--json")
        keys = ("correct", "exact", "incorrect", "malformed", "unknown")
        return [result.records[0][key] for key in keys] if result.out else result.err

    assert counts("Uab\nGa\n&a!a\nXa\nFa\n", "a;{b}\ncycle{!a}\n{0}\n1;a\n-\n") == [2, 0, 1, 1, 1]
    assert counts("a | !a\np & !q\nb\n", '\np=1, q=0\n{"b": false}\n') == [2, 0, 1, 0, 0]
    assert counts("Xa\n1;{a}\nGb\n{b}\n", "1;{a}\n\nb;{b}\n") == [2, 1, 0, 0, 0]
    assert counts("Xa\n1;{a}\nGb\n{!b}\n") == [1, 0, 1, 0, 0]
    assert "1.txt: has 1 answers, but 0.txt has 2 formulas" in counts("a\nb\n", "a1\n")


def test_a_table_may_stand_between_fences_of_markdown(ltlkit):
    Path("p.csv").write_text("```csv\nformula,answer\nG a,cycle{a}\n```\n")
    result = ltlkit("verify", "p.csv", "--json")
    assert (result.code, result.records[0]["total"]) == (0, 1)
