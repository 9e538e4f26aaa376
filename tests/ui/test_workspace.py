import json
import os
import pickle
import shlex
import sys
import threading
import time
import tomllib
from io import BytesIO

import pytest

from fairness_core.cli.main import main
from fairness_core.errors import InputError
from fairness_core.ui import intake
from fairness_core.ui.choices import changed, proposed
from fairness_core.ui.downloads import spec_toml
from fairness_core.ui.jobs import Jobs
from fairness_core.ui.settings import Settings
from fairness_core.ui.store import Store
from fairness_core.ui.workspace import Workspace
from tests.ui.tables import decisions


def gap(result):
    rows = result.table("disparities").query("metric == 'tpr' and form == 'difference'")
    return rows["value"].item()


def test_work_outlives_the_server(new_workspace):
    workspace = new_workspace()
    again = Workspace(workspace.folder, workspace.settings)
    assert gap(again.auditor.result(again.spec, [])) == pytest.approx(0.6 - 0.9)


def test_the_name_of_an_upload_is_never_a_path(new_workspace, tmp_path):
    workspace = new_workspace()
    intake.take(workspace, "train", "../escaped.csv", BytesIO(b"a\n1\n"))
    assert [path.name for path in tmp_path.iterdir()] == ["visitor"]


def test_a_visitor_cannot_name_a_file_a_program_or_a_host(new_workspace):
    workspace = new_workspace()
    spec = b'protected = "sex"\nmodel-command = "x"\nmodel_url = "x"\ndata = "x"\ntrust_model = true'
    said = intake.take(workspace, "spec", "theirs.toml", BytesIO(spec))
    assert workspace.state.options == {"protected": ["sex"]}
    assert "Scoring command" in said
    with pytest.raises(PermissionError):
        workspace.change(model_python="x")


@pytest.mark.parametrize("role", ["spec", "roles", "saved"])
def test_a_refused_file_changes_nothing(role, new_workspace):
    workspace = new_workspace()
    before = workspace.state.model_copy(deep=True), sorted(workspace.folder.iterdir())
    with pytest.raises(InputError):
        intake.take(workspace, role, "wrong", BytesIO(b"confidence = 7"))
    assert (workspace.state, sorted(workspace.folder.iterdir())) == before


@pytest.mark.parametrize("role", ["model", "challenger_model"])
def test_a_team_server_takes_pickles_only_if_allowed(role, new_workspace):
    content = pickle.dumps([1])
    with pytest.raises(InputError, match="does not accept"):
        intake.take(new_workspace("strict", sign_in="proxy"), role, "m.onnx", BytesIO(content))
    lenient = new_workspace("lenient", sign_in="proxy", allow_pickles=True)
    intake.take(lenient, role, "m.pkl", BytesIO(content))
    assert lenient.file(role).path.read_bytes() == content
    with pytest.raises(InputError, match="does not accept"):
        _ = Workspace(lenient.folder, Settings(sign_in="proxy")).auditor


def test_a_model_that_the_operator_offers_scores_the_rows(new_workspace, tmp_path):
    script = tmp_path / "score.py"
    script.write_text(
        "import csv, sys\n"
        "scores = ['0.9' if row['sex'] == 'Male' else '0.1' for row in csv.DictReader(open(sys.argv[1]))]\n"
        "open(sys.argv[2], 'w').write('\\n'.join(['score', *scores]))\n"
    )
    command = f"{shlex.join([sys.executable, str(script)])} {{input}} {{output}}"
    workspace = new_workspace(
        sign_in="proxy", models={"Live": {"model_command": command, "features": ["sex"]}}
    )
    workspace.change(decision=None, score=None)
    workspace.state.offered_model = "Live"
    assert gap(workspace.auditor.result(workspace.spec, [])) == -1


def test_the_operators_interpreter_runs_uploads_and_not_samples(new_workspace):
    workspace = new_workspace(uploaded_models={"model_python": "/opt/old/bin/python"})
    workspace.add("model", "m.pkl", BytesIO(b"x"), is_sample=True)
    assert workspace.spec.model_python is None
    workspace.add("model", "m.pkl", BytesIO(b"x"))
    assert str(workspace.spec.model_python) == "/opt/old/bin/python"


def test_the_command_line_reproduces_the_downloaded_spec(new_workspace, tmp_path):
    workspace = new_workspace()
    workspace.change(protected=["sex", "months"], bins={"months": "30, 50"}, preset="fraud", min_ratio=0.9)
    result = workspace.auditor.result(workspace.spec, [])
    toml = spec_toml(result, workspace.state.options | {"model_command": "from a saved audit"}, {})
    assert "model_command" not in tomllib.loads(toml)
    (tmp_path / "a.toml").write_text(toml)
    (tmp_path / "march.csv").write_bytes(workspace.file("data").path.read_bytes())
    output = tmp_path / "a.json"
    assert (
        main(["audit", "--spec", str(tmp_path / "a.toml"), "--only", "metrics", "--output", str(output)]) == 0
    )
    assert json.loads(output.read_text())["disparities"] == result.to_dict()["disparities"]


def test_expired_work_is_deleted_and_nothing_else(tmp_path):
    given = Settings(folder=tmp_path, keep_hours=1)
    folders = {}
    for key in ("old", "recent"):
        workspace = Store(given).open(key)
        workspace.change(seed=1)
        folders[key] = workspace.folder
    (unrelated := tmp_path / "visitor-photos").mkdir()
    for folder in (folders["old"], unrelated):
        os.utime(folder, (time.time() - 3700,) * 2)
    Store(given).sweep()
    assert set(tmp_path.iterdir()) == {folders["recent"], unrelated}


@pytest.mark.parametrize("change", [{"target": "default"}, {"positive": ["0"]}, {"task": "regression"}])
def test_good_or_bad_news_is_asked_again_when_the_positive_value_changes(change):
    options = {"target": "repaid", "positive": ["1"], "positive_is": "favourable"}
    assert "positive_is" not in changed(options, change)
    assert changed(options, {"target": "repaid", "seed": 0})["positive_is"] == "favourable"


@pytest.mark.parametrize("change", [{"positive": ["0"]}, {"positive_is": "unfavourable"}])
def test_profit_does_not_outlive_the_cells_that_it_was_given_for(change):
    profit = {"payoff": {"tp": 100, "fp": -300, "fn": 0, "tn": 0}, "performance": "profit"}
    options = {"target": "repaid", "positive": ["1"], "positive_is": "favourable", **profit}
    assert not profit.keys() & changed(options, change).keys()
    assert profit.items() <= changed(options, {"threshold": 0.6}).items()


def test_dropping_an_attribute_drops_what_was_chosen_for_it():
    options = {"protected": ["sex", "age"], "bins": {"Age": [40]}, "reference": {"age": "40+", "sex": "Male"}}
    assert changed(options, {"protected": ["sex"]}) == {"protected": ["sex"], "reference": {"sex": "Male"}}


def test_next_months_file_keeps_the_choices_and_another_file_does_not(new_workspace):
    workspace = new_workspace()
    spec, options = workspace.spec, workspace.state.options
    assert proposed(spec, options, decisions()) == options
    other = proposed(spec, options, decisions().rename(columns={"repaid": "defaulted"}))
    assert other["target"] == "defaulted" and "positive_is" not in other


def test_a_job_is_joined_rather_than_restarted_and_can_be_cancelled():
    jobs, go, steps = Jobs(), threading.Event(), []

    def work(progress):
        steps.append("started")
        go.wait()
        progress(0.5, "half")
        steps.append("finished")

    job = jobs.start("key", work)
    assert jobs.start("key", work) is job
    job.cancel()
    go.set()
    job.done.wait()
    assert steps == ["started"]
