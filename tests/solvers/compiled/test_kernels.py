"""Each kernel against its uncompiled twin, on seeded random input."""

from collections import Counter
from random import Random

import numpy as np
import pytest

from data_gen.compiled.text import decode, encode, encode_nodes
from data_gen.symbols import SYMBOLS
from solvers import builtin
from solvers.builtin.shortest import shortest_answer
from solvers.compiled import checking, results, text_pairs
from solvers.compiled.rows import NAME, Rows
from solvers.compiled.shortest import shortest_answers
from solvers.hardness import is_hard
from solvers.logic.answers import Assignment, Trace
from solvers.logic.formula import Formula, Logic, conjunction
from solvers.logic.operators import Op
from solvers.logic.step_forms import form_of
from solvers.portfolio import Checker, Portfolio
from solvers.support.budget import Budget
from solvers.support.errors import InputError
from solvers.support.jit import kernel
from solvers.syntax import infix, polish
from tests.oracles import FUTURE, PROPOSITIONAL, literals, random_formula, random_trace, refutes


def rows_of(formulas):
    return Rows.of([encode_nodes(formula.nodes) for formula in formulas])


def rows_of_traces(traces):
    return Rows.of([encode(polish.format_answer(trace)) for trace in traces])


def label(formulas, logic=Logic.LTL, **options):
    statuses, answers = shortest_answers(rows_of(formulas), logic, **options)
    return [
        (status, polish.parse_answer(decode(answers[row]), logic) if has_answer else None)
        for row, status in enumerate(statuses)
        for has_answer in [status in (results.SOLVED, results.LOOSE)]
    ]


def conjunctions(seed, count, operators=FUTURE, names="abc", size=9):
    """Unlike single random formulas, these are often unsatisfiable or need several steps."""
    rng = Random(seed)
    parts = ([random_formula(rng, size, operators, names) for _ in "123"] for _ in range(count))
    return [Formula((Op.AND, Op.AND, *a.nodes, *b.nodes, *c.nodes)) for a, b, c in parts]


def is_correct(formula, answer):
    return builtin.check(formula, answer, Budget()).correct


def thinner(trace):
    cubes = [literals(step) for step in trace.steps]
    for step, cube in enumerate(cubes):
        for name in cube:
            rest = {other: value for other, value in cube.items() if other != name}
            yield Trace.of_cubes([*cubes[:step], rest, *cubes[step + 1 :]], len(trace.prefix))


def test_traces_are_correct_shortest_and_without_a_needless_literal():
    formulas = conjunctions(0, 2000)
    lengths = Counter()
    for formula, (status, trace) in zip(formulas, label(formulas), strict=True):
        twin = shortest_answer(formula, Logic.LTL, Budget())
        assert status == (results.UNSATISFIABLE if twin is None else results.SOLVED)
        if twin is not None:
            assert (len(trace.prefix), len(trace.loop)) == (len(twin.prefix), len(twin.loop))
            assert is_correct(formula, trace)
            assert not any(is_correct(formula, other) for other in thinner(trace))
        lengths[twin and len(twin.steps)] += 1
    assert lengths[None] > 300 and lengths[2] > 50 and lengths[3] > 0


@pytest.mark.parametrize(
    ("text", "prefix", "loop"),
    [
        ("G F a & G F !a", 0, 2),
        ("G(a -> X(!a & X !a)) & G F a", 0, 3),
        ("a & X G(!a) & X X X b & G(b -> X G !b) & G(c <-> X !c)", 4, 2),
        ("G(!(a & b) & !(a & c) & !(b & c)) & G F a & G F b & G F c & G F !(a | b | c)", 0, 4),
    ],
)
def test_longer_loops_are_found(text, prefix, loop):
    formula = infix.parse_formula(text)
    ((status, trace),) = label([formula])
    assert status == results.SOLVED and is_correct(formula, trace)
    assert (len(trace.prefix), len(trace.loop)) == (prefix, loop)


@pytest.mark.parametrize("names", ["abc", "abcdefghij"])
def test_assignments_are_those_of_the_uncompiled_truth_tables(names):
    formulas = conjunctions(1, 500, PROPOSITIONAL, names, size=2 * len(names))
    twins = [shortest_answer(formula, Logic.PROP, Budget()) for formula in formulas]
    assert [answer for _, answer in label(formulas, Logic.PROP)] == twins and None in twins


def test_past_the_truth_tables_an_assignment_has_no_needless_literal(ground_truth):
    formulas = conjunctions(2, 60, PROPOSITIONAL, SYMBOLS[:30], size=30)
    assert min(len(formula.names) for formula in formulas) > 10
    for formula, (_, answer) in zip(formulas, label(formulas, Logic.PROP), strict=True):
        assert ground_truth.is_satisfiable(formula, Logic.PROP) == (answer is not None)
        if answer is not None:
            assert ground_truth.check(formula, answer).correct
            for literal in answer.literals:
                rest = Assignment(tuple(other for other in answer.literals if other != literal))
                assert not ground_truth.check(formula, rest).correct


@pytest.mark.parametrize("logic", Logic)
def test_a_renamed_formula_gets_the_renamed_label_in_any_batch(logic):
    formulas = conjunctions(3, 300, PROPOSITIONAL if logic == Logic.PROP else FUTURE)
    renaming = {"a": "p99", "b": "a", "c": "b"}
    renamed = label([formula.renamed(renaming) for formula in reversed(formulas)], logic)
    expected = [(s, answer and answer.renamed(renaming)) for s, answer in label(formulas, logic)]
    assert renamed[::-1] == expected


@pytest.mark.parametrize("logic", Logic)
def test_easy_formulas_are_told_from_hard_ones(logic, ground_truth):
    formulas = conjunctions(4, 400, PROPOSITIONAL if logic == Logic.PROP else FUTURE, "abcde")
    statuses = [status for status, _ in label(formulas, logic, hard=True)]
    assert min(map(statuses.count, (results.EASY, results.SOLVED))) > 10
    for formula, status in zip(formulas, statuses, strict=True):
        for portfolio in (ground_truth, Portfolio(Checker.BUILTIN)):
            if status != results.UNSATISFIABLE:
                assert is_hard(formula, logic, portfolio) == (status == results.SOLVED)


def test_running_out_of_steps_never_gives_a_wrong_label():
    formulas = conjunctions(5, 300)
    truth, seen = label(formulas), set()
    for steps in (30, 100, 200, 400, 2500):
        for formula, (status, trace), (known, _) in zip(
            formulas, label(formulas, steps=steps), truth, strict=True
        ):
            seen.add(status)
            assert status != results.UNSATISFIABLE or known == status
            assert trace is None or is_correct(formula, trace)
    assert {results.UNDECIDED, results.LOOSE} <= seen


def test_what_is_past_a_limit_is_left_undecided_and_spoils_nothing():
    too_long = Formula((Op.NEXT,) * 5000 + ("a",))
    many_steps = infix.parse_formula("G(a -> X G !a) & " + "X " * 70 + "a")
    many_promises = infix.parse_formula(
        "G a & " + " & ".join(f"F(a & {'X ' * n} !a)" for n in range(1, 71))
    )
    labels = label([too_long, many_steps, many_promises, Formula(("a",))], steps=200_000)
    assert [status for status, _ in labels] == [results.UNDECIDED] * 3 + [results.SOLVED]


def test_verdicts_are_those_of_the_uncompiled_checker():
    rng = Random(6)
    pairs = [(random_formula(rng, rng.randint(1, 16)), random_trace(rng)) for _ in range(4000)]
    formulas, traces = zip(*pairs, strict=True)
    statuses = checking.check_traces(rows_of(formulas), rows_of_traces(traces))
    texts = [f"p{polish.format_formula(f)}\np{polish.format_answer(t)}\n\n" for f, t in pairs]
    counterexamples = [numbers for _, _, numbers in text_pairs.check_texts(texts)]
    for row, (formula, trace) in enumerate(pairs):
        verdict = builtin.check(formula, trace, Budget())
        assert (statuses[row] == results.CORRECT) == verdict.correct
        assert (statuses[row] == results.EMPTY) == (
            not verdict.correct and not verdict.counterexample
        )
        if statuses[row] == results.REFUTED:
            length, loop_start, *values = counterexamples[row]
            named = list(zip(dict.fromkeys(formula.names + trace.names), values, strict=True))
            cubes = [{name: bool(bits >> t & 1) for name, bits in named} for t in range(length)]
            assert refutes(Trace.of_cubes(cubes, loop_start), formula, trace)
    counts = Counter(statuses.tolist())
    assert min(counts[s] for s in (results.CORRECT, results.REFUTED, results.EMPTY)) > 300
    assert counts[results.UNDECIDED] < 40


def test_an_open_name_may_change_on_each_pass_through_the_loop():
    formulas = rows_of(map(infix.parse_formula, ["a <-> X a", "G a | F !a", "G(a | b)"]))
    traces = rows_of_traces(map(infix.parse_trace, ["cycle{1}", "cycle{1}", "cycle{a | b}"]))
    statuses = checking.check_traces(formulas, traces).tolist()
    assert statuses == [results.UNDECIDED, results.CORRECT, results.CORRECT]


def test_traces_compare_as_their_keys_do():
    rng = Random(7)

    def trace():
        def step():
            if rng.random() < 0.2:
                return random_formula(rng, rng.randint(1, 4), [Op.AND, Op.OR, Op.NOT], "ab")
            return conjunction(
                (rng.choice("ab"), rng.random() < 0.8) for _ in range(rng.randint(0, 3))
            )

        steps = [step() for _ in range(rng.choice([1, 1, 2]))]
        start = rng.randrange(len(steps))
        return Trace(tuple(steps[:start]), tuple(steps[start:]))

    first, second = [trace() for _ in range(4000)], [trace() for _ in range(4000)]
    texts = [
        "p1\np{}\np{}\n".format(*map(polish.format_answer, x))
        for x in zip(first, second, strict=True)
    ]
    found = [text_pairs.Facts(*facts).match for facts, _, _ in text_pairs.check_texts(texts)]
    for a, b, result in zip(first, second, found, strict=True):
        if result != checking.NOT_ONLY_LITERALS:
            assert (result == checking.SAME) == (a.key() == b.key())
    assert np.bincount(found).min() > 100


WORDS = [
    *["a", "b", "req_0", "x.y", "Grant", "GFa", "XX", "Xp1", "X1", "Fab", "cycle", "xor", "xorr"],
    *["true", "FALSE", "trues", "1", "0", "10", '"a"', '"a b"', '""', '"', '"\\""', "U", "V", "Y"],
    *["&", "|", "&&", "->", "<->", "<", "-", "!", "~", "(", ")", ";", "cycle{", "{", "}", "#", " "],
]


def mutated(rng, text):
    for _ in range(rng.choice([0, 0, 1, 1, 2, 4])):
        start = rng.randint(0, len(text))
        text = text[:start] + rng.choice(["", *WORDS]) + text[start + rng.randint(0, 2) :]
    return text.replace("(", "").replace(")", "") if rng.random() < 0.3 else text


def test_the_compiled_parser_reads_as_the_other_does_or_declines():
    rng, names = Random(8), ["a", "b", "req_0", "Grant", "X1", "a b"]
    pairs = [
        (
            mutated(
                rng, infix.format_formula(random_formula(rng, rng.randint(1, 14), names=names))
            ),
            mutated(rng, infix.format_trace(random_trace(rng, names))),
        )
        for _ in range(15_000)
    ]
    read, declined = compare_parsers(
        pairs, text_pairs.INFIX, infix.parse_formula, infix.parse_trace
    )
    # It declines the rarer spellings, such as comments, comparisons and `~`.
    assert read > max(2000, 10 * declined)


def test_the_compiled_parser_of_polish_notation_does_too():
    rng, names = Random(9), "abxor"
    formulas = (random_formula(rng, rng.randint(1, 14), FUTURE, names) for _ in range(8000))
    pairs = [
        (
            mutated(rng, polish.format_formula(formula)),
            mutated(rng, polish.format_answer(random_trace(rng, names))),
        )
        for formula in formulas
    ]
    read, declined = compare_parsers(
        pairs, text_pairs.POLISH, polish.parse_formula, polish.parse_trace
    )
    assert read > max(800, 5 * declined)


@kernel
def parse_both(scratches, text, second, out):
    scratch = scratches[0]
    formula, own = text_pairs.parse(scratch, text, 0, second, 0, False, scratch.formula)
    trace, names = text_pairs.parse(scratch, text, second, len(text), own, True, scratch.trace)
    out[0], out[1], out[2], out[3], out[4], out[5] = (
        formula[1],
        formula[2],
        trace[1],
        trace[2],
        own,
        names,
    )


def compare_parsers(pairs, notation, parse_formula, parse_trace):
    """Count the pairs that both parsers read alike, and those that only the plain one reads."""
    scratch, out = np.zeros(1, np.dtype(text_pairs._SCRATCH, align=True)), np.zeros(6, np.int64)
    read = declined = 0
    for formula_text, trace_text in pairs:
        text = f"{notation}{formula_text}{notation}{trace_text}"
        parse_both(
            scratch, np.frombuffer(bytearray(text, "ascii"), np.uint8), 1 + len(formula_text), out
        )
        first, last, top, bottom, own, names = out.tolist()
        is_read = first < last and top < bottom
        try:
            formula, trace = parse_formula(formula_text), parse_trace(trace_text)
        except InputError:
            assert not is_read, (formula_text, trace_text)
            continue
        if set("<=>{").intersection("".join(formula.names + trace.names)):
            assert not is_read, "such a name may be a comparison"
            continue
        read, declined = read + is_read, declined + (not is_read)
        if is_read:
            found = [text[a:b] for a, b in scratch["spans"][0, : 2 * names].reshape(-1, 2)]
            assert found == list(dict.fromkeys(formula.names + trace.names)) and own == len(
                formula.names
            )
            symbols = dict(zip(found, SYMBOLS, strict=False))
            assert scratch["formula"][0, first:last].tolist() == encode_nodes(
                formula.renamed(symbols).nodes
            )
            assert decode(scratch["trace"][0, top:bottom]) == polish.format_answer(
                trace.renamed(symbols)
            )
    return read, declined


def test_the_compiled_form_of_a_step_is_the_plain_one():
    rng, operators = Random(10), [Op.AND, Op.AND, Op.OR, Op.OR, Op.NOT, Op.NOT, Op.XOR]
    traces = [
        Trace((), (random_formula(rng, rng.randint(1, 9), operators, "ab"),)) for _ in range(2000)
    ]
    found = text_pairs.check_texts([f"p1\np{polish.format_answer(trace)}\n\n" for trace in traces])
    forms = [text_pairs.Facts(*facts).form for facts, _, _ in found]
    assert forms == list(map(form_of, traces)) and np.bincount(forms).min() > 200


def test_rows_can_be_picked_and_replaced():
    rows = Rows.of([[1, NAME + 900], [], [3]])
    changed = rows.updated({1: [7, 8]}).take(np.array([2, 1, 0, 2]))
    assert [changed[row].tolist() for row in range(4)] == [[3], [7, 8], [1, NAME + 900], [3]]
