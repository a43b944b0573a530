"""The executor dispatches unfinished tasks and stores what comes back. Only this process writes."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from joblib import effective_n_jobs

from hpsearch.comparison.execution.bar import progress_bar
from hpsearch.comparison.execution.processes import ProcessPool
from hpsearch.comparison.execution.store import Store
from hpsearch.comparison.execution.task import Assignment, Message, Outcome, Task
from hpsearch.comparison.execution.workers import SerialPool, WorkerPool
from hpsearch.comparison.execution.writer import Writer

if TYPE_CHECKING:
    from distributed import Client

MAX_DEATHS = 3
DEATH_REASON = f"Its worker died {MAX_DEATHS} times, perhaps for lack of memory. Fewer jobs at once may help."


class Executor:
    """An executor runs tasks on `shared` data: serially, in `n_jobs` processes, or on a Dask `scheduler`.

        with Store(storage) as store, store.lock(key), Executor(store, data, n_jobs=2) as executor:
            outcomes = executor.run(tasks, "Studies")

    Workers start when first needed, receive `shared` once, and serve every call of `run`.
    """

    def __init__(
        self,
        store: Store,
        shared: Any,
        *,
        n_jobs: int | None = 1,
        scheduler: "str | Client | None" = None,
        progress: bool | None = None,
    ) -> None:
        self.store, self.shared = store, shared
        self.n_jobs, self.scheduler, self.progress = n_jobs, scheduler, progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if "workers" in vars(self):
            self.workers.close()

    @cached_property
    def workers(self) -> WorkerPool:
        if self.scheduler is not None:
            from hpsearch.comparison.execution.cluster import DaskPool

            return DaskPool(self.shared, self.scheduler)
        size = effective_n_jobs(self.n_jobs or 1)
        return SerialPool(self.shared) if size == 1 else ProcessPool(self.shared, size)

    def run(
        self, tasks: Sequence[Task], label: str = "Studies", skip: Callable[[Task], bool] | None = None
    ) -> dict[str, Outcome]:
        """Return the outcome of each task, by its key.

        A stored success is reused, and a stored failure is tried again.
        `skip` is asked about each task when its turn comes; one that is skipped has no outcome.
        """
        unique = {task.key: task for task in tasks}
        outcomes = self.store.successes(unique.values())
        waiting = [task for key, task in unique.items() if key not in outcomes]
        if waiting:
            with progress_bar(label, len(unique), len(outcomes), self.progress) as advance:
                _Dispatcher(self.store, self.workers, waiting, skip, advance).run()
            outcomes |= self.store.outcomes(task.key for task in waiting)
        return {key: outcomes[key] for key in unique if key in outcomes}


class _Dispatcher:
    """A dispatcher takes one list of tasks through the workers, and resubmits those whose worker dies."""

    def __init__(
        self,
        store: Store,
        workers: WorkerPool,
        tasks: Sequence[Task],
        skip: Callable[[Task], bool] | None,
        advance: Callable[[int], None],
    ) -> None:
        self.writer, self.workers, self.skip, self.advance = Writer(store), workers, skip, advance
        self.waiting = deque(tasks)
        self.running: dict[str, Task] = {}
        self.deaths: Counter[str] = Counter()

    def run(self) -> None:
        try:
            while self.waiting or self.running:
                self._dispatch()  # before writing, so that no worker waits for the disk
                self._commit_and_redraw()
                message = self.workers.poll(self._checkpoint) if self.waiting or self.running else None
                if message is not None and message.key in self.running:
                    self._end(self.running.pop(message.key), message)
        finally:  # Ctrl-C included
            self.writer.commit()

    def _dispatch(self) -> None:
        while self.waiting and self.workers.has_idle_worker():
            task = self.waiting.popleft()
            if self.skip is not None and self.skip(task):
                self.advance(1)
            else:
                self.running[task.key] = task
                self.workers.submit(Assignment(task.key, task.work, self.writer.stored(task)))

    def _commit_and_redraw(self) -> None:
        self.writer.commit_if_due()
        self.advance(0)

    def _checkpoint(self, message: Message) -> None:
        if message.key in self.running:
            self.writer.add(self.running[message.key], message)
        self._commit_and_redraw()

    def _end(self, task: Task, message: Message) -> None:
        if message.outcome is None:
            self.deaths[task.key] += 1
            if self.deaths[task.key] < MAX_DEATHS:
                self.writer.commit()  # so that it resumes from its last checkpoint
                self.waiting.appendleft(task)
                return
            message = Message(task.key, outcome=Outcome(failure=DEATH_REASON))
        self.writer.add(task, message)
        self.advance(1)
