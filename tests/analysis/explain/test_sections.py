"""Every section can be drawn from a saved result, for every task and for awkward columns."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from fairness_core import audit
from fairness_core.blocks import Document
from fairness_core.engine.result import AuditResult
from fairness_core.report.outline import sections
from fairness_core.report.writers import render
from tests.analysis.explain.kit import ANALYSES, ROLES, ROWS, TRAIN, WORDS, Rule, pipeline

AWARE = [*WORDS, "sex"]


def with_outcomes(frame):
    return frame.assign(
        outcome=np.char.add(np.where(frame.index % 2, "T", "C"), np.where(frame.repaid, "R", "N"))
    )


def awkward(f):
    return 0.2 + 0.3 * f.flag + 0.2 * (f.joined.dt.year > 2020) + 0.1 * f["$x$ <b>"].fillna(0).clip(0, 1)


CASES = {
    "binary": lambda: {
        "model": pipeline(LogisticRegression(), words=AWARE),
        "concern": "both",
        "form": "ratio",
    },
    "labels only": lambda: {"model": pipeline(LinearSVC(), words=AWARE), "explain_rows": 100},
    "no outcomes": lambda: {
        "model": pipeline(LogisticRegression()),
        "target": None,
        "train": None,
        "top_fraction": 0.3,
    },
    "multiclass": lambda: {
        "model": pipeline(LogisticRegression(), "grade", AWARE),
        "task": "multiclass",
        "target": "grade",
    },
    "regression": lambda: {
        "model": pipeline(GradientBoostingRegressor(n_estimators=10), "merit", AWARE),
        "task": "regression",
        "target": "merit",
        "intersect": ["sex", "purpose"],
        "reference": {"sex": "@rest"},
    },
    "uplift": lambda: {
        "model": pipeline(LogisticRegression(), "outcome", AWARE, with_outcomes(TRAIN)),
        "task": "uplift",
        "target": "outcome",
    },
    "awkward": lambda: {
        "model": Rule(awkward, "flag", "joined", "$x$ <b>", "empty", "same"),
        "target": None,
        "train": None,
        "protected": ["sex", "tribe"],
    },
}
FRAME = with_outcomes(ROWS).assign(
    flag=ROWS.debt > 0.5,
    joined=pd.Timestamp("2018-01-01") + pd.to_timedelta(ROWS.age * 20, "D"),
    empty=np.nan,
    same="x",
    tribe=[f"t{n % 60}" if n else "alone" for n in ROWS.index],
    **{"$x$ <b>": ROWS.noise.where(ROWS.late > 0, np.inf)},
)


def drawn(result):
    found = [section for name in ANALYSES for section in sections(result, name)]
    return render(Document("Audit", "", found), ".md").decode()


@pytest.mark.parametrize("case", CASES)
def test_sections_redraw_the_same_from_json(case):
    options = {**ROLES, "train": with_outcomes(TRAIN), "only": ANALYSES, "row_details": True, **CASES[case]()}
    result = audit(FRAME, **options).result
    assert set(ANALYSES) - set(result.analyses) <= (
        set() if options["train"] is not None else {"leave_one_out"}
    )
    text = drawn(result)
    assert text == drawn(AuditResult.from_dict(json.loads(json.dumps(result.to_dict(), allow_nan=False))))
    assert "of row " in text and " nan" not in text and "None" not in text


def test_an_export_shows_a_groups_mean_in_place_of_a_row_and_warns_about_zero_flips():
    text = drawn(
        audit(ROWS, **ROLES, model=pipeline(LogisticRegression()), only=ANALYSES).result.for_export()
    )
    assert "The mean score for Female is" in text and "of row " not in text
    assert "proves nothing about proxies" in text


def test_a_few_rows_are_explained_without_a_summary_of_anyone():
    result = audit(
        ROWS.head(8), **{**ROLES, "target": None}, model=pipeline(LogisticRegression()), only=ANALYSES
    )
    assert result.root_causes.empty and "What drives the score" in drawn(result.result.for_export())


def test_two_chosen_features_are_varied_together_for_each_group():
    model = Rule(lambda f: f.debt * f.late / 20 + f.tenure.abs() / 50, "debt", "late", "tenure")
    result = audit(ROWS, **ROLES, model=model, only=["dependence"], dependence=["debt", "late"]).result
    surface = result.details["dependence"]["partial"]["surface"]
    for group, rows in ROWS.groupby("sex"):
        corner = model.formula(rows.assign(debt=float(surface["x"][-1]), late=float(surface["y"][-1])))
        assert surface["groups"]["sex"][group][-1][-1] == pytest.approx(corner.mean())
        assert f"together: {group}" in drawn(result)
