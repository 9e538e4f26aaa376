"""Page one: how sure the verdict is, how many people it affects, and what is advised."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader

from fairness_core.report.advice import advice, certainty_text
from fairness_core.report.affected import affected_text
from fairness_core.report.export import exported
from fairness_core.report.outline import first_page
from tests.builders import HIRING, hiring_rows, measured, rows_from_counts

UNEVEN = {
    "big": {"tp": 900, "fn": 100, "fp": 200, "tn": 800},
    "small": {"tp": 300, "fn": 200, "fp": 20, "tn": 380},
}


def text_of(frame, **options):
    return affected_text(measured(frame, **options).result)


def test_the_hiring_example_lacks_its_published_shortfall():
    text = text_of(
        hiring_rows({name: HIRING[name] for name in ("White", "Black")}), target=None, preset="hiring"
    )
    assert "390 candidates in the group Black. At the rate for White, about 32 more" in text


def test_the_interval_is_newcombes_times_those_counted():
    # Newcombe (1998), example (a): 56/70 against 48/80 gives 0.0524 to 0.3339.
    frame = rows_from_counts(first={"yes": 56, "no": 14}, second={"yes": 48, "no": 32})
    assert "about 16 more" in (text := text_of(frame, target=None))
    assert "interval 4 to 27" in text


@pytest.mark.parametrize("form", ["difference", "ratio"])
@pytest.mark.parametrize("priority", ["benefit", "harm"])
@pytest.mark.parametrize("reference", ["big", "small", "@rest"])
def test_the_count_does_not_depend_on_how_the_gap_is_put(form, priority, reference):
    options = {"form": form, "priority": priority, "reference": {"group": reference}, "preset": "credit"}
    text = text_of(rows_from_counts(**UNEVEN), **options)
    assert "holds 500 applicants" in text and "who repaid" in text
    assert "about 150 more of them would be among those who were approved" in text


def test_when_positive_is_bad_news_it_counts_the_wrongly_flagged():
    text = text_of(rows_from_counts(**UNEVEN), positive_is="unfavourable", preset="fraud")
    assert "1,000 customers in the group big who were honest" in text
    assert "about 150 more of them would be among those who were cleared" in text


def test_groups_of_one_attribute_add_up_and_other_attributes_do_not():
    frame = rows_from_counts(**UNEVEN, third={"tp": 140, "fn": 60, "fp": 10, "tn": 90})
    text = text_of(frame.assign(copy=frame["group"]), protected=["group", "copy"])
    assert "With third, also outside tolerance, it is about 190." in text


def test_everyone_else_is_never_added_to_a_group_that_it_contains():
    frame = rows_from_counts(**UNEVEN, third={"tp": 140, "fn": 60, "fp": 10, "tn": 90})
    assert "With" not in text_of(frame, reference={"group": "@rest"})


@given(st.integers(2, 5))
def test_weights_count_as_repeated_rows(weight):
    text = text_of(rows_from_counts(**UNEVEN).assign(w=weight), weight="w")
    assert f"about {150 * weight} more" in text and "weighted" in text


def test_a_class_is_counted_without_calling_it_good_or_bad():
    cells = {("one", "A", "A"): 90, ("one", "A", "B"): 10, ("two", "A", "A"): 30, ("two", "A", "B"): 20}
    cells |= {(group, label, label): 60 for group in ("one", "two") for label in "BC"}
    rows = [cell for cell, count in cells.items() for _ in range(count)]
    frame = pd.DataFrame(rows, columns=["group", "actual", "decided"])
    text = text_of(frame, task="multiclass", positive_is=None)
    assert "50 people in the group two whose actual class is A" in text and "about 15 more" in text


def test_a_gap_in_precision_is_not_turned_into_people():
    text = text_of(rows_from_counts(**UNEVEN), impact="significant")
    assert "has 900 rows" in text and "not a count of people harmed" in text


@pytest.mark.parametrize(
    ("hits", "size", "sureness", "advised"),
    [
        (0.6, 1000, "Sure: a gap's whole", "Reduce the gap"),
        (0.72, 50, "Not sure: the gap is outside", "Treat the gap as a warning"),
        (0.8, 50, "Not sure: every gap", "Do not read this as a clear result"),
        (0.8, 2000, "Sure, for these rows", "This measure calls for no change"),
        (0.8, 5, "There is no verdict", "Do not rely on this audit"),
    ],
)
def test_certainty_and_advice_follow_the_verdict(hits, size, sureness, advised):
    def counts(rate):
        return {"tp": round(rate * size), "fn": round((1 - rate) * size), "tn": size}

    result = measured(rows_from_counts(a=counts(0.8), b=counts(hits))).result
    assert certainty_text(result).startswith(sureness)
    assert advice(result)[0].startswith(advised)


def test_a_failed_check_is_in_the_advice_even_when_the_verdict_is_within():
    frame = rows_from_counts(a={"tp": 1600, "fn": 400, "tn": 100}, b={"tp": 1600, "fn": 400, "tn": 4000})
    result = measured(frame).result
    assert result.verdict == "within" and "failed check (1 of 1)" in advice(result)[1]


def test_it_is_one_page_with_many_long_names_and_the_longest_text():
    random = np.random.default_rng(0)
    names = [f"Société générale 少数民族 group number {n}" for n in range(4)]
    columns = {f"A protected attribute with a long name {n}": random.choice(names, 900) for n in range(6)}
    frame = pd.DataFrame({**columns, "decided": random.integers(0, 2, 900)})
    written = {"report_title": "Title " * 24, "conclusion": "reject", "comment": {"summary": "word " * 79}}
    audit = measured(frame, protected=list(columns), target=None, paper="letter", omit=["metrics"], **written)
    pages = PdfReader(BytesIO(exported(audit.result, ".pdf"))).pages
    first = " ".join(pages[0].extract_text().split())
    for part in ("How sure it is", "How many people", "What is advised", "Not approved", "Left out of this"):
        assert part in first
    assert "Contents" in pages[1].extract_text()[:200]


def test_a_small_group_that_sets_the_four_fifths_ratio_is_explained():
    def said(**tiny):
        result = measured(rows_from_counts(big=UNEVEN["big"], other=UNEVEN["big"], tiny=tiny)).result
        return str(first_page(result)), result.table("checks")["reason"][0]

    page, reason = said(tp=1, fn=1, tn=16)
    assert "rests on tiny (18 rows)" in page and "tiny (too few cases)" in page
    assert "tiny counts only because the whole interval" in reason
    page, reason = said(tp=7, fn=1, tn=10)
    assert "rests on" not in page and "Not judged, with under 30 cases: tiny" in reason
