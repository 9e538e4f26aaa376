"""Messy rows, and what it means for two engines to agree."""

import numpy as np
import pandas as pd
import pytest

from fairness_core import audit
from fairness_core.errors import InputError

ROLES = {"protected": ["group"], "target": "actual", "positive_is": "favourable", "only": ["metrics"]}
OF_SCORES = ("auc", "log_loss", "brier", "calibration_error")


def messy_rows(size=900, seed=0):
    random = np.random.default_rng(seed)

    def blanked(values, share=0.03):
        return pd.Series(values).mask(random.random(size) < share)

    score = random.beta(2, 2, size)
    score = np.where(random.random(size) < 0.3, score.round(1), score)
    classes = random.dirichlet([2, 2, 2], size).round(2)
    amount = random.lognormal(6, 1, size) * (random.random(size) > 0.05)
    groups = ["Female", "female ", "FEMALE", "Male", "male", "NA", "007", "7", " ", None]
    return pd.DataFrame(
        {
            "group": random.choice(groups, size, p=[0.1, 0.15, 0.05, 0.2, 0.1, 0.1, 0.1, 0.1, 0.05, 0.05]),
            "region": blanked(random.integers(1, 4, size)),
            "age": blanked(random.integers(18, 80, size)),
            "actual": blanked(
                np.where(random.random(size) < score, "Yes", random.choice(["No", "no"], size))
            ),
            "status": blanked(
                np.where(random.random(size) < score, "paid", random.choice(["late", "open"], size))
            ),
            "score": blanked(score),
            "points": blanked(850 - 550 * score),
            "decided": blanked((score >= 0.4375) * 1),
            "overridden": blanked(
                np.where(random.random(size) < 0.1, "refer", np.where(score > 0.5, "1", "0"))
            ),
            "weight": blanked(random.lognormal(0, 0.7, size) * (random.random(size) > 0.02)),
            "class": blanked([random.choice(list("xyz"), p=p / p.sum()) for p in classes]),
            "guess": blanked(np.array(list("xyz"))[classes.argmax(axis=1)]),
            **{f"p_{name}": blanked(classes[:, i], 0.01) for i, name in enumerate("xyz")},
            "amount": blanked(amount),
            "estimate": blanked(amount * random.normal(1, 0.2, size) + 20),
        }
    )


SYSTEMS = {
    "decisions": {"decision": "decided"},
    "no outcomes": {"decision": "decided", "target": None},
    "outcomes alone": {},
    "scores": {"score": "score"},
    "ties at the threshold": {"score": "score", "threshold": 0.7},
    "a lower end": {"score": "points", "threshold": 575, "score_direction": "lower"},
    "a top fraction": {"score": "score", "top_fraction": 0.37},
    "a lowest fraction": {"score": "points", "top_fraction": 0.2, "score_direction": "lower"},
    "an implied cut": {"score": "score", "decision": "decided"},
    "referrals": {"score": "score", "decision": "overridden", "refer": "refer", "decision_positive": "1"},
    "named values": {"score": "score", "target": "status", "positive": "paid", "negative": "late"},
    "segment thresholds": {"score": "score", "segment": "region", "segment_threshold": {"2": 0.333}},
    "the median": {"score": "score", "profile": "nyc_local_law_144"},
    "mean scores": {"score": "score", "profile": "us_fair_lending"},
    "classes": {"task": "multiclass", "target": "class", "decision": "guess", "positive_is": None},
    "amounts": {"task": "regression", "target": "amount", "score": "estimate"},
    "amounts alone": {"task": "regression", "target": "amount"},
}
GROUPINGS = [
    {},
    {"protected": ["group", "age"], "bins": {"age": [25, 40, 62]}, "reference": {"age": "@rest"}},
    {"protected": ["region"], "intersect": ["group", "region"], "reference": {"region": "@best"}},
    {"merge": {"group": {"Codes": ["007", "7"]}}, "reference": {"group": "male"}},
]


def assert_same(data, engine, large=None, **options):
    """Everything is equal, but for the metrics of banded scores, which must be within their stated error."""
    options = ROLES | options
    expected = audit(data, engine="pandas", **options).result
    found = audit(data if large is None else large, engine=engine, **options).result
    for name in ("rows", "verdict", "certain", "reason", "references", "coding", "primary"):
        assert getattr(found, name) == getattr(expected, name), name
    assert found.spec.threshold == expected.spec.threshold
    own = ("summed all", "in narrow bands")
    told = {notice for notice in found.notices if not any(words in notice.text for words in own)}
    assert {n.text for n in told} == {n.text for n in expected.notices}
    errors = found.table("band_errors")
    is_banded = len(errors) or options.get("task") == "regression"
    for name, table in expected.tables.items():
        other = found.tables[name]
        if is_banded and name in ("threshold_curve", "calibration"):
            continue
        if len(errors) and "metric" in table:
            table, other = (t[~t["metric"].str.startswith(OF_SCORES)] for t in (table, other))
        pd.testing.assert_frame_equal(other, table, check_dtype=False, rtol=1e-7, atol=1e-9, obj=name)
    keys = ["attribute", "group", "metric"]
    both = expected.tables["groups"].merge(found.tables["groups"], on=keys, suffixes=("", "_found"))
    if len(errors):
        both = both[both["metric"].isin(OF_SCORES)].merge(errors, how="left").fillna({"error": 0})
        assert not ((both["value"] - both["value_found"]).abs() > both["error"] + 1e-9).any()
    return found


def refusal(data, engine, **options):
    with pytest.raises(InputError) as caught:
        audit(data, engine=engine, **ROLES | options)
    return str(caught.value)
