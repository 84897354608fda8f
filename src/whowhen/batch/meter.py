"""The progress of many tasks as one figure."""

from collections.abc import Sequence

from whowhen.batch.task import Task
from whowhen.options import Progress


class Meter:
    """Weighs each task by its likely length."""

    def __init__(self, tasks: Sequence[Task], progress: Progress) -> None:
        self._lengths = {task.recording.id: task.likely_seconds for task in tasks}
        self._total, self._progress = sum(self._lengths.values()), progress
        self._running: dict[str, float] = {}
        self._ended, self._ended_length = 0, 0.0

    def advance(self, task: Task, stage: str, done: float) -> None:
        self._running[task.recording.id] = done * self._lengths[task.recording.id]
        self._show(stage)

    def finish(self, task: Task) -> None:
        self._running.pop(task.recording.id, None)
        self._ended += 1
        self._ended_length += self._lengths[task.recording.id]
        self._show("done")

    def _show(self, stage: str) -> None:
        if len(self._lengths) > 1:
            stage = f"{self._ended} of {len(self._lengths)} recordings"
        done = (self._ended_length + sum(self._running.values())) / self._total
        self._progress(stage, min(done, 1.0))
