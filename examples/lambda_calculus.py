"""Write pairs for one step of beta reduction, and judge answers up to alpha-equivalence.

    python examples/lambda_calculus.py 1000 --variables 1 5 > terms.jsonl

Terms are in Church's notation: `x`, `λx M` and `(M N)`. The step reduces the leftmost outermost
redex, and renames a binder only where it would capture a variable of the argument.
"""

import argparse
import json
import re
from random import Random
from string import ascii_lowercase

MAX_TOKENS = 40  # of a term and of its reduct
LAMBDA, APPLY = "λ", "@"

# A term is a name, (LAMBDA, name, body) or (APPLY, function, argument).
Term = str | tuple


def tokens(text: str) -> list[str]:
    return re.findall(r"[a-z]\d*|\S", text)


def show(term: Term) -> str:
    match term:
        case ("λ", name, body):
            return f"λ{name} {show(body)}"
        case ("@", function, argument):
            return f"({show(function)} {show(argument)})"
    return str(term)


def parse(text: str) -> Term:
    """Read a term, or raise `ValueError`."""
    rest = iter(tokens(text))

    def expect(pattern: str) -> str:
        if not re.fullmatch(pattern, token := next(rest, "")):
            raise ValueError(f"unexpected {token!r} in {text!r}")
        return token

    def term() -> Term:
        if (token := expect(r"[λ(]|[a-z]\d*")) == LAMBDA:
            return LAMBDA, expect(r"[a-z]\d*"), term()
        if token == "(":
            return (APPLY, term(), term(), expect(r"\)"))[:3]
        return token

    whole = term()
    expect("")
    return whole


def free(term: Term) -> set[str]:
    match term:
        case ("λ", name, body):
            return free(body) - {name}
        case ("@", function, argument):
            return free(function) | free(argument)
    return {str(term)}


def substitute(term: Term, name: str, value: Term, unused: list[str]) -> Term:
    """Put `value` in place of the free `name`. A binder that would capture takes an unused name."""
    if name not in free(term):
        return term
    match term:
        case ("λ", bound, body):
            if bound in free(value):
                fresh = unused.pop()
                bound, body = fresh, substitute(body, bound, fresh, unused)
            return LAMBDA, bound, substitute(body, name, value, unused)
        case ("@", *parts):
            return APPLY, *(substitute(part, name, value, unused) for part in parts)
    return value


def step(term: Term, unused: list[str]) -> Term | None:
    """Reduce the leftmost outermost redex, or give None if there is none."""
    match term:
        case ("@", ("λ", name, body), argument):
            return substitute(body, name, argument, unused)
        case ("@", function, argument):
            if reduced := step(function, unused):
                return APPLY, reduced, argument
            return (reduced := step(argument, unused)) and (APPLY, function, reduced)
        case ("λ", name, body):
            return (reduced := step(body, unused)) and (LAMBDA, name, reduced)
    return None


def reduct(term: Term) -> Term | None:
    taken = set(tokens(show(term)))
    return step(term, [name for n in range(99, 0, -1) if (name := f"z{n}") not in taken])


def nameless(term: Term, bound: tuple[str, ...] = ()) -> object:
    """Give a term de Bruijn's form, in which a bound variable is the distance to its binder."""
    match term:
        case ("λ", name, body):
            return LAMBDA, nameless(body, (name, *bound))
        case ("@", function, argument):
            return APPLY, nameless(function, bound), nameless(argument, bound)
    return bound.index(term) if term in bound else term


def judge(problem: str, answer: str) -> bool:
    """Tell whether the answer is alpha-equivalent to the problem's reduct."""
    try:
        return nameless(parse(answer)) == nameless(reduct(parse(problem)) or "")
    except ValueError:
        return False


def draw_term(places: int, names: list[str], rng: Random) -> Term:
    """Draw a term that has so many binders and leaves, and all of the names."""
    firsts = dict(zip(rng.sample(range(places), len(names)), names, strict=True))
    numbers = iter(range(places))

    def name(bound: list[str]) -> str:
        likely = bound if bound and rng.random() < 0.7 else names
        return firsts.get(next(numbers)) or rng.choice(likely)

    def term(places: int, bound: list[str], abstraction: float) -> Term:
        if places == 1:
            return name(bound)
        if rng.random() < abstraction:
            return LAMBDA, (binder := name([])), term(places - 1, [*bound, binder], 0.4)
        left = max(rng.randrange(1, places), rng.randrange(1, places))
        return APPLY, term(left, bound, 0.5), term(places - left, bound, 0.3)

    return term(places, [], 0.15)


def draw_pair(variables: int, pool: str, rng: Random) -> dict[str, str]:
    """Draw a term with exactly so many variables. Few steps just throw their argument away."""
    while True:
        term = draw_term(rng.randint(max(variables, 3), 17), rng.sample(pool, variables), rng)
        problem, redex = show(term), first_redex(term)
        if redex and len(tokens(problem)) <= MAX_TOKENS:
            _, (_, name, body), _ = redex
            if name in free(body) or rng.random() < 0.1:
                answer = show(reduct(term) or "")
                if len(tokens(answer)) <= MAX_TOKENS:
                    return {"problem": problem, "answer": answer}


def first_redex(term: Term) -> tuple | None:
    match term:
        case ("@", ("λ", _, _), _):
            return term
        case (_, first, second):
            return first_redex(first) or first_redex(second)
    return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("count", type=int)
    parser.add_argument("--variables", type=int, nargs=2, default=(1, 5), metavar=("MIN", "MAX"))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    (least, most), rng = arguments.variables, Random(arguments.seed)
    if not 1 <= least <= most <= 14:
        parser.error("--variables must run upwards, from at least 1 to at most 14")
    for _ in range(arguments.count):
        print(json.dumps(draw_pair(rng.randint(least, most), ascii_lowercase[:most], rng)))
