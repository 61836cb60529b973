"""A user's own task, from its file to its scores."""

import json
from pathlib import Path
from random import Random

import pytest
import yaml

import ltlkit as api
from tests.swaps import PATTERN, swaps, write_pairs

SMALL = {"width": 64, "heads": 2, "feed_forward": 64, "encoder_layers": 1, "decoder_layers": 1}


def bindings(count, numbers, seed=0):
    """Repeat a list of names under a new binder, so that each answer brings in a name."""
    rng, names = Random(seed), [f"v{number}" for number in numbers]
    for _ in range(count):
        call = f"{rng.choice('fghk')}({', '.join(rng.choices(names, k=rng.randint(1, 7)))})"
        new = f"v{rng.randrange(900, 999)}"
        yield {"problem": call, "answer": f"let {new} = {call} in {new}"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("own")
    file = write_pairs(root / "a.jsonl", bindings(6000, range(1, 5)))
    data = api.generate("pairs", root / "data", source=file, symbols=PATTERN)
    pairs = (json.loads(json.dumps(x).replace("v", "w")) for x in bindings(100, range(20, 50), 1))
    file = write_pairs(root / "b.jsonl", pairs)
    unseen = api.generate("pairs", root / "unseen", source=file, symbols=r"w\d+", all_test=True)
    api.train(
        data,
        root / "run",
        steps=300,
        batch_size=32,
        validation_samples=20,
        hold_out=unseen.path,
        **SMALL,
    )
    return root


def evaluate(ltlkit, data, run, *more):
    result = ltlkit("evaluate", data, "--model", run, "--json", "--draws", 1, "--renamed", 5, *more)
    return json.loads(result.out), result


def test_a_model_answers_in_unseen_names_and_brings_in_new_ones(ltlkit, folder):
    score, result = evaluate(ltlkit, folder / "unseen", folder / "run")
    assert result.code == 0 and score["total"] == 100 and score["correct"] == score["exact"] > 80
    assert score["alpha_covariance"] == 1 and max(score["baselines"].values()) < 0.05
    assert ["by construction" in warning for warning in score["warnings"]] == [True]
    config = yaml.safe_load((folder / "run" / "config.yaml").read_text())
    assert config["settings"]["embedding"] == "dual-part" and config["experience"]["symbols"] == 4


def test_test_problems_that_were_trained_on_are_counted(ltlkit, folder):
    api.train(folder / "data", "run", steps=1, validation_samples=0, **SMALL)
    warning = evaluate(ltlkit, folder / "unseen", "run", "--limit", 20)[0]["warnings"][-1]
    assert "of the test problems are in the training data of run, up to renaming" in warning
    assert not evaluate(ltlkit, folder / "data", "run", "--limit", 5)[0]["warnings"]


def test_a_loaded_model_takes_the_names_of_the_test_set(ltlkit, folder, caplog):
    model = api.load_model(folder / "run")
    scores = api.evaluate(folder / "unseen", model, models=folder / "run", draws=1, renamings=0)
    assert len({score["correct"] for score in scores.scores.values()}) == 1 and scores.correct > 0.8
    assert api.alpha_covariance(model, ["f(w1, w2)"], symbols=r"w\d") == 1
    assert model(["f(w1)"]) == [None] and "the token 'w1' was not in the training" in caplog.text
    result = ltlkit("solve", "-f", "f(w1, w2)", "--model", folder / "run", "--symbols", r"w\d")
    assert "= f(w1, w2) in" in result.out


def test_a_hold_out_must_fit_the_training(ltlkit, folder):
    result = ltlkit("train", folder / "data", "--hold-out", folder / "b.jsonl", "--out", "run")
    assert result.code == 2 and "has no name by the training data's pattern" in result.err
    options = {"symbols": PATTERN, "all_test": True, "overwrite": True}
    api.generate("pairs", "d", source=write_pairs("p.jsonl", swaps(5)), **options)
    api.train(folder / "data", "run", steps=1, hold_out="d", validation_samples=0, **SMALL)
    api.generate("pairs", "d", source=write_pairs("p.jsonl", bindings(9, range(1, 5))), **options)
    assert "are in the training data" in evaluate(ltlkit, "d", "run")[0]["warnings"][-1]


def test_a_file_of_pairs_is_sent_to_the_right_command(ltlkit, folder):
    file = folder / "b.jsonl"
    assert "generate TASK --from" in ltlkit("train", file, "--out", "run").err
    assert "generate TASK --from" in ltlkit("evaluate", file, "--model", folder / "run").err
    assert ltlkit("verify", file).err.count("evaluate DATA --predictions") == 1
    with pytest.raises(api.LtlkitError, match="cannot be extracted"):
        api.evaluate(folder / "unseen", list, extract=True)


def test_an_experiment_takes_a_stored_run(ltlkit, folder):
    plan = {
        "task": "pairs",
        "data": {"source": str(folder / "a.jsonl"), "symbols": PATTERN},
        "tests": {
            "more": {"source": str(folder / "b.jsonl"), "symbols": r"w\d+", "all_test": True}
        },
        "evaluate": {"draws": 1, "renamings": 0},
        "models": {"mine": {"use": str(folder / "run")}},
    }
    Path("e.yaml").write_text(yaml.safe_dump(plan))
    result = ltlkit("experiment", "e.yaml", "--json")
    assert result.code == 0, result.err
    (score,) = result.records[0]["tests"][0]["models"][0]["scores"]
    assert score["correct"] > 80


def test_solve_takes_text_and_files(ltlkit, folder):
    (record,) = ltlkit("solve", "-f", "g(v77,v1)", "--model", folder / "run", "--json").records
    _, new, *rest = record["answer"].split()
    assert rest == ["=", "g(v77,", "v1)", "in", new] and new not in ("v77", "v1")
    assert record["status"] == "unchecked"
    assert api.load_model(folder / "run")(["g(v77,v1)"]) == [record["answer"]]
    Path("p.txt").write_text("g(v77,v1)\n\ng(v1) + 1\n")
    result = ltlkit("solve", "p.txt", "--model", folder / "run")
    assert result.code == 2 and record["answer"] in result.out
    assert "p.txt, line 3: the token '+' was not in the training data" in result.err
    result = ltlkit("solve", "-f", "v1 " * 1100, "--model", folder / "run")
    assert result.code == 2 and "past the limit of 1,024" in result.err


def test_the_answers_of_solve_score_as_the_model_does(ltlkit, folder):
    solved = ltlkit("solve", folder / "unseen", "--model", folder / "run", "--out", "p.jsonl")
    score, _ = evaluate(ltlkit, folder / "unseen", folder / "run", "--predictions", "p.jsonl")
    file, model = score["models"]
    assert file["correct"] == model["correct"] and f"{file['correct']} correct" in solved.err


def test_exported_records_score_once_they_have_answers(ltlkit, folder):
    ltlkit("export", folder / "unseen", "--renamings", 2, "--out", "e.jsonl")
    first, *others = map(json.loads, Path("e.jsonl").read_text().splitlines())
    answered = [record | {"answer": record["reference"]} for record in [*others, others[-1]]]
    write_pairs("p.jsonl", [*answered, {"problem": "w1 w1", "answer": "w1"}])
    score = api.evaluate(folder / "unseen", "p.jsonl").scores["p"]
    assert (score["correct"], score["alpha_covariance"]) == (99, 1) and score["renamed"] > 50
    assert score["missing"] == [{"id": 1, "formula": first["problem"]}]
    assert len(score["extra"]) == len(score["repeated"]) == 1


def test_an_unseen_ordinary_token_counts_as_not_correct(ltlkit, folder):
    pairs = [*bindings(3, range(9)), {"problem": "zap(v1)", "answer": "v1"}]
    api.generate("pairs", "d", source=write_pairs("p.jsonl", pairs), symbols=PATTERN, all_test=True)
    score, result = evaluate(ltlkit, "d", folder / "run")
    assert (score["total"], score["unknown"], result.code) == (4, 1, 3)
    assert "the token 'zap' was not in the training data" in score["warnings"][0]


@pytest.mark.parametrize(
    ("answer", "is_correct"),
    [
        ("v1 v8 v9 v8", True),
        ("v1  v3 v8  v3", True),
        ("v1 v8 v8 v8", False),  # Two new names are not one.
        ("v1 v2 v9 v2", False),  # The problem has this name.
        ("v7 v8 v9 v8", False),
        (None, False),
    ],
)
def test_answers_are_compared_up_to_their_new_names(ltlkit, answer, is_correct):
    file = write_pairs("p.jsonl", [{"problem": "v1 v2", "answer": "v1 v3 v4 v3"}])
    data = api.generate("pairs", "d", source=file, symbols=PATTERN, all_test=True)
    assert api.evaluate(data, lambda problems: [answer] * len(problems)).correct == is_correct


@pytest.mark.parametrize(
    ("function", "correct"),
    [
        ("judge(problem, answer): return problem[0] == 'f' and answer.startswith('let')", "f"),
        ("judge(problem, answer, reference): return reference.count('g(') == 1", "g"),
        ("judge(problem, answer): return False", "none"),
    ],
)
def test_a_judge_replaces_the_comparison(ltlkit, folder, function, correct):
    Path(f"judge_{correct}.py").write_text(f"def {function}")
    wanted = sum(sample.problem[0] == correct for sample in api.load(folder / "unseen", "test"))
    for name in (f"judge_{correct}:judge", f"judge_{correct}.py:judge"):
        score, _ = evaluate(ltlkit, folder / "unseen", folder / "run", "--judge", name)
        assert score["correct"] == wanted


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        ("other(): pass", "cannot load the judge"),
        ("judge(answer): pass", "must take (problem, answer)"),
        ("judge(problem, answer): return 1 / 0", "fails on the reference answer"),
        ("judge(problem, answer): answer == problem", "it returns None"),
        ("judge(problem, answer): return 'no'", "must return True or False"),
    ],
)
def test_a_faulty_judge_is_named(ltlkit, folder, function, cause):
    Path("mine.py").write_text(f"def {function}")
    arguments = ("--model", folder / "run", "--judge", "mine.py:judge", "--limit", 5)
    result = ltlkit("evaluate", folder / "unseen", *arguments)
    assert result.code == 2 and cause in result.err


def test_a_judge_is_never_stored_or_read_from_a_file(ltlkit, folder):
    Path("mine.py").write_text("def judge(problem, answer): return True")
    arguments = ("--steps", 1, "--width", 32, "--validation-samples", 5, "--out", "run")
    result = ltlkit("train", folder / "data", *arguments, "--judge", "mine.py:judge")
    assert "validation 100.0%" in result.out and "mine" not in Path("run/config.yaml").read_text()
    Path("c.yaml").write_text(f"data: {folder / 'data'}\njudge: mine.py:judge\n")
    assert "unknown key 'judge'" in ltlkit("train", "c.yaml", "--out", "other").err


@pytest.mark.parametrize(
    "settings",
    [
        {"embedding": "plain", "loss": "adacos"},
        {"embedding": "alpha-renaming"},
        {"architecture": "decoder"},
    ],
)
def test_the_other_models_train_and_resume(ltlkit, folder, settings):
    more = {"width": 32, "validation_samples": 2, "resume": True, **settings}
    api.train(folder / "data", "run", steps=1, **more)
    assert api.train(folder / "data", "run", steps=2, **more).steps == 2
    assert evaluate(ltlkit, folder / "unseen", "run", "--limit", 3)[0]["total"] == 3
    assert ltlkit("inspect", "run").code == 0


def test_a_split_collates_with_one_tokenizer_for_all_splits(folder):
    train, test = (api.load(folder / "data", split) for split in ("train", "test"))
    assert train.tokenizer.tokens == test.tokenizer.tokens
    problem, answer = test[0]
    written = test.tokenizer.decode(test.collate([test[0]]).target[0], problem)
    assert written.split()[2:-1] == answer.split()[2:-1]


def test_a_vocabulary_may_have_tens_of_thousands_of_ordinary_tokens(ltlkit):
    words = [" ".join(f"w{n + 1000 * k}" for n in range(1000)) for k in range(40)]
    pairs = [{"problem": f"v1 {k % 7}", "answer": "v1 w39999"} for k in range(7)]
    pairs += [{"problem": text, "answer": "v1"} for text in words]
    api.generate("pairs", "d", source=write_pairs("p.jsonl", pairs), symbols=PATTERN, all_test=True)
    Path("d/train.txt").write_text(Path("d/test.txt").read_text())
    api.train("d", "run", steps=1, batch_size=2, **SMALL)
    model = api.load_model("run")
    assert max(model.tokenizer.encode("w9999")) > 40_000 and model(["v5 w39999"])[0] is not None


def test_alpha_covariance_is_that_of_evaluate(ltlkit):
    def least(problems):
        return [min(problem.replace("(", " ").split()[1:3]) for problem in problems]

    file = write_pairs("p.jsonl", swaps(40))
    data = api.generate("pairs", "d", source=file, symbols=PATTERN, all_test=True)
    own = api.alpha_covariance(least, [x.problem for x in api.load(data, "test")], symbols=PATTERN)
    assert 0.5 < own < 1 and own == pytest.approx(api.evaluate(data, least).alpha_covariance)
