"""One batch's run: an ordinary audit without row details, and the sums that pooling needs."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from fairness_core.api import prepare, spec_of
from fairness_core.blocks import Notice, Verdict
from fairness_core.data.columns import named_columns
from fairness_core.data.reading import LoadedTable, Source, read_table
from fairness_core.data.reading.names import column_key
from fairness_core.data.sums import CELLS
from fairness_core.engine.inputs import Rows
from fairness_core.engine.result import AuditResult, plain
from fairness_core.engine.scale.choice import auditor_for
from fairness_core.errors import InputError
from fairness_core.metrics.count_metrics import KNOWN
from fairness_core.monitor.config import Config, with_absolute_paths
from fairness_core.monitor.definition import Monitor
from fairness_core.monitor.easing import LISTS_OF_VALUES, Options, eased, has_model
from fairness_core.monitor.series import Series, series_of
from fairness_core.monitor.sources import large
from fairness_core.monitor.sources.arrival import Arrival
from fairness_core.monitor.sources.files import stamp
from fairness_core.report.finding import headline
from fairness_core.spec.audit_spec import overridden

ANALYSES = ["metrics", "drift", "drivers"]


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
        return plain(
            shown
            | {
                "coding": self.result.get("coding", {}),
                "outcomes": self.outcomes,
                "checks": self.checks,
                "drifted": self.drifted,
            }
        )


class BatchAuditor:
    def __init__(self, config: Config, monitor: Monitor) -> None:
        self.monitor = monitor
        self._given = with_absolute_paths(config.source(monitor.source).options, config.folder)
        self.options = overridden(monitor.options, self._given) | {"only": ANALYSES, "row_details": False}
        self.spec = spec_of(self.options)
        self.target = self.spec.target
        self.coding: dict[str, set[str]] = {}
        self._baselines: dict[str, tuple[Rows, list[Notice]]] = {}

    def read(self, source: Source) -> LoadedTable:
        return read_table(source, self.spec)

    def fingerprint(self, arrival: Arrival) -> str:
        """Outcomes may also arrive in the file that is joined to every batch."""
        joined = self.spec.attributes
        if joined and joined.is_file():
            return f"{arrival.fingerprint} {stamp(Source.of(joined))}"
        return arrival.fingerprint

    def words(self) -> list[str]:
        """What the owner wrote, as opposed to what a batch holds."""
        spec = self.spec
        values = [
            value for option in (*LISTS_OF_VALUES, "metric", "features") for value in getattr(spec, option)
        ]
        return [*named_columns(spec), *values, *spec.reference.values(), self.monitor.date_column or ""]

    def audit(self, arrival: Arrival, first: Arrival | None) -> Findings:
        """With no baseline in the options, drift is measured from the `first` batch that the source still holds."""
        options, notices = dict(self.options), list(arrival.notices)
        # A decision table may read drift, which is none in the first batch itself.
        first = None if self.spec.baseline else first or (arrival if self.spec.rules else None)
        while True:
            try:
                return self._audit(arrival, first, options, notices)
            except InputError as error:
                if first and any(problem.option == "baseline" for problem in error.problems):
                    first, text = None, "The first batch could not be the baseline, so drift is not measured."
                elif found := eased(options, error, self._frame(arrival), self.spec, self.coding):
                    options, text = found
                else:
                    raise
                notices.append(Notice("warning", text))

    def learn(self, summary: dict[str, Any]) -> None:
        """From a run, which values of the outcome and the decision were in which class."""
        for side, values in summary["coding"].items():
            self.coding.setdefault(side, set()).update(values)

    def _audit(
        self,
        arrival: Arrival,
        first: Arrival | None,
        options: Options,
        notices: list[Notice],
    ) -> Findings:
        batches = {role: batch for role, batch in (("data", arrival), ("baseline", first)) if batch}
        rows, (baseline, remarks) = self._rows(arrival), self._baseline(first)
        # The spec wants a path, and the batch is exactly the parts that the source matched.
        spec, inputs = prepare(**options | {"data": rows.files[0].path if isinstance(rows, Source) else rows})
        inputs, notices = replace(inputs, data=rows, baseline=baseline), [*notices, *remarks]
        is_trusted = not self.monitor.uploaded or "model" in self._given
        with auditor_for(replace(inputs, trusted=is_trusted), spec) as auditor:
            result, study = auditor.result(spec).for_export(), auditor.study(spec)
            has_outcomes = study.dataset.target is not None
            series = series_of(study, self.spec.reference, bool(self.target) and not has_outcomes)
        # Reports reach visitors, who have no use for the server's paths.
        names = {
            role: Path(batch.label) for role, batch in batches.items() if isinstance(batch.content, Source)
        }
        result = replace(result, spec=result.spec.model_copy(update=names))
        for entry in result.provenance["inputs"]:
            entry["name"] = batches[entry["role"]].label if entry["role"] in batches else entry["name"]
        return Findings(
            headline(result),
            result.rows["used"],
            series,
            replace(result, notices=[*notices, *result.notices]).to_dict(),
            _share_with_outcomes(result, has_outcomes) if self.target else None,
            _own_checks(result),
            _drifted(result.table("drift")),
        )

    def _baseline(self, first: Arrival | None) -> tuple[Rows | None, list[Notice]]:
        """It is fetched once for all the batches, and sampled if it is too large for memory."""
        if not (first or self.spec.baseline):
            return None, []
        if (key := first.key if first else "") not in self._baselines:
            rows, notices = self._rows(first) if first else Source.of(str(self.spec.baseline)), []
            if isinstance(rows, Source) and large.is_large([rows]):
                rows = large.sampled(rows, self.spec)
                notices = [Notice("info", f"The baseline is a random sample of {len(rows):,} of its rows.")]
            elif first and isinstance(rows, Source) and (self.spec.sheet or self.spec.header_row):
                # Unlike an audit's baseline, an earlier batch is laid out as this one is.
                rows = self.read(rows).frame
            self._baselines = {key: (rows, notices)}
        return self._baselines[key]

    def _rows(self, arrival: Arrival) -> Rows:
        if isinstance(rows := arrival.rows, Source):
            return rows
        # Left in, the date would be the feature that drifts most.
        spec, date = self.spec, column_key(self.monitor.date_column or "")
        named = [*named_columns(spec), *(key.partition("=")[0] for key in spec.join_key)]
        is_used = has_model(spec) or date in map(column_key, named)
        return rows[[name for name in rows if is_used or column_key(name) != date]]

    def _frame(self, arrival: Arrival) -> pd.DataFrame | None:
        """The columns that the spec names, unless they cannot be read. Of a large batch, a sample."""
        with suppress(InputError):
            if not isinstance(rows := arrival.rows, Source):
                return rows
            if large.is_large([rows]):
                return large.sampled(rows, self.spec)
            return read_table(rows, self.spec, named_columns(self.spec)).frame
        return None


def _share_with_outcomes(result: AuditResult, has_outcomes: bool) -> float:
    sizes = result.table("group_sizes")
    if not has_outcomes or KNOWN[0] not in sizes:
        return float(has_outcomes)
    return float(sizes[list(KNOWN)].to_numpy().sum() / sizes[list(CELLS)].to_numpy().sum())


def _drifted(drift: pd.DataFrame) -> tuple[str, ...] | None:
    if drift.empty:
        return None
    large = drift[(drift["level"] == "large") & drift["certain"] & (drift["role"] != "other")]
    return tuple(dict.fromkeys(large.sort_values("psi", ascending=False)["column"]))


def _own_checks(result: AuditResult) -> tuple[dict[str, Any], ...]:
    """The four-fifths rule is left to the pooled rule, and what could not be evaluated says nothing either way."""
    rows = result.table("checks").to_dict("records")
    pooled = "Four-fifths rule" if result.spec.four_fifths else None
    kept = ("name", "title", "passed", "certain", "reason")
    return tuple(
        {key: row[key] for key in kept} for row in rows if row["evaluated"] and row["title"] != pooled
    )
