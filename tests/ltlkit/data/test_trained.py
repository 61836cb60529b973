from copy import deepcopy
from itertools import islice

import pytest
import torch

import ltlkit
from ltlkit import LtlkitError
from solvers.syntax import infix, polish
from tests.test_stored import STORED


@pytest.mark.parametrize("name", ["ltl", "ltl-transformer"])
def test_a_shipped_model_answers_as_solve_does_and_can_be_trained_further(datasets, name):
    model, formulas = ltlkit.load_model(name), ["go & X !go & F stop", "a U (b & X c)"]
    assert isinstance(model, torch.nn.Module) and not model.training
    solved = ltlkit.solve_each(formulas, model=name, engine="model", beam=1)
    answers = [polish.parse_trace(answer) for answer in model(formulas, beam=1)]
    assert answers == [infix.parse_trace(result.answer) for result in solved]

    tuned, before = deepcopy(model), deepcopy(model.state_dict())
    optimizer = torch.optim.SGD(tuned.parameters(), lr=0.1)
    for loss in islice(tuned.losses(ltlkit.load(datasets / "ltl", "val"), batch_size=8), 2):
        loss.backward()
        optimizer.step()
    assert any(not torch.equal(before[key], value) for key, value in tuned.state_dict().items())
    assert all(torch.equal(before[key], value) for key, value in model.state_dict().items())


def test_a_run_shares_its_ids_with_the_data_and_gives_features(datasets, tmp_path):
    run = ltlkit.train(
        datasets / "prop",
        tmp_path,
        architecture="transformer",
        width=32,
        heads=2,
        steps=1,
        validation_samples=0,
    )
    model, split = ltlkit.load_model(run), ltlkit.load(datasets / "prop", "test")
    assert model.tokenizer.tokens == split.tokenizer.tokens
    features, padding = model.features(["a", "a & !z"])
    assert features.shape == (2, 4, 32) and padding.sum(1).tolist() == [3, 0]
    (features[~padding] ** 3).sum().backward()
    assert any(p.grad is not None and p.grad.any() for p in model.parameters())
    assert len(model.train()(split[:5])) == 5 and model.network.training


def test_a_decoder_has_no_features():
    with pytest.raises(LtlkitError, match="only a transformer with an encoder"):
        ltlkit.load_model(STORED / "runs/decoder").features(ltlkit.load(STORED / "data/horn")[:2])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ltlkit.load_model("no-such-model"), "no-such-model"),
        (lambda: ltlkit.load_model("prop")("a & b"), "must be a list"),
        (lambda: ltlkit.load_model("prop")(["F a"]), "temporal"),
        (lambda: ltlkit.load_model("prop").features(["a"]), "only a transformer"),
        (lambda: ltlkit.load_model("paper-prop").features(["go"]), "canonical"),
        (lambda: ltlkit.load_model("prop").losses([ltlkit.Sample("0", "{0}")]), "no sample"),
        (lambda: ltlkit.load_model("prop").losses([ltlkit.Sample("Fa", "{a}")]), "temporal"),
    ],
)
def test_bad_input_gets_a_clear_error(call, message):
    with pytest.raises(LtlkitError, match=message):
        call()
