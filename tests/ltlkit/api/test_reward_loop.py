import doctest
import runpy

from tests.conftest import ROOT


def test_the_example_learns_from_the_reward_alone():
    result = runpy.run_path(str(ROOT / "examples/reward_loop.py"))["main"](steps=40, count=2000)
    assert result.correct > max(result.baselines.values()) + 0.05


def test_the_examples_of_the_guide_run(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    page = str(ROOT / "docs/guides/score-and-reward.md")
    failed, attempted = doctest.testfile(page, module_relative=False)
    assert attempted and not failed
