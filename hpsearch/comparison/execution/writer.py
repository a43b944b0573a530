"""The writer takes what workers send back to the store."""

import time

from hpsearch.comparison.execution.store import Store
from hpsearch.comparison.execution.task import Message, Task
from hpsearch.search.checkpoints import Progress
from hpsearch.search.storage.progress import load_progress, save_progress

COMMIT_SECONDS = 1.0


class Writer:
    """A writer commits about once a second, because waiting for the disk takes longer than many a study."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._studies = store.study_names()
        self._unwritten: list[tuple[Task, Message]] = []
        self._due = time.monotonic() + COMMIT_SECONDS

    def stored(self, task: Task) -> Progress:
        """Return the trials from which the task resumes."""
        study = self._studies.get(task.key)
        return Progress() if study is None else load_progress(self._store, study)

    def add(self, task: Task, message: Message) -> None:
        self._unwritten.append((task, message))

    def commit_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.commit()

    def commit(self) -> None:
        batch, self._unwritten = self._unwritten, []
        if batch:
            with self._store.transaction():
                for task, message in batch:
                    self._write(task, message)
        self._due = time.monotonic() + COMMIT_SECONDS

    def _write(self, task: Task, message: Message) -> None:
        if task.study is not None and task.key not in self._studies:
            self._studies[task.key] = self._store.study_of(task)
        study = self._studies.get(task.key)
        if message.outcome is not None:
            self._store.finish(task.key, message.outcome, study, message.progress)
        elif study is not None and message.progress is not None:
            save_progress(self._store, study, message.progress)
