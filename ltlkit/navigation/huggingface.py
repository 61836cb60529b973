"""This module wraps a language model from Hugging Face. It needs the `pretrained` extra."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from solvers.support.errors import InputError, ToolError

_MAX_ANSWER_TOKENS = 8
_BATCH_SIZE = 128


class LanguageModel:
    """The model is loaded from the hub or a folder, without running its code or any pickle."""

    def __init__(self, name: str, device: torch.device) -> None:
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
                name, use_safetensors=True, dtype=torch.float32, trust_remote_code=False
            )
        except Exception as error:  # The library and its network client raise many kinds.
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"cannot be loaded as a language model: {cause}", name) from None
        self._model.to(device).eval()
        self._device, self._has_encoder = device, bool(config.is_encoder_decoder)

    @property
    def output_embeddings(self) -> Tensor:
        """The matrix has a row for each token."""
        rows: Tensor = self._model.get_output_embeddings().weight.detach()
        return rows

    @property
    def tokens(self) -> list[str]:
        """Each output embedding has a token, which is empty where the tokenizer has none."""
        rows = len(self.output_embeddings)
        tokens = self._tokenizer.convert_ids_to_tokens(list(range(min(len(self._tokenizer), rows))))
        return [token or "" for token in tokens] + [""] * (rows - len(tokens))

    @torch.no_grad()
    def first_token_probabilities(self, question: str) -> Tensor:
        """Return each token's probability of starting the answer, with 0 for special tokens."""
        logits = self._prefill(question, 1)[0][0]
        logits[self._tokenizer.all_special_ids] = logits[len(self._tokenizer) :] = -torch.inf
        return logits.softmax(dim=0).cpu()

    @torch.no_grad()
    def complete(
        self, question: str, first_ids: Sequence[int], rng: torch.Generator | None = None
    ) -> list[str]:
        """Complete an answer from each first token: greedily, or by sampling if given `rng`."""
        answers, specials = [], self._tokenizer.all_special_ids
        for at in range(0, len(first_ids), _BATCH_SIZE):
            tokens = torch.tensor(first_ids[at : at + _BATCH_SIZE], device=self._device)[:, None]
            state = self._prefill(question, len(tokens))[1]
            while tokens.shape[1] < _MAX_ANSWER_TOKENS:
                logits = self._step(tokens[:, -1:], state).logits[:, -1]
                chosen = logits.argmax(dim=1, keepdim=True)
                if rng is not None:
                    chosen = logits.softmax(dim=1).cpu().multinomial(1, generator=rng)
                tokens = torch.cat([tokens, chosen.to(self._device)], dim=1)
            for row in tokens.tolist():
                end = next((i for i, token in enumerate(row) if token in specials), len(row))
                answers.append(self._tokenizer.decode(row[:end]))
        return answers

    def chat(self, turns: Sequence[str]) -> str:
        """Make a prompt from alternating questions and answers, ending with a question."""
        if not self._tokenizer.chat_template:
            labelled = (f"{'QA'[index % 2]}: {turn}\n" for index, turn in enumerate(turns))
            return "".join(labelled) + "A:"
        roles = ("user", "assistant")
        messages = [{"role": roles[i % 2], "content": turn} for i, turn in enumerate(turns)]
        template = self._tokenizer.apply_chat_template
        return str(template(messages, tokenize=False, add_generation_prompt=True))

    def _prefill(self, prompt: str, copies: int) -> tuple[Tensor, dict[str, Any]]:
        """Run the prompt. Return the first logits, and a cache for `copies` answers to it."""
        is_plain = not self._tokenizer.chat_template  # A template adds its own special tokens.
        encoded = self._tokenizer(prompt, return_tensors="pt", add_special_tokens=is_plain)
        ids, state = encoded.input_ids.to(self._device), dict[str, Any]()
        if self._has_encoder:
            memory = self._model.get_encoder()(input_ids=ids).last_hidden_state
            state["encoder_outputs"] = (memory.expand(copies, -1, -1),)
            ids = ids.new_full((copies, 1), self._model.config.decoder_start_token_id)
        out = self._step(ids, state)
        if not self._has_encoder:
            out.cache.batch_repeat_interleave(copies)
        return out.logits[:, -1].clone(), state | {"cache": out.cache}

    def _step(self, ids: Tensor, state: dict[str, Any]) -> Any:
        key = "decoder_input_ids" if self._has_encoder else "input_ids"
        return self._model(**{key: ids}, **state, use_cache=True)
