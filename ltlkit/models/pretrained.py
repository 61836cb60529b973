"""Interchangeable token embeddings (arXiv 2410.17161) for a Hugging Face causal language model.

A pretrained model has no spare width, so a row is the sum of its two parts. The model gets no new
parameter: its own rows hold the shared part plus the draw of evaluation mode, whose mean is zero.
So the shared part is the mean of those rows, and whatever saves, loads, copies, resizes or casts
the model sees an ordinary one. Hooks swap in another draw while it trains, and pass the same
gradient to each of the rows, so that only their mean learns.
"""

import copy
import threading
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import Any, SupportsIndex, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlkit.config.settings import RandomMethod
from ltlkit.models.transformer.embedding import draw_vectors
from solvers.support.errors import ArgumentError, InputError, require_type

Model = TypeVar("Model", bound=nn.Module)
_Hook = TypeVar("_Hook")

# The attributes that we add to a model, to a hooked layer, and to a cache of keys and values.
_TOKENS, _HOOK, _DRAW = "_ltlkit_tokens", "_ltlkit_hook", "_ltlkit_draw"
_uncompiled: Callable[[_Hook], _Hook] = torch.compiler.disable


def make_interchangeable(model: Model, token_ids: Iterable[SupportsIndex]) -> Model:
    """Give some tokens of a Hugging Face causal model one shared learned part and a random part.

    The model is changed in place, in its input and output alike, and returned. The shared part
    starts as the mean of the tokens' rows. In training mode each forward pass draws new random
    parts, and evaluation mode has one fixed draw. A saved model holds that draw and loads without
    ltlkit. To train it further, call this again with the same ids, which keeps what was learned.
    """
    network = _causal_model(model)
    ids = _sorted_ids(token_ids, network)
    tokens = getattr(network, _TOKENS, None)
    if tokens and tokens.ids != ids:
        raise InputError("other tokens of this model are interchangeable; give all in one call")
    _require_adapter_covers(network, ids)
    width = network.get_input_embeddings().weight.shape[1]
    vertices = draw_vectors(RandomMethod.HYPERCUBE, len(ids), width, seed=0).float()
    for layer in _layers(network):
        _write_rows(layer, ids, vertices - vertices.mean(0))
    if not tokens:
        setattr(network, _TOKENS, _Tokens(network, ids))
    _train_with_adapter(network)
    _watch_for_adapters()
    return model


def _layers(network: Any) -> tuple[Any, Any]:
    return network.get_input_embeddings(), network.get_output_embeddings()


def _name_of(layer: nn.Module, network: nn.Module) -> str:
    return str(next(name for name, module in network.named_modules() if module is layer))


def _causal_model(model: Any) -> Any:
    """Take the model out of PEFT's wrapper, and check that it has rows that we can write."""
    wanted = "a Hugging Face causal language model, as AutoModelForCausalLM loads it"
    require_type(nn.Module, wanted, model=model)
    network = model.get_base_model() if hasattr(model, "get_base_model") else model
    has_head = hasattr(network, "get_output_embeddings") and network.get_output_embeddings()
    if not has_head or network.config.is_encoder_decoder:
        raise ArgumentError(f"model must be {wanted}, not {type(network).__name__}")
    if any(x.weight.is_meta or not x.weight.is_floating_point() for x in _layers(network)):
        raise InputError("the model's embedding and output layer must be loaded and not quantized")
    return network


def _sorted_ids(token_ids: Any, network: Any) -> list[int]:
    require_type(Iterable, "a list of token ids", token_ids=token_ids)
    given = token_ids.reshape(-1) if getattr(token_ids, "ndim", None) == 0 else token_ids
    ids = [token.tolist() if hasattr(token, "tolist") else token for token in given]
    size = min(len(layer.weight) for layer in _layers(network))
    if not ids:
        raise InputError("token_ids is empty")
    for token in ids:
        if isinstance(token, bool) or not isinstance(token, int):
            raise ArgumentError(f"token_ids must hold whole numbers, not {token!r}")
        if not 0 <= token < size:
            raise InputError(f"token id {token} is not in the vocabulary, which has 0..{size - 1}")
    return sorted(set(ids))


@torch.no_grad()
def _write_rows(layer: Any, ids: list[int], vectors: Tensor) -> None:
    """Replace the tokens' rows by their mean plus `vectors`, unless that was done before."""
    table = layer.weight
    if (bias := getattr(getattr(layer, "original_module", layer), "bias", None)) is not None:
        bias[ids] = bias[ids].cpu().double().mean().item()
    rows, vectors = table[ids].float(), vectors.to(table.device)
    parts = rows - rows.mean(0)
    scales = ((parts * vectors).sum(0) / vectors.square().sum(0)).nan_to_num().clamp(min=0)
    if (parts - scales * vectors).norm() < 0.1 * parts.norm():  # Rounding leaves a little.
        return
    # Each axis keeps the vocabulary's spread. On a few, GPT-2's features are huge and rows agree.
    rows = (rows.mean(0) + vectors * table.std(0)).to(table)
    if adapter := getattr(layer, "token_adapter", None):  # PEFT holds the rows that it trains.
        for name, held in adapter.trainable_tokens_delta.items():
            held[[adapter.token_indices[name].index(token) for token in ids]] = rows.to(held)
    else:
        table[ids] = rows


class _Pass(threading.local):
    """The state of the latest forward pass. `DataParallel` runs one in each thread."""

    # A draw deals the stored random parts out in a new order, and mirrors about half of the axes.
    draw: tuple[Tensor, Tensor] | None = None
    is_over = True

    def __reduce__(self) -> tuple[Any, ...]:
        return _Pass, ()


class _Tokens:
    """The interchangeable tokens of one model, and the hooks that draw their random parts.

    The hooks stay out of `torch.compile`, which cannot trace the state of a thread.
    """

    def __init__(self, network: Any, ids: list[int]) -> None:
        self.ids, self.latest = ids, _Pass()
        path = _name_of(network.get_input_embeddings(), network).rpartition(".")[0]
        body = network.get_submodule(path)
        body.register_forward_pre_hook(partial(self.begin, network), with_kwargs=True)
        body.register_forward_hook(self.end, always_call=True)

    def attach(self, network: Any) -> None:
        """Hook the embedding and the output layer, which resizing and PEFT may have replaced."""
        for layer, hook in zip(_layers(network), (self.embed, self.score), strict=True):
            if (handle := vars(layer).get(_HOOK)) and layer._forward_hooks.get(handle.id) == hook:
                continue
            for module in layer.modules():
                if handle := vars(module).pop(_HOOK, None):
                    handle.remove()
                if getattr(module, "padding_idx", None) in self.ids:
                    module.padding_idx = None  # Its row would get no gradient.
            setattr(layer.train(network.training), _HOOK, layer.register_forward_hook(hook))

    @_uncompiled
    def begin(self, network: Any, body: nn.Module, args: Any, keywords: dict[str, Any]) -> None:
        """Go on with the draw that a cache was filled with, as `generate` needs."""
        if self.ids[-1] >= network.config.get_text_config().vocab_size:
            raise InputError(f"resizing removed the interchangeable token {self.ids[-1]}")
        self.attach(network)
        for value in (*args, *keywords.values()):
            if hasattr(value, _DRAW):
                self.latest.draw, self.latest.is_over = getattr(value, _DRAW), False

    @_uncompiled
    def end(self, body: nn.Module, args: Any, output: Any) -> None:
        """Let the next lookup draw anew. It may precede its pass, to make `inputs_embeds`."""
        from transformers import Cache

        self.latest.is_over = True
        for value in output.values() if isinstance(output, Mapping) else output or ():
            if isinstance(value, Cache):
                setattr(value, _DRAW, self.latest.draw if body.training else None)

    @_uncompiled
    def embed(self, layer: Any, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        if not layer.training and not torch.is_grad_enabled():
            return output
        if layer.training and self.latest.is_over:
            signs = torch.randint(2, output.shape[-1:]) * 2 - 1
            self.latest.draw, self.latest.is_over = (torch.randperm(len(self.ids)), signs), False
        ids, text = torch.tensor(self.ids, device=output.device), inputs[0].to(output.device)
        rows = layer.forward(ids)  # Some models scale what they look up.
        rows = _chosen(layer, rows, rows.mean(0) + self.random_parts(layer, rows))
        places = torch.searchsorted(ids, text.contiguous()).clamp(max=len(ids) - 1)
        return torch.where((ids[places] == text)[..., None], rows[places], output)

    @_uncompiled
    def score(self, layer: Any, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        if layer.training or torch.is_grad_enabled():
            logits, parts = output[..., self.ids], self.random_parts(layer, layer.weight[self.ids])
            drawn = logits.mean(-1, keepdim=True) + functional.linear(inputs[0].to(parts), parts)
            output[..., self.ids] = _chosen(layer, logits, drawn)
        return output

    def random_parts(self, layer: nn.Module, rows: Tensor) -> Tensor:
        parts = (rows - rows.mean(0)).detach().to(rows)
        if not layer.training or self.latest.draw is None:
            return parts
        order, signs = self.latest.draw
        return parts[order] * signs.to(parts)


def _chosen(layer: nn.Module, stored: Tensor, drawn: Tensor) -> Tensor:
    """Keep the stored values to the last bit in evaluation mode, but share the gradient in both."""
    return (drawn if layer.training else stored.detach() + (drawn - drawn.detach())).to(stored)


def _require_adapter_covers(network: Any, ids: list[int]) -> None:
    for layer in _layers(network):
        adapter = getattr(layer, "token_adapter", None)
        if adapter and any(set(ids) - set(held) for held in adapter.token_indices.values()):
            raise InputError("trainable_token_indices must include every interchangeable token")


def _train_with_adapter(network: Any) -> None:
    """Have a LoRA adapter train and save the tokens' rows, since PEFT freezes the model's own."""
    tokens = getattr(network, _TOKENS)
    for name, config in list(getattr(network, "peft_config", {}).items()):
        bare = [layer for layer in _layers(network) if not list(layer.children())]
        if network.config.tie_word_embeddings:  # PEFT ties the output layer's rows by itself.
            bare = bare[:1] if len(bare) == 2 else []
        if bare and not config.inference_mode and not getattr(config, "trainable_token_indices", 1):
            from peft.utils.other import set_additional_trainable_modules

            config = network.peft_config[name] = copy.copy(config)  # The user may use it again.
            config.trainable_token_indices = {_name_of(x, network): tokens.ids for x in bare}
            rows_only = copy.copy(config)
            rows_only.modules_to_save = rows_only.modules_to_tie = None
            set_additional_trainable_modules(network, rows_only, network.config.to_dict(), name)
    tokens.attach(network)


@cache
def _watch_for_adapters() -> None:
    """Notice a later `get_peft_model`. PEFT has no hook for that, but torch has a general one."""

    def notice(parent: nn.Module, name: str, child: nn.Module | None) -> None:
        network = child._modules.get("model") if name == "base_model" and child else None
        if tokens := getattr(network, _TOKENS, None):
            _require_adapter_covers(network, tokens.ids)
            _train_with_adapter(network)

    nn.modules.module.register_module_module_registration_hook(notice)
