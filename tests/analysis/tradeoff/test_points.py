import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairness_core import audit
from fairness_core.analysis.tradeoff import pair_of, run, search, what_if
from fairness_core.metrics.custom import count_metric
from fairness_core.report.outline import sections
from tests.analysis.mitigate.cases import ROLES, coarse, counts, counts_of, scored, study_of, value

GAPS = [
    "selection_rate", "favourable_rate", "base_rate", "tpr", "fnr", "fpr", "tnr", "ppv", "fdr", "npv", "for",
    "accuracy", "balanced_accuracy", "f1", "average_odds", "neg_average_odds", "average_predictive_value",
]  # fmt: skip
QUALITY = dict.fromkeys(["balanced_accuracy", "accuracy", "f1", "ppv", "npv", "tpr", "tnr", "gmean"], 1)
QUALITY |= dict.fromkeys(["fdr", "for", "fpr", "fnr"], -1)
OPTIONS = {**ROLES, "reference": {"group": "a"}, "threshold": 1, "score_direction": "higher"}


def brute_force(rows, performance, metrics, limit):
    a, b = (counts(rows[rows["group"] == name]) for name in "ab")
    sign = QUALITY[performance]
    grid = sign * value(performance, a[:, :, None] + b[:, None, :])
    neutral = np.all([np.abs(value(m, a)[:, None] - value(m, b)) <= limit + 1e-12 for m in metrics], axis=0)
    options = {"single": sign * value(performance, counts(rows)), "split": grid, "neutral": grid[neutral]}
    return {point: sign * np.nanmax(v) if np.isfinite(v).any() else np.nan for point, v in options.items()}


def points(rows, **options):
    return run(study_of(rows, **OPTIONS | options)).tables["tradeoffs"].set_index("point")


def check(rows, performance, metrics, limit):
    formula = {"gmean": "sqrt(tpr*tnr)"}
    found = points(
        rows,
        weight="weight",
        performance=performance,
        metric=metrics,
        neutral_tolerance=limit,
        formula=formula,
    )
    assert found["performance"].to_dict() == pytest.approx(
        brute_force(rows, performance, metrics, limit), nan_ok=True
    )
    for _, point in found.dropna(subset="performance").iterrows():
        selected = rows["score"] >= np.where(
            rows["group"] == "a", point["reference_threshold"], point["group_threshold"]
        )
        a, b = (counts_of(rows[rows["group"] == name], selected[rows["group"] == name]) for name in "ab")
        assert point["performance"] == pytest.approx(value(performance, a + b))
        assert point["gap"] == pytest.approx(value(metrics[0], b) - value(metrics[0], a), nan_ok=True)


@settings(max_examples=40)
@given(
    st.integers(0, 10_000),
    st.sampled_from([(24, 6), (90, 20), (500, 3000)]),
    st.booleans(),
    st.sampled_from(list(QUALITY)),
    st.lists(st.sampled_from(GAPS), min_size=1, max_size=2, unique=True),
    st.sampled_from([0, 0.001, 0.03]),
)
def test_the_points_equal_brute_force(seed, size, weighted, performance, metrics, limit):
    check(coarse(seed, size[0], levels=size[1], weighted=weighted), performance, metrics, limit)


@pytest.mark.parametrize(("metric", "performance"), list(zip(GAPS, [*QUALITY, *QUALITY], strict=False)))
def test_pruning_loses_nothing_for_any_count_metric(metric, performance):
    check(coarse(len(metric), 1200, levels=10**5, weighted=True), performance, [metric], 0.002)


def share(tp, fp, fn, tn):
    return (tp + fp) / (tp + fp + fn + tn)


# Each is given to the product as typed or as a function, and beside it is the same in plain arithmetic.
BENT = {
    "tpr + tnr - 2*abs(tpr - 0.61)": lambda tp, fp, fn, tn: (
        tp / (tp + fn) + tn / (fp + tn) - 2 * abs(tp / (tp + fn) - 0.61)
    ),
    "accuracy - 20*((tp+fp)/n - 0.47)^2": lambda tp, fp, fn, tn: (
        (tp + tn) / (tp + fp + fn + tn) - 20 * (share(tp, fp, fn, tn) - 0.47) ** 2
    ),
    "(tp*tn - fp*fn) / sqrt((tp+fp)*(tp+fn)*(tn+fp)*(tn+fn))": lambda tp, fp, fn, tn: (
        (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    ),
    # A spike so narrow that no probe finds it.
    "accuracy + max(0, 1 - abs(fp - 77))": lambda tp, fp, fn, tn: (
        (tp + tn) / (tp + fp + fn + tn) + (fp == 77)
    ),
    "f1 + (fpr - 0.3)^3": lambda *c: value("f1", c) + (value("fpr", c) - 0.3) ** 3,
    "where": lambda tp, fp, fn, tn: np.where(share(tp, fp, fn, tn) < 0.3, tp - fp, (tp - 3 * fp) / 2),
    "no rule for a sine": lambda tp, fp, fn, tn: tp - fp + 30 * np.sin(fp / 7),
}


def bent(text):
    if "(" in text:
        return {"performance": "own", "formula": {"own": text}}
    return {"performance": count_metric("own", lambda c: BENT[text](c.tp, c.fp, c.fn, c.tn), True)}


@pytest.mark.parametrize("text", BENT)
def test_the_points_are_exact_for_a_formula_that_bends(text):
    rows = coarse(5, 1400, levels=10**6)
    a, b = (counts(rows[rows["group"] == name]) for name in "ab")
    with np.errstate(all="ignore"):
        grid = BENT[text](*(a[:, :, None] + b[:, None, :]))
    neutral = np.abs(value("tpr", a)[:, None] - value("tpr", b)) <= 0.001
    found = points(rows, metric="tpr", **bent(text))["performance"]
    assert [found["split"], found["neutral"]] == pytest.approx([np.nanmax(grid), np.nanmax(grid[neutral])])


@pytest.mark.parametrize(("text", "exact"), [("where", True), ("no rule for a sine", False)])
def test_it_says_when_a_function_had_to_be_tried_on_a_grid(text, exact, monkeypatch):
    monkeypatch.setattr(search, "MOST_PAIRS", 2500)
    assert run(study_of(coarse(5, 400, levels=10**6), **OPTIONS, **bent(text))).details["exact"] == exact


def test_the_best_lift_equals_brute_force():
    random = np.random.default_rng(2)
    chances = random.dirichlet(np.ones(4), 1500)
    rows = pd.DataFrame(chances, columns=["tr", "tn", "cr", "cn"]).assign(
        group=np.resize(["a", "b"], 1500),
        outcome=[random.choice(["TR", "TN", "CR", "CN"], p=own) for own in chances],
    )
    study = study_of(
        rows, task="uplift", protected="group", target="outcome", acquire_scores=["tr", "tn", "cr", "cn"]
    )
    ordered = rows.assign(score=study.dataset.score).sort_values("score", ascending=False)
    a, b = (pd.get_dummies(own["outcome"]).cumsum() for _, own in ordered.groupby("group"))
    tr, tn, cr, cn = (
        np.append(0, a[key])[:, None] + np.append(0, b[key]) for key in ("TR", "TN", "CR", "CN")
    )
    with np.errstate(all="ignore"):
        lift = np.where(tr + tn + cr + cn >= 150, tr / (tr + tn) - cr / (cr + cn), np.nan)
    found = run(study).tables["tradeoffs"].set_index("point")
    assert found.loc["split", "performance"] == pytest.approx(np.nanmax(lift))


def test_the_best_single_threshold_on_taiwan(reference_data):
    roles = {"target": "repaid", "score": "score", "decision": "approved", "positive_is": "favourable"}
    table = audit(
        reference_data / "taiwan_credit_test.csv", protected="SEX", only="tradeoff", **roles
    ).tradeoffs
    assert table.set_index("point").loc["single", "performance"] == pytest.approx(0.6858, abs=5e-5)


def test_low_scores_row_order_and_weights_change_nothing():
    rows = coarse(3, 200, levels=40, weighted=True)
    usual = points(rows, weight="weight", concern="both", neutral_tolerance=0.05)
    turned = rows.assign(score=-rows["score"]).sample(frac=1, random_state=0)
    lower = points(
        turned, weight="weight", concern="both", neutral_tolerance=0.05, score_direction="lower", threshold=-1
    )
    repeated = points(rows.loc[rows.index.repeat(rows["weight"])], concern="both", neutral_tolerance=0.05)
    assert lower["group_threshold"].tolist() == (-usual["group_threshold"]).tolist()
    for other in (lower, repeated):
        pd.testing.assert_frame_equal(other[["performance", "gap"]], usual[["performance", "gap"]])


@pytest.mark.parametrize("performance", ["balanced_accuracy", "f1"])
def test_the_surface_has_the_group_down_and_the_reference_across(performance):
    rows = scored(400)
    surface = pair_of(study_of(rows, **OPTIONS, performance=performance), "group", "b").surface(50)
    assert surface.thresholds[[0, -1]].tolist() == [rows["score"].min(), rows["score"].max()]
    a, b = (rows[rows["group"] == name] for name in "ab")
    reference, group = (
        counts_of(a, a["score"] >= surface.thresholds[35]),
        counts_of(b, b["score"] >= surface.thresholds[10]),
    )
    assert surface.performance[10, 35] == pytest.approx(value(performance, reference + group))
    assert surface.gap[10, 35] == pytest.approx(value("tpr", group) - value("tpr", reference))


@pytest.mark.parametrize(
    ("positive_is", "gains"), [("favourable", "group_gain"), ("unfavourable", "group_lose")]
)
def test_moving_a_threshold_counts_who_gains_and_loses(positive_is, gains):
    rows = scored(400)
    study = study_of(rows, **OPTIONS | {"threshold": 0.5, "positive_is": positive_is})
    moved = what_if(pair_of(study, "group", "b"), 0.5, 0.3)
    assert moved[gains] == len(rows.query("group == 'b' and 0.3 <= score < 0.5")) > 0
    assert (
        sum(moved[f"{side}_{change}"] for side in ("group", "reference") for change in ("gain", "lose"))
        == moved[gains]
    )


def test_it_says_when_only_deciding_everyone_alike_is_neutral():
    cells = {
        ("a", 1, 1): 40,
        ("a", 1, 0): 10,
        ("a", 0, 0): 50,
        ("b", 1, 1): 20,
        ("b", 1, 0): 30,
        ("b", 0, 0): 50,
    }
    cells |= {("a", 0, 1): 0}
    rows = pd.DataFrame(
        [key for key, n in cells.items() for _ in range(n)], columns=["group", "outcome", "score"]
    )
    result = audit(rows, only="tradeoff", **OPTIONS).result
    assert "giving everyone the same decision" in sections(result, "tradeoff")[0].blocks[0].text


def test_profit_is_optimised_from_the_value_of_each_outcome():
    rows = coarse(1, 300, levels=60)
    best = (np.array([100, -400, 0, 5]) @ counts(rows)).max() / len(rows)
    found = points(rows, payoff={"tp": 100, "fp": -400, "fn": 0, "tn": 5})
    assert found.loc["single", "performance"] == pytest.approx(best)


def test_without_the_outcomes_of_the_declined_it_does_not_run():
    rows = scored(400)
    rows["outcome"] = rows["outcome"].where(rows["score"] >= 0.5)
    result = audit(rows, only="tradeoff", **ROLES)
    assert result.tradeoffs.empty
    assert any("both sides of the threshold" in notice.text for notice in result.notices)


@pytest.mark.parametrize("performance", ["profit", "lift"])
def test_an_uplift_point_equals_an_audit_at_its_threshold(performance):
    from fairness_core.samples import SAMPLES, sample_options

    options = next(
        own
        for own in map(
            sample_options, [n for n in SAMPLES if "campaign" in n or "uplift" in n or "marketing" in n]
        )
        if own.get("task") == "uplift"
    )
    options |= {"performance": performance, "protected": options["protected"][:1], "bins": {}}
    single = audit(**options, only="tradeoff").tradeoffs.query("point == 'single'").iloc[0]
    there = audit(**options | {"threshold": single["group_threshold"]}, only="metrics")
    assert single["performance"] == pytest.approx(there.overall.set_index("metric").loc[performance, "value"])
    gaps = there.disparities.query("metric == 'rejected_harm' and form == 'difference'").set_index("group")
    assert single["gap"] == pytest.approx(gaps.loc[single["group"], "value"])
