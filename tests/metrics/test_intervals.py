import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from fairness_core.metrics.intervals import wilson
from tests.builders import measured, row_of, rows_from_counts, scored_rows


@pytest.mark.parametrize(("hits", "cases"), [(0, 30), (7, 20), (400, 1000), (30, 30)])
def test_wilson_matches_statsmodels_away_from_the_correction(hits, cases):
    bounds = np.ravel(wilson(np.array([hits / cases]), np.array([cases]), 0.9))
    assert bounds == pytest.approx(proportion_confint(hits, cases, alpha=0.1, method="wilson"), abs=1e-12)


def test_one_hit_gets_the_poisson_bound():
    # Brown, Cai and DasGupta (2001): −ln(1 − α) / n.
    assert wilson(np.array([1 / 40]), np.array([40]), 0.95)[0] == pytest.approx(-np.log(0.95) / 40)


def test_differences_and_ratios_match_other_methods():
    result = measured(rows_from_counts(a={"yes": 480, "no": 320}, b={"yes": 280, "no": 420}), target=None)
    difference, ratio = (
        row_of(result.disparities, metric="selection_rate", form=f) for f in ("difference", "ratio")
    )
    newcombe = confint_proportions_2indep(280, 700, 480, 800, method="newcomb")
    assert (difference["low"], difference["high"]) == pytest.approx(newcombe)
    score = confint_proportions_2indep(280, 700, 480, 800, method="score", compare="ratio")
    assert (ratio["low"], ratio["high"]) == pytest.approx(score, abs=1e-3)


def test_auc_interval_has_delongs_width():
    frame = scored_rows(3000)
    positive, negative = (frame.loc[frame["actual"] == label, "score"].to_numpy() for label in (1, 0))
    wins = (positive[:, None] > negative) + 0.5 * (positive[:, None] == negative)
    error = np.sqrt(
        wins.mean(axis=1).var(ddof=1) / len(positive) + wins.mean(axis=0).var(ddof=1) / len(negative)
    )
    row = row_of(measured(frame, score="score").overall, metric="auc")
    assert row["high"] - row["low"] == pytest.approx(2 * 1.96 * error, rel=0.01)


def test_a_mean_has_students_interval():
    frame = scored_rows(400)
    result = measured(frame, task="regression", target=None, decision=None, score="score")
    row = row_of(result.overall, metric="mean_prediction")
    expected = stats.ttest_1samp(frame["score"], 0).confidence_interval()
    assert (row["low"], row["high"]) == pytest.approx(expected, abs=1e-3)


def test_small_groups_with_skewed_errors_get_intervals_that_cover():
    law, random = stats.lognorm(1, -1.65), np.random.default_rng(0)
    group = np.concatenate([np.repeat(np.arange(200), 10), np.full(5000, 200)])
    frame = pd.DataFrame({"group": [f"g{n}" for n in group], "actual": random.uniform(5, 15, len(group))})
    frame["score"] = frame["actual"] + law.rvs(len(group), random_state=random)
    rows = measured(frame, task="regression", decision=None, score="score").groups.query("metric == 'rmse'")
    truth = np.sqrt(law.moment(2))
    assert ((rows["low"] <= truth) & (truth <= rows["high"])).mean() >= 0.93
