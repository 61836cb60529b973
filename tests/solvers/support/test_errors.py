import copy
import pickle
from pathlib import Path

import pytest

from data_gen.pipeline.audit import AuditFailure
from solvers.support.errors import ArgumentError, InputError, LtlkitError, ToolError
from solvers.support.options import SettingError

ERRORS = [
    LtlkitError("plain"),
    InputError("cause", Path("f.txt"), 3, 4),
    SettingError("count", "must be at least 1"),
    ArgumentError("beam must be a number"),
    ToolError("no Spot"),
    AuditFailure("they disagree"),
]


@pytest.mark.parametrize("error", ERRORS)
def test_an_error_survives_pickling(error):
    for twin in (pickle.loads(pickle.dumps(error)), copy.deepcopy(error)):
        assert (type(twin), str(twin), vars(twin)) == (type(error), str(error), vars(error))
