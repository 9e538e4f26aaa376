"""Ten visitors at once, each with rows of their own: no error, no mixed results, and memory given back."""

import time
from pathlib import Path

from benchmarks.interfaces.browser import TimedVisitor, dashboard
from benchmarks.interfaces.shapes import Case, write_case
from benchmarks.timing import resident_megabytes, watching
from fairness_core import audit
from fairness_core.blocks import Verdict
from fairness_core.report.outline import sections

VISITORS = 10
IDLE_MINUTES = 1


def report_crowd(rows: int, folder: Path) -> str:
    cases = [write_case("awkward", rows + number, folder) for number in range(VISITORS)]
    with dashboard(idle_minutes=IDLE_MINUTES) as (browser, server):
        visitors = [TimedVisitor(browser, server) for _ in cases]
        # One small visit first, so that the libraries which it loads do not count as memory kept.
        first = TimedVisitor(browser, server)
        first.bring(write_case("awkward", 1_000, folder))
        for title in ("Metrics", "Trade-offs", "Explain"):
            first.go(title)
        first.click("Delete my work")
        first.click("Delete now")
        before = resident_megabytes(server.process)
        with watching(server.process) as memory:
            for visitor, case in zip(visitors, cases, strict=True):
                visitor.bring(case)
            start = time.perf_counter()
            for title in ("Trade-offs", "Explain", "Metrics"):
                for visitor in visitors:
                    visitor.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
                for visitor in visitors:
                    visitor.settle()
            seconds = time.perf_counter() - start
        mixed = sum(not _shows_own(visitor, case) for visitor, case in zip(visitors, cases, strict=True))
        errors = server.log.read_text().count("Traceback")
        for visitor in visitors:
            visitor.page.context.close()
        time.sleep(IDLE_MINUTES * 60 + 35)
        after = resident_megabytes(server.process)
    return (
        f"{VISITORS} visitors with {rows:,} rows each opened three pages at once in {seconds:.0f} s: {errors} errors, "
        f"{mixed} saw figures not their own. Memory: {before:,.0f} MB before, {memory.peak_megabytes:,.0f} MB at "
        f"most, {after:,.0f} MB once they had been idle for `idle_minutes`."
    )


def _shows_own(visitor: TimedVisitor, case: Case) -> bool:
    """The page must hold the finding that Python gives for the same files."""
    verdict = sections(audit(spec=case.spec, only=["metrics"]).result, "metrics")[0].blocks[0]
    assert isinstance(verdict, Verdict)
    return verdict.text in visitor.text
