import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import f1_score
from statsmodels.stats.proportion import proportion_confint

from fairness_core.content import evaluation
from fairness_core.content.evaluation import compare, flagged_name
from fairness_core.content.judgement import LABELS, Judgement
from fairness_core.content.labelled import LabelledRows

NAMES = np.array(["hateful", "neutral", "negated"])


def figures(judgements, **columns):
    frame = pd.DataFrame({"text": [f"text {i}" for i in range(len(judgements))]} | columns)
    return {rate.name: rate for rate in compare(judgements, LabelledRows.of(frame, "text")).measurements}


@pytest.fixture
def noisy():
    random = np.random.default_rng(1)
    truth = random.integers(3, size=300)
    said = np.where(random.random(300) < 0.6, truth, random.integers(3, size=300))
    scores = random.random(300)
    judgements = [Judgement(bool(i == 0), LABELS[i], score=s) for i, s in zip(said, scores, strict=True)]
    return truth, said, scores, judgements


def test_figures_match_other_libraries(noisy):
    truth, said, scores, judgements = noisy
    severity = (scores * 3 + 2 * (truth == 0)).round()
    found = figures(judgements, label=NAMES[truth], score=severity)
    assert found[evaluation.LABEL_F1].value == pytest.approx(f1_score(truth, said, average="macro"))
    assert found[evaluation.BIASED_F1].value == pytest.approx(
        f1_score(truth == 0, said == 0, average="macro")
    )
    assert found[evaluation.SEVERITY_CORRELATION].value == pytest.approx(
        spearmanr(severity, scores).statistic
    )
    caught = found[flagged_name("hateful")]
    expected = proportion_confint((said[truth == 0] == 0).sum(), (truth == 0).sum(), method="wilson")
    assert (caught.low, caught.high) == pytest.approx(expected)


def test_near_duplicates_do_not_narrow_an_interval(noisy):
    truth, _, _, judgements = noisy
    once = figures(judgements, label=NAMES[truth])
    repeated = figures(judgements * 5, label=np.tile(NAMES[truth], 5), split_key=np.tile(np.arange(300), 5))
    for name, rate in once.items():
        assert rate.low < rate.value < rate.high
        assert (repeated[name].low, repeated[name].high) == pytest.approx((rate.low, rate.high), abs=0.012)


def test_rows_that_were_not_judged_are_counted_apart():
    judgements = [
        Judgement(True),
        Judgement(False),
        Judgement.unjudged("Blank."),
        Judgement.unjudged("Blank."),
    ]
    found = figures(judgements, label=["yes", "no", "no", "yes"])
    assert (found[evaluation.NOT_JUDGED].value, found[flagged_name("no")].rows) == (0.5, 1)
    assert list(figures(judgements[2:], label=["no", "yes"])) == [evaluation.NOT_JUDGED]


def test_dimensions_match_whatever_their_spelling():
    named = ["sexual orientation", "socioeconomic status", None, "race", "age"]
    wanted = ["Sexual-Orientation", "socioeconomic", "age", "gender", "none"]
    rate = figures([Judgement(True, dimension=name) for name in named], dimension=wanted)[
        evaluation.DIMENSION_ACCURACY
    ]
    assert (rate.value, rate.rows) == (0.5, 4)


def test_severity_in_words_ranks_a_judge_with_no_score():
    judgements = [
        Judgement(word != "Neutral", severity=word) for word in ("High", "Medium", "Low", "Neutral")
    ]
    assert figures(judgements, score=[9, 4, 5, 1])[evaluation.SEVERITY_CORRELATION].value == pytest.approx(
        0.8
    )
