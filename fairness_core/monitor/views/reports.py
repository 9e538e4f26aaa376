"""One run's report, and a monitor's own."""

import json
from dataclasses import replace
from typing import Any

from fairness_core.blocks import Block, Cell, Document, Notice, Number, Section, Status, Table, Text, Verdict
from fairness_core.engine.result import AuditResult
from fairness_core.errors import InputError
from fairness_core.monitor.history import History
from fairness_core.monitor.history.tables import Run
from fairness_core.monitor.series import CONFIDENCE, Series, pooled
from fairness_core.monitor.views import standing as parts
from fairness_core.monitor.views.standing import Standing
from fairness_core.monitor.views.trends import METHOD, attributes, trend_section
from fairness_core.report import outline
from fairness_core.report.export import exported
from fairness_core.report.writers import render

MOST_RUNS = 120
PARTS = {
    "summary": "Summary",
    "metrics": "Metrics",
    "drift": "Drift",
    "drivers": "Drivers",
    "checks": "Checks",
}


class RunReport:
    """An audit's report, redrawn from the stored result; or, for reviewed items, their rates."""

    def __init__(self, history: History, standing: Standing, run: Run) -> None:
        self.standing, self.run = standing, run
        self.result = None if standing.monitor.ceilings else self._titled(history.result(run))

    def sections(self, part: str = "summary") -> list[Section]:
        if self.result is None:
            return [Section("rates", "Flagged rates", [*self._warnings(), *self._rates()])]
        if part == "summary":
            return [outline.brief(self.result)]
        from fairness_core.report.skipped import why_not

        found = outline.sections(self.result, part)
        missing = "This run has no checks." if part == "checks" else why_not(self.result, part)
        return found or [Section(part, PARTS[part], [Notice("info", missing)])]

    def exported(self, extension: str) -> bytes:
        if self.result:
            return exported(self.result, extension)
        if extension == ".json":
            return json.dumps(
                {"version": 1, "batch": self.run.batch.label, **self.run.summary, "series": self.run.series}
            ).encode()
        return render(Document(self._title, self.run.batch.label, self.sections(), cover=False), extension)

    @property
    def _title(self) -> str:
        return f"Monitor run: {self.standing.monitor.title}"[:150]

    def _titled(self, stored: dict[str, Any]) -> AuditResult:
        result = AuditResult.from_dict(stored)
        spec = result.spec.model_copy(update={"report_title": self._title})
        return replace(result, spec=spec, notices=[*self._warnings(), *result.notices])

    def _warnings(self) -> list[Notice]:
        return [
            Notice("warning", "This run was superseded: its rows were read again later.")
        ] * self.run.superseded

    def _rates(self) -> list[Block]:
        summary = self.run.summary
        blocks: list[Block] = [Verdict(Status(summary["status"], summary["tone"]), summary["text"])]
        for series in map(Series.from_dict, self.run.series):
            estimates = pooled(series.sums, "rate")
            figures = zip(
                series.groups,
                estimates.denominator,
                estimates.value,
                *estimates.bounds(CONFIDENCE),
                strict=True,
            )
            rows: list[list[Cell]] = [
                [name, Number(size, "count"), Number(rate, "percent", low, high)]
                for name, size, rate, low, high in figures
            ]
            blocks += [Table("", [series.watch.attribute, "Items", series.watch.title], rows)] if rows else []
        return blocks


def find_run(standing: Standing, number: str) -> Run:
    """`number` may be "latest"."""
    found = (
        standing.runs[-1:]
        if number == "latest"
        else [run for run in standing.every_run if str(run.id) == number]
    )
    if not found:
        name = standing.monitor.name
        raise InputError(f"{name} has no run '{number}'.", f"See its runs with: fairness monitor show {name}")
    return found[0]


def monitor_document(standing: Standing) -> Document:
    status = [*parts.status_blocks(standing), parts.key_figures(standing), *parts.settings_blocks(standing)]
    closed = [alert for alert in standing.alerts if alert.closed]
    alerts = [
        block for alert in [*standing.open_alerts, *closed] for block in parts.alert_blocks(standing, alert)
    ]
    sections = [
        Section("status", "Status", status),
        *(trend_section(standing, attribute) for attribute in attributes(standing)),
        Section("alerts", "Alerts", alerts or [Text("There have been none.")]),
        Section("runs", "Runs", [parts.run_table(standing, standing.every_run[-MOST_RUNS:]), METHOD]),
    ]
    return Document(f"Monitor: {standing.monitor.title}", standing.when(parts.now()), sections, cover=False)
