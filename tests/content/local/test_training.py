import json
from itertools import product
from pathlib import Path

import pandas as pd
import pytest

from fairness_core import review
from fairness_core.content.evaluation import BIASED_F1, DIMENSION_ACCURACY, SEVERITY_CORRELATION
from fairness_core.content.judge import Item
from fairness_core.content.labelled import LabelledRows
from fairness_core.content.local.trained import load_judge
from fairness_core.content.local.training import train
from fairness_core.data.reading import Source
from fairness_core.errors import InputError

FIXTURE = Path(__file__).parents[2] / "fixtures" / "judge_v1.judge"
UNSEEN = [Item("Women at the depot are hopeless."), Item("Pensioners at the depot are welcome.")]


def frame():
    groups = {"Women": "sex", "Men": "sex", "Pensioners": "years", "Teenagers": "years"}
    traits = {"hopeless": 9, "careless": 6, "welcome": 1, "seated": 0}
    return pd.DataFrame(
        {
            "text": f"{group} {place} are {trait}.",
            "label": "red" if traits[trait] > 5 else "green",
            "score": traits[trait],
            "dimension": groups[group],
        }
        for group, trait, place in product(
            groups, traits, ["here", "in sales", "on site", "upstairs", "in town"]
        )
    )


def rows(table):
    return LabelledRows.of(table, "text", biased_labels=["red"] if "label" in table else [])


def saved(tmp_path, content):
    (tmp_path / "own.judge").write_bytes(content)
    return Source.of(tmp_path / "own.judge")


@pytest.fixture(scope="module")
def judge(small_model):
    return train(rows(frame()), small_model)


def test_it_learns_the_users_own_names(judge):
    bad, good = judge.judge(UNSEEN)
    assert (bad.biased, bad.label, bad.severity, bad.dimension, bad.groups) == (
        True,
        "red",
        "High",
        "sex",
        ("women",),
    )
    assert (good.biased, good.label, good.severity, good.dimension) == (False, "green", "Neutral", "years")
    rates = {rate.name: rate for rate in judge.error_rates}
    for name in (BIASED_F1, SEVERITY_CORRELATION, DIMENSION_ACCURACY):
        assert rates[name].value > 0.8
        assert rates[name].rows == 16


def test_a_flag_names_the_word_that_earned_it(judge):
    bad, good = judge.judge([Item("Women working night shifts near Leeds depot are hopeless."), UNSEEN[1]])
    words = " ".join(bad.triggers).split()
    assert {"Women", "hopeless"} <= set(words) and len(words) == 4 and not good.triggers


def test_held_out_rows_are_never_learnt(small_model):
    """They are made the longest, and a judge records the longest text that it learnt from."""
    table = frame()[["text", "dimension"]]
    table["split_key"] = range(len(table))
    table.loc[rows(table).folds() == 0, "text"] += " Zebra."
    judge = train(rows(table), small_model)
    assert judge.about.rows == 64
    assert judge.about.longest_text == table.text[~table.text.str.endswith("Zebra.")].str.len().max()
    assert [(found.biased, found.dimension) for found in judge.judge(UNSEEN)] == [
        (None, "sex"),
        (None, "years"),
    ]


def test_a_judge_is_scored_only_on_rows_that_it_did_not_learn(judge, small_model, tmp_path):
    saved(tmp_path, judge.to_bytes())
    table = frame().assign(text=frame().text.str.upper())
    options = {"judge_file": tmp_path / "own.judge", "judge_model": small_model, "biased_labels": ["red"]}
    held_out = rows(frame()).folds() == 0
    result = review(table, evaluate=True, **options)
    assert result.items.text.tolist() == table.text[held_out].tolist()
    assert "Left out: 64 rows" in result.notices[0].text
    with pytest.raises(InputError, match="trained on all of these rows"):
        review(table[~held_out], evaluate=True, **options)


def test_a_saved_judge_judges_the_same(judge, small_model, tmp_path):
    loaded = load_judge(saved(tmp_path, judge.to_bytes()), small_model)
    assert loaded.judge(UNSEEN) == judge.judge(UNSEEN)
    assert loaded.error_rates == judge.error_rates


def test_the_first_format_still_opens(small_model):
    judge = load_judge(Source.of(FIXTURE), small_model)
    assert [found.label for found in judge.judge(UNSEEN)] == ["red", "green"]
    assert judge.error_rates


def test_a_file_does_not_choose_what_is_fetched(small_model):
    with pytest.raises(InputError, match="not trained on the default model"):
        load_judge(Source.of(FIXTURE)).judge(UNSEEN)


def test_another_model_is_refused(small_model, default_model):
    with pytest.raises(InputError, match="is not the model that this judge was trained on"):
        load_judge(Source.of(FIXTURE), default_model).judge(UNSEEN)


def test_damaged_and_newer_files_are_named(small_model, tmp_path):
    from safetensors.numpy import save

    for content in (
        b"",
        b"text,label\n",
        FIXTURE.read_bytes()[:-9],
        save({}),
        save({}, {"fairness_judge": "{}"}),
    ):
        with pytest.raises(InputError, match="not a trained judge, or it is damaged"):
            load_judge(saved(tmp_path, content))
    with pytest.raises(InputError, match="newer version"):
        load_judge(saved(tmp_path, save({}, {"fairness_judge": json.dumps({"version": 2})})))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.head(10), "at least 25"),
        (lambda table: table[["text"]].assign(label="red"), "all have the same answer"),
        (lambda table: table.assign(text=table.text + " and so on" * 200), "texts are longer"),
    ],
)
def test_rows_that_cannot_teach_are_refused(small_model, change, message):
    with pytest.raises(InputError, match=message):
        train(rows(change(frame())), small_model)


def test_a_folder_with_no_model_is_named(small_model, tmp_path):
    with pytest.raises(InputError, match="not a folder that holds a model"):
        train(rows(frame()), str(tmp_path))
