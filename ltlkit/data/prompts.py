"""The prompts that ask a language model for an answer to a formula.

A prompt states the notation and the form of an answer, and shows one example. All prompts of a file
differ only in their formula, so that they give nothing away. The examples have names that generated
data lacks, and shapes that every split rule gives to training, so neither is a test formula.
"""

from typing import NamedTuple

from solvers.logic.formula import Logic


class Example(NamedTuple):
    formula: str
    answer: str


TEMPORAL_EXAMPLE = Example(
    "rain & X(!rain & G F(wind & !rain))", "rain; !rain; cycle{wind & !rain; 1}"
)
FINITE_EXAMPLE = Example(TEMPORAL_EXAMPLE.formula, "rain; wind & !rain")
PROPOSITIONAL_EXAMPLE = Example("(rain | snow) & !wind & (rain -> wind)", "rain=0, snow=1, wind=0")

_CONNECTIVES = (
    "! (not), & (and), | (or), -> (implies), <-> (if and only if) and xor (exclusive or). "
    "1 is true and 0 is false."
)
_OPERATORS = f"""\
The Boolean operators are {_CONNECTIVES} The temporal operators are X (next), F (eventually), \
G (always), U (until), W (weak until), R (release) and M (strong release)."""
_STEP = """\
A step is one or more propositions, each with or without "!", joined by "&". The step "1" \
sets no proposition. A proposition that a step leaves out may have either value there, and the \
formula must hold whichever it has."""
_TEMPORAL = f"""\
Find a trace that satisfies a formula of linear temporal logic (LTL).

{_OPERATORS}

A trace is a list of steps, separated by ";". It ends with "cycle{{...}}", whose steps repeat for \
ever. {_STEP}"""
_FINITE = f"""\
Find a finite trace that satisfies a formula of linear temporal logic on finite traces (LTLf).

{_OPERATORS} X is false at the last step.

A trace is a list of one or more steps, separated by ";". {_STEP}"""
_PROPOSITIONAL = f"""\
Find an assignment that satisfies a formula of propositional logic.

The operators are {_CONNECTIVES}

An assignment is a list of "name=1" and "name=0", separated by commas. A proposition that it \
leaves out may have either value, and the formula must hold whichever it has."""
_UNSATISFIABLE = ' If nothing satisfies the formula, the answer is "unsat".'


def prompt(formula: str, logic: Logic, may_be_unsatisfiable: bool) -> str:
    """Write the prompt for a formula, which is given in infix notation."""
    task, example, kind = {
        Logic.LTL: (_TEMPORAL, TEMPORAL_EXAMPLE, "trace"),
        Logic.LTLF: (_FINITE, FINITE_EXAMPLE, "trace"),
        Logic.PROP: (_PROPOSITIONAL, PROPOSITIONAL_EXAMPLE, "assignment"),
    }[logic]
    return (
        f"{task}{_UNSATISFIABLE * may_be_unsatisfiable}\n\n"
        f"Here is an example.\nFormula: {example.formula}\nAnswer: {example.answer}\n\n"
        f'Now solve the next formula. End your reply with a line that has "Answer:" and then '
        f"your {kind}.\nFormula: {formula}"
    )
