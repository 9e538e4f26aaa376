"""Which engine sums an audit's rows, and what only pandas can do."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from fairness_core.checks.profiles import profile_of
from fairness_core.data.digests import begin_digest
from fairness_core.data.reading import Source
from fairness_core.data.reading.limits import GB
from fairness_core.data.reading.memory import available_memory, size_of
from fairness_core.data.reading.names import column_key
from fairness_core.engine.auditor import Auditor
from fairness_core.engine.inputs import Inputs
from fairness_core.errors import InputError, Problem
from fairness_core.metrics.catalogue import OUTCOME_METRICS
from fairness_core.metrics.row_metrics import RowMetric
from fairness_core.spec.audit_spec import AuditSpec

# Above this DuckDB is chosen even where pandas would fit, because it is quicker and leaves the memory free.
COMFORTABLE = 4 * GB
OF_SCORES = "AUC, log loss, Brier score and calibration error"
_ALWAYS_FITS = GB // 16
_CHECKS_OF_SUMS = {"four_fifths", "disparity", "group_limit", "calibration", "score_gap"}


@contextmanager
def auditor_for(inputs: Inputs, spec: AuditSpec, narrow: bool = False) -> Iterator[Auditor]:
    """An auditor on the engine that the spec names, or that suits the data. Use it for this spec alone."""
    auditor = Auditor(inputs, narrow)
    engine, needs_rows = _chosen(auditor, spec), list(_needing_rows(inputs, spec))
    if engine == "pandas":
        with closing(auditor):
            yield auditor
        return
    if needs_rows:
        why = "The data is too large for this machine's memory, so DuckDB has to sum it."
        remedy = "Mend what follows, or take a sample of the rows."
        first = [] if spec.engine or engine == "spark" else [Problem(why, remedy)]
        raise InputError.of([*first, *needs_rows])
    if isinstance(inputs.data, Source):
        begin_digest(inputs.data.path)
    from fairness_core.engine.scale.auditor import SummingAuditor

    with ExitStack() as cleanup:
        if engine == "duckdb":
            from fairness_core.engine.scale import duck

            backend: Any = cleanup.enter_context(duck.started())
        else:
            from fairness_core.engine.scale import spark

            backend = cleanup.enter_context(spark.started(getattr(inputs.data, "sparkSession", None)))
        yield cleanup.enter_context(closing(SummingAuditor(inputs, narrow, backend, cleanup)))


def is_spark_frame(data: Any) -> bool:
    """Without importing PySpark: whoever has one of its DataFrames has done that."""
    sql = sys.modules.get("pyspark.sql")
    return sql is not None and isinstance(data, sql.DataFrame)


def names_score_metric(spec: AuditSpec) -> bool:
    named = {column_key(name or "") for name in (*spec.metric, spec.performance)}
    return any(
        named & {column_key(m.name), column_key(m.title)} for m in OUTCOME_METRICS if isinstance(m, RowMetric)
    )


def _chosen(auditor: Auditor, spec: AuditSpec) -> str:
    data = auditor.inputs.data
    if is_spark_frame(data):
        if spec.engine not in (None, "spark"):
            text = f"A Spark DataFrame is summed by Spark, not by {spec.engine}."
            raise InputError(text, "Leave the engine out, or call its toPandas() first.", "engine")
        return "spark"
    if spec.engine or not isinstance(data, Source):
        return spec.engine or "pandas"
    size = size_of(data, auditor.columns(spec))
    if size is None or size.memory < _ALWAYS_FITS:
        return "pandas"
    room = available_memory()
    # An ID may show that customers have several rows, which only pandas allows for in every metric.
    is_needed = spec.id or any(_needing_rows(auditor.inputs, spec))
    most = room if is_needed else min(room // 2, COMFORTABLE)
    return "pandas" if size.is_within_limits and size.memory <= most else "duckdb"


def _needing_rows(inputs: Inputs, spec: AuditSpec) -> Iterator[Problem]:
    def problem(what: str, remedy: str, option: str | None = None) -> Problem:
        return Problem(
            f"{what} needs every row in memory, so only the engine pandas does it.", remedy, option
        )

    has_model = bool(inputs.model is not None or spec.model_command or spec.model_url)
    if has_model and not (spec.score or spec.class_scores):
        remedy = "Add its scores to the table and name that column. The model is then explained on a sample."
        yield problem("Scoring with a model", remedy, "score")
    if inputs.attributes is not None:
        yield problem("Joining a file of attributes", "Join the two tables first.", "attributes")
    if spec.membership:
        yield problem("Counting probable groups", "Give each row one group.", "membership")
    if spec.task == "uplift":
        yield problem("An uplift audit", "Audit a sample of the campaign.", "task")
    for metric in inputs.custom_metrics:
        if isinstance(metric, RowMetric):
            yield problem(f"The metric '{metric.name}'", "Write it as a formula of counts, or remove it.")
    if spec.class_scores and names_score_metric(spec):
        yield problem("A metric of class probabilities", "Choose a metric of counts.", "metric")
    if inputs.custom_checks:
        yield problem("A check written in Python", "Remove it.", "check")
    profile = profile_of(spec)
    checks = [*spec.check, *(profile.checks_for(bool(spec.score), has_model, spec.task) if profile else ())]
    for kind in sorted({check.kind for check in checks} - _CHECKS_OF_SUMS):
        yield problem(f"The {kind} check", "Run it on a sample, in an audit of its own.", "check")
