"""What the drafting transformer should say of each token. Only training uses this.

Formulas are evaluated in Kleene's three-valued logic, so an open proposition leaves open whatever
depends on it. A word holds the values under 64 drafts at once, one in each bit.
"""

import numpy as np

from data_gen.compiled.rng import random_bits, seeded
from ltlkit.models.drafting.sheets import FALSE, OPEN, TRUE, Sheet
from ltlkit.models.drafting.skeleton import LEAF, Nodes
from solvers.compiled.rows import Array
from solvers.logic.operators import Op
from solvers.support.jit import helper, inlined, kernel

NO_TARGET = -1

# The candidates for the next draft: the present one, the label, mixtures of the label with samples
# from the network's proposal, pure samples, and mixtures of the present draft with samples.
_CANDIDATES, _DRAFT, _LABELS_UNTIL, _PURE_FROM, _PURE_UNTIL = 64, 0, 8, 16, 48
# The cost of a candidate, for each change to the draft, each nat of surprise, and each literal. A
# wrong draft is only to be mended, since in a large formula most of it is right already.
_PER_CHANGE, _PER_SURPRISE, _PER_LITERAL_IF_RIGHT, _PER_LITERAL_IF_WRONG = 0.7, 0.2, 1.5, 0.15

_FALSE, _TRUE, _AND, _EQUIV = map(int, (Op.FALSE, Op.TRUE, Op.AND, Op.EQUIV))
_OR, _IMPLIES, _EVENTUALLY, _ALWAYS = map(int, (Op.OR, Op.IMPLIES, Op.EVENTUALLY, Op.ALWAYS))
_UNTIL, _WEAK_UNTIL, _STRONG_RELEASE = map(int, (Op.UNTIL, Op.WEAK_UNTIL, Op.STRONG_RELEASE))


def targets_for(sheet: Sheet, draft: Array, label: Array, proposal: Array, seed: int) -> Array:
    """Give each token's value (2, tokens) under the draft, and under the cheapest right candidate.

    The `proposal` (slots, 3) has the network's chances of each value.
    """
    found = np.full((2, sheet.size), NO_TARGET)
    drafts = draft.ravel(), label.ravel()
    _find_targets(_tree(sheet), _words(sheet), drafts, proposal, seeded(seed), found)
    return found


def thinned(sheet: Sheet, label: Array, rng: np.random.Generator) -> Array:
    """Fill in a label's open values, and then open all that three-valued logic can do without."""
    draft = np.where(label == OPEN, rng.integers(TRUE, FALSE + 1, label.shape), label)
    order = np.argsort(rng.random(label.size) + (label != OPEN).ravel())
    _thin(_tree(sheet), _words(sheet), draft.reshape(-1), order)
    return draft


_Tree = tuple[Nodes, Array, int, int, int]  # with the operands, the lasso and the goal


def _tree(sheet: Sheet) -> _Tree:
    return sheet.skeleton.nodes, sheet.operands, *sheet.lasso, sheet.goal


def _words(sheet: Sheet) -> Array:
    """Make room for where each token is true, and where it is false."""
    return np.zeros((2, sheet.size), np.int64)


@kernel
def _find_targets(
    tree: _Tree,
    words: Array,
    drafts: tuple[Array, Array],
    proposal: Array,
    rng: Array,
    found: Array,
) -> None:
    (draft, label), size = drafts, words.shape[1]
    for slot in range(len(draft)):
        for candidate in range(_CANDIDATES):
            chance, is_kept = random_bits(rng) / 2.0**63, random_bits(rng) & 1
            value = int(chance >= proposal[slot, OPEN]) + int(chance > 1 - proposal[slot, FALSE])
            if candidate == _DRAFT or (candidate >= _PURE_UNTIL and is_kept):
                value = draft[slot]
            elif candidate < _LABELS_UNTIL or (candidate < _PURE_FROM and is_kept):
                value = label[slot]
            if value != OPEN:
                words[value - TRUE, size - len(draft) + slot] |= 1 << candidate
    if not _evaluate(tree, words) >> _DRAFT & 1:
        _undo_needless_changes(tree, words, len(draft), rng)
    best = _cheapest(words, _evaluate(tree, words), draft, proposal)
    for token in range(size):
        found[0, token] = _value(words, token, _DRAFT)
        if best >= 0:
            found[1, token] = _value(words, token, best)


@helper
def _cheapest(words: Array, right: int, draft: Array, proposal: Array) -> int:
    """Choose among the `right` candidates, or give -1 if there is none."""
    per_literal = _PER_LITERAL_IF_RIGHT if right >> _DRAFT & 1 else _PER_LITERAL_IF_WRONG
    best, least = -1, np.inf
    for candidate in range(_CANDIDATES):
        if right >> candidate & 1:
            cost = 0.0
            for slot in range(len(draft)):
                value = _value(words, words.shape[1] - len(draft) + slot, candidate)
                cost += per_literal * (value != OPEN) + _PER_CHANGE * (value != draft[slot])
                cost -= _PER_SURPRISE * np.log(proposal[slot, value] + 1e-3)
            if cost < least:
                best, least = candidate, cost
    return best


@helper
def _undo_needless_changes(tree: _Tree, words: Array, slots: int, rng: Array) -> None:
    """Give each candidate the draft's values wherever it stays right with them.

    The first sweep takes a random half of the candidates for each slot, so that they differ.
    """
    right = _evaluate(tree, words)
    for sweep in range(2):
        for token in range(words.shape[1] - slots, words.shape[1]):
            true, false, tried = words[0, token], words[1, token], -1 if sweep else random_bits(rng)
            to_true = (true ^ -(true >> _DRAFT & 1)) & tried
            to_false = (false ^ -(false >> _DRAFT & 1)) & tried
            if to_true | to_false:
                words[0, token], words[1, token] = true ^ to_true, false ^ to_false
                still_right = _evaluate(tree, words)
                broken, right = right & ~still_right, right | still_right
                words[0, token] ^= to_true & broken
                words[1, token] ^= to_false & broken


@kernel
def _thin(tree: _Tree, words: Array, draft: Array, order: Array) -> None:
    first = words.shape[1] - len(draft)
    for slot in range(len(draft)):
        words[draft[slot] - TRUE, first + slot] = 1
    for slot in order:
        words[draft[slot] - TRUE, first + slot] = 0
        if _evaluate(tree, words) & 1:
            draft[slot] = OPEN
        else:
            words[draft[slot] - TRUE, first + slot] = 1


@inlined
def _value(words: Array, token: int, candidate: int) -> int:
    is_true, is_false = words[0, token] >> candidate & 1, words[1, token] >> candidate & 1
    return int(TRUE * is_true + FALSE * is_false)


@helper
def _evaluate(tree: _Tree, words: Array) -> int:
    """Fill in the nodes from the slots, and return the drafts that satisfy the formula.

    A node's value is taken through the negations above it, so an operator may act as its dual.
    """
    nodes, operands, steps, loop_start, goal = tree
    for node in range(len(nodes.operators) - 1, -1, -1):
        op, first = nodes.operators[node], node * steps
        for side in range(2):
            is_dual, own, other = nodes.negated[node] != side, words[side], words[1 - side]
            if op in (_EVENTUALLY, _ALWAYS) or op >= _UNTIL:
                _unfold(op, is_dual, own, operands, first, steps, loop_start)
                continue
            for token in range(first, first + steps):
                left, right = operands[0, token], operands[1, token]
                if op == LEAF:
                    slot = (len(nodes.operators) + nodes.name[node]) * steps + token - first
                    own[token] = words[int(is_dual), slot]
                elif op in (_FALSE, _TRUE):
                    own[token] = -int((op == _TRUE) != is_dual)
                elif op in (_AND, _OR, _IMPLIES):
                    is_and = (op == _AND) != is_dual
                    own[token] = own[left] & own[right] if is_and else own[left] | own[right]
                elif (op == _EQUIV) != is_dual:
                    own[token] = own[left] & own[right] | other[left] & other[right]
                else:
                    own[token] = own[left] & other[right] | other[left] & own[right]
    return int(words[0, goal])


@inlined
def _unfold(
    op: int, is_dual: bool, own: Array, operands: Array, first: int, steps: int, loop_start: int
) -> None:
    """Evaluate a temporal node backwards. The second sweep knows the value at the loop's start."""
    is_strong = (op in (_EVENTUALLY, _UNTIL, _STRONG_RELEASE)) != is_dual
    is_until = (op in (_EVENTUALLY, _UNTIL, _WEAK_UNTIL)) != is_dual
    later = 0 if is_strong else -1
    for _ in range(2):
        for token in range(first + steps - 1, first - 1, -1):
            left, right = own[operands[0, token]], own[operands[1, token]]
            if op <= _ALWAYS:
                later = left | later if is_until else left & later
            else:
                later = right | left & later if is_until else right & (left | later)
            own[token] = later
        later = own[first + loop_start]
