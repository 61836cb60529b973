import pytest

from solvers.backends.worker import Worker
from solvers.support.errors import ToolError


@pytest.mark.parametrize(
    ("file", "source", "place"),
    [
        ("spot/__init__.py", "", "spot"),
        ("spot/__init__.py", "import a_missing_driver", "spot"),
        ("spot.py", "", "spot.py"),
        ("pysat/__init__.py", "", "pysat"),
    ],
)
def test_a_users_package_with_a_librarys_name_is_named(tmp_path, monkeypatch, file, source, place):
    message = failure(tmp_path, monkeypatch, file, source)
    assert f"{tmp_path / place} is unrelated code" in message and "PyPI" not in message


def test_only_an_installed_package_is_put_down_to_pypi(tmp_path, monkeypatch):
    (tmp_path / "spot-1.0.dist-info").mkdir()
    assert "PyPI's 'spot'" in failure(tmp_path, monkeypatch, "spot/__init__.py", "")


def failure(folder, monkeypatch, file, source):
    (folder / file).parent.mkdir(exist_ok=True)
    (folder / file).write_text(source)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    backend, worker = f"solvers.backends.{file.split('/')[0].removesuffix('.py')}_backend", Worker()
    with pytest.raises(ToolError) as raised:
        worker.call(backend, "solve", seconds=60)
    worker.close()
    return str(raised.value)
