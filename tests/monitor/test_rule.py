"""The sequential rule, on simulated counts, and pooling against one audit of all the rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from benchmarks.monitoring import IMPACT_RATIO, World
from fairness_core import audit
from fairness_core.api import prepare
from fairness_core.engine.auditor import Auditor
from fairness_core.monitor.rule import State, advance
from fairness_core.monitor.series import Series, Watch, pooled, rate_sums, series_of
from fairness_core.monitor.track import Evidence, tracks_of
from tests.monitor.kit import OPTIONS, batch


def week(number, **groups):
    """Each group is (approved, applicants)."""
    counts = np.array(list(groups.values()))
    return Evidence(
        f"{number:04}", f"Week {number}", [Series(IMPACT_RATIO, list(groups), rate_sums(*counts.T))]
    )


def replay(*weeks):
    """The groups in breach after each week, and the endings."""
    state, history, found, endings = State(), [], [], []
    for number, groups in enumerate(weeks):
        history.append(week(number, **groups))
        endings += advance(state, history)
        before = state.model_copy(deep=True)
        assert advance(state, history) == [] and state == before
        found.append(sorted(breach.group for breach in state.open))
    return found, endings


EVEN, LOW = {"a": (360, 600), "b": (840, 1400)}, {"a": (180, 600), "b": (840, 1400)}


@pytest.mark.parametrize("world", [World(), World(rows=40)], ids=["2000 rows", "40 rows"])
def test_at_most_one_year_in_twenty_has_a_false_alert(world):
    assert world.years_with_an_alert(1.0, years=60) <= 0.05


def test_a_drop_to_seven_tenths_is_caught_within_two_batches():
    assert World().caught(0.7, batches=2, runs=400, most_before=6) >= 0.9


@pytest.mark.parametrize(("rows", "horizon", "batches"), [(2000, 0, 2), (200, 1, 8)])
def test_the_stated_drop_is_caught_nine_times_in_ten_and_a_smaller_one_is_not(rows, horizon, batches):
    world = World(rows)
    ratio = world.stated()[horizon]
    assert 0.86 <= world.caught(ratio, batches, runs=150, most_before=0) <= 0.99
    assert world.caught(ratio + 0.06, batches, runs=60, most_before=0) < 0.8


def test_a_rare_rate_at_its_ceiling_alerts_no_more_often_than_the_binomial_allows():
    watch = Watch("All items", "flagged_rate", "Flagged rate", "ceiling", "difference", 0.005)

    def alerts(flagged):
        advance(
            state := State(),
            [Evidence("0", "", [Series(watch, ["all"], rate_sums(np.array([flagged]), 200))])],
        )
        return bool(state.breaches)

    fewest = next(flagged for flagged in range(200) if alerts(flagged))
    assert binom.sf(fewest - 1, 200, 0.005) <= 0.05 / (52 * 7) / 2 < binom.sf(fewest - 2, 200, 0.005)


def test_small_batches_wait_and_then_add_up():
    found, _ = replay(*[{"a": (3, 10), "b": (12, 20)}] * 16)
    assert not any(found[:3]) and found[-1] == ["a"]


def test_old_bad_batches_do_not_reopen_a_breach_but_a_new_one_does():
    found, endings = replay(EVEN, LOW, LOW, LOW, EVEN, EVEN, EVEN, LOW)
    assert found == [[], ["a"], ["a"], ["a"], [], [], [], ["a"]]
    assert [ending.reading.value for ending in endings] == [1.0]


def test_a_long_good_past_is_no_recovery():
    assert replay(*[EVEN] * 20, LOW, LOW)[0][-2:] == [["a"], ["a"]]


def test_a_lucky_small_batch_is_no_recovery():
    found, _ = replay(*[{"a": (21, 50), "b": (60, 100)}] * 32, {"a": (33, 50), "b": (60, 100)})
    assert found[-2:] == [["a"], ["a"]]


def test_two_groups_that_each_pass_against_the_largest_can_fail_against_each_other():
    state = State()
    advance(state, [week(0, high=(3050, 5000), large=(5000, 10000), low=(2050, 5000))])
    assert ("low", "high") in [(breach.group, breach.other) for breach in state.open]


def test_a_group_that_appears_is_judged_and_one_that_vanishes_is_let_go():
    found, endings = replay(EVEN, EVEN | {"c": (0, 200)}, *[EVEN] * 8)
    assert found == [[], *[["c"]] * 8, []]
    assert [ending.reading for ending in endings] == [None]


def test_a_changed_spelling_is_the_same_group():
    (track,) = tracks_of(
        [week(0, **{"Female ": (3, 10), "2.0": (1, 5)}), week(1, **{"2": (2, 5), "FEMALE": (4, 10)})]
    )
    assert track.names == ["2", "FEMALE"]
    assert pooled(track.sums.sum(axis=0), "rate").value.tolist() == [0.3, 0.35]


def test_one_bad_group_is_found_among_a_thousand():
    random = np.random.default_rng(0)
    groups = {f"g{i}": (random.binomial(300, 0.6), 300) for i in range(1000)}
    assert replay(groups | {"bad": (60, 300)})[0] == [["bad"]]


@given(
    st.lists(st.lists(st.integers(0, 200), min_size=3, max_size=3, unique=True), min_size=1, max_size=4),
    st.permutations(range(3)),
)
def test_the_order_of_the_groups_changes_nothing(approved, order):
    def weeks(places):
        return [{"abc"[i]: (counts[i], 200 + i) for i in places} for counts in approved]

    assert replay(*weeks(range(3)))[0] == replay(*weeks(order))[0]


@pytest.mark.parametrize(
    ("options", "metric", "interval_error"),
    [
        ({}, "favourable_rate", 1e-9),
        ({"target": "repaid"}, "tpr", 1e-9),
        ({"weight": "income"}, "favourable_rate", 1e-3),
        ({"target": "repaid", "metric": ["balanced_accuracy"]}, "balanced_accuracy", 0.01),
        ({"task": "regression", "target": "income", "score": "guess", "decision": None}, "rmse", 0.01),
        ({"task": "regression", "score": "guess", "decision": None}, "mean_prediction", 0.01),
    ],
)
def test_pooled_batches_agree_with_one_audit_of_their_rows(options, metric, interval_error):
    frames = [batch(0.8, seed, rows) for seed, rows in enumerate((400, 900, 1500))]
    frames = [
        frame.assign(guess=frame["income"] + np.sin(frame.index) * (9 + i)) for i, frame in enumerate(frames)
    ]
    history = []
    for number, frame in enumerate(frames):
        spec, inputs = prepare(frame, **OPTIONS | options)
        history.append(Evidence(str(number), "", series_of(Auditor(inputs).study(spec), {}, False)))
    track = next(track for track in tracks_of(history) if track.watch.metric == metric)
    estimates = pooled(track.sums.sum(axis=0), track.watch.pooling)
    whole = audit(pd.concat(frames), **OPTIONS | options, only=["metrics"]).groups.query("metric == @metric")
    assert estimates.value == pytest.approx(
        whole["value"].to_numpy(), rel=0.005 if "balanced" in metric else 1e-9
    )
    assert np.array(estimates.bounds(0.95)) == pytest.approx(
        whole[["low", "high"]].to_numpy().T, rel=interval_error
    )
