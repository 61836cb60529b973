"""A training step, taken operation by operation or replayed as one CUDA graph."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, islice

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from ltlkit.models.base import FixedShapes, Objective
from ltlkit.runtime import graphs
from ltlkit.runtime.distributed import ProcessGroup

_WARM_UP_STEPS = 3  # in which kernels are compiled and the optimisers make their state
_TOLERANCE = 0.05  # The same kernels run both times, but some of them add in no fixed order.


class _Forward(nn.Module):
    """Makes all of a step up to its loss one call, for `DistributedDataParallel` to wrap."""

    def __init__(self, network: nn.Module, objective: Objective) -> None:
        super().__init__()
        self.network, self._objective = network, objective

    def forward(self, step: int) -> tuple[Tensor, int]:
        return self._objective.loss(step)


class Steps:
    """Takes each step through torch, one operation after another."""

    def __init__(
        self,
        network: nn.Module,
        objective: Objective,
        optimizers: Sequence[torch.optim.Optimizer],
        seed: Callable[[int], None],
    ) -> None:
        """`seed` sets the random generators for a step."""
        self.network, self.optimizers, self.seed = network, optimizers, seed
        self._forward: nn.Module = _Forward(network, objective)
        if ProcessGroup.current().size > 1:
            self._forward = DistributedDataParallel(self._forward)

    def take(self, step: int, rate: float) -> tuple[Tensor, int]:
        """Return the step's loss, and the number of new samples that it used."""
        self.seed(step)
        loss, samples = self._forward(step)
        return self.descend(loss, rate), samples

    def descend(self, loss: Tensor, rate: float | Tensor) -> Tensor:
        """Update the weights by the gradient of `loss`, and return its value."""
        for optimizer in self.optimizers:
            optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        self.set_option("lr", rate)
        for optimizer in self.optimizers:
            optimizer.step()
        return loss.detach()

    def set_option(self, key: str, value: object) -> None:
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group[key] = value


class ReplayDiffers(RuntimeError):
    pass


class CapturedSteps:
    """Replays a whole step as one CUDA graph: the loss, its gradient and the optimisers' update.

    A step is over a thousand small kernels, and Python takes longer to launch them than a GPU
    takes to run them. A batch that does not fit the graph's shapes gets an ordinary step.
    """

    def __init__(self, steps: Steps, shapes: FixedShapes, first_step: int, rate: float) -> None:
        """Capture a step, and check one replay at this `rate`. It leaves no trace in the model."""
        self._steps, self._shapes = steps, shapes
        self._weights = list(steps.network.parameters())
        device = self._weights[0].device
        self._rate = torch.zeros((), device=device)
        with self._undone():
            fitting = (step for step in count(first_step) if shapes.inputs(step))
            recorded, checked = islice(fitting, 2)
            self._inputs = [x.clone() for x in shapes.inputs(recorded)]
        with shapes.compiled():
            with graphs.side_stream(device):
                with self._undone():
                    for _ in range(_WARM_UP_STEPS):
                        self._step()
                steps.set_option("capturable", True)
                try:
                    self._replay = graphs.capture(device, self._step)
                finally:
                    steps.set_option("capturable", False)
            # With another batch, draw and rate, this finds whatever the graph has baked in.
            outcomes = [self._outcome(way, checked, rate) for way in (self._replay, self._step)]
        if (error := graphs.relative_error(*outcomes)) > _TOLERANCE:
            raise ReplayDiffers(f"a replayed step is {error:.0%} off an uncaptured one")

    def take(self, step: int, rate: float) -> tuple[Tensor, int]:
        if not self._load(step, rate):
            return self._steps.take(step, rate)
        return self._replay().clone(), len(self._inputs[0])

    def _step(self) -> Tensor:
        return self._steps.descend(self._shapes.loss(*self._inputs), self._rate)

    def _load(self, step: int, rate: float) -> bool:
        """Put the step's inputs where the graph reads them, and tell whether they fit."""
        self._steps.seed(step)
        if inputs := self._shapes.inputs(step):
            for place, value in zip(self._inputs, inputs, strict=True):
                place.copy_(value)
            self._rate.fill_(rate)
        return bool(inputs)

    def _outcome(self, way: Callable[[], Tensor], step: int, rate: float) -> list[Tensor]:
        """Give a step's loss, its gradient and how far it moves the weights, and undo it."""
        with self._undone():
            self._load(step, rate)
            before, loss = _joined(self._weights), way().clone()
            gradient = _joined([w.grad for w in self._weights if w.grad is not None])
            # Not the direction: AdamW's first step follows the sign of even the faintest noise.
            return [loss, gradient, (_joined(self._weights) - before).norm()]

    @contextmanager
    def _undone(self) -> Iterator[None]:
        """Restore the model and the optimisers after the block, in place."""
        stored = self._steps.network.state_dict().values()
        saved = {tensor: tensor.clone() for tensor in (*stored, *self._optimizer_states())}
        try:
            yield
        finally:
            for tensor in self._optimizer_states():
                tensor.zero_()  # which is how a state that is new since then would start
            for tensor, value in saved.items():
                tensor.copy_(value)

    def _optimizer_states(self) -> list[Tensor]:
        states = (state for each in self._steps.optimizers for state in each.state.values())
        return [tensor for state in states for tensor in state.values()]


def captured_if_possible(
    steps: Steps, shapes: FixedShapes, first_step: int, rate: float
) -> Steps | CapturedSteps:
    """Capture the steps, or else say why that failed, and leave them as they are."""
    try:
        return CapturedSteps(steps, shapes, first_step, rate)
    except Exception as error:  # The compiler, Triton and the driver each have their own kinds.
        message = "the step could not be captured as a CUDA graph (%s); going on uncaptured"
        logging.getLogger("ltlkit").warning(message, graphs.first_line(error))
        return steps


def _joined(tensors: Sequence[Tensor]) -> Tensor:
    return torch.cat([tensor.detach().flatten() for tensor in tensors])
