import numpy as np
import pandas as pd
import pytest

from fairness_core.data.roles import propose_cuts, propose_options
from fairness_core.spec.audit_spec import AuditSpec
from tests.data.reading.files import read

RANDOM = np.random.default_rng(0)
ROWS = 400
RISK = RANDOM.random(ROWS)
BAD = RANDOM.random(ROWS) < RISK
SEX = RANDOM.choice(["F", "M"], ROWS)
AGE = RANDOM.integers(18, 80, ROWS)
AMOUNT = RANDOM.lognormal(9, 1, ROWS)
COIN = RANDOM.integers(0, 2, ROWS)
BANDS = {"age": [25, 40, 62]}

EXPORTS = {
    "default beside approved": (
        {
            "loan_id": range(ROWS),
            "CustomerID": np.arange(ROWS) // 2,
            "branch_id": COIN,
            "age": AGE,
            "account_age": AGE,
            "prior_default": COIN,
            "fico_score": 850 - 500 * RISK,
            "PD": RISK,
            "approved": (RISK < 0.5) * 1,
            "default_flag": BAD * 1,
        },
        {
            "id": "CustomerID",
            "target": "default_flag",
            "decision": "approved",
            "score": "PD",
            "positive": ["1"],
            "decision_positive": ["0"],
            "preset": "credit",
            "protected": ["age"],
            "bins": BANDS,
        },
    ),
    "words, referrals and open loans": (
        {
            "Applicant Gender": SEX,
            "loan_status": np.where(COIN, "Current", np.where(BAD, "Charged Off", "Fully Paid")),
            "UW Decision": np.where(RISK < 0.4, "Approve", np.where(RISK < 0.6, "Refer", "Decline")),
            "risk_score": RISK,
            "sample_weight": RISK + 1,
        },
        {
            "target": "loan_status",
            "positive": ["Fully Paid"],
            "negative": ["Charged Off"],
            "decision": "UW Decision",
            "decision_positive": ["Approve"],
            "refer": ["Refer"],
            "preset": "credit",
            "score": "risk_score",
            "score_direction": "lower",
            "weight": "sample_weight",
            "protected": ["Applicant Gender"],
        },
    ),
    "hiring": (
        {
            "Candidate No": range(ROWS),
            "q7": np.where(COIN, "Male", "Female"),
            "veteran_status": COIN,
            "status": np.where(BAD, "Not hired", "Hired"),
        },
        {
            "id": "Candidate No",
            "decision": "status",
            "positive": ["Hired"],
            "preset": "hiring",
            "protected": ["q7", "veteran_status"],
        },
    ),
    "a tracking system's statuses and spellings": (
        {
            "Gender": np.resize(["Female", "Female", "FEMALE", "F", "Male", "M", "Prefer not to say"], ROWS),
            "Status": np.resize(
                ["Advanced", "Hired", "Not selected", "Rejected", "Withdrew", "Pending"], ROWS
            ),
        },
        {
            "decision": "Status",
            "positive": ["Advanced", "Hired"],
            "negative": ["Not selected", "Rejected"],
            "preset": "hiring",
            "protected": ["Gender"],
            "merge": {"Gender": {"Female": ["F"], "Male": ["M"], "(missing)": ["Prefer not to say"]}},
        },
    ),
    "statuses and refusals in whole phrases": (
        {
            "Race": np.resize(["White", "Black", "I do not wish to answer", "N/A", "None of these"], ROWS),
            "Screen Result": np.resize(
                ["Moved forward", "Not moved forward", "Candidate withdrew", "In review"], ROWS
            ),
        },
        {
            "decision": "Screen Result",
            "positive": ["Moved forward"],
            "negative": ["Not moved forward"],
            "preset": "hiring",
            "protected": ["Race"],
            "merge": {"Race": {"(missing)": ["I do not wish to answer", "N/A"]}},
        },
    ),
    "fraud among loans is not credit scoring": (
        {"loan_amount": AMOUNT, "is_fraud": COIN, "shap_AGE": AMOUNT},
        {"target": "is_fraud", "positive": ["1"]},
    ),
    "insurance": (
        {"sex": SEX, "weight": AGE + 40, "vehicle_age": AGE, "claim_amount": AMOUNT, "expected_loss": AMOUNT},
        {"task": "regression", "target": "claim_amount", "score": "expected_loss", "protected": ["sex"]},
    ),
    "scikit-learn's names": (
        {"sex": SEX, "y_pred": RISK > 0.5, "y_prob": RISK, "y_true": np.where(BAD, "Yes", "No")},
        {
            "target": "y_true",
            "decision": "y_pred",
            "score": "y_prob",
            "positive": ["Yes"],
            "protected": ["sex"],
        },
    ),
    "an outcome named by what did not happen": (
        {"claim_free": np.where(BAD, "No", "Yes"), "decision": np.where(RISK < 0.5, "Accept", "Decline")},
        {
            "target": "claim_free",
            "positive": ["Yes"],
            "decision": "decision",
            "decision_positive": ["Accept"],
        },
    ),
    "prices": ({"quoted_premium": AMOUNT}, {"task": "regression", "score": "quoted_premium"}),
    "several classes": (
        {"sex": SEX, "actual_grade": AGE % 3, "predicted_grade": AGE % 3},
        {"task": "multiclass", "target": "actual_grade", "decision": "predicted_grade", "protected": ["sex"]},
    ),
    "a bureau score is not the model's": ({"credit_score": 850 - 500 * RISK, "blank": np.nan}, {}),
}


@pytest.mark.parametrize(("columns", "expected"), EXPORTS.values(), ids=EXPORTS)
def test_exports(columns, expected):
    frame = pd.DataFrame(columns)
    assert propose_options(frame) == expected
    assert propose_options(frame.sample(frac=1, random_state=0)) == expected
    AuditSpec.of(**expected)


@pytest.mark.parametrize(
    ("name", "roles", "protected"),
    [
        ("taiwan_credit_test.csv", ("repaid", "approved", "score"), "SEX MARRIAGE AGE"),
        ("compas_two_years.csv", ("two_year_recid", None, "decile_score"), "sex age_cat race"),
        ("german_credit_sample.jsonl", ("label_value", "score", None), "age_years foreign_worker gender"),
        ("loan_approval.csv", ("Loan_Status", None, None), "Gender Married"),
        ("fraud.csv", ("is_fraud", None, None), "gender age"),
        ("insurance_charges_test.csv", ("charges", None, "predicted"), "age sex"),
        ("acs_income.parquet", ("PINCP", None, None), "RAC1P SEX MAR AGEP"),
        ("marketing_uplift.csv", ("acquired", None, None), "age isfemale isforeign"),
        ("verifyml_quickstart.csv", ("truth", "prediction", None), "age"),
    ],
)
def test_public_files(reference_data, name, roles, protected):
    options = propose_options(read(reference_data / name).frame)
    assert tuple(map(options.get, ("target", "decision", "score"))) == roles
    assert options["protected"] == protected.split()
    assert "positive_is" not in options


def test_a_class_too_rare_for_a_sample_is_still_seen():
    frame = pd.DataFrame({"is_fraud": np.arange(300_000) == 77})
    assert propose_options(frame) == {"target": "is_fraud", "positive": ["True"]}


def test_cuts_are_round_quartiles():
    assert propose_cuts("income", pd.Series(np.arange(0, 100_000, 7))) == [25_000, 50_000, 75_000]
    assert propose_cuts("arrears", pd.Series([0] * 900 + list(range(1, 50)))) == [1]
