"""`fairness monitor serve`: the scheduler. It keeps nothing in memory, so any number may run, and any may be killed."""

import threading
from collections.abc import Callable
from pathlib import Path

from fairness_core.errors import InputError
from fairness_core.monitor.config import load_config
from fairness_core.monitor.delivery import deliver
from fairness_core.monitor.history import History
from fairness_core.monitor.running import log, see_through

TICK_SECONDS = 1.0
PAUSE_AFTER_TROUBLE = 10.0


class Service:
    def __init__(self, config_file: Path) -> None:
        self._file = config_file
        self._history = History(load_config(config_file))
        self.stopping = threading.Event()

    @property
    def history(self) -> History:
        """Under the configuration as it is now, so that a new source or target needs no restart."""
        if (config := load_config(self._file)) != self._history.config:
            self._history = History(config)
        return self._history

    def start(self) -> None:
        """A long audit holds up neither the clock nor the alerts."""
        for chore in (ask_for_what_is_due, run_what_is_asked, send_what_is_waiting):
            threading.Thread(target=self._repeat, args=(chore,), daemon=True).start()

    def _repeat(self, chore: Callable[[History], None]) -> None:
        while not self.stopping.is_set():
            try:
                chore(self.history)
            except Exception as error:
                said = str(error) if isinstance(error, InputError) else f"A fault: {type(error).__name__}."
                log.error("%s Trying again shortly.", self._history.config.scrubbed(said))
                self.stopping.wait(PAUSE_AFTER_TROUBLE)
            self.stopping.wait(TICK_SECONDS)


def ask_for_what_is_due(history: History) -> None:
    for entry in history.entries():
        history.ask_if_due(entry)


def run_what_is_asked(history: History) -> None:
    """A job whose monitor is locked is in other hands. If that process dies, the lock is free at the next tick."""
    jobs = history.unfinished()
    entries = {entry.id: entry for entry in history.entries()} if jobs else {}
    for job in jobs:
        if entry := entries.get(job.monitor_id):
            with history.running(entry, wait=False) as taken:
                if taken:
                    outcome = see_through(history, job)
                    for run in outcome.runs:
                        log.info("%s: %s. %s.", entry.name, run.batch.label, run.summary["status"])
                    for subject in outcome.errors:
                        log.warning("%s: %s failed. See: fairness monitor alerts", entry.name, subject)


def send_what_is_waiting(history: History) -> None:
    for delivery in deliver(history):
        log.info("Alert to %s: %s", delivery.target, delivery.error or "delivered.")
