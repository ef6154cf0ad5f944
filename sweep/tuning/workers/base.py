"""The interface of whatever runs a search's tasks, and the progress bar that follows them."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

BAR_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


@dataclass(frozen=True, eq=False)
class Task:
    """The call `function(split, *arguments)`, where `split` is the search's table."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    size: int = 1
    """About how many rows or steps it will report, which is its share of the progress bar."""


class Progress:
    """The bar of one stage of a search. Any thread may advance it."""

    def __init__(self, stage: str, tasks: list[Task], is_shown: bool) -> None:
        self.left, self.lock = [task.size for task in tasks], threading.Lock()
        hidden = None if is_shown else True
        self.bar = tqdm(desc=stage, total=sum(self.left), bar_format=BAR_FORMAT, disable=hidden, leave=False)

    def advance(self, index: int, amount: int) -> None:
        """Count so much more of a task as done, up to the size that it declared."""
        with self.lock:
            done = min(amount, self.left[index])
            self.left[index] -= done
            self.bar.update(done)


class Workers(ABC):
    """Runs tasks on one table."""

    def __init__(self, shows_progress: bool) -> None:
        self.shows_progress = shows_progress

    def run(self, stage: str, tasks: list[Task]) -> Iterator[Any]:
        """Start the tasks, and yield their results in order. `stage` is the title of their progress bar."""
        if not tasks:
            return
        progress = Progress(stage, tasks, self.shows_progress)
        with progress.bar:
            for index, result in enumerate(self._results(tasks, progress)):
                progress.advance(index, tasks[index].size)
                yield result

    @abstractmethod
    def _results(self, tasks: list[Task], progress: Progress) -> Iterator[Any]:
        """Start the tasks, and yield their results in order."""
