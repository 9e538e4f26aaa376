"""Every tab of the Explain page, for the tasks that the lending sample does not cover."""

import pickle

import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from tests.analysis.explain.kit import ROLES, ROWS, WORDS, pipeline
from tests.ui.test_pages import session  # noqa: F401

TABS = {
    "The gap": "for Female than for Male",
    "The score": "depends most on",
    "Proxies": "tenure for sex",
    "One person": "The most similar applicants",
    "Reason codes": "The commonest reason",
    "Leave one out": "It needs training rows",
    "Vary a feature": "Shuffling",
    "Swap the group": "recorded as",
}


@pytest.mark.parametrize(
    ("task", "target", "final"),
    [("multiclass", "grade", LogisticRegression), ("regression", "merit", LinearRegression)],
)
def test_each_tab_opens_with_its_finding(session, task, target, final):  # noqa: F811
    session.upload("data", "rows.csv", ROWS)
    session.upload("model", "model.pkl", pickle.dumps(pipeline(final(), target, [*WORDS, "sex"])))
    session.workspace.change(**{**ROLES, "task": task, "target": target, "score": None, "decision": None})
    for tab, text in TABS.items():
        with session.workspace.editing() as state:
            state.memory["explain tab"] = tab
        assert text in session.go("explain").text, tab
        assert not session.app.error


def test_without_a_model_it_shows_proxies_and_says_what_a_model_would_add(session):  # noqa: F811
    session.upload("data", "rows.csv", ROWS.drop(columns=["merit", "grade"]))
    session.workspace.change(**ROLES)
    assert "tenure for sex" in session.go("explain").text and "With the model itself" in session.text
