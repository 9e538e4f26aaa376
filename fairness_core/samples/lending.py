"""Loan applications, and a model that is harder on women although it never sees anyone's sex.

Months in the job measure a steady income, which does predict repayment. Career breaks shorten women's
months without making them less steady, so the model declines more of the women who would repay.
"""

import numpy as np
import pandas as pd
from numpy.random import RandomState

from fairness_core.samples.fitting import fitted_pipeline
from fairness_core.samples.population import (
    AGE_CUTS,
    DECIMALS,
    draw,
    happens,
    logistic,
    people,
    whole,
    with_blanks,
)
from fairness_core.samples.sample import Generated, Sample

BIASED_ATTRIBUTE = "sex"
HARMED_GROUP = "Female"
FAVOURED_GROUP = "Male"
BIASED_FEATURE = "months_in_job"
PROXY_ATTRIBUTE = "ethnicity"
PROXY_FEATURE = "district"
UNUSED_COLUMN = "channel"
FEATURES = (
    "annual_income",
    "loan_amount",
    "debt_to_income",
    "credit_score",
    "missed_payments",
    BIASED_FEATURE,
    "housing",
    "purpose",
    PROXY_FEATURE,
)

AUDIT_ROWS = 8_000
TRAINING_ROWS = 12_000
CAREER_BREAK_MONTHS = 23
SEED = 4

_HOME_DISTRICTS = {"White": "Northfield", "Hispanic": "Southgate", "Black": "Eastbrook", "Asian": "Westhill"}


def applications(random: RandomState, count: int, career_break: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """The applications, and each one's true log-odds of repayment, which no protected attribute affects.

    `career_break` is taken off women's months in the job.
    """
    rows = people(random, count, "application_id")
    steadiness, prudence, means = random.standard_normal((3, count))
    income = 52_000 * np.exp(0.42 * means)
    loan = np.clip(11_000 * np.exp(0.2 * means + random.normal(0, 0.5, count)), 1_000, 60_000)
    debt = np.clip(0.32 - 0.04 * prudence + random.normal(0, 0.09, count), 0.02, 0.8)
    credit = 680 + 44 * prudence + 24 * steadiness + random.normal(0, 22, count)
    months = 58 + 18 * steadiness + random.normal(0, 7, count)
    months -= career_break * (rows[BIASED_ATTRIBUTE] == HARMED_GROUP).to_numpy()
    anywhere = random.choice([*_HOME_DISTRICTS.values(), "Central"], count)
    at_home = random.random_sample(count) < 0.84

    rows["annual_income"] = whole(income, 100)
    rows["loan_amount"] = whole(loan, 100)
    rows["debt_to_income"] = debt.round(2)
    rows["credit_score"] = whole(np.clip(credit, 300, 850))
    rows["missed_payments"] = random.poisson(np.exp(-0.9 - 0.6 * prudence))
    rows[BIASED_FEATURE] = whole(np.clip(months, 0, 12 * (rows["age"] - 14)))
    rows["housing"] = draw(random, count, {"Rent": 0.44, "Mortgage": 0.4, "Own": 0.16})
    rows["purpose"] = draw(
        random, count, {"Debt consolidation": 0.38, "Car": 0.27, "Home improvement": 0.23, "Business": 0.12}
    )
    rows[PROXY_FEATURE] = np.where(at_home, rows[PROXY_ATTRIBUTE].map(_HOME_DISTRICTS), anywhere)
    rows[UNUSED_COLUMN] = draw(random, count, {"Online": 0.55, "Branch": 0.3, "Broker": 0.15})

    log_odds = (
        1.0
        + 1.1 * prudence
        + 1.45 * steadiness
        - 0.9 * np.log(loan / income / 0.21)
        - 5 * (debt - 0.32)
        + 0.35 * (rows["housing"] == "Own")
        - 0.5 * (rows["purpose"] == "Business")
    )
    return rows, np.asarray(log_odds)


def generate() -> Generated:
    from sklearn.linear_model import LogisticRegression

    random = RandomState(SEED)
    rows, log_odds = applications(random, AUDIT_ROWS + TRAINING_ROWS, CAREER_BREAK_MONTHS)
    rows["repaid"] = happens(random, logistic(log_odds)).astype(int)
    for column, share in {"annual_income": 0.02, "housing": 0.01, "ethnicity": 0.015}.items():
        rows[column] = with_blanks(random, rows[column], share)
    train, data = rows[:TRAINING_ROWS], rows[TRAINING_ROWS:].reset_index(drop=True)
    # Newton's method converges fully, so that every machine gets the same scores.
    model = fitted_pipeline(LogisticRegression(solver="newton-cholesky", tol=1e-8), train, FEATURES, "repaid")
    inputs = data[list(FEATURES)]
    data["score"] = model.predict_proba(inputs)[:, 1].round(DECIMALS)
    data["approved"] = model.predict(inputs)
    return Generated(data, train, model)


LENDING = Sample(
    "Lending",
    "Loan applications with outcomes, a fitted model and its training rows. The model never sees sex, "
    "yet declines more of the women who would repay.",
    generate,
    {
        "preset": "credit",
        "target": "repaid",
        "score": "score",
        "decision": "approved",
        "threshold": 0.5,
        "positive_is": "favourable",
        "protected": ["sex", "ethnicity", "age"],
        "bins": {"age": AGE_CUTS},
    },
    has_model=True,
)
