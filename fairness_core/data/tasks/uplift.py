"""Campaigns: who is selected for treatment, and what the treatment is expected to do to them."""

from dataclasses import replace

import numpy as np

from fairness_core.data.cutoff import Cutoff, top_fraction_cutoff
from fairness_core.data.dataset import Dataset
from fairness_core.data.labels import BLANK, UNLISTED, Labels
from fairness_core.data.tasks.binary import decided, read_decision
from fairness_core.data.tasks.reader import Reader
from fairness_core.data.values import label_key
from fairness_core.errors import InputError, listed
from fairness_core.spec.audit_spec import AuditSpec

# Treated or control, then responded or not.
OUTCOMES = ("tr", "tn", "cr", "cn")


def read(reader: Reader) -> None:
    spec, fields = reader.spec, reader.fields
    share = spec.treated_share
    if spec.target:
        outcome = _outcomes(reader, spec.target)
        fields["target"] = np.where(outcome == BLANK, BLANK, outcome % 2 == 0).astype(np.int8)
        fields["treated"] = (outcome == 0) | (outcome == 1)
        known = outcome != BLANK
        if share is None and known.any():
            weight = np.nan_to_num(reader.numbers(spec.weight))[known] if spec.weight else None
            share = float(np.average(fields["treated"][known], weights=weight))
    if not share or share == 1:
        text = "The share of people who were treated is not known, or leaves no one to compare with."
        raise InputError(
            text, "Give it, or an outcome column with treated and control rows.", "treated_share"
        )
    acquire = _probabilities(reader, "acquire_scores") if spec.acquire_scores else _from_model(reader)
    fields.update(score=lift_score(acquire, share), acquire_effect=effect(acquire, share))
    fields["coding"] = {"treated_share": [repr(share)]}
    if spec.score:
        fields["score"] = reader.numbers(spec.score)
        reader.exclude("Blank score", np.isnan(fields["score"]))
    if spec.decision:
        read_decision(reader, spec.decision)
    if spec.reject_scores:
        reject = _probabilities(reader, "reject_scores")
        # The columns may be the model's own output, rounded to two decimals.
        if not spec.acquire_scores and not (np.abs(reject - acquire) > 0.006).any():
            raise InputError(
                "The model gives the rejection probabilities, so it is not the acquisition model.",
                "Choose the acquisition model's four columns.",
                "acquire_scores",
            )
        fields["reject_effect"] = effect(reject, share)


def finish(dataset: Dataset, spec: AuditSpec) -> Dataset:
    assert dataset.score is not None
    if dataset.decision is not None:
        return replace(dataset, cutoff=Cutoff(spec.threshold or 0.0, strict=True))
    if spec.top_fraction:
        return decided(
            dataset, top_fraction_cutoff(dataset.score, dataset.weight, spec.top_fraction, "higher"), spec
        )
    return decided(replace(dataset, direction="higher"), Cutoff(spec.threshold or 0.0, strict=True), spec)


def lift_score(probabilities: np.ndarray, treated_share: float) -> np.ndarray:
    tr, tn, cr, cn = probabilities.T
    return (tr - tn) / treated_share + (cn - cr) / (1 - treated_share)


def effect(probabilities: np.ndarray, treated_share: float) -> np.ndarray:
    """How much likelier a response is with the treatment than without."""
    return probabilities[:, 0] / treated_share - probabilities[:, 2] / (1 - treated_share)


def _outcomes(reader: Reader, name: str) -> np.ndarray:
    labels = Labels.of(reader.frame[name])
    outcome = labels.coded({key: i for i, key in enumerate(OUTCOMES)}, UNLISTED)
    if (outcome == UNLISTED).any():
        remedy = "Code the outcome as TR, TN, CR or CN: treated or control, then responded or not."
        raise InputError(f"Column '{name}' holds {listed(labels.names.values())}.", remedy, "target")
    return outcome


def _probabilities(reader: Reader, option: str) -> np.ndarray:
    names = list(getattr(reader.spec, option))
    if len(names) != len(OUTCOMES):
        raise InputError(f"{len(names)} columns were given.", "Give four: TR, TN, CR and CN.", option)
    # Columns that end in their outcome's code say what they are, whatever order they were listed in.
    by_ending = {name.strip().lower()[-2:]: name for name in names}
    if set(by_ending) == set(OUTCOMES):
        names = [by_ending[code] for code in OUTCOMES]
    return reader.probabilities(names, option)


def _from_model(reader: Reader) -> np.ndarray:
    said = reader.predictions
    keys = [label_key(value) for value in said.classes] if said else []
    if said is None or said.probabilities is None or set(keys) != set(OUTCOMES):
        raise InputError(
            "An uplift audit needs the acquisition model's probabilities of TR, TN, CR and CN.",
            "Choose their four columns, or a model with those classes.",
            "acquire_scores",
        )
    return said.probabilities[:, [keys.index(code) for code in OUTCOMES]]
