"""The key of the machine-code cache follows every form of import."""

import pytest

from solvers.support import jit

TARGET = "VALUE = 1\n"


@pytest.fixture
def sources(tmp_path, monkeypatch):
    """Writes a small project, and returns the sources that `solvers/a/start.py` depends on."""
    monkeypatch.setattr(jit, "_ROOT", tmp_path)

    def of(start, **others):
        files = {"solvers/a/start": start, "solvers/b/target": TARGET, "solvers/b/other": ""}
        for name, text in (files | others).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / f"{name}.py").write_text(text)
        return [source.decode() for source in jit.sources_of(tmp_path / "solvers/a/start.py")]

    return of


@pytest.mark.parametrize(
    "statement",
    [
        "from solvers.b.target import VALUE",
        "from solvers.b.target import *",
        "from solvers.b import target",
        "from solvers.b import other, target as renamed",
        "from solvers.b import (\n    other,  # (a remark)\n    target,\n)",
        "from solvers.b import other, \\\n    target",
        "from solvers.b import other, \\\r\n    target\r\n",
        "import solvers.b.target",
        "import os, solvers.b.target as renamed",
        "def lazy():\n    from solvers.b import target",
        "from ..b import target",
        "from ..b.target import VALUE",
    ],
)
def test_each_form_of_import_is_followed(sources, statement):
    assert TARGET in sources(statement)


@pytest.mark.parametrize(
    "statement", ["from solvers.b import other", "# import solvers.b.target", "import numpy"]
)
def test_what_is_not_imported_is_left_out(sources, statement):
    assert TARGET not in sources(statement, numpy=TARGET)


def test_imports_are_followed_through_packages_and_cycles(sources):
    chain = {
        "data_gen/__init__": "from . import middle",
        "data_gen/middle": "from solvers.a import start\nfrom ltlkit.last import VALUE",
        "ltlkit/last": "import data_gen\nfrom solvers.b.target import VALUE",
    }
    start = "from data_gen import VALUE"
    assert sources(start, **chain) == [start, *chain.values(), TARGET]
