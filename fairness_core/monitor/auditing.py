"""One batch's run: an ordinary audit without row details, and the sums that pooling needs."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from fairness_core.analysis.study import Progress, no_progress
from fairness_core.api import prepare, spec_of
from fairness_core.blocks import Notice, Verdict
from fairness_core.data.columns import named_columns
from fairness_core.data.reading import LoadedTable, Source, read_table
from fairness_core.data.reading.names import column_key
from fairness_core.data.sums import CELLS
from fairness_core.engine.auditor import Auditor
from fairness_core.engine.result import AuditResult, plain
from fairness_core.errors import InputError, listed
from fairness_core.metrics.count_metrics import KNOWN
from fairness_core.monitor.config import Config, with_absolute_paths
from fairness_core.monitor.definition import Monitor
from fairness_core.monitor.series import Series, series_of
from fairness_core.monitor.sources.arrival import Arrival
from fairness_core.monitor.sources.files import stamp
from fairness_core.report.finding import headline
from fairness_core.spec.audit_spec import AuditSpec, overridden

ANALYSES = ["metrics", "drift", "drivers"]
_NEED_OUTCOMES = ("target", "metric", "formula", "performance", "check", "check_file", "rules", "fail_on")
_LISTS_OF_VALUES = ("refer", "positive", "negative", "decision_positive")

Options = dict[str, Any]


@dataclass(frozen=True)
class Findings:
    """`result` is kept for the run's report."""

    verdict: Verdict
    rows: int
    series: list[Series]
    result: dict[str, Any]
    outcomes: float | None = None
    checks: tuple[dict[str, Any], ...] = ()
    drifted: tuple[str, ...] | None = None

    @property
    def summary(self) -> dict[str, Any]:
        status = self.verdict.status
        shown = {"status": status.text, "tone": status.tone, "text": self.verdict.text, "rows": self.rows}
        return plain(shown | {"outcomes": self.outcomes, "checks": self.checks, "drifted": self.drifted})


class BatchAuditor:
    def __init__(self, config: Config, monitor: Monitor) -> None:
        self.monitor = monitor
        self._given = with_absolute_paths(config.source(monitor.source).options, config.folder)
        self.options = overridden(monitor.options, self._given) | {"only": ANALYSES, "row_details": False}
        self.spec = spec_of(self.options)
        self.target = self.spec.target

    def read(self, source: Source) -> LoadedTable:
        return read_table(source, self.spec)

    def fingerprint(self, arrival: Arrival) -> str:
        """Outcomes may also arrive in the file that is joined to every batch."""
        joined = self.spec.attributes
        return (
            f"{arrival.fingerprint} {stamp(joined)}" if joined and joined.is_file() else arrival.fingerprint
        )

    def words(self) -> list[str]:
        """What the owner wrote, as opposed to what a batch holds."""
        spec = self.spec
        values = [
            value for option in (*_LISTS_OF_VALUES, "metric", "features") for value in getattr(spec, option)
        ]
        return [*named_columns(spec), *values, *spec.reference.values(), self.monitor.date_column or ""]

    def audit(self, arrival: Arrival, first: Arrival | None, progress: Progress = no_progress) -> Findings:
        """With no baseline in the options, drift is measured from the `first` batch that the source still holds."""
        options, notices = dict(self.options), list(arrival.notices)
        # A decision table may read drift, which is none in the first batch itself.
        first = None if self.spec.baseline else first or (arrival if self.spec.rules else None)
        while True:
            try:
                return self._audit(arrival, first, options, notices, progress)
            except InputError as error:
                if first and any(problem.option == "baseline" for problem in error.problems):
                    first, text = None, "The first batch could not be the baseline, so drift is not measured."
                elif (eased := _without_absent(options, error)) != options:
                    options, text = (
                        eased,
                        " ".join(problem.text for problem in error.problems if problem.option),
                    )
                elif options.get("target") and self._awaits_outcomes(arrival):
                    options, text = (
                        _without_outcomes(options),
                        "Metrics and checks that need outcomes wait for them.",
                    )
                else:
                    raise
                notices.append(Notice("warning", f"In this batch: {text}"))

    def _audit(
        self,
        arrival: Arrival,
        first: Arrival | None,
        options: Options,
        notices: list[Notice],
        progress: Progress,
    ) -> Findings:
        batches = {role: batch for role, batch in (("data", arrival), ("baseline", first)) if batch}
        spec, inputs = prepare(**options | {role: self._rows(batch) for role, batch in batches.items()})
        is_trusted = not self.monitor.uploaded or "model" in self._given
        auditor = Auditor(replace(inputs, trusted=is_trusted))
        result = auditor.result(spec, progress=progress).for_export()
        study = auditor.study(spec)
        for entry in result.provenance["inputs"]:
            entry["name"] = batches[entry["role"]].label if entry["role"] in batches else entry["name"]
        has_outcomes = study.dataset.target is not None
        drift = result.table("drift")
        return Findings(
            headline(result),
            result.rows["used"],
            series_of(study, self.spec.reference, awaits_outcomes=bool(self.target) and not has_outcomes),
            replace(result, notices=[*notices, *result.notices]).to_dict(),
            _share_with_outcomes(result, has_outcomes) if self.target else None,
            _own_checks(result),
            None
            if drift.empty
            else tuple(
                drift.query("level == 'large' and certain and role != 'other'").sort_values("psi")["column"][
                    ::-1
                ]
            ),
        )

    def _rows(self, arrival: Arrival) -> Path | pd.DataFrame:
        if isinstance(arrival.rows, Source):
            return arrival.rows.path
        # Left in, the date would be the feature that drifts most.
        spec, date = self.spec, column_key(self.monitor.date_column)
        is_used = (
            spec.model or spec.model_url or spec.model_command or date in map(column_key, named_columns(spec))
        )
        is_used = (
            is_used or not self.monitor.date_column or any(date in column_key(key) for key in spec.join_key)
        )
        return arrival.rows[[name for name in arrival.rows if is_used or column_key(name) != date]]

    def _awaits_outcomes(self, arrival: Arrival) -> bool:
        spec, rows = self.spec, arrival.rows
        if (
            spec.decision
            or spec.score
            or spec.model
            or spec.model_url
            or spec.model_command
            or spec.class_scores
        ):
            with suppress(InputError):
                frame = self.read(rows).frame if isinstance(rows, Source) else rows
                return all(frame[c].isna().all() for c in frame if column_key(c) == column_key(self.target))
        return False


def _without_absent(options: Options, error: InputError) -> Options:
    """An audit takes a value that the options name and the rows lack for a slip. In one batch of many it is not."""
    spec, eased = AuditSpec.of(**options), {}

    def present(option: str, values: Any, phrase: str) -> list[str]:
        texts = [p.text for p in error.problems if p.option == option and phrase in p.text]
        return [value for value in values if not any(listed([value]) in text for text in texts)]

    if len(kept := present("reference", spec.reference.values(), "to be the reference")) < len(
        spec.reference
    ):
        eased["reference"] = {name: group for name, group in spec.reference.items() if group in kept}
    if len(kept := present("segment_threshold", spec.segment_threshold, "no segment")) < len(
        spec.segment_threshold
    ):
        eased["segment_threshold"] = {name: spec.segment_threshold[name] for name in kept}
    if any(problem.option == "merge" for problem in error.problems):
        eased["merge"] = {
            column: {name: present("merge", members, "to merge") for name, members in merges.items()}
            for column, merges in spec.merge.items()
        }
    for option in _LISTS_OF_VALUES:
        kept = present(option, getattr(spec, option), "No outcome or decision has")
        # With no value left, the coding has changed, and guessing would turn the numbers upside down.
        if len(kept) < len(getattr(spec, option)) and (kept or option == "refer"):
            eased[option] = kept
    return options | eased


def _without_outcomes(options: Options) -> Options:
    spec = AuditSpec.of(**options)
    is_own_coding = (
        spec.decision and spec.decision_positive and not (spec.model or spec.model_url or spec.model_command)
    )
    dropped = (*_NEED_OUTCOMES, *(("positive", "negative") if is_own_coding else ()))
    return {name: value for name, value in options.items() if name not in dropped}


def _share_with_outcomes(result: AuditResult, has_outcomes: bool) -> float:
    sizes = result.table("group_sizes")
    if not has_outcomes or KNOWN[0] not in sizes:
        return float(has_outcomes)
    return float(sizes[list(KNOWN)].to_numpy().sum() / sizes[list(CELLS)].to_numpy().sum())


def _own_checks(result: AuditResult) -> tuple[dict[str, Any], ...]:
    """The four-fifths rule is left to the pooled rule, and what could not be evaluated says nothing either way."""
    rows = result.table("checks").to_dict("records")
    pooled = "Four-fifths rule" if result.spec.four_fifths else None
    kept = ("name", "title", "passed", "certain", "reason")
    return tuple(
        {key: row[key] for key in kept} for row in rows if row["evaluated"] and row["title"] != pooled
    )
