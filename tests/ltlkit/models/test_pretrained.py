import copy
import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from ltlkit import LtlkitError, make_interchangeable
from tests.language_models import tiny_network

transformers = pytest.importorskip("transformers")

IDS = [45, 0, 17, 8, 30]  # 0 is also the padding, and 45 is the last id.
OTHERS = [token for token in range(46) if token not in IDS]
TEXT = torch.tensor([[3, 17, 5, 8, 17, 6], [8, 4, 45, 9, 2, 45]])  # It lacks 0 and 30.
PLAIN_TEXT = torch.tensor([[3, 4, 5, 9, 2, 44]])


@pytest.fixture(params=["gpt2-tied", "gpt2-untied", "llama-tied", "llama-untied"])
def base(request):
    architecture, tying = request.param.split("-")
    dropouts = ("attn_pdrop", "embd_pdrop", "resid_pdrop") if architecture == "gpt2" else ()
    settings = dict.fromkeys(dropouts, 0.0)
    return tiny_network(architecture, tie_word_embeddings=tying == "tied", **settings)


@pytest.fixture
def model(base):
    return make_interchangeable(copy.deepcopy(base), IDS)


@pytest.fixture
def peft():
    return pytest.importorskip("peft")


def logits(model, text=TEXT, seed=None):
    if seed is not None:
        torch.manual_seed(seed)
    with torch.no_grad():
        return model(text).logits


def rows(model):
    layers = model.get_input_embeddings(), model.get_output_embeddings()
    return torch.stack([layer.weight[IDS].detach() for layer in layers])


def fit(model):
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(2):
        model(TEXT, labels=TEXT).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return model.eval()


def assert_only_the_shared_part_moved(before, after):
    change = after - before
    assert (change.abs().amax((1, 2)) > 1e-3).all()
    assert_close(change, change[:, :1].expand_as(change), atol=1e-4, rtol=0)


def assert_redraws_input_and_output_alike(model):
    """Recover the rows of a pass from its lookups and logits, and compare them with the stored."""
    embedding, head = model.train().get_input_embeddings(), model.get_output_embeddings()
    stored, draws = rows(model), []
    for _ in range(2):
        with torch.no_grad():
            looked_up = embedding(torch.tensor([IDS]))
            model(inputs_embeds=looked_up)
            scored = (head(torch.eye(16)) - head(torch.zeros(16)))[:, IDS].T
        drawn = torch.stack([looked_up[0], scored])
        assert_close(drawn.mean(1), stored.mean(1))
        parts = (drawn - drawn.mean(1, keepdim=True)).round(decimals=4).sign()
        assert torch.equal(parts[0], parts[1]) and len(parts[0].unique(dim=0)) == len(IDS)
        draws.append(parts)
    assert not torch.equal(*draws)
    model.eval()


def test_the_shared_part_starts_as_the_mean_and_nothing_is_added_to_the_model(base, model):
    assert_close(rows(model).mean(1), rows(base).mean(1))
    assert list(model.state_dict()) == list(base.state_dict())
    assert make_interchangeable(base, IDS) is base and not base.training
    embedding = model.get_input_embeddings()
    assert torch.equal(embedding(TEXT), embedding.weight[TEXT])
    assert_redraws_input_and_output_alike(model)


@pytest.mark.parametrize("training", [False, True])
def test_other_tokens_keep_their_logits_to_the_last_bit(base, model, training):
    found = model.train(training)(PLAIN_TEXT).logits
    assert torch.equal(found[..., OTHERS], base.train(training)(PLAIN_TEXT).logits[..., OTHERS])


def test_each_training_pass_is_an_ordinary_model_with_rows_of_its_own(base, model):
    first, second = logits(model.train(), seed=1), logits(model)
    assert not torch.allclose(first, second) and torch.equal(first, logits(model, seed=1))
    drawn = model.get_output_embeddings()(torch.eye(16)).T.detach()
    torch.manual_seed(1)
    base.get_input_embeddings().weight.data = model.get_input_embeddings()(torch.arange(46)).data
    base.get_output_embeddings().weight.data = drawn
    assert_close(logits(base), first, atol=1e-3, rtol=0)


def test_evaluation_has_one_draw_whatever_came_before(base, model):
    before, state = logits(model), torch.get_rng_state()
    assert torch.equal(model(TEXT).logits, before) and torch.equal(state, torch.get_rng_state())
    logits(model.train())
    assert torch.equal(logits(model.eval()), before)
    assert torch.equal(logits(make_interchangeable(base.train(), IDS).eval()), before)


@pytest.mark.parametrize("training", [False, True])
def test_tokens_that_training_never_saw_learn_as_much_as_the_others(model, training):
    before = rows(model)
    assert_only_the_shared_part_moved(before, rows(fit(model.train(training))))


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_and_a_late_backward_pass_keep_the_gradients(model, reentrant):
    other = copy.deepcopy(model).train()
    other.gradient_checkpointing_enable({"use_reentrant": reentrant})
    torch.manual_seed(1)
    sum(other(TEXT, labels=TEXT).loss for _ in range(2)).backward()
    torch.manual_seed(1)
    for _ in range(2):
        model.train()(TEXT, labels=TEXT).loss.backward()
    assert_close(*([p.grad for p in m.parameters()] for m in (model, other)), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("training", [False, True])
def test_embeddings_may_be_given_in_place_of_ids(model, training):
    expected = logits(model.train(training), seed=1)
    torch.manual_seed(1)
    halves = [model.get_input_embeddings()(half) for half in TEXT.chunk(2, 1)]
    assert torch.equal(model(inputs_embeds=torch.cat(halves, 1)).logits, expected)


def test_a_pass_in_another_thread_leaves_the_draw_alone(model):
    expected = logits(model.train(), seed=1)
    torch.manual_seed(1)
    features = model.base_model(TEXT).last_hidden_state
    with ThreadPoolExecutor() as pool:
        pool.submit(logits, model).result()
    assert torch.equal(model.get_output_embeddings()(features), expected)


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("beams", [1, 3])
def test_generation_keeps_one_draw(model, training, beams):
    torch.manual_seed(1)
    wanted = {"output_logits": True, "return_dict_in_generate": True, "eos_token_id": None}
    made = model.train(training).generate(TEXT[:1], max_new_tokens=5, num_beams=beams, **wanted)
    sources = made.beam_indices[0] if beams > 1 else [0] * 5
    steps = torch.stack([step[beam] for step, beam in zip(made.logits, sources, strict=True)])
    assert_close(steps, logits(model, made.sequences, seed=1)[0, 5:-1], atol=1e-3, rtol=0)


def test_a_saved_model_loads_without_ltlkit_and_can_be_trained_further(model, tmp_path):
    fit(model.train()).save_pretrained(tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}
    loaded = transformers.AutoModelForCausalLM.from_pretrained(tmp_path)
    assert torch.equal(logits(loaded), logits(model))
    make_interchangeable(loaded, sorted(IDS))
    assert torch.equal(logits(loaded), logits(model))
    for either in (model, loaded):
        torch.manual_seed(1)
        fit(either.train())
    assert_close(logits(loaded), logits(model))


def test_copies_and_states_are_independent_of_the_original(base, model):
    before, twin = logits(model), copy.deepcopy(model)
    trained = logits(fit(twin.train()))
    assert torch.equal(logits(model), before) and not torch.allclose(trained, before)
    assert_redraws_input_and_output_alike(twin)
    torch.save(twin.train().state_dict(), file := io.BytesIO())
    for target in (model, base):
        target.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
        assert torch.equal(logits(target), trained)


def test_bfloat16_works_before_and_after_the_call_and_with_autocast(base, model):
    before = rows(model)
    with torch.autocast("cpu", torch.bfloat16):
        assert_only_the_shared_part_moved(before, rows(fit(model.train())))
    for cast in (model.to(torch.bfloat16), make_interchangeable(base.to(torch.bfloat16), IDS)):
        trained = logits(fit(cast.train()))
        assert trained.dtype == torch.bfloat16 and trained.isfinite().all()
        assert torch.equal(logits(make_interchangeable(cast, IDS)), trained)


def test_the_vocabulary_can_grow_but_not_lose_an_interchangeable_token(model):
    before, stored = logits(model), rows(model)
    model.resize_token_embeddings(50, mean_resizing=False)
    assert logits(model).shape[-1] == 50
    assert_close(logits(model)[..., :46], before)
    assert_redraws_input_and_output_alike(model)
    assert_only_the_shared_part_moved(stored, rows(fit(model.train())))
    model.resize_token_embeddings(40)
    with pytest.raises(LtlkitError, match="resizing removed the interchangeable token 45"):
        logits(model, PLAIN_TEXT[:, :2])


def test_new_tokens_whose_rows_are_equal_are_told_apart(base):
    base.resize_token_embeddings(49)
    table = make_interchangeable(base, range(46, 49)).get_input_embeddings().weight
    assert torch.pdist(table[46:]).min() > 1


def test_the_bias_of_the_output_layer_is_shared_too(base):
    bias = base.get_output_embeddings().bias = torch.nn.Parameter(torch.arange(46.0))
    make_interchangeable(base, IDS)
    assert bias[IDS].tolist() == [20] * 5 and bias[OTHERS].tolist() == OTHERS
    assert_redraws_input_and_output_alike(base)
    fit(base.train())
    assert bias[0] != 20 and bias[IDS].std() < 1e-5


def test_a_model_that_scales_its_embeddings_scales_both_parts():
    model = make_interchangeable(tiny_network("gemma"), IDS)
    stored = model.get_input_embeddings()(torch.tensor(IDS))
    drawn = model.train().get_input_embeddings()(torch.tensor(IDS))
    assert_close((drawn.mean(0), drawn.std(0)), (stored.mean(0), stored.std(0)))


def test_a_compiled_model_draws_as_it_did_before():
    model = make_interchangeable(tiny_network("llama"), IDS).train()
    compiled = torch.compile(model, backend="eager")
    assert all(torch.equal(logits(compiled, seed=s), logits(model, seed=s)) for s in (1, 2))


def with_lora(peft, model, **settings):
    gpt2 = model.config.model_type == "gpt2"
    settings = {"target_modules": ["c_attn" if gpt2 else "q_proj"], **settings}
    config = peft.LoraConfig(task_type="CAUSAL_LM", r=2, fan_in_fan_out=gpt2, **settings)
    return peft.get_peft_model(model, config)


@pytest.mark.parametrize("lora_first", [False, True])
@pytest.mark.parametrize("own", [None, "trainable_token_indices", "modules_to_save"])
def test_lora_trains_and_saves_the_shared_part(peft, base, model, lora_first, own, tmp_path):
    names = ["wte" if base.config.model_type == "gpt2" else "embed_tokens", "lm_head"]
    choices = {"trainable_token_indices": {name: [7, *IDS] for name in names}}
    settings = {own: choices.get(own, names)} if own else {}
    if own and base.config.tie_word_embeddings:
        settings["ensure_weight_tying"] = True
    before = rows(model)
    tuned = with_lora(peft, copy.deepcopy(base) if lora_first else model, **settings)
    if lora_first:
        assert make_interchangeable(tuned, IDS) is tuned
    assert_only_the_shared_part_moved(before, rows(fit(tuned.train())))
    assert_redraws_input_and_output_alike(tuned)
    expected = logits(tuned)
    tuned.save_pretrained(tmp_path)
    for start in (copy.deepcopy(base), make_interchangeable(base, IDS)):
        loaded = peft.PeftModel.from_pretrained(start, tmp_path)
        assert torch.equal(logits(loaded), expected)
        assert torch.equal(logits(make_interchangeable(loaded, IDS)), expected)
    merged = tuned.merge_and_unload()
    assert_close(logits(merged), expected, atol=1e-3, rtol=0)
    assert_redraws_input_and_output_alike(merged)


def test_an_adapter_from_elsewhere_can_be_used_or_trained_further(peft, base, model, tmp_path):
    tuned = fit(with_lora(peft, copy.deepcopy(base)).train())
    tuned.save_pretrained(tmp_path)
    before, loaded = rows(model), peft.PeftModel.from_pretrained(model, tmp_path)
    assert torch.equal(*(logits(m, PLAIN_TEXT)[..., OTHERS] for m in (tuned, loaded)))
    loaded = make_interchangeable(
        peft.PeftModel.from_pretrained(base, tmp_path, is_trainable=True), IDS
    )
    assert_only_the_shared_part_moved(before, rows(fit(loaded.train())))


def test_an_adapter_that_trains_only_some_of_the_tokens_is_refused(peft, base, model):
    with pytest.raises(LtlkitError, match="must include every interchangeable token"):
        with_lora(peft, model, trainable_token_indices=IDS[:2])
    with pytest.raises(LtlkitError, match="must include every interchangeable token"):
        make_interchangeable(with_lora(peft, base, trainable_token_indices=IDS[:2]), IDS)


@pytest.mark.parametrize("lora", [False, True])
def test_a_resumed_trainer_ends_where_an_unbroken_one_does(peft, model, lora, tmp_path):
    def trained(resume):
        network = with_lora(peft, copy.deepcopy(model)) if lora else copy.deepcopy(model)
        quiet = {"report_to": [], "disable_tqdm": True, "use_cpu": True}
        settings = transformers.TrainingArguments(
            tmp_path, max_steps=4, save_steps=2, learning_rate=0.01, **quiet
        )
        data = [{"input_ids": text, "labels": text} for text in TEXT]
        transformers.Trainer(network, settings, train_dataset=data).train(resume)
        return network.eval()

    unbroken, resumed = trained(None), trained(str(tmp_path / "checkpoint-2"))
    assert_only_the_shared_part_moved(rows(model), rows(unbroken))
    assert_close(logits(resumed), logits(unbroken))


def test_ids_may_come_in_any_form_and_again(base, model):
    forms = np.array(IDS), torch.tensor(IDS), list(torch.tensor(IDS)), set(IDS), iter(IDS), IDS * 2
    for ids in forms:
        assert torch.equal(rows(make_interchangeable(copy.deepcopy(base), ids)), rows(model))
    before = logits(model.train(), seed=1)
    assert torch.equal(logits(make_interchangeable(model, IDS), seed=1), before)
    with pytest.raises(LtlkitError, match="give all in one call"):
        make_interchangeable(model, [3, 4])


def test_a_single_token_keeps_its_row(base):
    before = logits(base)
    assert_close(logits(make_interchangeable(base, [17]).train()), before)


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ([], "is empty"),
        ([3, 46], r"46 is not in the vocabulary, which has 0\.\.45"),
        ([-1, 3], "-1 is not in the vocabulary"),
        (3, "must be a list of token ids, not int 3"),
        (None, "not None"),
        (["Mary"], "whole numbers, not 'Mary'"),
        ([1.0, 2.0], "whole numbers, not 1.0"),
        ([[1], [2]], r"whole numbers, not \[1\]"),
        (torch.tensor([True, False]), "whole numbers, not True"),
    ],
)
def test_bad_ids_are_refused_and_change_nothing(ids, message):
    model = tiny_network("gpt2")
    before = logits(model)
    with pytest.raises(LtlkitError, match=message):
        make_interchangeable(model, ids)
    assert torch.equal(logits(model), before)


def test_other_models_are_refused():
    for other in (
        "gpt2",
        torch.nn.Linear(2, 2),
        tiny_network("gpt2").base_model,
        tiny_network("t5"),
    ):
        with pytest.raises(LtlkitError, match="must be a Hugging Face causal language model"):
            make_interchangeable(other, IDS)
    with pytest.raises(LtlkitError, match="must be loaded"):
        make_interchangeable(tiny_network("gpt2").to("meta"), IDS)
