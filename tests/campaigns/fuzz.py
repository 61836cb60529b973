"""Feeds damaged text to each parser. Only an `LtlkitError` may come out, and what was read must
print as text that reads the same.

    python -m tests.campaigns.fuzz [PARSER ...] [--minutes 10] [--seed 0]
"""

import argparse
import json
import logging
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from random import Random

from data_gen.datasets.folder import file_task, read_manifest, read_samples
from data_gen.pipeline.mix import parse_mix
from ltlkit.config.settings import TrainSettings
from ltlkit.experiments.plan import read_plans
from ltlkit.records.parse import parse_record, record_of
from ltlkit.records.spellings import Rules
from ltlkit.studies.navigation.questions import read_questions
from ltlkit.verification.verify import read_records
from solvers.logic.formula import Logic
from solvers.logs.monitor import Monitor, variables_of
from solvers.logs.table import Log
from solvers.specs.convert import convert
from solvers.specs.detect import Syntax
from solvers.specs.kinds import Role, UserFile
from solvers.specs.read import read_formulas
from solvers.support.errors import LtlkitError
from solvers.support.files import read_lines
from solvers.support.options import build, read_yaml
from solvers.syntax import dimacs, infix, lbt, polish, sat_output
from solvers.syntax.dialects import DIALECTS, FINITE, NUSMV
from tests.ltlkit.records import test_values
from tests.oracles import PROPOSITIONAL, random_assignment, random_formula, random_trace
from tests.solvers.logs import test_monitor
from tests.solvers.specs import test_declare, test_fret, test_nusmv, test_promela, test_readings
from tests.solvers.syntax.test_dimacs_blocks import assert_readers_agree, some_text

EXAMPLES = Path(__file__).parents[2] / "examples"
STORED = Path(__file__).parents[1] / "stored" / "1"
NAMES = ["a", "b", "x", "o", "r", "req_0", "Grant", "X1", "door.open", "a b", 'q"', "p7"]
PIECES = [
    *"()[]{}<>=!&|^~-+*/\\\"'#;:,.?%@$_ \t\n019axXFGURWM¬∧◇\ufeff\u00b2\u0663\x1b\u2028",
    *["->", "<->", "=>", "[]", "<>", "X[2]", "F[1..3]", "cycle{", "xor", "true", "x > 3", "= idle"],
    *["ltl p {", "LTLSPEC ", "#define ", "/*", "*/", "--", "p cnf ", "9" * 30, "1e999", "nan"],
    *["null", '"id": ', ": ", "- ", "\n  ", "&a ", "*a", "<<: ", "!!", "..", "\\u", "\\ud800"],
    *["case ", " esac", " in ", "next(", " ? ", "##", "\\\n", "array 0..1 of ", "self.", "0ub2_1"],
    *[" S ", "Y ", " O[0,2] ", "H", " U[1..2] ", "[!]", "WX ", "last", "preBool(", "persisted(1,"],
]


def damaged(rng, text):
    for _ in range(rng.choice([0, 1, 1, 1, 2, 3, 8])):
        start, other = (rng.randint(0, len(text)) for _ in "ab")
        piece = rng.choice(["", rng.choice(PIECES), rng.choice(PIECES), text[other : other + 20]])
        text = text[:start] + piece + text[start + rng.choice([0, 0, 1, 1, 2, 10]) :]
    return text


def formula(rng, *operators):
    return random_formula(rng, rng.randint(1, 14), *operators, names=NAMES)


@cache
def texts(folder, pattern):
    return [path.read_text()[:1500] for path in sorted(folder.glob(pattern))]


def round_trip(text, parse, show):
    with suppress(LtlkitError):
        text = show(value := parse(text))
        try:
            assert parse(text) == value, text
        except LtlkitError as error:
            raise AssertionError(text) from error


def some_infix(rng):
    dialect = rng.choice(list(DIALECTS.values()))
    operators = list(dialect.spelling)
    whole = infix.format_formula(formula(rng, operators), dialect)
    return rng.choice([whole, whole, infix.format_trace(random_trace(rng, NAMES))])


def read_infix(text, folder):
    for dialect in DIALECTS.values():
        with suppress(LtlkitError):
            value = infix.parse_formula(text, dialect)
            assert attempt(infix.parse_formula, infix.format_formula(value)) == value
    round_trip(text, infix.parse_trace, infix.format_trace)


def attempt(parse, text):
    with suppress(LtlkitError):
        return parse(text)
    return None


def some_polish(rng):
    answer = rng.choice([random_trace, random_assignment])(rng, NAMES)
    return rng.choice([polish.format_formula(formula(rng)), polish.format_answer(answer)])


def read_polish(text, folder):
    round_trip(text, polish.parse_formula, polish.format_formula)
    for parse in (polish.parse_trace, polish.parse_assignment):
        round_trip(text, parse, polish.format_answer)


def read_dimacs(text, folder):
    # Printing may add variables, so only what it prints must be a fixed point.
    if value := attempt(dimacs.parse_formula, text.splitlines()):
        printed = dimacs.parse_formula(dimacs.format_formula(value).splitlines())
        assert dimacs.parse_formula(dimacs.format_formula(printed).splitlines()) == printed


def read_large_dimacs(text, folder):
    assert_readers_agree(text.encode(errors="surrogatepass"), (1, 2 + len(text) % 30, 1 << 15))


def some_sat_output(rng):
    model = " ".join(str(v * rng.choice([1, -1])) for v in range(1, rng.randint(1, 6)))
    styles = ["c log\ns SATISFIABLE\nv {}\nv 0\n", "SAT\n{} 0\n", "[{}]", "s UNSATISFIABLE\n"]
    return "".join(rng.choices(styles, k=rng.choice([1, 1, 2]))).replace("{}", model)


def read_sat_output(text, folder):
    for result in sat_output.parse_results(text.splitlines()):
        if result.model is not None:
            literals = " ".join(str(v if value else -v) for v, value in result.model.items())
            assert sat_output.parse_results([f"v {literals} 0"])[0].model == result.model


@cache
def specifications():
    found = [text for pattern in ("*.txt", "*.csv") for text in texts(EXAMPLES, pattern)]
    lift = read_formulas((EXAMPLES / "lift.txt").read_text().splitlines(), "lift.txt")
    targets = (Syntax.SPIN, Syntax.NUSMV, Syntax.BLACK, Syntax.AALTA, Syntax.TSV, Syntax.UNICODE)
    return found + [convert(lift, target).text for target in targets]


def read_specification(text, folder):
    file = read_formulas(text.splitlines(), "file")
    for problem in file.problems:
        attempt(problem.with_meaning, file.logic)


def some_model(rng):
    module, cases = rng.choice([(test_nusmv, test_nusmv.SPECS), (test_promela, test_promela.SPECS)])
    lines = module.MODEL.splitlines()
    kept = "\n".join(line for line in lines if rng.random() < 0.9)
    specs = [damaged(rng, spec) for spec, _ in rng.sample(cases, 2)]
    if module is test_nusmv:
        kept = kept.replace("MODULE main", "LTLSPEC G (over -> F full)\nMODULE main")
        return kept + "".join(f"\nLTLSPEC {spec}" for spec in specs)
    guard = rng.choice(['#include "text"', "#if SEATS > 2 && !defined(X)\n#undef NEG\n#endif", ""])
    return f"{kept}\n{guard}" + "".join(f"\nltl {{ {spec} }}" for spec in specs)


def read_and_convert(text, folder):
    """Whatever was read must have a meaning, and must be read again once it is converted."""
    path = saved(text, folder / "text")
    file = read_formulas(read_lines(path), str(path))
    for problem in file.problems:
        attempt(problem.with_meaning, file.logic)
    target = [Syntax.SPOT, Syntax.JSONL, Syntax.NUSMV, Syntax.SPIN][len(text) % 4]
    if written := convert(file, target).text:
        again = attempt(lambda lines: read_formulas(lines, "again", target), written.split("\n"))
        assert again and not any(isinstance(p.formula, LtlkitError) for p in again.problems), (
            written
        )


def some_notation(rng):
    formula, answer, _ = rng.choice(test_values.CASES)
    return rng.choice(
        [
            rng.choice(test_readings.READINGS)[0],
            rng.choice(test_readings.READINGS[-8:])[0],
            rng.choice(test_readings.TABLES + test_readings.NAMED_JSON + test_readings.JSON)[0],
            json.dumps({"formula": formula, "answer": answer}),
            f"formula\tanswer\n{formula}\t{answer if isinstance(answer, str) else 'load=2'}",
        ]
    )


def as_record(entry):
    return attempt(parse_record, entry) if isinstance(entry, str) else record_of(entry, Rules())


def read_notation(text, folder):
    for _, entry in (attempt(read_records, saved(text, folder / "text")) or [[]])[0]:
        as_record(entry)
    for syntax in (Syntax.SPOT, Syntax.SPIN, Syntax.BLACK):
        attempt(partial(read_formulas, source="text", syntax=syntax), text.split("\n"))
    read_and_convert(text, folder)


def saved(text, path):
    path.write_bytes(text.encode(errors="surrogatepass"))
    return path


def read_predictions(text, folder):
    path, formulas = saved(text, folder / "p"), EXAMPLES / "polish-formulas.txt"
    for files in ((path,), (formulas, path)):
        for _, entry in (attempt(lambda x: read_records(*x), files) or [[]])[0]:
            if (record := as_record(entry)) and not isinstance(record.formula, str):
                again = attempt(parse_record, record.to_json())
                assert again and again.formula == record.formula and again.logic in Logic


def some_finite_specification(rng):
    past = infix.format_formula(formula(rng, list(NUSMV.spelling)), NUSMV)
    requirements = [test_fret.requirement("R1", "(G preBool(FALSE,(x > top)))", damaged(rng, past))]
    variables = [test_fret.variable("x", "double"), test_fret.variable("top", "double", "2.0")]
    export = json.dumps({"requirements": requirements, "variables": variables}, indent=1)
    constraints = rng.sample(sorted(test_declare.MEANINGS), 3)
    return rng.choice([test_declare.MODEL, "\n".join(constraints), export, past])


def read_finite_specification(text, folder):
    file = read_formulas(read_lines(saved(text, folder / "text")), "text", logic=Logic.LTLF)
    for problem in file.problems:
        if parsed := attempt(problem.with_meaning, file.logic):
            assert infix.parse_formula(infix.format_formula(parsed, FINITE), FINITE) == parsed
    convert(file, [Syntax.SPOT, Syntax.BLACK, Syntax.NUSMV, Syntax.SPIN][len(text) % 4])


def some_log(rng):
    expression = (
        "G(abs(next(time) - speed) / preInt(1, time) < 3 | next(mode) = mode | grant = request)"
    )
    specification = rng.choice([test_monitor.SPECIFICATION, expression, "Response[idle, run]"])
    log = test_monitor.LOG.replace(",", rng.choice(",,;\t "))
    log = log.replace("mode", "activity").replace("grant", "case") if "[" in specification else log
    return f"{specification}\n\n\n{log}"


def read_log(text, folder):
    specification, _, log = text.partition("\n\n\n")
    file = read_formulas(specification.splitlines(), "text", logic=Logic.LTLF)
    lines = read_lines(saved(log, folder / "log.csv"))
    list(Monitor(file, Log(UserFile(lines, "log.csv", Role.LOG), variables_of(file))).findings())


def read_dataset(text, folder):
    path = saved(text, folder / "test.txt")
    read_samples(path, file_task(path))


def read_settings(text, folder):
    path = saved(text, folder / "dataset.yaml")
    readers = (
        lambda path: build(TrainSettings, read_yaml(path)[0], path, {}),
        lambda path: parse_mix(str(read_yaml(path)[0].get("mix"))),
        lambda path: read_plans([path], "cpu", 1),
        lambda path: read_manifest(path.parent),
        read_questions,
    )
    for read in readers:
        attempt(read, path)


# For each parser: how to make a good text, and how to read any.
PARSERS = {
    "infix": (some_infix, read_infix),
    "polish": (some_polish, read_polish),
    "lbt": (
        lambda rng: lbt.format_formula(formula(rng)),
        lambda text, folder: round_trip(text, lbt.parse_formula, lbt.format_formula),
    ),
    "dimacs": (lambda rng: dimacs.format_formula(formula(rng, PROPOSITIONAL)), read_dimacs),
    "dimacs-blocks": (some_text, read_large_dimacs),
    "sat-output": (some_sat_output, read_sat_output),
    "specifications": (lambda rng: rng.choice(specifications()), read_specification),
    "models": (some_model, read_and_convert),  # NuSMV, Promela and the preprocessor
    "notations": (some_notation, read_notation),  # LaTeX, JSON, tables, and answers with values
    "finite": (some_finite_specification, read_finite_specification),  # with Declare and FRET
    "logs": (some_log, read_log),
    "predictions": (
        lambda rng: rng.choice(texts(STORED, "*.jsonl") + texts(EXAMPLES, "polish-answers.txt")),
        read_predictions,
    ),
    "datasets": (lambda rng: rng.choice(texts(STORED, "data/*/test.txt")), read_dataset),
    "yaml": (
        lambda rng: rng.choice(texts(EXAMPLES, "**/*.yaml") + texts(STORED, "data/ltl/*.yaml")),
        read_settings,
    ),
}


def findings(parser, seed, goes_on):
    """Yield each text that was not handled, with its error, while `goes_on(cases so far)` holds."""
    (make, read), rng, cases = PARSERS[parser], Random(f"{parser}/{seed}"), 0
    with tempfile.TemporaryDirectory() as folder:
        while goes_on(cases):
            text, cases = damaged(rng, make(rng)), cases + 1
            try:
                read(text, Path(folder))
            except LtlkitError:
                pass
            except Exception as error:
                yield text, error


def run(parser, seed, minutes):
    """Print one finding for each place in the code, and return how many there are."""
    places, done, end = set(), [0], time.process_time() + 60 * minutes

    def goes_on(cases):
        done[0] = cases
        return time.process_time() < end

    for text, error in findings(parser, seed, goes_on):
        frame = traceback.extract_tb(error.__traceback__)[-1]
        if (place := (frame.filename, frame.lineno, type(error))) not in places:
            places.add(place)
            print(f"{text!a}\n{''.join(traceback.format_exception(error, limit=-3))}", flush=True)
    print(f"{parser}: {done[0]:,} cases, {len(places)} findings", flush=True)
    return len(places)


if __name__ == "__main__":
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("parsers", nargs="*", default=list(PARSERS), help=", ".join(PARSERS))
    flags.add_argument("--minutes", type=float, default=10, help="of CPU time, for each")
    flags.add_argument("--seed", type=int, default=0)
    given = flags.parse_args()
    logging.disable(logging.WARNING)
    sys.exit(sum(run(parser, given.seed, given.minutes) for parser in given.parsers) > 0)
