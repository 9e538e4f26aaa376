"""Seeing a job through: read what is new, record each batch once, and raise or close alerts.

Each batch, and the alerts that follow from it, are one transaction, and the job is marked finished last. So a job
that is cut short is taken up where it stopped.
"""

import hashlib
import json
import logging
import re
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import pairwise
from typing import TYPE_CHECKING

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from fairness_core.analysis.study import Progress, no_progress
from fairness_core.errors import InputError
from fairness_core.monitor.alerts import (
    Desk,
    Message,
    few,
    report_breaches,
    report_checks,
    report_lost_groups,
)
from fairness_core.monitor.auditing import BatchAuditor, Findings
from fairness_core.monitor.config import Config
from fairness_core.monitor.definition import Monitor
from fairness_core.monitor.history import History, evidence_of, looks_a_year, now, runs_of
from fairness_core.monitor.history.database import Unavailable
from fairness_core.monitor.history.tables import Batch, Entry, Job, Run
from fairness_core.monitor.rule import WINDOWS, State, advance
from fairness_core.monitor.schedule import next_runs, shown
from fairness_core.monitor.sources import arrivals
from fairness_core.monitor.sources.arrival import Arrival, is_empty
from fairness_core.monitor.track import tracks_of
from fairness_core.report.printable import printable

if TYPE_CHECKING:
    from fairness_core.monitor.flagged import ItemCounter

MOST_ATTEMPTS = 3
# Data is late when the next look would come this many of its usual gaps after the last batch.
LATE = 1.5
_RECENT_GAPS = 8
_QUOTED = re.compile(r"(?<!\w)'(.*?)'(?!\w)", re.DOTALL)

log = logging.getLogger("fairness.monitor")


@dataclass
class Outcome:
    """`errors` are in full, by batch. History and alerts get them without the values that they quote."""

    runs: list[Run] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)


def run_now(
    history: History, name: str, trigger: str = "command", progress: Progress = no_progress
) -> Outcome:
    """A `backfill` records old batches without alerting on breaches that have since ended, as a first run does."""
    entry = history.entry(name)
    with history.running(entry):
        history.ask(entry, trigger)
        # An earlier job that was cut short goes first, so that a back-fill is finished as one.
        outcomes = [
            see_through(history, job, progress) for job in history.unfinished() if job.monitor_id == entry.id
        ]
    return Outcome([run for outcome in outcomes for run in outcome.runs], outcomes[-1].errors)


def see_through(history: History, job: Job, progress: Progress = no_progress) -> Outcome:
    """The caller holds the monitor's lock."""
    with history.transaction() as session:
        started = update(Job).filter_by(id=job.id, finished=None).values(attempts=Job.attempts + 1)
        if (attempts := session.scalar(started.returning(Job.attempts))) is None:
            return Outcome()
        entry = session.get_one(Entry, job.monitor_id)
    work = _Work(history, entry, job)
    try:
        if attempts > MOST_ATTEMPTS:
            text = f"The run was cut short {MOST_ATTEMPTS} times."
            raise InputError(text, "Check that the machine has the memory for this batch.")
        work.read_source(progress)
    except Unavailable:
        raise
    except Exception as error:
        work.note_failure(f"The source {entry.monitor.source}", error)
    work.finish()
    return work.outcome


def batch_auditor(config: Config, monitor: Monitor) -> "BatchAuditor | ItemCounter":
    if monitor.ceilings:
        from fairness_core.monitor.flagged import ItemCounter

        return ItemCounter(monitor.ceilings, monitor.options | config.source(monitor.source).options)
    return BatchAuditor(config, monitor)


class _Work:
    def __init__(self, history: History, entry: Entry, job: Job) -> None:
        self.history, self.entry, self.job, self.monitor = history, entry, job, entry.monitor
        self.outcome, self._own_words = Outcome(), {self.monitor.source}

    def read_source(self, progress: Progress) -> None:
        config, monitor = self.history.config, self.monitor
        earlier = self.history.runs(self.entry)
        known = {run.batch.key: run.batch for run in earlier}
        is_quiet = self.job.trigger == "backfill" or all(run.job_id == self.job.id for run in earlier)
        auditor = batch_auditor(config, monitor)
        self._own_words |= set(auditor.words())
        for run in earlier:
            auditor.learn(run.summary)
        progress(0, "Reading the source")
        with arrivals(config, monitor, known, auditor) as offered:
            first = None
            for place, arrival in enumerate(offered):
                fingerprint = auditor.fingerprint(arrival)
                if arrival.key not in known or known[arrival.key].fingerprint != fingerprint:
                    progress(place / len(offered), arrival.label)
                    try:
                        findings = auditor.audit(arrival, first)
                    except Exception as error:
                        if not is_empty(error, arrival.content):
                            self.note_failure(arrival.label, error)
                        continue
                    auditor.learn(findings.summary)
                    with self.history.transaction() as session:
                        if self._record(session, arrival, fingerprint, findings) and not is_quiet:
                            self._judge(session)
                first = first or arrival

    def note_failure(self, subject: str, error: Exception) -> None:
        if isinstance(error, InputError):
            text = " ".join(f"{problem.text} {problem.remedy}" for problem in error.problems)
        elif isinstance(error, OSError):
            text = f"It cannot be read: {error.strerror}."
        else:
            # Its message could quote a row or a secret, so only its kind and place are logged.
            log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            text = f"Fairness Workbench hit a fault of its own ({type(error).__name__}). The log says where."
        self.outcome.errors[subject] = printable(self.history.config.scrubbed(text))

    def finish(self) -> None:
        with self.history.transaction() as session:
            desk, error = self._judge(session), self._error_for_the_record()
            if error:
                desk.report("failure", "", Message("A run failed", error))
            else:
                desk.close(
                    "failure", "", Message("Recovered: runs work again", "The latest run had no errors.")
                )
            self._watch_for_silence(session, desk)
            session.execute(update(Job).filter_by(id=self.job.id).values(finished=now(), error=error))

    def _record(self, session: Session, arrival: Arrival, fingerprint: str, findings: Findings) -> bool:
        """False if the batch was touched but says what it said before."""
        own = {"monitor_id": self.entry.id, "key": arrival.key}
        batch = session.scalar(select(Batch).filter_by(**own)) or Batch(**own, dated=arrival.dated)
        batch.label, batch.fingerprint, batch.facts = arrival.label, fingerprint, arrival.facts
        session.add(batch)
        session.flush()
        before = session.scalar(
            select(Run).filter_by(batch_id=batch.id).order_by(Run.revision.desc()).limit(1)
        )
        series = [series.to_dict() for series in findings.series]
        said = [series, findings.rows, findings.result.get("groups"), findings.result.get("rows")]
        digest = hashlib.sha256(json.dumps(said).encode()).hexdigest()
        if before and not before.superseded and (before.digest, before.summary) == (digest, findings.summary):
            return False
        if before:
            before.superseded = True
        if not before or findings.rows > before.summary["rows"]:
            session.execute(update(Entry).filter_by(id=self.entry.id).values(last_data=now()))
        stored = {"digest": digest, "summary": findings.summary, "series": series, "result": findings.result}
        run = Run(
            batch=batch,
            job_id=self.job.id,
            revision=before.revision + 1 if before else 1,
            recorded=now(),
            **stored,
        )
        session.add(run)
        self.outcome.runs.append(run)
        return True

    def _judge(self, session: Session) -> Desk:
        entry = session.get_one(Entry, self.entry.id)
        desk = Desk(session, entry)
        if runs := runs_of(session, entry):
            state, evidence = State.model_validate(entry.state), evidence_of(runs)
            endings = advance(state, evidence, looks_a_year(session, entry))
            entry.state = json.loads(state.model_dump_json())
            report_breaches(desk, state, endings, runs[-1])
            report_checks(desk, runs)
            report_lost_groups(desk, tracks_of(evidence, WINDOWS[-1]))
        return desk

    def _watch_for_silence(self, session: Session, desk: Desk) -> None:
        last_data = session.scalars(select(Entry.last_data).filter_by(id=self.entry.id)).one()
        runs = runs_of(session, self.entry)
        if last_data >= self.job.asked:
            desk.close(
                "no_data",
                "",
                Message("Recovered: data is arriving", f"The latest batch is {runs[-1].batch.label}."),
            )
        elif not self.outcome.errors and self._is_late(session, last_data, runs):
            since = shown(last_data, self.monitor.time_zone)
            text = f"The source {self.monitor.source} has had no new rows since {since}."
            desk.report("no_data", "", Message("No new data", text))

    def _is_late(self, session: Session, last_data: datetime, runs: Sequence[Run]) -> bool:
        monitor, silence = self.monitor, now() - last_data
        if monitor.quiet_days:
            return silence > timedelta(monitor.quiet_days)
        dates = [run.batch.dated for run in runs[-_RECENT_GAPS - 1 :]]
        usual = max((later - earlier for earlier, later in pairwise(dates)), default=timedelta())
        if self.job.due and monitor.schedule:
            # Data that another job read since the last scheduled one came in time.
            previous = session.scalar(
                select(func.max(Job.finished)).where(Job.monitor_id == self.entry.id, Job.due < self.job.due)
            )
            if runs and (previous is None or last_data > previous):
                return False
            return (
                silence + (next_runs(monitor.schedule, monitor.time_zone, now(), 1)[0] - now()) > LATE * usual
            )
        return not runs or (bool(usual) and silence > LATE * usual)

    def _error_for_the_record(self) -> str | None:
        """A message may quote a cell. Only the owner's own words stay in quotes."""
        full = "\n".join(few([f"{subject}: {text}" for subject, text in self.outcome.errors.items()]))
        masked = _QUOTED.sub(lambda quote: quote[0] if quote[1] in self._own_words else "'…'", full)
        hint = f"\nFor the values left out here, run: fairness monitor run {self.monitor.name}"
        return masked + hint * (masked != full) or None
