import inspect
from importlib import import_module

import typer

import ltlkit
from ltlkit.cli import app
from tests.conftest import ROOT


def test_it_has_a_row_for_every_command_and_public_function(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    benchmark = import_module("everything")
    commands = {case.work.split()[0] for case in benchmark.COMMANDS.values()}
    assert commands == set(typer.main.get_command(app).commands)
    functions = {name for name in ltlkit.__all__ if inspect.isfunction(getattr(ltlkit, name))}
    assert functions <= set(benchmark.FUNCTIONS)
