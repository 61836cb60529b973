"""Compiled code is stored, and later runs call it without numba."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from solvers.compiled.rows import Rows, _gather
from solvers.support import jit
from tests.conftest import ROOT

SCRIPT = """
import sys
import numpy as np
from solvers.compiled.rows import Rows
print(*Rows.of([[1, 2], [3]]).take(np.array([1, 0])).values, "numba" in sys.modules)
"""
COMPILED, LOADED = "3 1 2 True", "3 1 2 False"

# This kernel has a helper, and takes a named tuple, a read-only array and a narrow integer.
KERNELS = """
import sys
from typing import NamedTuple
import numpy as np
from solvers.support.jit import inlined, kernel

class Pair(NamedTuple):
    values: np.ndarray
    index: int

@inlined
def picked(pair):
    return pair.values[pair.index]

@kernel
def plus(pair, more) -> int:
    return picked(pair) + more

print(plus(Pair(np.frombuffer(bytes([4, 5]), np.uint8), 1), np.int8(100)), "numba" in sys.modules)
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LTLKIT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_code_is_compiled_once_unless_its_file_is_damaged(python, cache):
    assert [python(SCRIPT), python(SCRIPT)] == [COMPILED, LOADED]
    (stored,) = cache.iterdir()
    stored.write_bytes(stored.read_bytes()[:-20])
    assert [python(SCRIPT), python(SCRIPT)] == [COMPILED, LOADED]


def warnings_and_output(script):
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT
    )
    assert result.returncode == 0, result.stderr
    return result.stderr.splitlines(), result.stdout.strip()


def test_a_cache_that_cannot_be_written_is_done_without_and_named_once(cache):
    cache.write_text("a file is in the way")
    other_types = "from solvers.compiled.rows import _gather; _gather(*np.zeros((4, 0), int))"
    (warning,), output = warnings_and_output(SCRIPT + other_types)
    assert output == COMPILED
    assert str(cache) in warning and "set LTLKIT_CACHE_DIR" in warning


MOVED_INTERFACES = {
    "calling convention": "words = c._words; c._words = lambda argument: [0, *words(argument)]",
    "private option": "c._PRIVATE_OPTIONS['_no_such_option'] = False",
    "private method": "import numba; numba.core.dispatcher.Dispatcher.inspect_llvm = None",
    "loader": "c.linked = lambda *arguments: c.llvm.no_such_function()",
}


def moved(interface):
    return f"from solvers.support import jit_compiler as c; {MOVED_INTERFACES[interface]}"


@pytest.mark.parametrize("interface", MOVED_INTERFACES)
def test_plain_numba_takes_over_when_a_private_interface_moves(python, cache, tmp_path, interface):
    (tmp_path / "example.py").write_text(KERNELS)
    script = f"{moved(interface)}; import sys; sys.path.append({str(tmp_path)!r}); import example"
    assert python(script) == "105 True"
    # Code that was compiled without the private options may still stand alone, and be stored.
    assert interface == "private option" or not cache.exists()


def test_plain_numba_takes_over_when_stored_code_does_not_load(cache):
    assert warnings_and_output(SCRIPT) == ([], COMPILED)
    (warning,), output = warnings_and_output(moved("loader") + SCRIPT)
    assert output == COMPILED
    assert "no_such_function" in warning and "reinstall ltlkit" in warning


def test_another_release_of_a_compiler_does_not_reuse_stored_code(python, cache, tmp_path):
    python(SCRIPT)
    assert python("import llvmlite; llvmlite.__version__ = '9'" + SCRIPT) == COMPILED
    site = tmp_path / "site"
    (site / "numba-9.dist-info").mkdir(parents=True)
    (site / "numba").symlink_to(Path(find_spec("numba").origin).parent)
    assert python(f"import sys; sys.path.insert(0, {str(site)!r})" + SCRIPT) == COMPILED
    assert python(SCRIPT) == LOADED


def test_editing_an_indirectly_imported_constant_changes_the_result(python, cache, tmp_path):
    package = tmp_path / "solvers"
    shutil.copytree(Path(jit.__file__).parent, package / "support")
    (package / "__init__.py").touch()
    (package / "middle.py").write_text("from solvers.far import VALUE")
    (package / "near.py").write_text(
        "from solvers import middle\nfrom solvers.support.jit import kernel\n"
        "@kernel\ndef value() -> int:\n    return middle.VALUE\n"
    )
    script = f"""
import sys
sys.path.insert(0, {str(tmp_path)!r})
from solvers.near import value
print(value(), "numba" in sys.modules)
"""
    (package / "far.py").write_text("VALUE = 1")
    assert [python(script), python(script)] == ["1 True", "1 False"]
    (package / "far.py").write_text("VALUE = 22")
    assert python(script) == "22 True"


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
