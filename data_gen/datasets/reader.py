"""The one reader of data files, in which each problem's line is followed by its answer's.

It gives every line in *normal form*, which is how `generate` writes it. Most blocks of a large file
are tidy already, and are only checked. Any other is read pair by pair, which finds what is wrong.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

from data_gen.symbols import SYMBOL_INDEX
from data_gen.task import Task
from data_gen.tokenizers import POLISH
from solvers.logic.formula import Logic
from solvers.specs.deepltl import MARKS, LinePair, entries, read_answer, task_of_answer
from solvers.support.errors import InputError
from solvers.support.files import each_line
from solvers.syntax import polish

_BLOCK_LINES = 1 << 12  # a shorter file is read in less time than the kernels take to load
_LOOK_AHEAD = 2  # `entries` pairs a line by the next two, so a block's last pairs may be wrong
_ANSWERS_REMEMBERED = 1 << 17


def read_blocks(path: Path, task: Task) -> Iterator[list[str]]:
    """Yield a file's problems and answers, which take turns in each block of lines."""
    source, lines, before, is_last = each_line(path), list[str](), 0, False
    tidy_answer = lru_cache(_ANSWERS_REMEMBERED)(partial(_tidy_answer, task))
    while not is_last:
        wanted = max(_BLOCK_LINES, 2 * len(lines))
        lines += islice(source, wanted - len(lines))
        is_last = len(lines) < wanted
        held = 0 if is_last else _LOOK_AHEAD  # pairs that wait for the next block
        if (before or held) and (block := _read_tidy(lines, task, tidy_answer)):
            done = len(lines) - 2 * held
            del block[done:]
        else:
            pairs, block = list(entries(lines, task.is_tree)), []
            ready = max(0, len(pairs) - held)
            done = pairs[ready].line - 1 if pairs[ready:] else len(lines)
            for line, problem, answer_line, answer in pairs[:ready]:
                pair = LinePair(before + line, problem, before + answer_line, answer)
                block += read_sample(pair, task, path)
        yield block
        lines, before = lines[done:], before + done


def read_sample(pair: LinePair, task: Task, path: Path) -> tuple[str, str]:
    """Bring a problem and its answer into normal form, or say at which line they are wrong."""
    try:
        problem = task.normalize_problem(pair.problem)
    except InputError as error:
        raise error.at(path, pair.line) from None
    answer = read_answer(pair, task, path)
    if task.tokenizer is POLISH and '"' in (text := f"{problem};{answer}"):
        for name in set(polish.names_in(text)) - SYMBOL_INDEX.keys():
            cause = f"{name!r} is not a standard symbol; `generate --from` renames such names"
            raise InputError(cause, path, pair.line)
    return problem, answer


def _read_tidy(lines: list[str], task: Task, tidy_answer: Callable[[str], str]) -> list[str] | None:
    """Give what reading pair by pair would give, or None if the lines are not tidy."""
    if len(lines) % 2 or (task.tokenizer is POLISH and '"' in "".join(lines)):
        return None
    problems, block = lines[::2], lines.copy()
    with suppress(InputError):
        block[1::2] = answers = list(map(tidy_answer, lines[1::2]))
        if task.is_tree:
            return block if _are_formulas(problems, answers, task) else None
        if list(map(task.normalize_problem, problems)) == problems:
            return block
    return None


def _tidy_answer(task: Task, line: str) -> str:
    """Give an answer's normal form. Raise `InputError` unless the line can only be an answer."""
    if line in MARKS:
        return line
    answer = task.normalize_answer(line)
    if task.is_tree:
        is_tidy = not line or task_of_answer(line) == task.name
    else:
        is_tidy = bool(line) and answer == line
    if not is_tidy:
        raise InputError("this may be no answer")
    return answer


def _are_formulas(problems: list[str], answers: list[str], task: Task) -> bool:
    """Check that the problems are formulas in normal form, and that no answer is missing."""
    import numpy as np

    from data_gen.compiled.text import parse_problems
    from solvers.compiled.results import UNSATISFIABLE
    from solvers.compiled.shortest import shortest_answers

    if (formulas := parse_problems(problems, task.tokens)) is None:
        return False
    if "" not in answers:
        return True
    # An empty line is the empty assignment, which only a tautology has.
    tautologies = formulas.take(np.flatnonzero([not answer for answer in answers]))
    statuses, shortest = shortest_answers(tautologies, Logic.PROP)
    return UNSATISFIABLE not in statuses and not shortest.lengths.any()
