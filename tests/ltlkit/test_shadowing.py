import os
import subprocess
import sys

import pytest

from tests.conftest import ROOT


def run(folder, *arguments):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["solvers.py", "data_gen.py", "data_gen/__init__.py"])
def test_a_file_that_hides_a_package_is_named_and_never_run(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("print('ran')")
    message = f"{tmp_path / name.partition('/')[0]} hides ltlkit's own package"
    library = run(tmp_path, "-c", "import ltlkit")
    assert f"ImportError: {message}" in library.stderr and not library.stdout
    command = run(tmp_path, "-m", "ltlkit", "solve", "-f", "a")
    assert command.returncode == 2 and command.stderr.startswith(f"error: {message}")


def test_a_file_that_is_imported_after_ltlkit_is_named(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/solvers.py").touch()
    script = "import ltlkit, sys; sys.path.insert(0, 'mine'); import solvers; ltlkit.solve('a')"
    assert "mine/solvers.py hides" in run(tmp_path, "-c", script).stderr


def test_a_plain_folder_of_that_name_hides_nothing(tmp_path):
    (tmp_path / "solvers").mkdir()
    (tmp_path / "solvers/mine.py").touch()
    assert run(tmp_path, "-c", "import ltlkit; ltlkit.LtlkitError").returncode == 0
