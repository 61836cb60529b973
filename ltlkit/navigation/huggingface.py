"""A Hugging Face language model, as far as we use one. It needs the `pretrained` extra."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from solvers.support.errors import InputError, ToolError

_LONGEST_ANSWER = 8  # tokens
_AT_ONCE = 128


class Pretrained:
    """`name` is a model on the hub, or a folder. No code of the model's is run, and no pickle."""

    def __init__(self, name: str, device: torch.device) -> None:
        try:
            import transformers
        except ImportError:
            raise ToolError("transformers is not installed (pip install '.[pretrained]')") from None
        library: Any = transformers
        library.logging.set_verbosity_error()
        library.logging.disable_progress_bar()
        with _loading(name):
            config = library.AutoConfig.from_pretrained(name, trust_remote_code=False)
            kind = library.AutoModelForCausalLM
            if config.is_encoder_decoder:
                kind = library.AutoModelForSeq2SeqLM
            self._tokenizer = library.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self._model = kind.from_pretrained(
                name, use_safetensors=True, dtype=torch.float32, trust_remote_code=False
            )
        self._model.to(device).eval()
        self._device, self._has_encoder = device, bool(config.is_encoder_decoder)

    @property
    def rows(self) -> Tensor:
        rows: Tensor = self._model.get_output_embeddings().weight.detach()
        return rows

    @property
    def tokens(self) -> list[str]:
        """For each row; "" where the tokenizer has none."""
        known = min(len(self._tokenizer), len(self.rows))
        tokens = self._tokenizer.convert_ids_to_tokens(list(range(known)))
        return [token or "" for token in tokens] + [""] * (len(self.rows) - known)

    @torch.no_grad()
    def first_tokens(self, question: str) -> Tensor:
        """The probability of each token to start the answer. Special tokens have none."""
        logits = self._begin(question, 1)[0][0]
        logits[self._tokenizer.all_special_ids] = logits[len(self._tokenizer) :] = -torch.inf
        return logits.softmax(dim=0).cpu()

    @torch.no_grad()
    def finish(
        self, question: str, firsts: Sequence[int], chance: torch.Generator | None = None
    ) -> list[str]:
        """The answer that starts with each of these tokens: greedy, or sampled by `chance`."""
        answers, specials = [], self._tokenizer.all_special_ids
        for start in range(0, len(firsts), _AT_ONCE):
            tokens = torch.tensor(firsts[start : start + _AT_ONCE], device=self._device)[:, None]
            state = self._begin(question, len(tokens))[1]
            while tokens.shape[1] < _LONGEST_ANSWER:
                logits = self._step(tokens[:, -1:], state).logits[:, -1]
                chosen = logits.argmax(dim=1, keepdim=True)
                if chance is not None:
                    chosen = logits.softmax(dim=1).cpu().multinomial(1, generator=chance)
                tokens = torch.cat([tokens, chosen.to(self._device)], dim=1)
            for row in tokens.tolist():
                end = next((at for at, token in enumerate(row) if token in specials), len(row))
                answers.append(self._tokenizer.decode(row[:end]))
        return answers

    def chat(self, turns: Sequence[str]) -> str:
        """A prompt from questions and answers in turn, of which the last answer is to come."""
        if not self._tokenizer.chat_template:
            labelled = (f"{'QA'[index % 2]}: {turn}\n" for index, turn in enumerate(turns))
            return "".join(labelled) + "A:"
        roles = ("user", "assistant")
        messages = [{"role": roles[i % 2], "content": turn} for i, turn in enumerate(turns)]
        template = self._tokenizer.apply_chat_template
        return str(template(messages, tokenize=False, add_generation_prompt=True))

    def _begin(self, prompt: str, copies: int) -> tuple[Tensor, dict[str, Any]]:
        """The first logits, and what `_step` needs to go on with so many answers."""
        is_plain = not self._tokenizer.chat_template  # a template has its own special tokens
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


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the library and its network client have many kinds
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot be loaded as a language model: {cause}", name) from None
