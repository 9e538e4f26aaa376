"""Long work on its own thread, so that it outlives the run of the script that asked for it."""

import threading
from collections.abc import Callable
from typing import Any

from fairness_core.analysis.study import Progress

KEPT = 12


class Cancelled(BaseException):
    """Not an Exception, so that nothing on the way takes it for a failed analysis."""


class Outdated(BaseException):
    """The choices that the work depends on have changed, so nobody wants it."""


class Job:
    def __init__(self, work: Callable[[Progress], Any]) -> None:
        self.fraction, self.text = 0.0, ""
        self.cancelled = False
        self.done = threading.Event()
        self._value: Any = None
        self._error: BaseException | None = None
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def cancel(self) -> None:
        """The work stops when it next reports progress."""
        self.cancelled = not self.done.is_set() or self.cancelled

    @property
    def failed(self) -> bool:
        return self._error is not None

    @property
    def is_outdated(self) -> bool:
        return isinstance(self._error, Outdated)

    def value(self) -> Any:
        if self._error:
            raise self._error
        return self._value

    def _report(self, fraction: float, text: str) -> None:
        if self.cancelled:
            raise Cancelled
        self.fraction, self.text = min(max(fraction, 0.0), 1.0), text

    def _run(self, work: Callable[[Progress], Any]) -> None:
        try:
            self._value = work(self._report)
        except BaseException as error:
            self._error = error
        self.done.set()


class Jobs:
    """One visitor's recent jobs. Asking again for the same key joins the job that is under way."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()

    def __contains__(self, key: str) -> bool:
        return key in self._jobs

    def under_way(self, prefix: str) -> list[Job]:
        with self._lock:
            jobs = [job for key, job in self._jobs.items() if key.startswith(prefix)]
        return [job for job in jobs if not job.done.is_set() and not job.cancelled]

    def start(self, key: str, work: Callable[[Progress], Any]) -> Job:
        with self._lock:
            earlier = self._jobs.pop(key, None)
            job = self._jobs[key] = earlier if earlier and not earlier.is_outdated else Job(work)
            for old in [old for old, other in self._jobs.items() if other.done.is_set()][:-KEPT]:
                del self._jobs[old]
            return job

    def forget(self, key: str) -> None:
        with self._lock:
            self._jobs.pop(key, None)

    def cancel_all(self) -> None:
        with self._lock:
            while self._jobs:
                self._jobs.popitem()[1].cancel()
