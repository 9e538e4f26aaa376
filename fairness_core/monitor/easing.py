"""What an audit refuses as a likely slip, but is ordinary in one batch of many: an absent group, value or outcome."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from fairness_core.data.labels import Labels
from fairness_core.data.reading.names import column_key
from fairness_core.data.values import label_key
from fairness_core.errors import InputError, listed
from fairness_core.spec.audit_spec import AuditSpec

Options = dict[str, Any]

LISTS_OF_VALUES = ("refer", "positive", "negative", "decision_positive")
_MAY_NEED_OUTCOMES = ("metric", "formula", "performance", "check", "check_file", "rules", "fail_on")


def eased(
    options: Options,
    error: InputError,
    frame: pd.DataFrame | None,
    own: AuditSpec,
    coding: Mapping[str, set[str]],
) -> tuple[Options, str] | None:
    """Options that may get past `error`, and what to say of them. `own` is the monitor's spec, as yet uneased."""
    spec = AuditSpec.of(**options)
    if changes := _without_absent(spec, error):
        absent = " ".join(problem.text for problem in error.problems if problem.option in changes)
        return options | changes, f"In this batch: {absent}"
    if frame is None:
        return None
    columns = {column_key(name): frame[name] for name in frame}
    outcomes = columns.get(column_key(own.target))
    has_system = own.decision or own.score or own.class_scores or has_model(own)
    if own.target and has_system and (outcomes is None or outcomes.isna().all()):
        is_own_coding = spec.decision and spec.decision_positive and not has_model(spec)
        for dropped, text in (
            (
                ("target", *["positive", "negative"] * bool(is_own_coding)),
                f"This batch has no {own.target} yet.",
            ),
            (_MAY_NEED_OUTCOMES, "The monitor's own metrics and checks wait for the outcomes."),
        ):
            if options.keys() & set(dropped):
                return {name: value for name, value in options.items() if name not in dropped}, text
    labelled = [
        columns[key] for key in map(column_key, filter(None, (spec.target, spec.decision))) if key in columns
    ]
    if any(problem.option in LISTS_OF_VALUES for problem in error.problems) and (
        changes := _by_negatives(spec, labelled, coding)
    ):
        return (
            options | changes,
            "A positive value never occurs in this batch, so it is coded as earlier ones were.",
        )
    return None


def has_model(spec: AuditSpec) -> bool:
    return bool(spec.model or spec.model_url or spec.model_command)


def _without_absent(spec: AuditSpec, error: InputError) -> Options:
    def present(option: str, values: Iterable[str], phrase: str) -> list[str]:
        texts = [
            problem.text for problem in error.problems if problem.option == option and phrase in problem.text
        ]
        return [value for value in values if not any(listed([value]) in text for text in texts)]

    references = present("reference", spec.reference.values(), "to be the reference")
    segments = present("segment_threshold", spec.segment_threshold, "no segment")
    found: Options = {
        "reference": {name: group for name, group in spec.reference.items() if group in references},
        "segment_threshold": {name: spec.segment_threshold[name] for name in segments},
        "merge": {
            column: {name: tuple(present("merge", members, "to merge")) for name, members in merges.items()}
            for column, merges in spec.merge.items()
        },
    }
    for option in LISTS_OF_VALUES:
        # With no value left, the coding may have changed, and a guess would turn the numbers upside down.
        if (
            kept := present(option, getattr(spec, option), "No outcome or decision has")
        ) or option == "refer":
            found[option] = tuple(kept)
    return {option: value for option, value in found.items() if value != getattr(spec, option)}


def _by_negatives(spec: AuditSpec, columns: list[pd.Series], coding: Mapping[str, set[str]]) -> Options:
    """For a week without a fraud. Every value must have been seen before, and always in the same class."""
    positive, negative = (
        {label_key(value) for side in (name, f"decision_{name}") for value in coding.get(side, ())}
        for name in ("positive", "negative")
    )
    seen = {key: name for column in columns for key, name in Labels.of(column).names.items()}
    is_safe = not positive & negative and seen.keys() <= positive | negative and seen.keys() & negative
    if not is_safe or not (spec.positive or spec.decision_positive) or has_model(spec):
        return {}
    return {
        "positive": (),
        "decision_positive": (),
        "negative": [seen[key] for key in seen if key in negative],
    }
