import numpy as np
import pandas as pd
import pytest

from benchmarks.inference import ROLES, applicants, planted, raises_alarm, repeated
from tests.analysis.analysed import analysed, findings

PLANTED = ["sex is F and race is B", "region is South"]


def scanned(frame, **options):
    return analysed("scan", frame, **{**ROLES, **options})


def names(result):
    return result.subgroups[["subgroup", "among"]].to_numpy().tolist()


@pytest.fixture(scope="module")
def rows():
    return planted(np.random.default_rng(0), 10_000)


@pytest.mark.parametrize("options", [{}, {"target": None}, {"metric": "f1"}, {"control": "income"}])
def test_finds_a_planted_three_way_subgroup_and_nothing_else(rows, options):
    result = scanned(rows, **options)
    assert names(result) == [PLANTED]
    assert findings(result, "scan")["scan"].startswith(
        "In the rows kept back for confirming, where region is South"
    )


def test_the_worse_side_follows_what_is_favourable(rows):
    flipped = rows.assign(approved=1 - rows["approved"], repaid=1 - rows["repaid"])
    assert names(scanned(flipped, positive_is="unfavourable", priority="harm")) == [PLANTED]


def test_finds_an_overcharged_subgroup(rows):
    harmed = (rows["sex"] == "F") & (rows["race"] == "B") & (rows["region"] == "South")
    frame = rows.assign(price=500 + 40 * rows["debt"] + 50 * harmed).drop(columns=["approved", "repaid"])
    roles = {
        "task": "regression",
        "target": None,
        "decision": None,
        "score": "price",
        "positive_is": "unfavourable",
    }
    assert names(scanned(frame, **roles)) == [PLANTED]


def test_row_order_changes_nothing(rows):
    pd.testing.assert_frame_equal(
        scanned(rows).subgroups, scanned(rows.sample(frac=1, random_state=1)).subgroups
    )


def test_reports_nothing_on_nineteen_in_twenty_data_sets_with_groups_alike():
    random = np.random.default_rng(0)
    assert np.mean([raises_alarm(applicants(random, 2000)) for _ in range(40)]) <= 0.05


def test_repeated_customers_cannot_confirm_themselves():
    random = np.random.default_rng(0)
    frames = [repeated(applicants(random, 500), 10) for _ in range(20)]
    assert sum(raises_alarm(frame, id="customer") for frame in frames) <= 1
    assert sum(raises_alarm(frame.drop(columns="customer")) for frame in frames) > 5


def test_low_income_is_not_a_finding_about_a_poorer_group():
    result = scanned(applicants(np.random.default_rng(0), 20_000, income_gap=1))
    assert result.subgroups.empty
    assert "race is C" in result.explained_subgroups["subgroup"].iloc[0]


def test_named_factors_are_the_only_legitimate_ones():
    result = scanned(applicants(np.random.default_rng(0), 20_000, income_gap=1), control="debt")
    assert "race is C" in result.subgroups["subgroup"].iloc[0]


def test_too_few_rows_are_skipped_with_a_reason(rows):
    assert any("at least 120 rows" in notice.text for notice in scanned(rows[:100]).notices)
