"""Reason codes, from the values to the CSV file."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from fairness_core.analysis import reasons
from fairness_core.analysis.explain.subject import Subject
from fairness_core.cli.main import main
from fairness_core.errors import InputError
from tests.analysis.explain.kit import FEATURES, ROWS, Rule, pipeline, study_of

WEIGHTS = pd.Series({"debt": -0.2, "late": -0.04, "tenure": 0.012, "age": 0.002, "noise": 0.02})
LINEAR = Rule(lambda frame: 0.45 + frame[WEIGHTS.index] @ WEIGHTS, *WEIGHTS.index)
SCORES = LINEAR.formula(ROWS)
EFFECTS = (ROWS[WEIGHTS.index] - ROWS[WEIGHTS.index].mean()) * WEIGHTS
COLUMNS = [f"reason_{place}" for place in (1, 2, 3, 4)]


def expected(effects):
    against = effects[effects < 0].sort_values()
    return [name.capitalize() for name in against[against < 0.05 * against.sum()].index[:4]]


def given(table):
    return [[reason for reason in row if reason] for row in table[COLUMNS].to_numpy()]


@pytest.mark.parametrize("sign", [1, -1])
def test_reasons_are_what_counts_most_against_each_adverse_decision(sign):
    study = study_of(model=LINEAR, target=None, positive_is="favourable" if sign > 0 else "unfavourable")
    table, adverse = reasons.reason_codes(study), (SCORES < 0.5) == (sign > 0)
    assert table["row"].tolist() == (ROWS.index[adverse] + 1).tolist()
    assert given(table) == [expected(sign * row) for _, row in EFFECTS[adverse].iterrows()]
    shares = reasons.run(study).tables["reason_frequencies"].set_index(["group", "reason"])["share"]
    for group, has_it in pd.Series(["Tenure" in row for row in given(table)]).groupby(
        ROWS.sex[adverse].to_numpy()
    ):
        assert shares[group, "Tenure"] == pytest.approx(has_it.mean())


def test_features_with_one_wording_are_one_reason():
    study = study_of(model=LINEAR, target=None, reason_wording={"DEBT": "History", "late": "history "})
    pooled = EFFECTS.assign(history=EFFECTS.debt + EFFECTS.late).drop(columns=["debt", "late"])
    assert given(reasons.reason_codes(study)) == [expected(row) for _, row in pooled[SCORES < 0.5].iterrows()]
    with pytest.raises(InputError, match="does not read 'purpose'"):
        reasons.run(study_of(model=LINEAR, target=None, reason_wording={"purpose": "Purpose"}))


def test_a_decision_that_the_model_did_not_make_gets_no_invented_reason():
    overridden = SCORES.idxmax()
    frame = ROWS.assign(approved=((SCORES >= 0.5) & (ROWS.index != overridden)).astype(int))
    table = reasons.reason_codes(
        study_of(frame, model=LINEAR, target=None, decision="approved", threshold=0.5)
    )
    noted = table[table["note"] == reasons.OVERRIDDEN]
    assert noted["row"].tolist() == [overridden + 1] and given(noted) == [[]]


def test_a_protected_reason_is_shown_and_flagged():
    model = Rule(lambda f: 0.9 - 0.5 * f.debt - 0.3 * (f.sex == "Female"), "debt", "sex")
    table = reasons.reason_codes(study_of(model=model, target=None))
    is_woman = (ROWS.sex[table["row"] - 1] == "Female").to_numpy()
    assert ((table["note"] == reasons.PROTECTED) == is_woman).all() and (table["reason_1"] == "Sex").any()


def test_the_command_writes_a_safe_csv_and_never_over_the_data(tmp_path):
    model, data, output = pipeline(LogisticRegression()), tmp_path / "rows.csv", tmp_path / "reasons.csv"
    joblib.dump(model, tmp_path / "model.joblib")
    ROWS.assign(customer=[f"00{n}" for n in ROWS.index]).to_csv(data, index=False)
    words = ["reasons", "--data", str(data), "--model", str(tmp_path / "model.joblib")]
    words += ["--protected", "sex", "--positive-is", "favourable"]
    assert main([*words, "--output", str(data)]) == 2 and main(words) == 2
    assert main([*words, "--id", "customer", "--reason-wording", "debt==1+1", "--output", str(output)]) == 0
    table = pd.read_csv(output, dtype=str)
    assert table["id"].tolist() == [f"00{n}" for n in np.flatnonzero(model.predict(ROWS[FEATURES]) == 0)]
    assert "'=1+1" in set(table["reason_1"]) and len(pd.read_csv(data)) == len(ROWS)


def test_names_become_phrases_whatever_their_style():
    names = {"CoapplicantIncome": "Coapplicant income", "Loan_Term": "Loan term", "max_LTV": "Max LTV"}
    frame = ROWS.assign(**dict.fromkeys(names, ROWS.debt))
    assert reasons.wording(Subject.of(study_of(frame, model=Rule(lambda f: 1 - f.max_LTV, *names)))) == names
