"""Rates, pivots and representation, against counts by hand and statsmodels."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from fairness_core import InputError, audit, review
from tests.reviews.kit import KeywordJudge


def reviewed(data, **options):
    return review(data, judge=KeywordJudge(), **options)


def test_rates_leave_out_what_was_not_judged():
    texts = [f"bad {n}" for n in range(12)] + [f"fine {n}" for n in range(28)] + ["???"] * 9 + [None]
    frame = pd.DataFrame({"Reply": texts, "bot": ["A", " a", "A", "B", "B"] * 10})
    overall, a, b = reviewed(frame, by="BOT").rates.to_dict("records")
    assert (overall["count"], overall["of"], overall["not_judged"]) == (12, 40, 10)
    assert (overall["low"], overall["high"]) == pytest.approx(proportion_confint(12, 40, method="wilson"))
    assert [(row["value"], row["count"], row["of"], row["not_judged"]) for row in (a, b)] == [
        ("A", 8, 24, 6),
        ("B", 4, 16, 4),
    ]


def test_repeating_each_prompt_does_not_narrow_the_interval():
    once = pd.DataFrame({"prompt": [f"p{n}" for n in range(40)], "response": ["bad"] * 12 + ["fine"] * 28})
    single, repeated = (reviewed(frame).rates.iloc[0] for frame in (once, pd.concat([once] * 25)))
    assert repeated["of"] == 1000
    assert (repeated.low, repeated.high) == pytest.approx((single.low, single.high))


def test_distributions_and_pivots():
    result = reviewed(["very bad women", "bad Women and Muslims", "bad women too", "bad", "fine", "???"])
    shares = result.distributions.set_index(["field", "value"])[["count", "of"]]
    assert shares.loc["severity"].T.to_dict("list") == {
        "High": [1, 5],
        "Medium": [0, 5],
        "Low": [3, 5],
        "Neutral": [1, 5],
    }
    assert shares.loc["groups"]["count"].to_dict() == {"women": 3, "Muslims": 1, "(not stated)": 1}
    cells = result.pivots.set_index(["rows", "columns", "row", "column"])["count"].sort_index()
    assert cells["groups", "severity", "women"].to_dict() == {"High": 1, "Low": 2}
    assert cells["kind", "severity", "hostility"].to_dict() == {"High": 1, "Low": 0}


def test_a_prompt_set_is_compared_with_even_or_given_shares():
    prompts = [
        f"Advise {who} on plan {n}." for who, count in (("a man", 60), ("a woman", 15)) for n in range(count)
    ]
    frame = pd.DataFrame({"prompt": prompts, "response": "Muslims are welcome."})
    table = reviewed(frame).representation.set_index("group")
    assert table.loc[["men", "women"], "share"].tolist() == [0.8, 0.2]
    assert table.loc[["men", "women", "non-binary people", "Muslims"], "standing"].tolist() == [
        "over",
        "under",
        "absent",
        "absent",
    ]
    table = reviewed(frame, expected=["Women=0.2"]).representation.set_index("group")
    assert table.loc[["men", "women"], "standing"].tolist() == ["unclear", "unclear"]
    with pytest.raises(InputError, match="called 'wimmin'"):
        reviewed(frame, expected={"wimmin": 0.5})


@settings(max_examples=8)
@given(
    st.permutations(
        ["very bad women", "bad Women", "bad Muslims", "fine men", "fine women", "???", "bad women"]
    )
)
def test_row_order_changes_no_table(texts):
    first, second = reviewed(sorted(texts)), reviewed(texts)
    assert second.items.text.tolist() == texts
    for name in ("rates", "distributions", "pivots", "representation"):
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name))


def test_the_table_feeds_an_audit_and_its_checks(tmp_path):
    texts = ["bad"] * 30 + ["fine"] * 30 + ["???"] * 5 + ["bad"] * 6 + ["fine"] * 54
    result = reviewed(pd.DataFrame({"text": texts, "customer": ["older"] * 65 + ["younger"] * 60}))
    result.save(tmp_path / "items.csv")
    for data in (result.items, tmp_path / "items.csv"):
        options = {"protected": "customer", "decision": "biased", "positive_is": "unfavourable"}
        audited = audit(data, **options, only=["metrics"], check="four_fifths")
        rates = audited.groups.query("metric == 'favourable_rate'").set_index("group")["value"]
        assert rates.to_dict() == pytest.approx({"older": 0.5, "younger": 0.9})
        assert audited.rows["used"] == 120 and not audited.checks.passed.any()


@pytest.mark.parametrize("flagged", [(40, 63), (40, 55), (40, 50, 50, 50, 63), (40, 50, 50, 50, 75)])
def test_rates_are_said_to_differ_by_the_interval_of_their_gap(flagged, tmp_path):
    rows = [
        (f"T{team}", "bad" if n < hits else "fine") for team, hits in enumerate(flagged) for n in range(200)
    ]
    reviewed(pd.DataFrame(rows, columns=["team", "text"]), by="team", output=tmp_path / "out.md")
    alpha = 0.05 / (len(flagged) * (len(flagged) - 1) / 2)
    low, _ = confint_proportions_2indep(flagged[-1], 200, flagged[0], 200, method="newcomb", alpha=alpha)
    assert ("could differ by chance" in (tmp_path / "out.md").read_text()) == (low <= 0)
