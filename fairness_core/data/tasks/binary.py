"""Yes-or-no outcomes and decisions, with or without a score."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairness_core.blocks import Notice
from fairness_core.data.cutoff import Cutoff, implied_cutoff, top_fraction_cutoff
from fairness_core.data.dataset import Dataset, is_probability
from fairness_core.data.labels import BLANK, UNLISTED, Labels, code_binary
from fairness_core.data.predictions import Predictions, positive_classes
from fairness_core.data.tasks.reader import Reader
from fairness_core.data.values import label_key
from fairness_core.errors import InputError, listed
from fairness_core.spec.audit_spec import AuditSpec


def read(reader: Reader) -> None:
    spec, fields = reader.spec, reader.fields
    fields.update(coding={}, direction=spec.score_direction or "higher")
    seen: dict[str, str] = {}
    if spec.target:
        with reader.problems.gather():
            seen |= _read_target(reader, spec.target)
    if spec.decision:
        with reader.problems.gather():
            seen |= read_decision(reader, spec.decision)
    with reader.problems.gather():
        if spec.score:
            fields["score"] = reader.numbers(spec.score)
        if reader.predictions:
            seen |= {label_key(value): str(value) for value in reader.predictions.classes}
            _read_model(reader, reader.predictions)
    reader.problems.raise_any()
    _refuse_unseen_values(reader, seen)
    if "score" in fields:
        reader.exclude("Blank score", np.isnan(fields["score"]))
    elif "decision" not in fields:
        fields.update(decision=fields["target"], outcomes_only=True)
        reader.exclude("Blank outcome", fields["target"] == BLANK)


def finish(dataset: Dataset, spec: AuditSpec) -> Dataset:
    """Settle the threshold on the rows that are left, and decide where no column does."""
    if dataset.score is None:
        if spec.threshold is not None or spec.top_fraction or spec.segment_threshold:
            raise InputError(
                "A threshold needs scores, and there are none.", "Choose a score column.", "score"
            )
        return dataset
    cutoff = _cutoff(dataset, dataset.score, spec)
    if dataset.decision is not None:
        return _noting_overrides(replace(dataset, cutoff=cutoff), spec)
    return decided(dataset, cutoff, spec)


def decided(dataset: Dataset, cutoff: Cutoff | None, spec: AuditSpec) -> Dataset:
    assert dataset.score is not None
    thresholds = _segment_thresholds(dataset, cutoff, spec)
    if thresholds is None and cutoff is None:
        raise InputError(
            f"The scores run from {dataset.score.min():g} to {dataset.score.max():g}, so 0.5 is no default.",
            "Give the threshold at which a score becomes a positive decision, or a decision column.",
            "threshold",
        )
    decision = (cutoff or Cutoff(np.nan, dataset.direction)).decide(dataset.score, thresholds)
    notices = dataset.notices
    if (
        spec.top_fraction
        and (taken := np.average(decision, weights=dataset.weight)) > spec.top_fraction + 0.005
    ):
        text = (
            f"Tied scores are never split, so the top {spec.top_fraction:.1%} takes {taken:.1%} of the rows."
        )
        notices += (Notice("warning", text),)
    return replace(dataset, decision=decision, cutoff=cutoff, notices=notices)


def _read_target(reader: Reader, name: str) -> dict[str, str]:
    spec = reader.spec
    labels = Labels.of(reader.frame[name], spec.positive + spec.negative)
    target = code_binary(labels, spec.positive, spec.negative, "positive")
    reader.exclude("Outcome is neither a positive nor a negative value", target.codes == UNLISTED)
    reader.fields["target"] = target.codes
    reader.fields["coding"] |= {"positive": target.positive, "negative": target.negative}
    return labels.names


def read_decision(reader: Reader, name: str) -> dict[str, str]:
    spec = reader.spec
    labels = Labels.of(
        reader.frame[name], spec.positive + spec.negative + spec.decision_positive + spec.refer
    )
    if spec.decision_positive:
        decision = code_binary(labels, spec.decision_positive, (), "decision_positive")
    else:
        decision = code_binary(
            labels, spec.positive, spec.negative, "decision_positive" if spec.target else "positive"
        )
    codes = decision.codes
    if spec.refer:
        referred = labels.coded(dict.fromkeys(map(label_key, spec.refer), 1), 0) == 1
        # Someone who was referred has not been given the favourable decision.
        codes = np.where(referred, np.int8(spec.positive_is == "unfavourable"), codes)
        reader.fields["referred"] = referred
    reader.exclude("Blank decision", codes == BLANK)
    reader.exclude("Decision is neither a positive nor a negative value", codes == UNLISTED)
    reader.fields["decision"] = codes
    reader.fields["coding"] |= {
        "decision_positive": decision.positive,
        "decision_negative": decision.negative,
    }
    return labels.names


def _read_model(reader: Reader, said: Predictions) -> None:
    spec, fields = reader.spec, reader.fields
    if not said.classes:
        if said.values is None or said.values.dtype.kind != "f":
            raise InputError("The model names no classes.", "Give its classes, or a score column.", "model")
        fields.setdefault("score", said.values)
        return
    positive = positive_classes(said.classes, spec)
    if said.probabilities is not None:
        fields.setdefault("score", said.probabilities[:, positive].sum(axis=1))
    if said.values is not None and "decision" not in fields:
        classes = {
            label_key(value): int(is_positive)
            for value, is_positive in zip(said.classes, positive, strict=True)
        }
        fields["decision"] = Labels.of(pd.Series(said.values), list(classes)).coded(classes, BLANK)
        reader.exclude("Blank decision", fields["decision"] == BLANK)


def _refuse_unseen_values(reader: Reader, seen: dict[str, str]) -> None:
    """A misspelt value among several would otherwise leave its rows in the wrong class."""
    for option in ("positive", "negative", "decision_positive", "refer"):
        unseen = [
            value for value in getattr(reader.spec, option) if label_key(value) not in {*seen, "0", "1"}
        ]
        if unseen and seen and reader.strict:
            text = f"No outcome or decision has the value {listed(unseen, last='or')}."
            reader.problems.add(text, f"Choose from {listed(seen.values())}.", option)


def _cutoff(dataset: Dataset, score: np.ndarray, spec: AuditSpec) -> Cutoff | None:
    direction = dataset.direction
    if spec.threshold is not None:
        return Cutoff(spec.threshold, direction)
    if spec.top_fraction:
        return top_fraction_cutoff(score, dataset.weight, spec.top_fraction, direction)
    implied = None if dataset.decision is None else implied_cutoff(score, dataset.decision, direction)
    return implied or (Cutoff(0.5, direction) if is_probability(score) else None)


def _segment_thresholds(dataset: Dataset, cutoff: Cutoff | None, spec: AuditSpec) -> np.ndarray | None:
    if not spec.segment_threshold:
        return None
    segments = dataset.segments
    if segments is None:
        raise InputError("Segment thresholds need a segment column.", "Choose one.", "segment")
    thresholds = np.full(len(segments.groups), cutoff.threshold if cutoff else np.nan)
    for name, threshold in spec.segment_threshold.items():
        if (index := segments.find(name)) is None:
            remedy = f"Choose from {listed(segments.groups)}."
            raise InputError(f"{segments.name} has no segment '{name}'.", remedy, "segment_threshold")
        thresholds[index] = threshold
    return None if np.isnan(thresholds).any() else thresholds[segments.codes]


def _noting_overrides(dataset: Dataset, spec: AuditSpec) -> Dataset:
    if dataset.cutoff is None or dataset.score is None:
        return dataset
    thresholds = _segment_thresholds(dataset, dataset.cutoff, spec)
    differing = dataset.count(dataset.cutoff.decide(dataset.score, thresholds) != dataset.decision)
    if not differing:
        return dataset
    text = (
        f"The decisions are audited as given. A threshold of {dataset.cutoff.threshold:g} on the score would "
        f"decide {differing:,} of the {dataset.size:,} rows differently."
    )
    return replace(dataset, notices=(*dataset.notices, Notice("info", text)))
