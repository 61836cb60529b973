from tests.conftest import run_checks


def test_captured_steps_on_a_pretend_device(tmp_path):
    run_checks("tests.ltlkit.training.pretend_steps", tmp_path)
