"""This module computes a language model's next-token logits without reading any text twice.

`PaddedBatch` works with every model. `PrefixTree` gives the same logits for the common decoders,
and also shares the work between different prompts that start alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor

# These architectures take order only from `position_ids`, and obey a mask of any shape.
TREE_ARCHITECTURES = ("gpt2", "llama", "qwen2", "qwen3", "smollm3")
_TOKENS_AT_ONCE = 1024
_TREE_BYTES = 2 << 30  # A larger tree starts afresh, unless much of it is in use.


class Dialogue(NamedTuple):
    """A dialogue holds the token ids of a prompt, and of the reply so far."""

    prompt: tuple[int, ...]
    reply: tuple[int, ...] = ()


class PaddedBatch:
    """The key-value cache has a row for each dialogue of the last call, padded on the left."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._rows: dict[Dialogue, int] = {}
        self._cache: Any = None
        self._inputs: dict[str, Tensor] = {}

    def logits(self, dialogues: Sequence[Dialogue]) -> Tensor:
        """Return the logits of each dialogue's next token. The replies must be equally long."""
        if dialogues[0].reply:
            ids = self._continue(dialogues)
        else:
            ids = self._start([dialogue.prompt for dialogue in dialogues])
        mask = self._inputs["mask"]
        if self._model.config.is_encoder_decoder:
            inputs = {"decoder_input_ids": ids, "encoder_outputs": (self._inputs["memory"],)}
        else:
            positions = (mask.cumsum(dim=1) - 1).clamp(min=0)[:, -ids.shape[1] :]
            inputs = {"input_ids": ids, "position_ids": positions, "logits_to_keep": 1}
        out = self._model(**inputs, attention_mask=mask, cache=self._cache, use_cache=True)
        self._cache = out.cache
        self._rows = {dialogue: row for row, dialogue in enumerate(dialogues)}
        logits: Tensor = out.logits[:, -1].float()
        return logits

    def _start(self, prompts: list[tuple[int, ...]]) -> Tensor:
        longest = max(map(len, prompts))
        padded = [(-1,) * (longest - len(prompt)) + prompt for prompt in prompts]
        ids = torch.tensor(padded, device=self._model.device)
        ids, mask = ids.clamp(min=0), (ids >= 0).long()
        self._cache, self._inputs = None, {"mask": mask}
        if not self._model.config.is_encoder_decoder:
            return ids
        encoded = self._model.get_encoder()(input_ids=ids, attention_mask=mask)
        self._inputs["memory"] = encoded.last_hidden_state
        return ids.new_full((len(ids), 1), self._model.config.decoder_start_token_id)

    def _continue(self, dialogues: Sequence[Dialogue]) -> Tensor:
        before = [Dialogue(prompt, reply[:-1]) for prompt, reply in dialogues]
        if not self._rows.keys() >= set(before):
            self.logits(list(dict.fromkeys(before)))
        rows = torch.tensor([self._rows[each] for each in before], device=self._model.device)
        self._cache.reorder_cache(rows)
        self._inputs = {name: tensor[rows] for name, tensor in self._inputs.items()}
        if not self._model.config.is_encoder_decoder:
            self._inputs["mask"] = torch.nn.functional.pad(self._inputs["mask"], (0, 1), value=1)
        return rows.new_tensor([dialogue.reply[-1:] for dialogue in dialogues])


@dataclass(eq=False)
class _Node:
    token: int
    position: int
    children: dict[int, "_Node"] = field(default_factory=dict)
    cached: Tensor | None = None  # (layers, key or value, heads, head width)


class PrefixTree:
    """The key-value cache is a trie of all the text so far, as in SGLang (arXiv 2312.07104).

    The new tokens of a call run as one sequence, in which each attends only to its ancestors. This
    is the tree attention of SpecInfer (arXiv 2305.09781).
    """

    def __init__(self, model: Any) -> None:
        self._model = model
        self._root, self._bytes = _Node(-1, -1), 0

    @staticmethod
    def suits(config: Any) -> bool:
        """Tell whether a model with this configuration can use the tree."""
        has_window = getattr(config, "sliding_window", None)
        return config.model_type in TREE_ARCHITECTURES and not has_window

    def logits(self, dialogues: Sequence[Dialogue]) -> Tensor:
        """Return the logits of each dialogue's next token."""
        paths = [self._path(prompt + reply) for prompt, reply in dialogues]
        ends = {path[-1] for path in paths}  # These run again if need be, as logits are not kept.
        nodes = dict.fromkeys(node for path in paths for node in path)
        old = [node for node in nodes if node.cached is not None and node not in ends]
        new = [node for node in nodes if node.cached is None or node in ends]
        in_use = sum(node.cached.nbytes for node in old if node.cached is not None)
        if self._bytes > max(_TREE_BYTES, 2 * in_use):
            self._root, self._bytes = _Node(-1, -1), 0
            return self.logits(dialogues)
        if len(new) > _TOKENS_AT_ONCE and (half := len(dialogues) // 2):
            return torch.cat([self.logits(dialogues[:half]), self.logits(dialogues[half:])])
        return self._run(paths, old, new)

    def _run(self, paths: list[list[_Node]], old: list[_Node], new: list[_Node]) -> Tensor:
        columns = {node: column for column, node in enumerate(old + new)}
        is_visible = torch.zeros(len(new), len(columns), dtype=torch.bool)
        for path in paths:
            own = torch.tensor([columns[node] for node in path])
            is_visible[own[own >= len(old), None] - len(old), own] = True
        positions = torch.tensor([node.position for node in columns])
        is_visible &= positions <= positions[len(old) :, None]
        mask = torch.where(is_visible, 0.0, -torch.inf).to(self._model.dtype)
        inputs = {
            "input_ids": torch.tensor([[node.token for node in new]]),
            "position_ids": positions[None, len(old) :],
            "attention_mask": mask[None, None],
            "logits_to_keep": torch.tensor([columns[path[-1]] - len(old) for path in paths]),
        }
        inputs = {name: tensor.to(self._model.device) for name, tensor in inputs.items()}
        out = self._model(**inputs, cache=self._cache_of(old), use_cache=True)
        layers = [
            torch.stack([layer.keys[0, :, len(old) :], layer.values[0, :, len(old) :]])
            for layer in out.cache.layers
        ]
        for node, cached in zip(new, torch.stack(layers).unbind(dim=3), strict=True):
            node.cached = cached
            self._bytes += cached.nbytes
        logits: Tensor = out.logits[0].float()
        return logits

    def _path(self, tokens: Sequence[int]) -> list[_Node]:
        path, node = [], self._root
        for position, token in enumerate(tokens):
            if token not in node.children:
                node.children[token] = _Node(token, position)
            path.append(node := node.children[token])
        return path

    @staticmethod
    def _cache_of(nodes: list[_Node]) -> Any:
        from transformers import DynamicCache

        cache = DynamicCache()
        if stored := [node.cached for node in nodes if node.cached is not None]:
            for layer, (keys, values) in enumerate(torch.stack(stored).permute(1, 2, 3, 0, 4)):
                cache.update(keys[None], values[None], layer)
        return cache
