"""`alpha_covariance` measures any function from texts to texts, as `evaluate` does a model."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from re import Pattern

from data_gen.tasks.pairs import PairsTask
from ltlkit.api.arguments import as_list, positive, require_types
from ltlkit.api.evaluating import checked
from ltlkit.evaluation.outside import Function
from ltlkit.evaluation.scoring import score_variants
from ltlkit.verification.scoreboard import Scoreboard
from solvers.support.errors import InputError, require_type


def alpha_covariance(
    system: Callable[[list[str]], Iterable[str | None]],
    problems: Iterable[str],
    symbols: str | Pattern[str],
    *,
    names: Iterable[str] | None = None,
    renamings: int = 20,
    batch_size: int = 256,
) -> float:
    """Measure, from 0 to 1, how far renaming a problem only renames the system's answer.

    `system` takes a list of problems, and returns their answers, with None for a missing one. The
    names are the tokens that match the regular expression `symbols`. Each problem is asked under
    up to `renamings` renamings: among its own names, or onto the given `names`.

    >>> def last_word(problems):
    ...     return [problem.split()[-1] for problem in problems]
    >>> def least_word(problems):
    ...     return [min(problem.split()) for problem in problems]
    >>> alpha_covariance(last_word, ["x1 x2 x3"], symbols=r"x\\d")
    1.0
    >>> alpha_covariance(least_word, ["x1 x2 x3"], symbols=r"x\\d")
    0.6
    """
    require_type(Callable, "a function", system=system)
    require_type(str | Pattern, "a regular expression", symbols=symbols)
    require_types({"renamings": renamings, "batch_size": batch_size})
    if renamings < 2:
        raise InputError(f"renamings must be at least 2, not {renamings}")
    task = PairsTask(symbols if isinstance(symbols, str) else _with_flags(symbols))
    lines = list(map(task.line_of, _texts("problems", problems)))
    onto = None if names is None else list(dict.fromkeys(_texts("names", names)))
    for name in onto or ():
        if task.tokenizer.names_in(task.line_of(name)) != [name]:
            raise InputError(
                f"{name!r} is among the names, but is not one token that symbols matches"
            )
    if hasattr(system, "with_names"):  # a model that `load_model` gave
        system = system.with_names(task.tokenizer.pattern)
    size = int(positive("batch_size", batch_size))
    ask = partial(Function(checked("the system", system, "problems"), size).ask, task=task)
    board = Scoreboard(task.tokenizer)
    score_variants(board, task, lines, ask, renamings, onto=onto)
    if (score := board.report()["alpha_covariance"]) is None:
        cause = "no problem can be renamed in two ways: it takes two names that match symbols"
        raise InputError(f"{cause}, or one and other names to rename it onto")
    return score


def _texts(name: str, values: Iterable[str]) -> list[str]:
    texts = as_list(name, values)
    for text in texts:
        require_type(str, "a string", **{f"each of the {name}": text})
    return texts


def _with_flags(pattern: Pattern[str]) -> str:
    flags = {"i": re.IGNORECASE, "x": re.VERBOSE, "a": re.ASCII}
    letters = "".join(letter for letter, flag in flags.items() if pattern.flags & flag)
    return f"(?{letters}){pattern.pattern}" if letters else pattern.pattern
