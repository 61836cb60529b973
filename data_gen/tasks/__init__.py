"""This is the table of tasks. `data_gen.task` says what each must offer."""

from data_gen.task import Task
from data_gen.tasks.characters import LookUpTask, PermutationTask, TextTask
from data_gen.tasks.copy import CopyTask
from data_gen.tasks.horn import HornTask
from data_gen.tasks.logic import LogicTask
from data_gen.tasks.pairs import PairsTask
from data_gen.tasks.stories import StoriesTask
from solvers.logic.formula import Logic
from solvers.support.errors import InputError

_TASKS: list[Task] = [
    LogicTask(Logic.LTL, "! X U & 0 1", headroom=0),
    LogicTask(Logic.LTLF, "! X U & 0 1", headroom=0),
    LogicTask(Logic.PROP, "! & | <->:0.5 xor:0.5 0 1", headroom=0.6),
    PairsTask(),
    CopyTask(),
    HornTask(),
    StoriesTask(),
    TextTask(),
    LookUpTask(),
    PermutationTask(),
]
TASKS = {task.name: task for task in _TASKS}


def find_task(name: object, source: object = None, line: int | None = None) -> Task:
    """Look up a task by name. An error points to `source` and `line`, if they are given."""
    task = TASKS.get(str(name).lower())
    if task is None:
        raise InputError(f"unknown task {name!r}; choose from {', '.join(TASKS)}", source, line)
    return task


def can_be_tested_on(trained: Task, tested: Task) -> bool:
    """Tell whether a model of one task can be tested on another. All running text is alike."""
    return trained.name == tested.name or bool(trained.continues and tested.continues)
