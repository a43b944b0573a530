"""The progress bar shows on stderr how far the work has come and how long is left."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

REDRAW_SECONDS = 0.1
LOG_LINE_SECONDS = 10.0


@contextmanager
def progress_bar(label: str, total: int, done: int, show: bool | None) -> Iterator[Callable[[int], None]]:
    """Show a bar, and yield a function to call with the number of tasks that have just ended.

    With `show=None`, the bar appears only in a terminal or a notebook.
    There is no drawing thread, whose processor time would count as the cost of a search in this process.
    """
    console = Console(stderr=True)
    interactive = console.is_interactive or console.is_jupyter
    if not (interactive if show is None else show):
        yield lambda ended: None
        return
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        TextColumn("{task.fields[word]}"),
        console=console,
        auto_refresh=False,
        redirect_stdout=False,
        speed_estimate_period=math.inf,
    )
    row = bar.add_task(label, total=total, completed=done, word="left")
    interval = REDRAW_SECONDS if interactive else LOG_LINE_SECONDS
    due = time.monotonic() + interval

    def advance(ended: int) -> None:
        nonlocal due
        if ended:
            bar.advance(row, ended)
        if bar.finished:
            bar.update(row, word="taken")
        elif time.monotonic() > due:
            if interactive:
                bar.refresh()
            else:
                console.print(bar)
            due = time.monotonic() + interval

    with bar:
        bar.advance(row, 0)  # the first sample of the speed
        yield advance
