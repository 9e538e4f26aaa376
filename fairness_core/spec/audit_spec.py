"""The one spec that drives the command, the Python API and the dashboard."""

import reprlib
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

import tomli_w
from pydantic import ValidationError

from fairness_core.errors import InputError, Problem, Problems, listed
from fairness_core.spec.options.base import Options
from fairness_core.spec.options.checks import CheckOptions
from fairness_core.spec.options.columns import ColumnOptions
from fairness_core.spec.options.drift import DriftOptions
from fairness_core.spec.options.explanation import ExplanationOptions
from fairness_core.spec.options.groups import GroupOptions
from fairness_core.spec.options.judging import JudgingOptions
from fairness_core.spec.options.mitigation import MitigationOptions
from fairness_core.spec.options.reading import ReadingOptions
from fairness_core.spec.options.report import ReportOptions
from fairness_core.spec.options.running import RunOptions
from fairness_core.spec.options.scoring import ScoringOptions
from fairness_core.spec.options.statistics import StatisticsOptions
from fairness_core.spec.options.use_cases import RejectInferenceOptions, UpliftOptions
from fairness_core.spec.presets import PRESETS

SPEC_VERSION = 1
MAX_SPEC_BYTES = 1_000_000

# Each pair gives two answers to one question, so a later choice of either replaces the other.
RIVALS = (
    ("threshold", "top_fraction"),
    ("min_ratio", "max_difference"),
    ("profile", "profile_file"),
    ("default_rate", "declined_default_rate"),
)
# What these did is already in a stored spec, or changes no figure, so a rerun goes without them.
NOT_RERUN = {"output", "roles", "logo", "junit", "summary", "profile_file"}


class AuditSpec(
    ColumnOptions,
    GroupOptions,
    JudgingOptions,
    RunOptions,
    ReadingOptions,
    ScoringOptions,
    RejectInferenceOptions,
    UpliftOptions,
    StatisticsOptions,
    MitigationOptions,
    ExplanationOptions,
    CheckOptions,
    DriftOptions,
    ReportOptions,
):
    """Every option of an audit. Build it with `of`, which applies the preset and explains mistakes."""

    @classmethod
    def of(cls, **options: Any) -> Self:
        given = {name: value for name, value in options.items() if value is not None}
        preset = PRESETS.get(str(given.get("preset", "generic")).strip().lower())
        try:
            spec = cls(**{**(preset.defaults if preset else {}), **given})
        except ValidationError as error:
            raise InputError.of(explained(detail, cls) for detail in error.errors()) from None
        problems = Problems()
        for first, second in RIVALS:
            if getattr(spec, first) is not None and getattr(spec, second) is not None:
                problems.add(f"Both {first} and {second} are set.", "Keep one of them.", first)
        if any(len(set(columns)) < 2 for columns in spec.intersect):
            problems.add("An intersection needs two different columns.", "Name at least two.", "intersect")
        problems.raise_any()
        return spec

    def chosen(self) -> dict[str, Any]:
        """The options that were set, as plain data."""
        return self.model_dump(mode="json", exclude_unset=True, exclude_none=True)

    def changed(self, **options: Any) -> Self:
        """A copy with these options replaced. None restores an option's default."""
        return self.of(**overridden(self.chosen(), options))

    def to_toml(self) -> str:
        return tomli_w.dumps({"version": SPEC_VERSION, **self.chosen()})


def overridden(base: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    replaced = {pair[1 - i] for pair in RIVALS for i in (0, 1) if later.get(pair[i]) is not None}
    return {**{name: value for name, value in base.items() if name not in replaced}, **later}


def option_detail(name: str, key: str, spec: type[Options] = AuditSpec) -> Any:
    """An option's `metavar`, or whether it is `operator_only`."""
    extra = spec.model_fields[name].json_schema_extra
    return extra[key] if isinstance(extra, dict) else None


def read_spec(path: Path, spec: type[Options] = AuditSpec) -> dict[str, Any]:
    """The options in a TOML file, with its paths taken relative to it."""
    try:
        with path.open("rb") as file:
            options = _parsed(file.read(MAX_SPEC_BYTES + 1), path.name)
    except OSError as error:
        raise InputError(
            f"The spec {path} cannot be read: {error.strerror}.", "Check the path.", "spec"
        ) from None
    for name, value in options.items():
        if name in spec.model_fields and option_detail(name, "metavar", spec) == "FILE":
            is_many = isinstance(value, list)
            options[name] = (
                [path.parent / str(item) for item in value] if is_many else path.parent / str(value)
            )
    return options


def uploaded_spec(content: bytes, name: str) -> tuple[dict[str, Any], list[str]]:
    """The options that a visitor's spec may set, and the names of those that it may not."""
    options = _parsed(content, name)
    refused = [
        key for key in options if key in AuditSpec.model_fields and option_detail(key, "operator_only")
    ]
    return {key: value for key, value in options.items() if key not in refused}, refused


def _parsed(content: bytes, name: str) -> dict[str, Any]:
    if len(content) > MAX_SPEC_BYTES:
        raise InputError(
            f"{name} is over 1 MB, which is too large for a spec.", "Choose the TOML file.", "spec"
        )
    try:
        options = tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid UTF-8 TOML: {error}.", "Correct the file.", "spec") from None
    version = options.pop("version", SPEC_VERSION)
    if version != SPEC_VERSION:
        raise InputError(f"{name} is a version {version} spec.", "Upgrade Fairness Workbench to open it.")
    return {key.strip().lower().replace("-", "_"): value for key, value in options.items()}


def explained(detail: Mapping[str, Any], spec: type[Options]) -> Problem:
    name = str(detail["loc"][0])
    if detail["type"] == "extra_forbidden":
        near = get_close_matches(name, spec.model_fields, n=2)
        remedy = f"Use {listed(near, last='or')}, or remove it." if near else "Remove it."
        return Problem(f"There is no option called '{name}'.", remedy)
    reason = detail["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    title = spec.model_fields[name].title
    return Problem(
        f"{title} cannot be {reprlib.repr(detail['input'])}: {reason}.", "Correct the value.", name
    )
