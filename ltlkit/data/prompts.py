"""The prompts that ask a language model for an answer to a formula.

A prompt states the notation and the form of an answer, and shows one example. All prompts of a file
differ only in their formula, so that they give nothing away. The examples have names that generated
data lacks, and shapes that belong to the training split, so neither is a renamed test formula.
"""

from typing import NamedTuple

from solvers.logic.formula import Logic


class Example(NamedTuple):
    formula: str
    answer: str


TEMPORAL_EXAMPLE = Example(
    "rain & X !rain & G F(wind & !rain)", "rain; !rain; cycle{wind & !rain; 1}"
)
PROPOSITIONAL_EXAMPLE = Example("(rain | snow) & !wind & (rain -> wind)", "rain=0, snow=1, wind=0")

_CONNECTIVES = (
    "! (not), & (and), | (or), -> (implies), <-> (if and only if) and xor (exclusive or). "
    "1 is true and 0 is false."
)
_TEMPORAL = f"""\
Find a trace that satisfies a formula of linear temporal logic (LTL).

The Boolean operators are {_CONNECTIVES} The temporal operators are X (next), F (eventually), \
G (always), U (until), W (weak until), R (release) and M (strong release).

A trace is a list of steps, separated by ";". It ends with "cycle{{...}}", whose steps repeat for \
ever. A step is one or more propositions, each with or without "!", joined by "&". The step "1" \
sets no proposition. A proposition that a step leaves out may have either value there, and the \
formula must hold whichever it has."""
_PROPOSITIONAL = f"""\
Find an assignment that satisfies a formula of propositional logic.

The operators are {_CONNECTIVES}

An assignment is a list of "name=1" and "name=0", separated by commas. A proposition that it \
leaves out may have either value, and the formula must hold whichever it has."""
_UNSATISFIABLE = ' If nothing satisfies the formula, the answer is "unsat".'


def prompt(formula: str, logic: Logic, may_be_unsatisfiable: bool) -> str:
    """Write the prompt for a formula, which is given in infix notation."""
    task, example, kind = (
        (_TEMPORAL, TEMPORAL_EXAMPLE, "trace")
        if logic.is_temporal
        else (_PROPOSITIONAL, PROPOSITIONAL_EXAMPLE, "assignment")
    )
    return (
        f"{task}{_UNSATISFIABLE * may_be_unsatisfiable}\n\n"
        f"Here is an example.\nFormula: {example.formula}\nAnswer: {example.answer}\n\n"
        f'Now solve the next formula. End your reply with a line that has "Answer:" and then '
        f"your {kind}.\nFormula: {formula}"
    )
