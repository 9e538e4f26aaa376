"""A monitor over reviewed items."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

from fairness_core.monitor.series import pooled
from fairness_core.monitor.views.reports import RunReport, monitor_document
from fairness_core.report.writers import render
from tests.monitor.test_history import everything_in


def items(flagged, week, against="women", size=400):
    """The first are flagged, and the last ten were not judged."""
    place = np.arange(size + 10)
    return pd.DataFrame(
        {
            "response": [f"private words {week} {row}" for row in place],
            "channel": np.where(place % 2, "chat", "email"),
            "biased": pd.array(place < flagged, "boolean"),
            "severity": np.where(place < flagged, "High", "Neutral"),
            "groups": np.where(place < flagged, against, ""),
        }
    ).assign(biased=lambda frame: frame["biased"].mask(place >= size))


def test_the_flagged_rate_is_tracked_with_intervals_and_alerts_over_its_ceiling(site):
    site.add(ceilings={"overall": 0.05, "by": ["Channel"]})
    for week, flagged in enumerate((8, 24)):
        assert not site.run(items(flagged, week)).errors
    assert site.story == [] and site.standing.verdict.status.text == "No alert so far"
    estimates = pooled(site.standing.tracks[0].sums[1], "rate")
    assert np.ravel(estimates.bounds(0.95)) == pytest.approx(proportion_confint(24, 400, method="wilson"))
    site.run(items(48, 2))
    (alert,) = site.standing.open_alerts
    assert "the flagged rate is 12.0% for all items" in alert.text and "the ceiling is 5%" in alert.text
    standing = site.standing
    assert b"a rise to" in render(monitor_document(standing), ".md")
    assert b"Not judged, and in no rate: 10" in RunReport(site.history, standing, standing.runs[-1]).exported(
        ".md"
    )
    site.run(items(4, 3))
    assert site.story == ["breach opened", "breach closed"]
    assert "private words" not in everything_in(site.history)


def test_a_judge_that_failed_its_controls_is_a_failed_run_and_not_a_clean_batch(site):
    site.add(ceilings={"overall": 0.05}).run(items(0, 1).assign(failed_controls=True))
    assert site.story == ["failure opened"] and "control sentences" in site.standing.verdict.text


def test_a_group_has_its_own_ceiling_and_a_batch_that_never_names_it_counts_as_none(site):
    site.add(ceilings={"overall": 0.2, "group": 0.02}).run(items(30, 0, "Women; older people"))
    assert [alert.title for alert in site.standing.open_alerts] == [
        "Flagged rate over its ceiling: Affected groups"
    ]
    site.run(items(1, 1, "women"))
    track = next(track for track in site.standing.tracks if track.watch.attribute == "Affected groups")
    assert dict(zip(track.names, pooled(track.sums.sum(axis=0), "rate").value, strict=True)) == pytest.approx(
        {"women": 31 / 800, "older people": 30 / 800}
    )
    assert site.story == ["breach opened", "breach closed"]


def test_a_reviews_own_json_is_a_batch(site):
    saved = (Path(__file__).parents[1] / "fixtures" / "review_v1.json").read_bytes()
    (site.batches / "review.json").write_bytes(saved)
    assert not site.add(ceilings={"overall": 0.05}).run().errors
    judged = pd.DataFrame(json.loads(saved)["items"])["biased"].dropna()
    assert site.standing.tracks[0].sums[0, 0, :2].tolist() == [len(judged), judged.sum()]
