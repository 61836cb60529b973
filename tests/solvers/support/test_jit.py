"""Compiled code is stored, and later runs call it without numba."""

import numpy as np
import pytest

from solvers.compiled.rows import Rows, _gather

SCRIPT = """
import sys
import numpy as np
from solvers.compiled.rows import Rows
print(*Rows.of([[1, 2], [3]]).take(np.array([1, 0])).values, "numba" in sys.modules)
"""
COMPILED, LOADED = "3 1 2 True", "3 1 2 False"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LTLKIT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_code_is_compiled_once_unless_its_file_is_damaged(python, cache):
    assert [python(SCRIPT), python(SCRIPT)] == [COMPILED, LOADED]
    (stored,) = cache.iterdir()
    stored.write_bytes(stored.read_bytes()[:-20])
    assert [python(SCRIPT), python(SCRIPT)] == [COMPILED, LOADED]


def test_a_cache_that_cannot_be_written_is_done_without(python, cache):
    cache.write_text("a file is in the way")
    assert python(SCRIPT) == COMPILED


def test_code_of_an_unexpected_form_is_left_to_numba(python, cache):
    other_form = "from solvers.support import jit_compiler as c; c.word_count = lambda kinds: 3"
    assert python(other_form + SCRIPT) == COMPILED
    assert not cache.exists()


def test_a_second_dataset_needs_no_compiler(ltlkit, python, tmp_path):
    for logic in ("ltl", "prop"):
        ltlkit("generate", logic, "--count", 50, "--workers", 1, "--out", logic)
    script = f"""
import sys
from pathlib import Path
from data_gen import settings, tasks
from data_gen.pipeline import generation
for logic in ("ltl", "prop"):
    out = Path({str(tmp_path)!r}, "again", logic)
    generation.generate(tasks.TASKS[logic], settings.DataSettings(count=50), out)
print("numba" in sys.modules)
"""
    assert python(script) == "False"


def test_the_tests_catch_an_index_that_is_out_of_bounds():
    source, target = np.zeros((2, 4), np.uint8)
    with pytest.raises(IndexError, match="_gather"):
        _gather(source, np.array([2]), target, np.array([0, 4]))


def test_an_array_with_gaps_is_refused():
    source = Rows.of([[1, 2, 3, 4]], np.uint8)
    with pytest.raises(ValueError, match="contiguous"):
        _gather(source.values[::2], source.bounds[:1], source.values, np.array([0, 1]))
