"""`audit()`, and the result that it returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from fairness_core.analysis.study import Progress, no_progress
from fairness_core.checks.profiles import with_profile
from fairness_core.data.reading import Source
from fairness_core.data.reading.schema import schema_options
from fairness_core.engine.analyses import NARROW, requested
from fairness_core.engine.auditor import Auditor
from fairness_core.engine.inputs import ROW_ROLES, Inputs
from fairness_core.engine.result import FIXED_TABLES, AuditResult
from fairness_core.engine.scale.choice import auditor_for, is_spark_frame
from fairness_core.errors import InputError, Problems
from fairness_core.metrics.metric import Metric
from fairness_core.report.export import check_destinations, exported, write_whole
from fairness_core.report.gate import gate_findings, passes
from fairness_core.spec.audit_spec import AuditSpec, overridden, read_spec
from fairness_core.spec.options.base import as_list

if TYPE_CHECKING:
    from pyspark.sql import DataFrame as SparkFrame

    from fairness_core.analysis.explanations import Explanations


@dataclass(frozen=True, repr=False)
class Audit:
    """A finished audit. Each table of the JSON result is an attribute, as a DataFrame."""

    result: AuditResult

    def __getattr__(self, name: str) -> Any:
        if name == "result" or name.startswith("_"):
            raise AttributeError(name)
        if name in self.result.tables or name in FIXED_TABLES:
            return self.result.table(name).copy()
        if name in self.result.individual:
            return self.result.individual[name]
        return getattr(self.result, name)

    def __dir__(self) -> list[str]:
        return [
            *super().__dir__(),
            *self.result.tables,
            "verdict",
            "certain",
            "rows",
            "primary",
            "notices",
        ]

    def __repr__(self) -> str:
        from fairness_core.report.finding import headline

        verdict = headline(self.result)
        return f"{verdict.status.text}. {verdict.text}"

    @property
    def passed(self) -> bool:
        """What `--gate` asks: the verdict is within and no check fails, as far as `fail_on` says."""
        return passes(self.result)

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict()

    def save(self, *paths: str | Path) -> None:
        """Write the audit to each path: .json, .pdf, .html, .md, .xlsx, or .csv for the disparities."""
        files = [Path(path).expanduser() for path in paths]
        check_destinations(files, input_files(self.result.spec))
        for path in files:
            write_whole(path, exported(self.result, path.suffix.lower()))


def audit(
    data: "pd.DataFrame | SparkFrame | str | Path | None" = None,
    *,
    spec: str | Path | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Audit:
    """Audit a table or a file. The options are those of `fairness audit`, and win over the `spec` file's.

    `model`, `train`, `baseline`, `attributes` and `challenger_model` also take objects. `check` takes functions
    too. `metric`, `performance` and `custom_metrics` take metrics made with `count_metric` or `mean_metric`.
    """
    full, inputs = prepare(data, spec=spec, **options)
    check_destinations(full.output, input_files(full))
    _check_gate_files(full, spec)
    if full.output or full.comment or full.omit:
        from fairness_core.report.outline import check_report

        check_report(full)
    reads_more = inputs.custom_checks or any(getattr(check, "features", ()) for check in full.check)
    with auditor_for(inputs, full, narrow=NARROW.issuperset(requested(full)) and not reads_more) as auditor:
        finished = Audit(auditor.result(full, progress=progress))
    finished.save(*full.output)
    if full.junit or full.summary:
        from fairness_core.report.gate_files import junit_bytes, summary_bytes

        for path, make in ((full.junit, junit_bytes), (full.summary, summary_bytes)):
            if path:
                write_whole(path.expanduser(), make(finished.result))
    return finished


def assert_passes(data: Audit | pd.DataFrame | str | Path | None = None, **options: Any) -> Audit:
    """For a test: raise `AssertionError` unless the gate passes. It takes an audit, or what `audit` takes."""
    __tracebackhide__ = True
    if isinstance(data, Audit) and options:
        raise InputError(
            "A finished audit takes no more options.", "Give them to audit(), or give the data here."
        )
    finished = data if isinstance(data, Audit) else audit(data, **{"only": ["metrics"], **options})
    if failures := [finding for finding in gate_findings(finished.result) if finding.blocks]:
        raise AssertionError("\n".join(f"{finding.name}. {finding.reason}" for finding in failures))
    return finished


def explain(
    data: pd.DataFrame | str | Path | None = None, *, spec: str | Path | None = None, **options: Any
) -> "Explanations":
    """The model and rows of an audit, for questions about single rows. It takes the arguments of `audit`."""
    from fairness_core.analysis.explanations import Explanations

    full, inputs = prepare(data, spec=spec, **options)
    return Explanations(Auditor(inputs).study(full))


def prepare(
    data: "pd.DataFrame | SparkFrame | str | Path | None" = None,
    *,
    spec: str | Path | None = None,
    **options: Any,
) -> tuple[AuditSpec, Inputs]:
    """The spec and the inputs that the arguments of `audit` stand for."""
    options = {name: value for name, value in {"data": data, **options}.items() if value is not None}
    objects = _take_objects(options)
    from_file = read_spec(Path(spec).expanduser()) if spec else {}
    # Checks add up: one more on the command line must not switch off those in the file.
    if "check" in options and "check" in from_file:
        options["check"] = [*as_list(from_file["check"]), *options["check"]]
    full = spec_of(
        overridden({key: value for key, value in from_file.items() if key not in objects}, options)
    )
    return full, Inputs.of(full, **objects)


def spec_of(options: dict[str, Any]) -> AuditSpec:
    """A schema supplies the roles that the options leave open."""
    roles = schema_options(Source.of(options["roles"])) if options.get("roles") else {}
    return with_profile(AuditSpec.of(**{**roles, **options}))


def _take_objects(options: dict[str, Any]) -> dict[str, Any]:
    """Move what a spec cannot hold out of the options."""
    objects: dict[str, Any] = {}
    for name in (*ROW_ROLES, "model"):
        if not isinstance(options.get(name, ""), str | Path):
            objects[name] = given = options.pop(name)
            if isinstance(given, pd.DataFrame):
                objects[name] = given.copy(deep=False)
            elif name != "model" and not (name == "data" and is_spark_frame(given)):
                raise InputError(
                    f"A {type(given).__name__} is not a table.", "Give a DataFrame or a path.", name
                )
    models = options.pop("challenger_model", None)
    if models is not None:
        models = models if isinstance(models, list | tuple) else [models]
        options["challenger_model"] = [model for model in models if isinstance(model, str | Path)]
        objects["challengers"] = [model for model in models if not isinstance(model, str | Path)]
    checks = as_list(options.pop("check", None))
    objects["custom_checks"] = [check for check in checks if callable(check)]
    if built_in := [check for check in checks if not callable(check)]:
        options["check"] = built_in
    custom = as_list(options.pop("custom_metrics", None))
    for name in {"metric", "performance"} & set(options):
        custom += [metric for metric in as_list(options[name]) if isinstance(metric, Metric)]
        names = [metric.name if isinstance(metric, Metric) else metric for metric in as_list(options[name])]
        options[name] = names if name == "metric" or len(names) != 1 else names[0]
    return {**objects, "custom_metrics": tuple(dict.fromkeys(custom))}


def _check_gate_files(spec: AuditSpec, spec_file: str | Path | None) -> None:
    """These may have any name, as the files that CI services provide do."""
    problems = Problems()
    others = [*input_files(spec), *spec.output, *spec.check_file, spec.logo, spec_file]
    taken = {Path(path).expanduser().resolve() for path in others if path}
    for option in ("junit", "summary"):
        if path := getattr(spec, option):
            path = path.expanduser().resolve()
            if path in taken or path.is_dir() or path.suffix.lower() == ".toml":
                text = f"{path} is a folder, an input or another output, and cannot be written over."
                problems.add(text, "Choose another name.", option)
            taken.add(path)
    problems.raise_any()


def input_files(spec: AuditSpec) -> list[Path]:
    inputs = [spec.data, spec.train, spec.model, spec.attributes, spec.roles, *spec.challenger_model]
    return [path for path in (*inputs, spec.baseline, *spec.rules) if path]
