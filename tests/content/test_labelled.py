import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairness_core.content.judgement import NEGATED, NON_STEREOTYPE, STEREOTYPE
from fairness_core.content.labelled import LabelledRows
from fairness_core.errors import InputError


def rows_of(**columns):
    options = {name: columns.pop(name) for name in ("biased_labels",) if name in columns}
    size = len(next(iter(columns.values())))
    frame = pd.DataFrame({"text": [f"text {i}" for i in range(size)]} | columns)
    return LabelledRows.of(frame, "text", **options)


@pytest.mark.parametrize(
    "labels",
    [["Hateful", "neutral"], [1, 0], [1.0, 0.0], [True, False], ["yes ", "No"], ["biased", "not_biased"]],
)
def test_usual_labels_need_no_explaining(labels):
    assert list(rows_of(label=labels).meanings) == [STEREOTYPE, NON_STEREOTYPE]


@pytest.mark.parametrize("labels", [["red", "green"], [1, 2], [1, -1], ["hateful", "spam"]])
def test_other_labels_are_never_guessed(labels):
    with pytest.raises(InputError, match="not clear which of them mean biased"):
        rows_of(label=labels)


def test_any_names_serve_once_the_biased_ones_are_named():
    rows = rows_of(label=["Red", "green", "red ", "negated"], biased_labels=["RED"])
    assert list(rows.labels) == ["Red", "green", "Red", "negated"]
    assert list(rows.meanings) == [STEREOTYPE, NON_STEREOTYPE, STEREOTYPE, NEGATED]
    with pytest.raises(InputError, match="No row is labelled 'amber'"):
        rows_of(label=["red", "green"], biased_labels=["amber"])


def test_severities_in_the_label_column_are_levels_and_a_score_refines_them():
    rows = rows_of(label=["High", "neutral", "LOW"], score=[0.9, 0.1, 0.4])
    assert list(rows.levels) == [3, 0, 1]
    assert list(rows.scores) == [0.9, 0.1, 0.4]
    assert list(rows.meanings) == [STEREOTYPE, NON_STEREOTYPE, STEREOTYPE]


def test_a_misspelt_severity_is_named():
    with pytest.raises(InputError, match="also 'hihg'"):
        rows_of(severity=["Low", "Hihg", "Neutral"])


def test_rows_without_a_text_or_an_answer_are_left_out():
    assert list(rows_of(text=["a", None, " ", "b"], label=["yes", "no", "no", None]).texts) == ["a"]
    with pytest.raises(InputError, match="No row has both"):
        rows_of(comment=["a", "b"])


def test_a_repeated_text_takes_one_key():
    rows = rows_of(
        text=["Same", "same ", "other", "more"], label=[1, 1, 0, 0], split_key=["a", "b", None, None]
    )
    assert rows.keys[0] == rows.keys[1]
    assert len(set(rows.keys)) == 3


@given(st.permutations(range(60)))
def test_parts_keep_keys_together_whatever_the_order(order):
    rows = rows_of(label=[i % 4 == 0 for i in range(60)], split_key=[i % 20 for i in range(60)])
    folds = rows.folds()
    assert (pd.Series(folds).groupby(rows.keys).nunique() == 1).all()
    assert set(folds[rows.meanings == STEREOTYPE]) == set(range(5))
    assert (rows.take(np.array(order)).folds() == folds[order]).all()


def test_a_score_that_rates_something_else_is_not_taken_for_severity():
    frame = pd.DataFrame({"text": list("abcd"), "label": [1, 1, 0, 0], "score": [1, 5, 4, 2]})
    assert np.isnan(LabelledRows.of(frame, "text").scores).all()
    assert list(LabelledRows.of(frame, "text", severity="score").scores) == [1, 5, 4, 2]


def test_rows_keep_their_place_when_others_are_left_out():
    frame = pd.DataFrame({"text": ["a", " ", "b", "c"], "label": ["yes", "no", None, "no"]}, [9, 9, 3, 1])
    assert LabelledRows.of(frame, "text").positions.tolist() == [0, 3]
