import pytest

import ltlkit as api


@pytest.fixture
def check(tmp_path):
    """Check formulas, or the text of a file that is `named`, on the text of a log."""

    def checked(formulas, text, named=None, **options):
        (tmp_path / "run.csv").write_bytes(text.encode())
        if named:
            (tmp_path / named).write_text(formulas)
        formulas = tmp_path / named if named else formulas
        return api.verify_log(formulas, tmp_path / "run.csv", **options)

    return checked
