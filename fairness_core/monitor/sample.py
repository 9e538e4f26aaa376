"""A sample monitor: weekly loan decisions in which a data feed breaks, and is later mended.

For three weeks the feed restarts months in the job after any career break, which falls mostly on women.
"""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import RandomState

from fairness_core.analysis.study import Progress, no_progress
from fairness_core.errors import InputError
from fairness_core.monitor.config import add_source, load_config
from fairness_core.monitor.definition import Monitor
from fairness_core.monitor.history import History
from fairness_core.monitor.running import Outcome, run_now
from fairness_core.samples.population import happens, logistic, people, whole

NAME = "sample-loans"
CONFIG_FILE = "monitoring.toml"
ROWS = 2000
FIRST_WEEKS = 10
BROKEN_WEEKS = range(8, 11)
MOST_WEEKS = 16

_OPTIONS = {
    "preset": "credit",
    "protected": ["sex", "ethnicity"],
    "decision": "approved",
    "score": "score",
    "threshold": 0.5,
    "id": "application_id",
    "positive_is": "favourable",
    "importances": ["shap_*"],
}


def create_sample(folder: Path, progress: Progress = no_progress) -> History:
    """The configuration, the history and the first weeks' files, all in `folder`."""
    if (folder / CONFIG_FILE).exists():
        raise InputError(f"{folder} already holds {CONFIG_FILE}.", "Choose an empty folder.")
    history = History(add_source(load_config(folder / CONFIG_FILE), NAME, path="batches"))
    monday = date.today() - timedelta(date.today().weekday(), weeks=MOST_WEEKS)
    for week in range(FIRST_WEEKS):
        _write(folder, week, monday + timedelta(weeks=week))
    history.add(Monitor.of(name=NAME, model_version="v3", source=NAME, options=_OPTIONS))
    run_now(history, NAME, progress=progress)
    return history


def weeks_so_far(folder: Path) -> list[Path]:
    return sorted((folder / "batches").glob("loans_*.csv"))


def next_week(history: History, progress: Progress = no_progress) -> Outcome:
    """Another week's file arrives, and the monitor runs."""
    written = weeks_so_far(history.config.folder)
    latest = date.fromisoformat(written[-1].stem.removeprefix("loans_"))
    _write(history.config.folder, len(written), latest + timedelta(weeks=1))
    return run_now(history, NAME, progress=progress)


def _write(folder: Path, week: int, monday: date) -> None:
    (folder / "batches").mkdir(exist_ok=True)
    _applications(week).to_csv(folder / "batches" / f"loans_{monday}.csv", index=False)


def _applications(week: int) -> pd.DataFrame:
    random = RandomState(week)
    rows = people(random, ROWS, "application_id").drop(columns="age")
    months = np.clip(random.normal(58, 18, ROWS), 0, None)
    had_break = happens(random, np.where(rows["sex"] == "Female", 0.62, 0.05))
    rows["months_in_job"] = whole(months * np.where(had_break & (week in BROKEN_WEEKS), 0.2, 1))
    rows["credit_score"] = whole(random.normal(680, 50, ROWS))
    rows["debt_to_income"] = np.clip(random.normal(0.32, 0.09, ROWS), 0.02, 0.8).round(2)
    effects = {
        "shap_credit_score": (rows["credit_score"] - 680) / 50,
        "shap_debt_to_income": -7 * (rows["debt_to_income"] - 0.32),
        "shap_months_in_job": (rows["months_in_job"] - 58) / 28,
    }
    rows["score"] = logistic(0.4 + sum(effects.values())).round(4)
    rows["approved"] = (rows["score"] >= 0.5).astype(int)
    return rows.assign(**{name: effect.round(3) for name, effect in effects.items()})
