"""Expected values come from scipy, or from pandas by the plain definition."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import validate
from scipy import stats
from scipy.spatial.distance import jensenshannon
from sklearn.linear_model import LogisticRegression

from fairness_core import audit
from fairness_core.analysis.drift.measures import Tally, kolmogorov_smirnov
from fairness_core.engine.result import AuditResult
from fairness_core.errors import InputError
from fairness_core.report.export import exported
from fairness_core.report.outline import sections
from tests.builders import ROLES, row_of, scored_rows

SCHEMA = Path(__file__).parents[3] / "docs" / "schemas" / "result-v1.json"
FIGURES = ["psi", "js_distance", "ks"]


def people(size, seed, shift=0.0):
    random = np.random.default_rng(seed + 100)
    return scored_rows(size, seed).assign(
        income=random.normal(shift, 1, size), region=random.choice(list("NSEW"), size, p=[0.4, 0.3, 0.2, 0.1])
    )


def drift(current, baseline, **options):
    return audit(current, baseline=baseline, **{**ROLES, "score": "score", "only": ["drift"], **options})


def by_definition(before, after):
    counts = pd.concat([pd.Series(each).value_counts(dropna=False) for each in (before, after)], axis=1)
    p, q = (counts / counts.sum()).to_numpy().T
    chance = stats.chi2_contingency(counts, correction=False).pvalue
    return {"psi": np.sum((p - q) * np.log(p / q)), "js_distance": jensenshannon(p, q), "p_value": chance}


def test_each_measure_follows_its_definition():
    before, after = people(1000, 1), people(700, 2, shift=0.6)
    before.loc[:99, "region"] = after.loc[:29, "region"] = None
    table = drift(after, before).drift
    deciles = np.sort(before["income"])[100::100]
    expected = {
        "income": by_definition(*(np.digitize(rows["income"], deciles) for rows in (before, after))),
        **{
            name: by_definition(before[name], after[name])
            for name in ("region", "group", "decided", "actual")
        },
    }
    for name in ("income", "score"):
        test = stats.ks_2samp(before[name], after[name])
        expected[name] = expected.get(name, {}) | {"ks": test.statistic, "ks_pvalue": test.pvalue}
    for name, figures in expected.items():
        assert row_of(table, column=name)[list(figures)].to_dict() == pytest.approx(figures), name
    assert table.query("level != 'stable' and certain")["column"].tolist() == ["income"]
    assert row_of(table, column="region")["blank_baseline"] == 0.1


@given(*[st.lists(st.integers(0, 6), min_size=1, max_size=30)] * 2)
@pytest.mark.filterwarnings("ignore:ks_2samp")
def test_the_largest_gap_with_ties(before, after):
    tallies = [Tally.of(np.array(each, dtype=float), None) for each in (before, after)]
    test = stats.ks_2samp(before, after)
    assert kolmogorov_smirnov(*tallies, (len(before), len(after))) == pytest.approx(
        (test.statistic, test.pvalue)
    )


@pytest.mark.parametrize("sizes", [(30_000, 500), (30_000, 20_000)])
def test_large_samples_match_scipy(sizes):
    random = np.random.default_rng(0)
    samples = [random.normal(shift, 1, size) for size, shift in zip(sizes, (0, 0.03), strict=True)]
    found = kolmogorov_smirnov(*(Tally.of(each, None) for each in samples), sizes)[1]
    assert found == pytest.approx(stats.ks_2samp(*samples).pvalue, rel=1e-3)


def test_weights_are_repeated_rows_and_order_and_spelling_do_not_matter():
    before, after = (people(600, seed).assign(times=np.arange(600) % 3) for seed in (1, 2))
    weighted = drift(after, before, weight="times").drift.set_index("column")[FIGURES]
    before, after = (
        rows.loc[rows.index.repeat(rows.pop("times"))].sample(frac=1) for rows in (before, after)
    )
    before = before.assign(region=" " + before["region"].str.lower(), decided=before["decided"] == 1)
    repeated = drift(after, before.rename(columns=str.upper)).drift.set_index("column")[FIGURES]
    pd.testing.assert_frame_equal(weighted, repeated)


def test_a_file_has_not_drifted_from_itself_whatever_the_audit_leaves_out():
    rows = people(400, 1).assign(actual=lambda rows: rows["actual"].where(rows.index > 50))
    rows.loc[:80, "score"] = np.nan
    assert drift(rows, rows).drift[FIGURES].max().tolist() == [0, 0, 0]


def test_another_exports_spellings_and_customer_numbers_are_not_drift():
    before = people(400, 1).assign(customer_id=np.arange(400) // 2)
    before.loc[:49, "actual"] = np.nan
    after = before.assign(
        decided=before["decided"].map({1: "Yes", 0: "no"}),
        actual=before["actual"].map({1: "TRUE", 0: "FALSE"}).fillna("NA"),
        score=before["score"].astype("float32"),
        customer_id=before["customer_id"] + 1000,
    )
    assert drift(after, before).drift[FIGURES].max().tolist() == [0, 0, 0]


def test_the_ways_that_a_pipeline_breaks_are_all_large():
    before, after = people(2000, 1), people(2000, 2)
    rare = np.where(np.arange(2000) % 20 == 0, np.arange(2000), 0)
    columns = {
        "blanked": (before["income"], after["income"].where(after.index % 3 > 0)),
        "emptied": (before["income"], None),
        "frozen": (before["income"], 0.5),
        "new_code": (before["region"], after["region"].replace("S", "South")),
        "texted": (before["income"], after["income"].astype(object).where(after.index % 3 > 0, "error")),
        "mostly_zero": (rare, np.where(np.arange(2000) % 2 == 0, np.arange(2000), 0)),
    }
    for name, (old, new) in columns.items():
        before[name], after[name] = old, new
    finished = drift(after, before)
    assert finished.drift.query("level == 'large' and certain")["column"].tolist() == list(columns)
    assert row_of(finished.drift, column="new_code")["new_share"] == (after["region"] == "S").mean()
    assert any("text among the numbers of 'texted'" in notice.text for notice in finished.notices)


def test_small_batches_seldom_show_drift_that_is_not_there():
    before = people(1000, 0)
    tables = [drift(people(40, seed), before).drift for seed in range(1, 21)]
    assert np.mean([(table["level"] != "stable").any() for table in tables]) > 0.8
    assert sum(table["certain"].any() for table in tables) <= 3


def test_a_shift_in_one_groups_scores_is_found_when_the_whole_is_steady():
    before = people(3000, 1).assign(group=np.where(np.arange(3000) % 15, "most", "few"))
    after = before.assign(score=before["score"].where(before["group"] == "most", before["score"] * 0.7))
    finished = drift(after, before)
    assert row_of(finished.drift, column="score")["level"] == "stable"
    assert finished.drift_by_group.query("level == 'large' and certain")["group"].tolist() == ["few"]
    assert "shifted for few" in sections(finished.result, "drift")[0].blocks[0].text


def test_no_persons_value_is_stored_and_the_result_redraws():
    before, after = (
        people(300, seed).assign(
            number=np.arange(300) + 7_000_000 + 300 * seed,
            note=[f"Secret remark {seed} {i}" for i in range(300)],
            day=f"2024-0{seed}-01",
            town=["Secret hamlet"] + ["City"] * 299,
            salary=np.random.default_rng(seed).integers(20_000, 90_000, 300) * 10 + 7,
            **{f"only_{seed}": 1},
        )
        for seed in (1, 2)
    )
    result = drift(after, before).result
    text = exported(result, ".json").decode()
    assert "Secret" not in text
    validate(json.loads(text), json.loads(SCHEMA.read_bytes()))
    assert not any(f"{salary:,}" in text for salary in before["salary"])
    left_out = {row["column"] for row in result.details["drift"]["left_out"]}
    assert left_out == {"number", "note", "day", "only_1", "only_2"}
    assert result.table("drift_bins").groupby("column")["current"].sum().tolist() == pytest.approx([1] * 8)
    assert exported(AuditResult.from_dict(json.loads(text)), ".md") == exported(result, ".md")


def test_the_model_scores_a_baseline_that_has_no_scores():
    before, after = people(500, 1), people(500, 2, shift=1)
    model = LogisticRegression().fit(before[["income"]], before["income"] > 0)
    scores = [model.predict_proba(rows[["income"]])[:, 1] for rows in (before, after)]
    bare, options = before[["group", "income"]], {"model": model, "decision": None, "target": None}
    table = drift(after.drop(columns="score"), bare, score=None, **options).drift
    assert row_of(table, role="score")["ks"] == pytest.approx(stats.ks_2samp(*scores).statistic)
    assert row_of(table, role="decision")["psi"] == pytest.approx(
        by_definition(*(s >= 0.5 for s in scores))["psi"]
    )
    # The file's own score is on another scale, which must not pass for drift.
    points = before.assign(score=300 + 500 * scores[0])
    assert row_of(drift(points, bare, threshold=550, **options).drift, role="score")["psi"] == 0
    assert "score" not in drift(after, bare[["group"]], **options).drift["role"].tolist()


def test_a_model_of_several_classes_is_compared_class_by_class():
    before, after = people(300, 1), people(300, 2, shift=1)
    model = LogisticRegression().fit(before[["income"]], pd.qcut(before["income"], 3, ["a", "b", "c"]))
    options = {
        "task": "multiclass",
        "score": None,
        "decision": None,
        "target": None,
        "only": ["drift", "drivers"],
    }
    finished = drift(after, before, model=model, **options)
    expected = stats.ks_2samp(*(model.predict_proba(rows[["income"]])[:, 2] for rows in (before, after)))
    assert row_of(finished.drift, column="score for c")["ks"] == pytest.approx(expected.statistic)
    assert set(finished.group_drivers["feature"]) == {"income"}


def test_a_wrong_baseline_is_named():
    with pytest.raises(InputError, match="under 5 rows"):
        drift(people(100, 1), people(100, 2).head(0))
    with pytest.raises(InputError, match="nothing to compare"):
        drift(people(100, 1), pd.DataFrame({"other": range(9)}))
    with pytest.raises(InputError, match="In the baseline: Column 'income'"):
        drift(people(100, 1), people(100, 2).assign(income="x"), protected="income", bins={"income": [0]})
