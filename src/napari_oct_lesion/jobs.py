"""Progress and cancelling for long work, as one plain callback."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[str, int, int], None]
"""Called with (what is being done, steps done, steps in all). It cancels by raising Cancelled."""


@dataclass(frozen=True)
class Reading:
    """One point of a training curve. `score` is the validation figure, on the steps with one."""

    step: int
    steps: int
    loss: float
    score: float | None = None


class Cancelled(Exception):
    """The user stopped the job."""


def no_progress(task: str, done: int, total: int) -> None:
    """The callback for callers who do not watch."""


def tracked(items: Sequence[T], task: str, progress: Progress) -> Iterator[T]:
    """Yield the items, reporting before each and after the last."""
    for done, item in enumerate(items):
        progress(task, done, len(items))
        yield item
    progress(task, len(items), len(items))
