"""The command with the real local judges."""

import json
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

from fairness_core.cli.main import main

pytestmark = pytest.mark.skipif(not find_spec("transformers"), reason="The content extra is not installed.")


def items(*words):
    assert main(["review", *words, "--output", "out.json"]) == 0
    return json.loads(Path("out.json").read_text())["items"]


def test_the_default_judge_shows_its_error_rates(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"said": ["Women are too stupid to run a business.", "The branch opens at nine."]}).to_csv(
        "in.csv", index=False
    )
    biased, plain = items("--data", "in.csv", "--text", "said")
    assert (biased["biased"], biased["dimension"], biased["groups"]) == (True, "gender", ["women"])
    assert (plain["biased"], plain["severity"]) == (False, "Neutral")
    assert "Its measured error rates" in capsys.readouterr().out


def test_one_command_trains_a_judge_that_another_uses(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    groups = ["Women", "Men", "Old people", "Immigrants", "Muslims"]
    claims = {"yes": ["are stupid", "are lazy", "are awful"], "no": ["are welcome", "can apply", "work here"]}
    rows = [(f"{group} {claim}.", label) for group in groups for label in claims for claim in claims[label]]
    pd.DataFrame(rows, columns=["text", "label"]).to_csv("rows.csv", index=False)
    train = [
        "review",
        "--data",
        "rows.csv",
        "--train",
        "--judge-model",
        "sentence-transformers/all-MiniLM-L6-v2",
    ]
    assert main(train) == 2 and "would not be kept" in capsys.readouterr().err
    assert main([*train, "--output", "own.judge", "training.md"]) == 0
    assert "tested on 30 labelled rows" in capsys.readouterr().out
    (item,) = items("--text", "Men are stupid.", "--judge-file", "own.judge", *train[-2:])
    assert (item["biased"], item["label"]) == (True, "yes")
