"""Nothing may depend on the order or the length of the table of operators."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from solvers.compiled.rows import LOOP_CLOSE, LOOP_OPEN, NAME, NO_ANSWER, STEP_END
from solvers.logic.formula import Logic
from solvers.logic.operators import SPELLING, TABLE, Op

ROOT = Path(__file__).parents[3]
NEW_ROWS = [
    '    BEFORE = Definition(31, 2, "other", "B", "before")\n',
    '    NOW = Definition(25, 1, "other", "K", "now ⊙")\n',
    '    WEAK_NEXT = Definition(27, 1, "finite", "wX", "")\n',
    '    LAST = Definition(26, 0, "finite", "last", "")\n',
]
# A grid has cells that only construction fills, so both ways of making a formula are used.
GENERATE = """
import sys, ltlkit
from data_gen.tasks import TASKS
from solvers.logic.operators import Op

for task in ("ltl", "prop"):
    settings = dict(count=300, operators="all", grid=True, aps="6", size="1..14", audit="1")
    ltlkit.generate(task, f"{sys.argv[1]}/{task}", workers=1, **settings)
    print(TASKS[task].tokens)
print(len(Op))
"""


def test_stored_codes_and_the_operators_of_each_logic_stay_as_released():
    released = "0 1 ! X F G & | -> <-> xor U R W M"
    assert " ".join(SPELLING[code] for code in range(15)) == released
    assert " ".join(map(SPELLING.get, Logic.LTL.operators)) == released
    assert " ".join(map(SPELLING.get, Logic.PROP.operators)) == "0 1 ! & | -> <-> xor"


def test_no_code_is_that_of_punctuation_or_a_proposition():
    assert set(Op) <= set(range(NAME)) - {STEP_END, LOOP_OPEN, LOOP_CLOSE, NO_ANSWER}


def test_no_two_operators_share_a_spelling():
    for reader in ("infix", "polish", "lbt"):
        texts = [s for row in TABLE.values() for s in {row.spelling, *getattr(row, reader).split()}]
        assert len(texts) == len(set(texts))


def test_a_reversed_table_with_new_operators_gives_the_same_datasets_and_tokens(tmp_path):
    shutil.copytree(ROOT / "solvers", tmp_path / "solvers")
    table = tmp_path / "solvers/logic/operators.py"
    source = table.read_text("utf-8")
    rows = re.findall(r"^    [A-Z_]+ = Definition\(.*\n", source, re.MULTILINE)
    table.write_text(source.replace("".join(rows), "".join(NEW_ROWS + rows[::-1])), "utf-8")

    def generated(first_on_path, out):
        command = [sys.executable, "-c", GENERATE, out]
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        printed = subprocess.check_output(command, cwd=first_on_path, env=environment, text=True)
        *tokens, count = printed.splitlines()
        return int(count), tokens, {p.relative_to(out): p.read_bytes() for p in out.glob("*/*.txt")}

    count, tokens, files = generated(ROOT, tmp_path / "before")
    assert len(files) == 6 and all(files.values())
    assert generated(tmp_path, tmp_path / "after") == (count + len(NEW_ROWS), tokens, files)
