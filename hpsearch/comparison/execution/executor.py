"""Hand out the tasks that are not yet done, and store what comes back. Only this process writes."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from joblib import effective_n_jobs

from hpsearch.comparison.execution.bar import progress_bar
from hpsearch.comparison.execution.processes import Processes
from hpsearch.comparison.execution.store import Store
from hpsearch.comparison.execution.task import Assignment, Message, Outcome, Task
from hpsearch.comparison.execution.workers import ThisProcess, Workers
from hpsearch.comparison.execution.writer import Writer

if TYPE_CHECKING:
    from distributed import Client

MOST_DEATHS = 3
DIED = f"Its worker died {MOST_DEATHS} times, perhaps for lack of memory. Fewer jobs at once may help."


class Executor:
    """Runs tasks on `shared` data: here, in `n_jobs` processes, or on the workers of a Dask `scheduler`.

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
    def workers(self) -> Workers:
        if self.scheduler is not None:
            from hpsearch.comparison.execution.cluster import Cluster

            return Cluster(self.shared, self.scheduler)
        size = effective_n_jobs(self.n_jobs or 1)
        return ThisProcess(self.shared) if size == 1 else Processes(self.shared, size)

    def run(
        self, tasks: Sequence[Task], label: str = "Studies", skip: Callable[[Task], bool] | None = None
    ) -> dict[str, Outcome]:
        """The outcome of each task, by its key. A stored success is reused, and a stored failure tried again.

        `skip` is asked about each task when its turn comes; one that is skipped has no outcome.
        """
        unique = {task.key: task for task in tasks}
        outcomes = self.store.successes(unique.values())
        waiting = [task for key, task in unique.items() if key not in outcomes]
        if waiting:
            with progress_bar(label, len(unique), len(outcomes), self.progress) as advance:
                _Round(self.store, self.workers, waiting, skip, advance).run()
            outcomes |= self.store.outcomes(task.key for task in waiting)
        return {key: outcomes[key] for key in unique if key in outcomes}


class _Round:
    """One list of tasks on its way through the workers."""

    def __init__(
        self,
        store: Store,
        workers: Workers,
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
                self._hand_out()  # before writing, so that no worker waits for the disk
                self._keep_up()
                message = self.workers.listen(self._checkpoint) if self.waiting or self.running else None
                if message is not None and message.key in self.running:
                    self._end(self.running.pop(message.key), message)
        finally:  # Ctrl-C included
            self.writer.commit()

    def _hand_out(self) -> None:
        while self.waiting and self.workers.has_room():
            task = self.waiting.popleft()
            if self.skip is not None and self.skip(task):
                self.advance(1)
            else:
                self.running[task.key] = task
                self.workers.start(Assignment(task.key, task.work, self.writer.stored(task)))

    def _keep_up(self) -> None:
        self.writer.commit_if_due()
        self.advance(0)

    def _checkpoint(self, message: Message) -> None:
        if message.key in self.running:
            self.writer.add(self.running[message.key], message)
        self._keep_up()

    def _end(self, task: Task, message: Message) -> None:
        if message.outcome is None:
            self.deaths[task.key] += 1
            if self.deaths[task.key] < MOST_DEATHS:
                self.writer.commit()  # so that it resumes from its last checkpoint
                self.waiting.appendleft(task)
                return
            message = Message(task.key, outcome=Outcome(failure=DIED))
        self.writer.add(task, message)
        self.advance(1)
