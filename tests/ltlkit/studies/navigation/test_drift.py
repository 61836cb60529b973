import pytest
import torch

from tests.language_models import WORDS, save_with_tokenizer, tiny_network


@pytest.fixture
def saved(tmp_path):
    """Saves one random model under a name, after `edit` has changed its output rows."""

    def save(name, edit=lambda rows: rows, words=WORDS, layer_scale=1):
        network = tiny_network("llama", vocabulary=43, tie_word_embeddings=False)
        head = network.get_output_embeddings().weight
        head.data = edit(head.data)
        for weight in network.model.layers.parameters():
            weight.data *= layer_scale
        return f"hf:{save_with_tokenizer(network, words, tmp_path / name)}"

    return save


def compared(ltlkit, first, second):
    (report,) = ltlkit("inspect", first, second, "--json").records
    return report


def test_the_change_of_the_rows_is_kept_apart_from_that_of_the_layers(ltlkit, saved):
    report = compared(ltlkit, saved("base"), saved("tuned", lambda x: 1.1 * x, layer_scale=1.5))
    assert report["change"] == pytest.approx({"rows": 0.1, "layers": 0.5})
    assert (report["cosine"]["lowest"], report["neighbours"]["kept"]) == pytest.approx((1, 1))


def test_rows_are_paired_by_token_and_the_one_that_moved_is_named(ltlkit, saved):
    def reversed_words(rows):
        rows[10] *= -1
        return torch.cat([rows[:3], rows[3:].flip(0)])

    report = compared(ltlkit, saved("base"), saved("tuned", reversed_words, WORDS[::-1]))
    assert report["moved_most"][0] == "w7"
    assert report["cosine"]["lowest"] < -0.9 and report["cosine"]["mean"] > 0.9


def test_a_rotation_keeps_the_neighbours_and_unrelated_rows_keep_few(ltlkit, saved):
    base, turned = saved("base"), saved("turned", lambda rows: rows.roll(1, dims=1))
    report = compared(ltlkit, base, turned)
    assert report["neighbours"]["kept"] == 1 and abs(report["cosine"]["mean"]) < 0.2
    near = compared(ltlkit, base, saved("unrelated", torch.randn_like))["neighbours"]
    assert near["kept"] == pytest.approx(near["chance"], abs=0.1)


def test_runs_are_compared_on_their_learned_rows(ltlkit):
    report = compared(ltlkit, "prop-transformer", "prop-transformer")
    assert report["change"] == {"rows": 0, "layers": 0}
    assert report["tokens"] < 20  # The symbols' rows are partly random, and so are left out.
    assert "nearest neighbours" in ltlkit("inspect", "prop-transformer", "ltl-transformer").out


def test_what_cannot_be_compared_is_refused(ltlkit, saved):
    assert "too few" in ltlkit("inspect", saved("base"), "prop-transformer").err
    assert "has no row" in ltlkit("inspect", "prop-transformer", "prop").err
    assert "one model" in ltlkit("inspect", "prop", "prop", "--clusters", 2).err
