"""What an engine samples, skips and refuses."""

import sys

import numpy as np
import pandas as pd
import pytest

from fairness_core import audit, explain, mean_metric
from fairness_core.engine.scale import sums
from fairness_core.errors import InputError
from fairness_core.report.outline import document
from fairness_core.report.writers import render
from tests.engine.scale.comparing import ROLES, assert_same, messy_rows, refusal

ROWS = messy_rows(3000)[["group", "actual", "score", "age", "weight"]]


def test_row_analyses_read_a_seeded_sample_and_say_so(banded):
    options = ROLES | {"score": "score", "only": ["statistics", "proxies"], "sample_rows": 500}
    found, again = (audit(ROWS, engine="duckdb", **options).result for _ in range(2))
    engine = found.provenance["engine"]
    assert engine["sampled"] == ["proxies"]
    assert 400 < engine["sample_rows"] < 600
    assert found.details["statistics"]["consistency"]["of"] == ROWS["score"].count()
    assert found.details["statistics"]["consistency"]["pool"] == engine["sample_rows"]
    pd.testing.assert_frame_equal(found.tables["proxies"], again.tables["proxies"])
    report = render(document(found), ".md").decode()
    assert f"random sample of {engine['sample_rows']} of the {found.rows['used']:,} rows" in report


def test_the_sample_is_drawn_from_the_whole_of_a_sorted_table(banded):
    rows = ROWS.sort_values("score").assign(half=np.arange(len(ROWS)) * 2 // len(ROWS))
    options = ROLES | {"score": "score", "segment": "half", "only": ["segments"], "sample_rows": 600}
    sizes = audit(rows, engine="duckdb", **options).segments["n"]
    assert len(sizes) == 2
    assert sizes.between(220, 380).all()


def test_unique_ids_change_nothing_and_repeated_ones_rule_out_metrics_of_scores():
    rows = ROWS.assign(customer=[f"c{i}" if i % 10 else " " for i in range(len(ROWS))])
    assert_same(rows, "duckdb", score="score", id="customer")
    rows.loc[2, "customer"] = " C1"
    assert "have several rows" in refusal(rows, "duckdb", score="score", id="customer", metric="AUC")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"attributes": ROWS}, "Joining a file of attributes"),
        ({"score": None, "model": lambda frame: frame["score"]}, "Scoring with a model"),
        ({"metric": mean_metric("miss", lambda r: r.error)}, "The metric 'miss'"),
        ({"check": [lambda audit: True]}, "A check written in Python"),
        ({"weight": "score"}, "'score' has two roles"),
    ],
)
def test_what_needs_every_row_is_refused_by_name(options, named):
    assert named in refusal(ROWS, "duckdb", **{"score": "score"} | options)


def test_no_message_gives_a_place_among_the_sums_as_a_row():
    complaint = refusal(ROWS.assign(weight=-ROWS["weight"]), "duckdb", score="score", weight="weight")
    assert "has a negative weight. " in complaint


def test_an_id_as_an_attribute_is_refused_from_the_first_rows(monkeypatch):
    monkeypatch.setattr(sums, "HEAD_ROWS", 2500)
    assert "in its first 2,500 rows" in refusal(ROWS, "duckdb", score="score", protected=["weight"])


def test_what_is_fetched_is_bounded(monkeypatch, banded):
    monkeypatch.setattr(sums, "MAX_VALUES", 100)
    assert "too many combinations" in refusal(ROWS, "duckdb", score="score")


def test_questions_about_single_rows_do_not_run_on_sums():
    with pytest.raises(InputError, match="needs the rows in memory"):
        explain(ROWS, engine="duckdb", **ROLES, score="score")


def test_a_missing_extra_gives_the_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark.errors", None)
    assert 'pip install ".[spark]"' in refusal(ROWS, "spark", score="score")
