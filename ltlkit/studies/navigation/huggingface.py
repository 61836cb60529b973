"""This module wraps a language model from Hugging Face. It needs the `pretrained` extra."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ltlkit.config.settings import Precision
from ltlkit.runtime.device import uses_bf16
from ltlkit.studies.navigation.caches import Dialogue, PaddedBatch, PrefixTree
from solvers.support.errors import InputError, ToolError

BATCH_SIZE = 128


class ReplyLimit(NamedTuple):
    """A reply ends after so many `tokens`, or as soon as the pattern `end` occurs in it."""

    tokens: int
    end: re.Pattern[str]


class LanguageModel:
    """The model is loaded from the hub or a folder, without running its code or any pickle."""

    def __init__(self, name: str, device: torch.device, precision: Precision | None = None) -> None:
        """Without a `precision`, the weights keep the type in which they are stored."""
        dtype: torch.dtype | str = "auto"
        if precision is not None:
            dtype = torch.bfloat16 if uses_bf16(device, precision, False) else torch.float32
        try:
            import transformers
        except ImportError:
            raise ToolError("transformers is not installed (pip install '.[pretrained]')") from None
        library: Any = transformers
        library.logging.set_verbosity_error()
        library.logging.disable_progress_bar()
        try:
            config = library.AutoConfig.from_pretrained(name, trust_remote_code=False)
            kind = library.AutoModelForCausalLM
            if config.is_encoder_decoder:
                kind = library.AutoModelForSeq2SeqLM
            self._tokenizer = library.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self._model = kind.from_pretrained(
                name, use_safetensors=True, dtype=dtype, trust_remote_code=False
            )
        except Exception as error:  # The library and its network client raise many kinds.
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"cannot be loaded as a language model: {cause}", name) from None
        self._model.to(device).eval()
        self.forget()

    def forget(self) -> None:
        """Free the key-value cache of the prompts so far."""
        kind = PrefixTree if PrefixTree.suits(self._model.config) else PaddedBatch
        self._cache: PrefixTree | PaddedBatch = kind(self._model)

    @property
    def output_embeddings(self) -> Tensor:
        """The matrix has a row for each token."""
        rows: Tensor = self._model.get_output_embeddings().weight.detach()
        return rows

    @property
    def layer_weights(self) -> dict[str, Tensor]:
        """These are the weights apart from the input and output embeddings, by name."""
        ends = self._model.get_input_embeddings(), self._model.get_output_embeddings()
        named = self._model.named_parameters()
        return {name: x.detach() for name, x in named if all(x is not end.weight for end in ends)}

    @property
    def tokens(self) -> list[str]:
        """Each output embedding has a token, which is empty where the tokenizer has none."""
        rows = len(self.output_embeddings)
        tokens = self._tokenizer.convert_ids_to_tokens(list(range(min(len(self._tokenizer), rows))))
        return [token or "" for token in tokens] + [""] * (rows - len(tokens))

    @torch.no_grad()
    def first_token_probabilities(self, prompts: Sequence[str]) -> Tensor:
        """Return each token's probability of starting each reply, with 0 for special tokens."""
        logits = self._cache.logits([Dialogue(self._encode(prompt)) for prompt in prompts])
        logits[:, self._tokenizer.all_special_ids] = logits[:, len(self._tokenizer) :] = -torch.inf
        return logits.softmax(dim=1).cpu()

    @torch.no_grad()
    def complete(
        self,
        starts: Sequence[tuple[str, int]],
        limit: ReplyLimit,
        rng: torch.Generator | None = None,
    ) -> list[str]:
        """Finish a reply from each prompt and first token: greedily, or by sampling with `rng`."""
        prompts = {prompt: self._encode(prompt) for prompt, _ in starts}
        replies = [[token] for _, token in starts]
        specials = set(self._tokenizer.all_special_ids)

        def text(reply: list[int]) -> str:
            return str(self._tokenizer.decode([token for token in reply if token not in specials]))

        def goes_on(reply: list[int]) -> bool:
            has_room = len(reply) < limit.tokens and reply[-1] not in specials
            return has_room and not limit.end.search(text(reply).lstrip())

        for at in range(0, len(starts), BATCH_SIZE):
            rows = list(range(len(starts))[at : at + BATCH_SIZE])
            while rows := [row for row in rows if goes_on(replies[row])]:
                dialogues = [Dialogue(prompts[starts[row][0]], tuple(replies[row])) for row in rows]
                logits = self._cache.logits(dialogues)
                chosen = logits.argmax(dim=1)
                if rng is not None:
                    chosen = logits.softmax(dim=1).cpu().multinomial(1, generator=rng)[:, 0]
                for row, token in zip(rows, chosen.tolist(), strict=True):
                    replies[row].append(token)
        return list(map(text, replies))

    def chat(self, turns: Sequence[str]) -> str:
        """Make a prompt from alternating questions and answers, ending with a question.

        A model that has a mode for thinking aloud is asked not to use it.
        """
        if not self._tokenizer.chat_template:
            labelled = (f"{'QA'[index % 2]}: {turn}\n" for index, turn in enumerate(turns))
            return "".join(labelled) + "A:"
        roles = ("user", "assistant")
        messages = [{"role": roles[i % 2], "content": turn} for i, turn in enumerate(turns)]
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        return str(self._tokenizer.apply_chat_template(messages, **options))

    def _encode(self, prompt: str) -> tuple[int, ...]:
        is_plain = not self._tokenizer.chat_template  # A template adds its own special tokens.
        return tuple(self._tokenizer(prompt, add_special_tokens=is_plain).input_ids)
