"""The training loop: steps within a budget, verified validation, and checkpoints."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from random import Random

import torch
from torch import Tensor

from data_gen.pipeline.postprocess import end_tools
from data_gen.task import Judge
from ltlkit.config.settings import TrainSettings
from ltlkit.config.shipped import locate
from ltlkit.models.architectures import design_of
from ltlkit.runs import migration, model_files, run_files
from ltlkit.runtime.device import choose_device, private_generators, seed_generators, tuned_cpu
from ltlkit.runtime.distributed import ProcessGroup, local_processes
from ltlkit.runtime.graphs import has_graphs
from ltlkit.runtime.memory import explain_out_of_memory
from ltlkit.training.optimizers import learning_rate, make_optimizers
from ltlkit.training.setup import inherit_weights, model_for, open_data
from ltlkit.training.steps import CapturedSteps, Steps, captured_if_possible
from ltlkit.training.validation import time_limit, validate
from solvers.support.errors import InputError, LtlkitError
from solvers.support.files import locked, remove_leftovers, require_writable
from solvers.support.options import SettingError

_OBJECTIVE = "lessons"  # what checkpoints call the state of the objective
_TO_SAVE_MEMORY = "try a smaller --batch-size, or a smaller model"


@dataclass(frozen=True)
class Metrics:
    """One line of the metrics log."""

    step: int
    samples: int
    seconds: float
    loss: float  # the mean since the last report
    val_correct: float | None  # the share of best answers that the checker accepts
    scale: float
    collapse: float | None  # the mean cosine among the output rows of unseen symbols
    val_samples: int | None  # on which `val_correct` rests


class Trainer:
    """Builds or resumes a model, and trains it into the folder `run`."""

    @explain_out_of_memory(_TO_SAVE_MEMORY)
    def __init__(
        self, settings: TrainSettings, run: Path, resume: bool = False, judge: Judge | None = None
    ) -> None:
        if settings.data is None:
            raise SettingError("data", "is not set: name the dataset folder")
        self.group = group = ProcessGroup.current()
        if settings.batch_size < group.size:
            raise SettingError("batch_size", f"is shared by {group.size} processes, and too small")
        self.settings = settings
        self.run = run
        gains = design_of(settings).gains_from_gpu(settings, settings.batch_size // group.size)
        self.device = choose_device(settings.device, gains)
        if self.device.type == "cuda" and self.device.index is not None and local_processes() > 1:
            raise SettingError("device", "names one GPU for all processes; say cuda or auto")
        self.reports: list[Metrics] = []
        self.step = 0
        self._samples = 0  # this process's, since the last report
        self.seconds = 0.0
        self._started = 0.0  # when the run would have begun, had it never been interrupted
        self._writer = run_files.RunWriter(run)

        dataset, fresh = open_data(settings.data, settings)
        resuming = resume and (run / run_files.CHECKPOINT).exists()
        origin = run if resuming else locate(settings.init) if settings.init else None
        base = model_files.load_model(origin, "cpu") if origin and not resuming else None
        config = run_files.read_config(origin) if origin else None
        with private_generators(self.device):
            seed_generators(self.device, _seed(settings.seed, "weights"))
            self.model = model_for(dataset, settings, config)
            self.model.task = self.model.task.judged_by(judge)
            if base:
                inherit_weights(self.model, base)
            self.model.network.to(self.device)
            self.objective = self.model.objective(dataset.train, fresh, self.device)
        self.optimizers = make_optimizers(self.model.network, settings, self.objective.bf16)
        if resuming:
            self._restore()
        if len(set(group.gather(self.step))) > 1:
            raise InputError("must be on a disk that all machines share, to be resumed", run)
        seed = partial(_seed_step, self.device, settings.seed, group.rank)
        self.uncaptured = Steps(self.model.network, self.objective, self.optimizers, seed)
        # Processes exchange AdaCos's statistics and their gradients in the midst of a step.
        can_capture = has_graphs(self.device) and group.size == 1
        self._shapes = self.objective.fixed_shapes() if can_capture else None

        count = min(len(dataset.val), settings.validation_samples)
        self.validation = Random(0).sample(dataset.val, count)

    @property
    def progress(self) -> float:
        return self.settings.progress(self.step, self.seconds)

    @property
    def path(self) -> str:
        """How the steps are to be taken. A capture that fails says so when it is tried."""
        graph = "each step one CUDA graph" if self._shapes else "no CUDA graph"
        return f"packed tokens, {graph}" if self.objective.is_packed else graph

    @cached_property
    def steps(self) -> Steps | CapturedSteps:
        """What takes the steps. On a GPU, making it compiles the layers and captures a step."""
        self.model.network.train()
        if not self._shapes or self.progress >= 1:
            return self.uncaptured
        rate = self.settings.learning_rate
        return captured_if_possible(self.uncaptured, self._shapes, self.step, rate)

    @explain_out_of_memory(_TO_SAVE_MEMORY)
    def train(
        self,
        on_step: Callable[[Tensor], None] = lambda loss: None,
        on_report: Callable[[Metrics], None] = lambda report: None,
    ) -> None:
        with ExitStack() as stack, tuned_cpu(), private_generators(self.device):
            stack.callback(end_tools)  # of fresh samples
            if self.group.is_writer:
                require_writable(self.run / run_files.WEIGHTS, overwrite=True)
                stack.enter_context(locked(self.run))
                remove_leftovers(self.run)
            _ = self.steps  # before the clock starts, so that compiling spends no budget
            self._started = time.monotonic() - self.seconds
            last_report, losses = self.seconds, []
            while self.progress < 1:
                losses.append(self.take_step())
                self.seconds = self._read_clock()
                on_step(losses[-1])
                if self.progress >= 1 or self.seconds - last_report >= self.settings.report_seconds:
                    on_report(self._report(float(torch.stack(losses).mean())))
                    last_report, losses = self._read_clock(), []
            # A kill right after the checkpoint leaves these files behind it, so write them anyway.
            if self.group.is_writer:
                self._publish({})

    def take_step(self) -> Tensor:
        if not self.model.network.training:
            self.model.network.train()
        rate = learning_rate(self.settings, self.step, self.progress)
        loss, samples = self.steps.take(self.step, rate)
        self.step += 1
        self._samples += samples
        return loss

    def _read_clock(self) -> float:
        """Give the run's seconds so far. The slowest process's clock decides for all."""
        return self.group.maximum(time.monotonic() - self._started)

    def _report(self, loss: float) -> Metrics:
        network, group = self.model.network, self.group
        parts = group.gather((loss, self._samples, self.objective.state()))
        losses, counts, states = zip(*parts, strict=True)
        loss, self._samples = sum(losses) / group.size, 0
        if not math.isfinite(loss) or not all(p.isfinite().all() for p in network.parameters()):
            raise LtlkitError(
                f"training diverged by step {self.step}; try a lower learning rate. "
                f"Any earlier checkpoint in {self.run} is untouched"
            )
        own = validate(self.model, self.validation[group.share], time_limit(self.settings))
        verdicts = [verdict for part in group.gather(own) for verdict in part]
        share = sum(verdicts) / len(verdicts) if verdicts else None
        self.seconds = self._read_clock()
        samples = sum(counts) + (self.reports[-1].samples if self.reports else 0)
        measures = (loss, share, self.model.scale, self.model.collapse, len(verdicts))
        self.reports.append(Metrics(self.step, samples, self.seconds, *measures))
        if group.is_writer:
            self._checkpoint(states)
        return self.reports[-1]

    def _checkpoint(self, objective: Sequence[Mapping[str, Tensor]]) -> None:
        tensors = {f"model/{name}": x for name, x in model_files.stored_weights(self.model).items()}
        for rank, own in enumerate(objective):
            tensors |= {f"{_OBJECTIVE}{rank or ''}/{name}": value for name, value in own.items()}
        for number, optimizer in enumerate(self.optimizers):
            for index, state in optimizer.state_dict()["state"].items():
                tensors |= {f"{number}/{index}/{key}": value for key, value in state.items()}
        reports = [asdict(report) for report in self.reports]
        model = self.model
        config = run_files.RunConfig(model.task, model.tokens, model.settings, model.metadata)
        files: dict[str, str | bytes] = {
            run_files.CONFIG: config.text(),  # a budget may be new
            run_files.CHECKPOINT: model_files.tensor_bytes(tensors, reports=reports),
        }
        # Only now, so that a run which fails early leaves what it was to overwrite.
        self._publish(files, outdated=run_files.RUN_FILES if len(reports) == 1 else ())

    def _publish(self, files: dict[str, str | bytes], outdated: Sequence[str] = ()) -> None:
        weights = model_files.tensor_bytes(model_files.stored_weights(self.model))
        reports = [asdict(report) for report in self.reports]
        self._writer.write(files | {run_files.WEIGHTS: weights}, reports, outdated)

    def _restore(self) -> None:
        path = self.run / run_files.CHECKPOINT
        tensors, facts = model_files.read_tensors(path)
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        states = [optimizer.state_dict() for optimizer in self.optimizers]
        for name, tensor in tensors.items():
            owner, _, rest = name.partition("/")
            if not owner.isdigit():
                parts[owner][rest] = tensor
            else:
                index, key = rest.split("/")
                states[int(owner)]["state"].setdefault(int(index), {})[key] = tensor
        model_files.set_weights(self.model, parts["model"], path)
        if len(parts) - 1 == self.group.size:  # with another number of processes, they start anew
            self.objective.restore(parts[f"{_OBJECTIVE}{self.group.rank or ''}"])
        for optimizer, state in zip(self.optimizers, states, strict=True):
            optimizer.load_state_dict(state)
        self.reports = [Metrics(**migration.training_report(report)) for report in facts["reports"]]
        self.step, self.seconds = self.reports[-1].step, self.reports[-1].seconds


def _seed(seed: int, purpose: object) -> int:
    return Random(f"{seed}/{purpose}").getrandbits(63)


def _seed_step(device: torch.device, seed: int, rank: int, step: int) -> None:
    seed_generators(device, _seed(seed, step) ^ rank)
