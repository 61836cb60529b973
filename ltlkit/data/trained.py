"""`ltlkit.load_model` opens a run or a shipped model as a PyTorch module."""

import copy
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

import torch
from torch import Tensor, nn

from data_gen.symbols import MAX_SYMBOLS
from ltlkit.config.metadata import Decoding
from ltlkit.config.shipped import locate
from ltlkit.data.formulas import Formula, parse
from ltlkit.data.samples import Sample
from ltlkit.data.splits import HasPath, path_of
from ltlkit.data.tokens import Tokenizer
from ltlkit.models.base import Model
from ltlkit.runs import model_files
from solvers.logic import formula as internal
from solvers.support.errors import InputError, require_type
from solvers.syntax import polish


class TrainedModel(nn.Module):
    """A trained model answers a list of problems when it is called. `load_model` makes one.

    Its one submodule, `network`, has all the weights.
    """

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.network = model.network
        self.task, self.description = model.task.name, model.description
        self.tokenizer = Tokenizer(model.task, model.metadata.symbols)
        self._model = model
        self.eval()

    def forward(
        self, problems: Iterable[Sample | Formula | str], beam: int | None = None
    ) -> list[str | None]:
        """Give the network's best answer to each problem, as a data file would have it.

        Nothing checks it. A formula may have any names, and one past the model's limits gets None.
        """
        require_type(int | None, "a whole number", beam=beam)
        if beam is not None and beam < 1:
            raise InputError(f"beam must be positive, not {beam}")
        task, given = self._model.task, self._problems(problems)
        if not given:
            return []
        with self._mode_kept(), torch.no_grad():
            if task.logic is None:
                lines = self._lines(given)
                symbols = task.tokenizer.symbols_needed(*lines)
                answers = sorted(self._model.top_answers(lines, Decoding(beam), symbols))
                if refusals := [x for _, x in answers if not isinstance(x, str)]:
                    message = "the model cannot read %d of the problems; for one, %s"
                    logging.getLogger("ltlkit").warning(message, len(refusals), refusals[0])
                return [task.text_of(x) if isinstance(x, str) else None for _, x in answers]
            proposals = self._model.propose(self._formulas(given), Decoding(beam))
        return [found[0] if isinstance(found, list) else None for found in proposals]

    def with_names(self, symbols: str) -> "TrainedModel":
        """Give a model of `pairs` that takes the tokens which match this pattern for its names."""
        require_type(str, "a regular expression", symbols=symbols)
        model = copy.copy(self._model)
        model.switch_task(model.task.configured({"symbols": symbols}))
        with self._mode_kept():
            return TrainedModel(model)

    def features(self, problems: Iterable[Sample | Formula | str]) -> tuple[Tensor, Tensor]:
        """Give the encoder's output (batch, nodes, width), and a mask that is true at padding."""
        given, task = self._problems(problems), self._model.task
        if self._model.has_symbol_rows:  # This says how to mend a name that is no symbol.
            Tokenizer(task, len(task.tokenizer.symbols), depth=0).arrays(given)
        return self._model.features(self._lines(given))

    def losses(self, samples: Sequence[Sample], batch_size: int | None = None) -> Iterator[Tensor]:
        """Yield for ever the loss of one training step after another, as `train` computes it.

        Each is computed when it is asked for, with the weights of that moment.
        """
        require_type(Sequence, "a split or a list of samples", samples=samples)
        require_type(int | None, "a whole number", batch_size=batch_size)
        labelled = []
        has_rows = self._model.has_symbol_rows
        tokenizer = self.tokenizer if has_rows else Tokenizer(self.task, MAX_SYMBOLS)
        for sample in samples:
            require_type(Sample, "a Sample", **{"a sample": sample})
            tokenizer.encode(sample.problem)  # refuses a token that the model cannot read
            if sample.satisfiable:
                labelled.append(Sample(*map(self._model.task.line_of, sample)))
        if not labelled:
            raise InputError("there is no sample with an answer to learn from")
        model = copy.copy(self._model)
        if batch_size is not None:
            model.settings = replace(model.settings, batch_size=batch_size)
        objective = model.objective(labelled, None, self._device)

        def steps() -> Iterator[Tensor]:
            for step in count():
                self.train()
                yield objective.loss(step)[0]

        return steps()

    def _problems(self, problems: Iterable[Sample | Formula | str]) -> list[Formula | str]:
        if isinstance(problems, str | Sample) or not isinstance(problems, Iterable):
            require_type(list, "a list of problems", problems=problems)
        return [item.problem if isinstance(item, Sample) else item for item in problems]

    def _lines(self, problems: Sequence[Formula | str]) -> list[str]:
        """Write the problems as a data file would."""
        if (task := self._model.task).logic:
            return list(map(polish.format_formula, self._formulas(problems)))
        return [task.normalize_problem(task.line_of(str(problem))) for problem in problems]

    def _formulas(self, problems: Sequence[Formula | str]) -> list[internal.Formula]:
        formulas = [internal.Formula(parse(problem).nodes) for problem in problems]
        for formula in formulas:
            internal.require_logic(formula, self._model.task.logic or internal.Logic.LTL)
        return formulas

    @property
    def _device(self) -> torch.device:
        return next(self.parameters()).device

    @contextmanager
    def _mode_kept(self) -> Iterator[None]:
        was_training = self.training
        self.eval()
        try:
            yield
        finally:
            self.train(was_training)


def load_model(
    model: str | os.PathLike[str] | HasPath, device: str | torch.device = "cpu"
) -> TrainedModel:
    """Open a run, or a shipped model by its name, in evaluation mode.

    >>> load_model("prop")(["request & !grant"])
    ['"request"1"grant"0']
    """
    require_type(str | torch.device, "a string or a torch.device", device=device)
    run = locate(model) if isinstance(model, str) else path_of(model)
    return TrainedModel(model_files.load_model(run, device))
