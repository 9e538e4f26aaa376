"""Batches with a known gap, and a monitor over a folder of them."""

import time
from contextlib import suppress

import numpy as np
import pandas as pd
import tomli_w

from fairness_core.monitor.config import load_config
from fairness_core.monitor.definition import Monitor
from fairness_core.monitor.history import History
from fairness_core.monitor.running import run_now
from fairness_core.monitor.views.standing import Standing

OPTIONS = {"protected": ["sex"], "decision": "approved", "positive_is": "favourable"}


def batch(ratio=1.0, seed=0, rows=2000):
    """Women are 30% of the rows, and are approved at `ratio` times the men's 0.6."""
    random = np.random.default_rng(seed)
    is_woman = random.random(rows) < 0.3
    return pd.DataFrame(
        {
            "applicant": [f"person-{seed}-{row}" for row in range(rows)],
            "sex": np.where(is_woman, "Female", "Male"),
            "income": random.normal(50, 10, rows).round(4),
            "approved": (random.random(rows) < np.where(is_woman, 0.6 * ratio, 0.6)).astype(int),
            "repaid": (random.random(rows) < 0.8).astype(int),
        }
    )


class Site:
    """A configuration with one source, `loans`: by default, the folder `batches` beside it."""

    def __init__(self, folder, **settings):
        self.folder, self.file, self.batches = folder, folder / "monitoring.toml", folder / "batches"
        self.batches.mkdir()
        self.settings, self.weeks = {"sources": {"loans": {"path": "batches"}}}, 0
        self.configure(**settings)

    def configure(self, **settings):
        self.settings |= settings
        self.file.write_text(tomli_w.dumps(self.settings))
        self.history = History(load_config(self.file))

    def add(self, options=(), **fields):
        options = ({} if "ceilings" in fields else OPTIONS) | dict(options)
        self.history.add(Monitor.of(name="m", source="loans", options=options, **fields))
        return self

    def drop(self, rows=1.0, name=None):
        """The next week's file: these rows, or a batch with this ratio. It appears whole."""
        self.weeks += 1
        frame = rows if isinstance(rows, pd.DataFrame) else batch(rows, self.weeks)
        frame.to_csv(self.folder / "draft", index=False)
        return (self.folder / "draft").replace(self.batches / (name or f"week_{self.weeks}.csv"))

    def run(self, *batches):
        for rows in batches:
            self.drop(rows)
        return run_now(self.history, "m")

    @property
    def standing(self):
        return Standing.of(self.history, self.history.entry("m"))

    @property
    def story(self):
        """Every event so far, in order, with its alert's kind."""
        events = [(e.id, alert.kind, e.kind) for alert in self.standing.alerts for e in alert.events]
        return [f"{kind} {event}" for _, kind, event in sorted(events)]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(FileNotFoundError):
            if found := condition():
                return found
        time.sleep(0.1)
    raise AssertionError("It never happened.")
