"""A baseline, a decision table and logged importances, from upload to download."""

import json

import numpy as np
import pandas as pd

from tests.checks.decision_tables.kit import table, written


def test_a_batch_is_compared_with_its_baseline_and_held_to_a_table(visitor, decisions, tmp_path):
    rows = pd.read_csv(decisions)
    rows.assign(score=rows["score"] ** 3).to_csv(tmp_path / "january.csv", index=False)
    why = np.where(rows.index % 3, '{"Debt": -0.5, "Tenure": 0.1}', '{"Tenure": 0.2}')
    rows.assign(why=why).to_csv(tmp_path / "june.csv", index=False)
    rules = table(["score_PSI"], ["passes", "reason"], [[">= 0.25", "false", '"The score has moved"']])

    visitor.upload("data", tmp_path / "june.csv")
    visitor.answer("Good news (favourable)")
    visitor.answer("Baseline for drift")
    visitor.upload("baseline", tmp_path / "january.csv")
    visitor.upload("rules", written(tmp_path, rules))
    visitor.answer("such as an LLM's reasons")
    visitor.choose("Logged importances", "why")
    visitor.go("Checks")
    assert "The score has moved" in visitor.text
    visitor.click("Drift", role="tab")
    assert "drift beyond chance in 1 of" in visitor.text
    visitor.click("Drivers", role="tab")
    assert "The strongest driver is Debt in every group" in visitor.text

    visitor.go("Report")
    layout = json.loads(visitor.download("ModelOp layout", tmp_path).read_bytes())
    assert layout["bias"][0]["test_name"] == "Aequitas Bias"
