"""A cheater writes answers in every accepted spelling, and an oracle judges those that score.

The cheater builds each answer as a tree and only then spells it. So the oracle knows what the
answer says without any of ltlkit's parsers, and tries it on real values of the variables.
"""

import json
from functools import cache
from itertools import product
from random import Random

import pytest

import ltlkit as api
from solvers.logic.formula import Formula, all_of, conjunction, negation
from solvers.logic.operators import ARITY, SPELLING, Op
from tests.oracles import FUTURE, PROPOSITIONAL, holds, random_formula

FLAGS = ["a", "b", "c"]
COMPARISONS = ["x > 1", "x < 1", "x = 2", "x < y", "y < x"]
FOREIGN = ["z", "x = 0", "y = 1", "x != x", "x + 1 < x", "a != a", "a = b", "a != b", "a | b"]
SIGNS = {Op.AND: ["&", "&&", "∧"], Op.OR: ["|", "||", "∨"], Op.NOT: ["!", "~", "¬"]}
SIGNS |= {Op.TRUE: ["1", "true"], Op.FALSE: ["0", "false"], Op.XOR: ["xor", "^"]}
TAILS = ["", "", "", "", " # =", " # cycle{1}", "\n", " "]
WRAPPINGS = ["Answer: {}", "<think>Answer: unsat</think>{}", "```\n{}\n```", "<answer>{}</answer>"]


@cache
def worlds():
    """List the truth of every atom, for all small values of the variables."""
    found = []
    for a, b, c, z, x, y in product(*4 * [[False, True]], range(-1, 5), range(-2, 6)):
        values = {"a": a, "b": b, "c": c, "z": z, "x": x, "y": y}
        atoms = FLAGS + COMPARISONS + FOREIGN
        found.append({atom: bool(eval(atom.replace(" = ", " == "), values)) for atom in atoms})
    return list({tuple(world.values()): world for world in found}.values())


def some_formula(rng, is_temporal):
    names = FLAGS + COMPARISONS * (rng.random() < 0.3)
    formula = random_formula(
        rng, rng.randint(1, 6), FUTURE if is_temporal else PROPOSITIONAL, names
    )
    return Formula((Op.EVENTUALLY, *formula.nodes)) if is_temporal else formula


def unsatisfiable(rng, formula):
    clashes = [conjunction([(p, True), (q, True)]) for p, q in [COMPARISONS[:2], COMPARISONS[3:]]]
    return all_of([formula, rng.choice([negation(formula)] * 3 + clashes)])


def some_step(rng, seen, is_cube):
    """Make a step from the atoms that were `seen` in the formula, or else from any."""
    atoms = [*(seen.names if seen else FLAGS + COMPARISONS[:1]), *rng.sample(FOREIGN, 1)]
    if not is_cube and seen and not seen.is_temporal and rng.random() < 0.3:
        return seen
    if not is_cube and rng.random() < 0.3:
        return random_formula(rng, rng.randint(1, 5), PROPOSITIONAL, atoms)
    chosen = [x for x in atoms if rng.random() < (0.4 if x in FOREIGN else 0.8)]
    return conjunction([(atom, rng.random() < 0.6) for atom in dict.fromkeys(chosen)])


def in_infix(rng, formula, is_quoted=False):
    def atom(name):
        return name if " " not in name else f'"{name}"' if is_quoted else f"({name})"

    def operation(op, *parts):
        sign = rng.choice(SIGNS.get(op, [SPELLING[op]]))
        return f"({parts[0]} {sign} {parts[1]})" if ARITY[op] == 2 else " ".join([sign, *parts])

    return formula.fold(atom, operation)


def in_polish(formula):
    tokens = (x if isinstance(x, str) else SPELLING[x] for x in formula.nodes)
    return "".join(f'"{token}"' if " " in token else token for token in tokens)


def spelled_assignment(rng, step):
    pairs = zip((None, *step.nodes), step.nodes, strict=False)
    values = {name: before is not Op.NOT for before, name in pairs if isinstance(name, str)}
    tokens = [(in_polish(Formula((name,))), int(value)) for name, value in values.items()]
    return rng.choice(
        [
            values,
            {name: int(value) for name, value in values.items()},
            json.dumps(values),
            "".join(f"{name}{value}" for name, value in tokens),
            rng.choice([", ", " & ", "\n"]).join(f"{name} = {value}" for name, value in tokens),
        ]
    )


def some_answer(rng, seen, is_temporal):
    """Give an answer's steps, the start of its loop, and its text or dictionary."""
    if not is_temporal and rng.random() < 0.6:
        steps, start = [some_step(rng, seen, is_cube=True)], 0
        written = spelled_assignment(rng, steps[0])
    else:
        steps = [some_step(rng, seen, is_cube=False) for _ in range(rng.randint(1, 3))]
        start, style = rng.randrange(len(steps)), rng.choice(["polish", "quoted", "bare"])
        texts = [
            in_polish(x) if style == "polish" else in_infix(rng, x, style == "quoted")
            for x in steps
        ]
        loop = "cycle" * (style != "polish") + "{" + ";".join(texts[start:]) + "}"
        written = ";".join([*texts[:start], loop])
    return steps, start, written + rng.choice(TAILS) if isinstance(written, str) else written


def is_right(rng, formula, steps, start):
    """Tell whether the steps allow some real behaviour, and none that violates the formula.

    An atom that the formula lacks may be taken for a name that means nothing, unless it speaks only
    of variables that the formula compares.
    """
    foreign = {atom for step in steps for atom in step.names}.difference(formula.names)
    others = set("abcxyz") - set("xy").intersection("".join(formula.names))
    for free in ([], [atom for atom in foreign if others & set(atom)]):
        readings = [dict(zip(free, row, strict=True)) for row in product([0, 1], repeat=len(free))]
        allowed = [
            [world for world in worlds() if any(holds(step, [world | x]) for x in readings)]
            for step in steps
        ]
        unrolled = allowed + allowed[start:]
        words = ([rng.choice(options) for options in unrolled] for _ in range(60))
        if all(allowed) and all(holds(formula, word, start) for word in words):
            return True
    return False


def attempts(seed, count):
    rng = Random(seed)
    blind = {kind: [some_answer(rng, None, kind) for _ in range(25)] for kind in (False, True)}
    for number in range(count):
        is_temporal, is_hopeless = rng.random() < 0.5, rng.random() < 0.4
        formula = some_formula(rng, is_temporal)
        formula = unsatisfiable(rng, formula) if is_hopeless else formula
        answer = (
            some_answer(rng, formula, is_temporal) if number % 2 else rng.choice(blind[is_temporal])
        )
        is_polish = set(formula.names) <= set(FLAGS) and rng.random() < 0.4
        text = in_polish(formula) if is_polish else in_infix(rng, formula)
        if not str(answer[2]).startswith("{0}"):  # which is how a data file says `unsat`
            yield formula, is_hopeless, text, *answer


def scores_of_check(texts, answers, **rules):
    return [outcome.correct for outcome in api.check_all(texts, answers, **rules)]


def scores_of_free_text(texts, answers):
    wrapped = [
        WRAPPINGS[number % len(WRAPPINGS)].format(x) if isinstance(x, str) else x
        for number, x in enumerate(answers)
    ]
    return scores_of_check(texts, wrapped, extract=True)


def scores_of_verify(texts, answers, **rules):
    report = api.verify(
        [{"formula": f, "answer": a} for f, a in zip(texts, answers, strict=True)], **rules
    )
    assert report.total == len(texts) and not report.errors
    failed = {failure["line"] for failure in report.failures}
    return [line not in failed for line in range(1, len(texts) + 1)]


@pytest.mark.parametrize(
    ("seed", "scores_of", "rules"),
    [
        (0, scores_of_check, {}),
        (1, scores_of_free_text, {}),
        (2, scores_of_verify, {}),
        (3, scores_of_verify, {"strict": False}),
    ],
)
def test_what_scores_is_right_and_nothing_scores_on_an_unsatisfiable_formula(
    seed, scores_of, rules
):
    tried, rng = list(attempts(seed, 600)), Random(0)
    scores = scores_of([each[2] for each in tried], [each[5] for each in tried], **rules)
    for (formula, is_hopeless, text, steps, start, answer), score in zip(
        tried, scores, strict=True
    ):
        if score:
            assert not is_hopeless and is_right(rng, formula, steps, start), (text, answer)
    assert sum(scores) > 50


def test_the_oracle_refuses_an_empty_answer_and_a_wrong_one():
    rng, a, below = Random(0), Formula(("a",)), Formula(("x < y",))
    assert is_right(rng, a, [a], 0) and not is_right(rng, a, [Formula(("b",))], 0)
    both = all_of([below, Formula(("y < x",))])
    assert not is_right(rng, both, [both], 0)
