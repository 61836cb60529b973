import pytest

from ltlkit.config.settings import TrainSettings
from ltlkit.models.looped.network import LoopedNetwork
from ltlkit.training.optimizers import learning_rate, make_optimizers
from solvers.support.options import SettingError


@pytest.mark.parametrize(
    ("given", "shares"),
    [
        ({}, {0: 0.01, 10: 0.5, 20: 1, 300: 1, 650: 0.5, 999: 0.01}),
        ({"warm_up_steps": 200}, {0: 0.005, 99: 0.5, 199: 1, 650: 0.5}),
        ({"warm_up_steps": 0}, {0: 1}),
        ({"schedule": "cosine"}, {10: 0.5, 20: 1, 510: 0.5}),
        ({"schedule": "cosine", "warm_up_steps": 100}, {49: 0.5, 100: 1, 400: 0.75, 700: 0.25}),
        ({"schedule": "cosine", "warm_up_steps": 1000}, {499: 0.5, 999: 1}),
    ],
)
def test_the_learning_rate_follows_its_schedule(given, shares):
    settings = TrainSettings(steps=1000, learning_rate=2, **given)
    found = {step: learning_rate(settings, step, step / 1000) / 2 for step in shares}
    assert found == pytest.approx(shares)


def test_a_time_budget_warms_up_by_steps_and_falls_by_the_clock():
    settings = TrainSettings(minutes=1, learning_rate=1, warm_up_steps=10, schedule="cosine")
    assert learning_rate(settings, 4, 0.001) == pytest.approx(0.5)
    assert learning_rate(settings, 5000, 2 / 3) == pytest.approx(0.25)


@pytest.mark.parametrize(("given", "beta2"), [({}, 0.98), ({"beta2": 0.95}, 0.95)])
def test_adamw_gets_the_second_beta(given, beta2):
    settings = TrainSettings(optimizer="adamw", **given)
    optimizers = make_optimizers(LoopedNetwork(settings), settings, bf16=False)
    assert [each.defaults["betas"] for each in optimizers] == 2 * [(0.9, beta2)]


def test_a_beta_of_one_is_refused():
    with pytest.raises(SettingError, match="beta2 must be less than 1"):
        TrainSettings(beta2=1)
