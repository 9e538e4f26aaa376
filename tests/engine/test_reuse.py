import gc
from dataclasses import replace

import pandas as pd
import pytest

from fairness_core.api import audit, prepare
from fairness_core.data.dataset import Dataset
from fairness_core.data.reading import Source
from fairness_core.engine import loader
from fairness_core.engine.auditor import Auditor
from fairness_core.samples import sample_options
from tests.builders import ROLES, scored_rows


@pytest.mark.parametrize("change", [{"threshold": 0.3}, {"top_fraction": 0.2}, {"priority": "harm"}], ids=str)
def test_a_new_cut_or_question_codes_no_row_again_and_gives_what_a_fresh_audit_does(change, monkeypatch):
    spec, inputs = prepare(scored_rows(), **ROLES | {"decision": None, "score": "score"})
    auditor, changed = Auditor(inputs), spec.changed(**change)
    fresh = Auditor(inputs).result(changed, [])
    auditor.result(spec, [])
    monkeypatch.delattr(loader, "code_rows")
    for name, table in auditor.result(changed, []).tables.items():
        pd.testing.assert_frame_equal(table, fresh.tables[name])


def lending(**changes):
    return prepare(
        **sample_options("lending") | {"score": None, "decision": None, "threshold": None} | changes
    )


def test_stating_a_threshold_does_not_score_the_rows_again(monkeypatch):
    spec, inputs = lending()
    auditor = Auditor(inputs)
    auditor.result(spec, [])
    monkeypatch.setattr(auditor.model(spec), "probabilities", None)
    overall = auditor.result(spec.changed(threshold=0.7), []).table("overall")
    rate = overall.set_index("metric")["value"]["selection_rate"]
    assert rate == pytest.approx((pd.read_csv(spec.data)["score"] >= 0.7).mean())


def test_another_file_is_read_afresh_and_the_same_one_is_not():
    spec, inputs = lending()
    first = Auditor(replace(inputs, train=None))
    first.result(spec, [])
    with_training, with_other_rows = Auditor(inputs), Auditor(replace(inputs, data=inputs.train))
    for auditor in (with_training, with_other_rows):
        auditor.inherit(first)
        assert auditor.model(spec) is first.model(spec)
    assert with_training.table(spec) is first.table(spec)
    assert with_training.training(spec) is not None
    assert with_other_rows.result(spec, []).rows["read"] == len(pd.read_csv(spec.train))


def test_new_values_of_the_outcomes_give_a_new_profit():
    rows = scored_rows()
    spec, inputs = prepare(rows, **ROLES, payoff={"tp": 100, "fp": -400, "fn": 0, "tn": 0})
    auditor = Auditor(inputs)
    auditor.result(spec, [])
    overall = auditor.result(spec.changed(payoff=spec.payoff | {"fp": -50}), []).table("overall")
    earned = rows["decided"] * rows["actual"].map({1: 100, 0: -50})
    assert overall.set_index("metric")["value"]["profit"] == pytest.approx(earned.mean())


def test_other_training_rows_give_another_background(tmp_path):
    spec, inputs = lending(explain_against="training", explain_rows=100)
    train = pd.read_csv(spec.train)
    best = train[train["credit_score"] > train["credit_score"].quantile(0.9)]
    best.to_csv(tmp_path / "best.csv", index=False)
    first, second = Auditor(inputs), Auditor(replace(inputs, train=Source.of(tmp_path / "best.csv")))
    first.findings("explain", spec)
    second.inherit(first)
    mean_score = second.model(spec).probabilities(best)[:, 1].mean()
    assert second.findings("explain", spec).details["base"] == pytest.approx(mean_score, abs=0.01)


def test_a_finished_audit_holds_no_rows_even_before_the_collector_runs():
    def datasets():
        return sum(type(each) is Dataset for each in gc.get_objects())

    options = sample_options("lending") | {"only": ["explain"]}
    # The first run imports libraries, and some of those keep the frames that imported them.
    audit(**options)
    gc.collect()
    gc.disable()
    try:
        before = datasets()
        assert audit(**options).root_causes.size and datasets() == before
    finally:
        gc.enable()
