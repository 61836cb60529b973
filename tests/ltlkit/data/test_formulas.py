import dataclasses
import pickle

import numpy as np
import pytest
import torch

import ltlkit
from ltlkit import Graph, LtlkitError, parse
from ltlkit.models.transformer.layers import TreePositions
from solvers.logic.operators import OPERATORS


def paths(formula, above=()):
    """The slow twin of tree positions, which also shows that `children` and `walk` agree."""
    yield formula, above
    for side, child in enumerate(formula.children):
        yield from paths(child, (*above, side))


@pytest.fixture(scope="module")
def formulas():
    stream = iter(ltlkit.stream("ltl", operators="all", size="1..20"))
    return [next(stream).formula for _ in range(60)]


def test_a_formula_is_an_immutable_value():
    formula = parse("G(request -> F grant)")
    assert formula == parse("[] (request => <> grant)") == pickle.loads(pickle.dumps(formula))
    assert len({formula, parse(str(formula)), parse("G(grant -> F request)")}) == 2
    assert (formula.size, formula.depth, formula.names) == (5, 3, ("request", "grant"))
    assert formula.is_temporal and not parse("a | 1").is_temporal
    with pytest.raises(dataclasses.FrozenInstanceError):
        formula.nodes = ()


@pytest.mark.parametrize("syntax", ["spot", "unicode", "polish", "lbt"])
def test_what_is_printed_parses_to_the_same_formula(formulas, syntax):
    assert [parse(each.format(syntax), syntax) for each in formulas] == formulas


def test_a_line_of_a_data_file_is_read_as_polish_notation(formulas):
    assert [parse(each.polish) for each in formulas] == formulas
    assert parse("!Uab") == parse("!(a U b)") != parse("!Uab", "spot")


def test_renaming_leaves_the_original_and_the_canonical_form_as_they_were():
    formula = parse("b U (a & b)")
    renamed = formula.rename({"a": "Grant", "b": "a", "absent": "a"})
    assert (str(formula), str(renamed)) == ("b U (a & b)", 'a U ("Grant" & a)')
    assert renamed.canonical() == formula.canonical() == parse("a U (b & a)")


def test_a_very_deep_formula_needs_no_recursion():
    formula = parse("X" * 5000 + "a", "polish")
    assert formula.depth == 5000 and formula.children[0].size == len(formula.graph().sides) == 5000


def test_tree_positions_are_the_paths_from_the_root(formulas):
    for formula in formulas:
        expected = np.zeros((formula.size, 6), np.float32)
        parts, steps = zip(*paths(formula), strict=True)
        for node, path in enumerate(steps):
            expected[node, [2 * step + side for step, side in enumerate(path[:3])]] = 1
        assert list(parts) == list(formula.walk())
        assert np.array_equal(formula.tree_positions(3), expected)


def test_a_batch_has_the_tree_positions_of_our_own_transformer(formulas):
    tokenizer = ltlkit.Tokenizer("ltl")
    batch = tokenizer.collate([*formulas, "X" * 20 + "a"])
    layer = TreePositions(tokenizer.tokens[: tokenizer.ordinary], 8, 1, context=False)
    ours, theirs = layer.path(batch.tree_positions), layer(batch.source)[0]
    assert torch.allclose(ours[~batch.padding], theirs[~batch.padding], atol=1e-5)


@pytest.mark.parametrize("merge", [False, True])
def test_the_formulas_can_be_rebuilt_from_their_joined_graph(formulas, merge):
    graph = Graph.join([Graph.join(f.graph(merge) for f in formulas[:9]), formulas[9].graph(merge)])
    spellings = {1 + op: text for text, op in OPERATORS.items()}

    def tokens(node):
        if not graph.kinds[node]:
            return formulas[graph.owners[node]].names[graph.propositions[node]]
        (edges,) = np.nonzero(graph.edges[0] == node)
        operands = graph.edges[1, edges[np.argsort(graph.sides[edges])]]
        return spellings[graph.kinds[node]] + "".join(map(tokens, operands))

    roots = np.searchsorted(graph.owners, range(10))
    assert list(map(tokens, roots)) == [formula.polish for formula in formulas[:10]]
    names = sum(len(formula.names) for formula in formulas[:10])
    assert ((graph.kinds == 0).sum() == names) == merge


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: parse("a &"), "column"),
        (lambda: parse(""), "formula"),
        (lambda: parse(5), "must be a string"),
        (lambda: parse("a", "klingon"), "syntax must be one of"),
        (lambda: ltlkit.Formula("F a"), "ltlkit.parse"),
        (lambda: parse("a U b").rename({"a": "b"}), "the one name 'b'"),
        (lambda: parse("a").rename({"a": 1}), "must be a string"),
        (lambda: parse("a").rename({"a": ""}), "cannot be the name"),
        (lambda: parse("F goto").format("spin"), "cannot take the name 'goto'"),
        (lambda: parse("a").format("csv"), "syntax must be one of"),
        (lambda: parse("a").tree_positions(-1), "depth must be from 0"),
    ],
)
def test_bad_input_gets_a_clear_error(call, message):
    with pytest.raises(LtlkitError, match=message):
        call()
