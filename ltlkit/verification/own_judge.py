"""A user's own checker of answers. It is named on the command line, and never by a stored file."""

import inspect
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from solvers.support.errors import InputError, require_type


class OwnJudge:
    """It wraps `function(problem, answer)` or `function(problem, answer, reference)`."""

    def __init__(self, judge: str | Callable[..., object]) -> None:
        self._function = _import(judge) if isinstance(judge, str) else judge
        self._name = judge if isinstance(judge, str) else getattr(judge, "__name__", "function")
        require_type(Callable, "a function, or its name as MODULE:FUNCTION", judge=self._function)
        self._counts = [count for count in (2, 3) if _takes(self._function, count)]
        if not self._counts:
            cause = "must take (problem, answer) or (problem, answer, reference)"
            raise InputError(f"the judge {self._name} {cause}")

    def __call__(self, problem: str, answer: str, reference: str | None) -> bool:
        """An answer on which it fails is wrong, unless it fails on the reference as well."""
        if reference is None and 2 not in self._counts:
            raise InputError(f"the judge {self._name} needs a reference for {problem[:60]!r}")
        more = [reference] * (reference is not None and 3 in self._counts)
        try:
            verdict, fault = self._function(problem, answer, *more), "it returns None"
        except Exception as error:  # A model's answer may be any text at all.
            verdict, fault = None, repr(error)
        if verdict is None and answer == reference:
            cause = f"fails on the reference answer to {problem[:60]!r}: {fault}"
            raise InputError(f"the judge {self._name} {cause}")
        if verdict is None and reference is not None:
            self(problem, reference, reference)
        if isinstance(verdict, str | tuple | list | dict):  # Even "no" would count as true.
            raise InputError(f"the judge {self._name} must return True or False, not {verdict!r}")
        return bool(verdict)


def load_judge(judge: str | Callable[..., object] | None) -> OwnJudge | None:
    return OwnJudge(judge) if judge else None


def _import(name: str) -> Any:
    """Find `MODULE:FUNCTION`, from the working folder too, or `FILE.py:FUNCTION`."""
    module, _, function = name.rpartition(":")
    if not module or not function:
        raise InputError(f"--judge takes MODULE:FUNCTION, not {name!r}")
    is_file = module.endswith(".py")
    sys.path.insert(0, folder := str(Path(module).parent.absolute() if is_file else Path.cwd()))
    try:
        return runpy.run_path(module)[function] if is_file else resolve_name(name)
    except Exception as error:  # The user's module may raise anything.
        raise InputError(f"cannot load the judge {name}: {error!r}") from None
    finally:  # It stays on the path for late imports, but hides no other module.
        sys.path.remove(folder)
        sys.path.append(folder)


def _takes(function: Callable[..., object], count: int) -> bool:
    try:
        inspect.signature(function).bind(*count * [""])
    except TypeError:
        return False
    except ValueError:  # A built-in function has no signature.
        return count == 2
    return True
