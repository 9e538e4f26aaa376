"""Whether a model is the audited one, and which of its inputs are a protected attribute."""

import pandas as pd

from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.sampling import FEWEST_ROWS, sampled
from fairness_core.checks.context import Context
from fairness_core.checks.outcome import Outcome
from fairness_core.data.groups import Attribute
from fairness_core.errors import NotApplicable, listed

ROWS = 5000


def audited_model(context: Context) -> Subject:
    """A pass for a model that did not make the audited scores would say nothing about them."""
    subject, rows = Subject.of(context.study), context.study.dataset
    if subject.view(rows).score is not None and subject.recorded(rows) is None:
        raise NotApplicable(
            "The scores in the file are not this model's, so testing it says nothing of them."
        )
    return subject


def recodings(subject: Subject, attribute: Attribute) -> list[str]:
    """Inputs that the attribute alone decides, such as sex_male. Reading one is reading the attribute."""
    study = subject.study
    rows = sampled(study.dataset, ROWS, study.spec.seed)
    others = subject.inputs(rows).drop(columns=list(attribute.grouping.columns), errors="ignore")
    found: list[str] = []
    for name in attribute.grouping.columns:
        values = pd.Series(pd.factorize(rows.frame[name].take(rows.positions))[0])
        # A value that only a few rows have decides every column by accident.
        kept = (values >= 0) & (values.map(values.value_counts()) >= FEWEST_ROWS)
        is_decided = (others[kept].groupby(values[kept]).nunique() <= 1).all() & (others[kept].nunique() > 1)
        found += is_decided.index[is_decided].tolist()
    return list(dict.fromkeys(found))


def unread(columns: list[str], verb: str) -> Outcome:
    text = f"The model does not read {listed(columns, quote=False, last='or')}, so {verb} changes nothing."
    return Outcome(True, f"{text} Proxies are not tested.", True, value=0.0)
