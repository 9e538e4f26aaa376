"""`fairness verify` reruns a stored audit, and takes none of its word for what to run."""

import json
import shlex
import shutil
import sys

import joblib
import pytest
from sklearn.linear_model import LogisticRegression

from fairness_core import InputError, audit
from fairness_core.cli.main import main
from fairness_core.data.reading import Source
from fairness_core.engine.inputs import Inputs
from fairness_core.engine.saved import saved_bytes
from fairness_core.engine.verify import verify_against
from fairness_core.samples import sample_options
from tests.builders import ROLES, measured, scored_rows

ROWS = scored_rows()
MATCH, BAD_INPUT, MISMATCH = 0, 2, 3


@pytest.fixture
def stored(tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    measured(tmp_path / "rows.csv", output=tmp_path / "out" / "audit.json")
    return tmp_path / "out" / "audit.json"


@pytest.fixture
def verify(capsys):
    def run(*words):
        status = main(["verify", *map(str, words)])
        return status, " ".join("".join(capsys.readouterr()).split())

    return run


def edit(path, change):
    document = json.loads(path.read_bytes())
    change(document)
    path.write_text(json.dumps(document))


def test_files_are_found_where_they_were_or_beside_it_or_as_given(stored, verify, tmp_path):
    assert verify(stored)[0] == MATCH
    moved = shutil.move(tmp_path / "rows.csv", stored.parent)
    assert verify(stored)[0] == MATCH
    renamed = shutil.move(moved, tmp_path / "renamed.csv")
    status, text = verify(stored)
    assert status == BAD_INPUT and "--data" in text
    assert verify(stored, "--data", renamed)[0] == MATCH


def test_every_analysis_with_a_model_is_reproduced(tmp_path, verify):
    rows = ROWS.assign(income=ROWS["score"] * 10, debt=ROWS.index % 7).drop(columns=["score", "decided"])
    rows.to_csv(tmp_path / "rows.csv", index=False)
    joblib.dump(LogisticRegression().fit(rows[["income", "debt"]], rows["actual"]), tmp_path / "model.joblib")
    files = {
        "model": tmp_path / "model.joblib",
        "train": tmp_path / "rows.csv",
        "output": tmp_path / "a.json",
    }
    done = audit(tmp_path / "rows.csv", **{**ROLES, "decision": None}, **files, row_details=True)
    assert {"explain", "mitigate"} <= set(done.analyses)
    assert verify(tmp_path / "a.json")[0] == MATCH
    status, text = verify(tmp_path / "a.json", "--trust-model")
    assert status == BAD_INPUT and "cannot choose which model is trusted" in text


def test_assumed_outcomes_are_reproduced(tmp_path, verify):
    audit(**sample_options("declined"), output=tmp_path / "a.json")
    assert verify(tmp_path / "a.json")[0] == MATCH


def test_an_unbounded_gap_is_stored_as_null_and_reproduced(tmp_path, verify):
    ROWS.assign(decided=ROWS["decided"].where(ROWS["group"] != "b", 0)).to_csv(
        tmp_path / "rows.csv", index=False
    )
    measured(tmp_path / "rows.csv", form="ratio", output=tmp_path / "a.json")
    assert "e+308" not in (tmp_path / "a.json").read_text(encoding="utf-8")
    assert verify(tmp_path / "a.json")[0] == MATCH


def test_a_saved_audit_with_its_rows_needs_no_other_file(tmp_path, verify):
    ROWS.to_csv(rows := tmp_path / "rows.csv", index=False)
    (tmp_path / "a.fairness").write_bytes(saved_bytes(measured(rows).result, {}, {"data": Source.of(rows)}))
    rows.unlink()
    assert verify(tmp_path / "a.fairness")[0] == MATCH


def test_one_changed_row_is_noticed(stored, verify, tmp_path):
    ROWS.assign(decided=ROWS["decided"].mask(ROWS.index == 0, 1 - ROWS["decided"])).to_csv(
        tmp_path / "rows.csv", index=False
    )
    status, text = verify(stored)
    assert status == MISMATCH and "no longer match" in text and "rows.csv has changed" in text


def test_a_changed_file_fails_even_with_the_same_numbers(stored, verify, tmp_path):
    ROWS.assign(note="x").to_csv(tmp_path / "rows.csv", index=False)
    status, text = verify(stored)
    assert status == MISMATCH and "The numbers match, but not the files" in text


@pytest.mark.parametrize(
    "change",
    [
        lambda d: d["groups"][3].update(value=d["groups"][3]["value"] + 1e-4),
        lambda d: d.update(verdict="not_estimable"),
        lambda d: d["disparities"].pop(),
        lambda d: d["checks"][0].update(passed=not d["checks"][0]["passed"]),
        lambda d: d["contents"]["tables"].remove("checks"),
        lambda d: d["spec"].update(confidence=0.8),
    ],
)
def test_an_edited_result_is_noticed(stored, verify, change):
    edit(stored, change)
    assert verify(stored)[0] == MISMATCH


def test_a_frame_has_no_file_to_hash_but_its_numbers_are_checked(tmp_path, verify):
    measured(ROWS, output=tmp_path / "a.json")
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    status, text = verify(tmp_path / "a.json", "--data", tmp_path / "rows.csv")
    assert status == MATCH and "no hash to compare" in text


def test_a_scoring_command_runs_only_when_the_caller_gives_it(tmp_path, verify):
    script, ran = tmp_path / "score.py", tmp_path / "ran"
    script.write_text(
        f"import sys, pandas\nopen({str(ran)!r}, 'w').close()\n"
        "pandas.read_csv(sys.argv[1])[['x']].rename(columns={'x': 'score'}).to_csv(sys.argv[2], index=False)"
    )
    command = shlex.join([sys.executable, str(script)]) + " {input} {output}"
    ROWS.rename(columns={"score": "x"}).to_csv(tmp_path / "rows.csv", index=False)
    measured(tmp_path / "rows.csv", model_command=command, features=["x"], output=tmp_path / "a.json")
    assert "{input}" in command and "{input}" not in (tmp_path / "a.json").read_text(encoding="utf-8")
    ran.unlink()
    status, text = verify(tmp_path / "a.json")
    assert status == BAD_INPUT and "--model-command" in text and not ran.exists()
    assert verify(tmp_path / "a.json", "--model-command", command)[0] == MATCH and ran.exists()


def test_custom_checks_are_rerun_only_with_the_callers_file(tmp_path, verify):
    ROWS.to_csv(rows := tmp_path / "rows.csv", index=False)
    (code := tmp_path / "own.py").write_text("def check_anything(audit):\n    return True, 'Fine.'\n")
    measured(rows, check_file=code, profile="us_employment", output=tmp_path / "a.json")
    status, text = verify(tmp_path / "a.json")
    assert status == MATCH and "some checks were not rerun" in text
    status, text = verify(tmp_path / "a.json", "--check-file", code)
    assert status == MATCH and "not rerun" not in text
    code.write_text("def check_anything(audit):\n    return False, 'Fine.'\n")
    assert verify(tmp_path / "a.json", "--check-file", code)[0] == MISMATCH


def test_a_stored_endpoint_is_not_called(stored, verify, monkeypatch):
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("It opened a connection."))
    edit(stored, lambda d: d["spec"].update(model_url="http://scoring.invalid/invocations"))
    status, text = verify(stored)
    assert status == BAD_INPUT and "--model-url" in text


class Planted:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


def test_a_stored_file_cannot_grant_trust_or_name_code(stored, verify, tmp_path):
    ran, code = tmp_path / "ran", tmp_path / "code.py"
    joblib.dump(Planted(ran), stored.parent / "model.pkl")
    code.write_text(f"#!{sys.executable}\nopen({str(ran)!r}, 'w').close()")
    code.chmod(0o700)
    granted = {
        "trust_model": True,
        "model_python": str(code),
        "model_code": [str(code)],
        "check_file": [str(code)],
    }
    edit(stored, lambda d: d["spec"].update(granted, output=[str(ran.with_suffix(".md"))]))
    assert verify(stored)[0] == MATCH
    edit(
        stored,
        lambda d: d["provenance"]["inputs"].append({"role": "model", "name": "model.pkl", "sha256": None}),
    )
    assert verify(stored)[0] == BAD_INPUT
    assert not list(tmp_path.glob("ran*"))


def test_a_visitor_is_verified_against_their_own_files_and_never_the_servers(stored, tmp_path):
    ROWS.assign(decided=ROWS["actual"]).to_csv(tmp_path / "other.csv", index=False)
    same, other = (Inputs(Source.of(tmp_path / name)) for name in ("rows.csv", "other.csv"))
    assert verify_against(Source.of(stored), same, {}).matches
    found = verify_against(Source.of(stored), other, {})
    assert found.differences and found.files[0].state == "changed"
    measured(tmp_path / "rows.csv", train=tmp_path / "rows.csv", output=stored)
    with pytest.raises(InputError, match=r"also read rows\.csv"):
        verify_against(Source.of(stored), same, {})
