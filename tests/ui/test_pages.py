"""The pages' controls, driven without a browser."""

import json
import weakref
from io import BytesIO
from pathlib import Path

import pandas as pd
import pytest
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from fairness_core.engine.saved import saved_bytes
from fairness_core.samples import SAMPLES
from fairness_core.spec.audit_spec import option_detail
from fairness_core.spec.options.columns import ColumnOptions
from fairness_core.spec.options.groups import GroupOptions
from fairness_core.spec.options.judging import JudgingOptions
from fairness_core.spec.options.use_cases import RejectInferenceOptions, UpliftOptions
from fairness_core.ui import intake
from fairness_core.ui.controls import Controls
from fairness_core.ui.draw import plain
from fairness_core.ui.links import PAGES
from fairness_core.ui.store import store
from tests.ui.tables import decisions

ROOT = Path(__file__).parents[2]


class Session:
    def __init__(self, name="one"):
        self.app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=300)
        self.app.session_state["connection"] = name
        self.workspace = store().open(f"browser {name}")
        self.app.run()

    def upload(self, role, name, content):
        content = content.to_csv(index=False).encode() if isinstance(content, pd.DataFrame) else content
        intake.take(self.workspace, role, name, BytesIO(content))
        return self.go("data")

    def go(self, page):
        self.app.switch_page(f"pages/{page}.py").run()
        assert not self.app.exception
        return self

    def control(self, label):
        kinds = ("selectbox", "multiselect", "radio", "number_input", "text_input", "checkbox", "button")
        return next(w for kind in kinds for w in self.app.get(kind) if label in w.label.replace("\\", ""))

    def set(self, label, value):
        self.control(label).set_value(value).run()
        assert not self.app.exception

    @property
    def text(self):
        alerts = [alert.value.replace("\\", "") for alert in (*self.app.error, *self.app.info)]
        return " ".join([*alerts, *(html.proto.body for html in self.app.get("html"))])


@pytest.fixture
def session(configure, monkeypatch):
    # As on the real server, every page is reached through app.py.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    return Session()


@pytest.fixture
def audited(session):
    session.upload("data", "march.csv", decisions()).set("good or bad news", "favourable")
    return session


def test_roles_are_proposed_but_good_or_bad_news_is_asked(session):
    session.upload("data", "march.csv", decisions())
    chosen = [
        session.control(label).value for label in ("Actual outcome", "Score", "Protected", "good or bad")
    ]
    assert chosen == ["repaid", "score", ["sex"], None]
    assert "tolerance" not in session.go("metrics").text
    session.go("tree").set("good or bad news", "favourable")
    assert "60.0%" in session.go("metrics").text


def test_a_threshold_that_nobody_gave_is_pointed_out(session):
    session.upload("data", "march.csv", decisions().drop(columns="approved"))
    session.set("good or bad news", "favourable")
    assert "0.5 is assumed" in session.go("metrics").app.warning[0].value
    session.go("data").set("Threshold", 0.5)
    assert not session.go("metrics").app.warning


def test_a_tracking_systems_export_is_audited_as_its_words_mean(session):
    rows = pd.DataFrame(
        [("Female", "Advanced")] * 20
        + [("F", "Hired")] * 10
        + [("Female", "Rejected")] * 70
        + [("Female", "Withdrew")] * 50
        + [("Male", "Advanced"), ("M", "Not selected")] * 50
        + [("Prefer not to say", "Rejected")] * 40,
        columns=["Gender", "Status"],
    )
    session.upload("data", "export.csv", rows).set("good or bad news", "favourable")
    assert "50 are excluded" in session.text
    assert "candidates who were selected is 30.0% for Female and 50.0% for Male" in session.go("metrics").text


@pytest.mark.parametrize(("news", "cell"), [("favourable", "tp"), ("unfavourable", "tn")])
def test_profit_is_asked_for_in_the_use_cases_words(session, news, cell):
    session.upload("data", "march.csv", decisions()).set("good or bad news", news)
    session.go("tradeoffs").control("Approved, repaid").set_value(100.0)
    session.set("Optimise profit", True)
    assert session.workspace.spec.payoff == dict.fromkeys(["tp", "fp", "fn", "tn"], 0) | {cell: 100}


def test_every_problem_is_listed_and_the_choices_stay(audited):
    audited.set("Protected", ["sex", "months"])
    assert audited.control("Band edges for months").value
    audited.set("Band edges for months", "50, 30")
    audited.set("Top fraction", 7.0)
    assert len(audited.app.error) == 2
    assert "edges must rise" in audited.text and "Top fraction" in audited.text
    audited.go("metrics").go("data")
    assert audited.control("Band edges for months").value == "50, 30"
    audited.set("Band edges for months", "30, 50")
    audited.set("Top fraction", None)
    assert not audited.app.error and "30 to &lt;50" in audited.text


def test_the_rows_leave_memory_while_the_page_is_still_open(audited):
    frame = weakref.ref(audited.workspace.facts.frame)
    audited.workspace.last_seen -= 3600
    store().sweep()
    assert frame() is None
    assert "60.0%" in audited.go("metrics").text


def test_groups_are_merged_and_crossed(session):
    frame = decisions(("A", "B", "C"), "race").assign(sex=lambda rows: rows["months"] % 2)
    session.upload("data", "march.csv", frame).set("good or bad news", "favourable")
    session.set("Attribute", "race")
    session.control("Groups to merge").set_value(["B", "C"])
    session.set("Merge", True)
    session.control("Columns to combine").set_value(["race", "sex"])
    session.set("Add the intersection", True)
    assert "B or C &amp; 1" in session.text and not session.app.error


def test_a_typed_formula_becomes_the_primary_metric(audited):
    audited.go("tree").control("Formula").set_value("fn / n")
    audited.set("Add the metric", True)
    audited.set("Primary metrics", ["Own metric"])
    text = audited.go("metrics").text
    assert f"{40 / 200:.3f}" in text and f"{20 / 300:.3f}" in text


def test_a_workbook_asks_for_its_sheet(session):
    content = BytesIO()
    with pd.ExcelWriter(content, engine="xlsxwriter") as book:
        decisions().head(300).to_excel(book, sheet_name="February", index=False)
        decisions().to_excel(book, sheet_name="March", index=False)
    session.upload("data", "year.xlsx", content.getvalue()).set("Sheet", "March")
    session.set("good or bad news", "favourable")
    assert "500 rows" in session.text


def test_a_restricted_file_is_joined_and_a_schema_names_the_roles(session):
    frame = decisions().rename(columns={"repaid": "y9"}).assign(ref=lambda rows: "k" + rows.index.astype(str))
    session.upload("data", "march.csv", frame.drop(columns="sex"))
    session.upload("attributes", "people.csv", frame[["ref", "sex"]].iloc[::-1]).set("Join key", ["ref"])
    assert session.control("Protected").value == ["sex"]
    fields = [{"name": "y9", "role": "label"}, {"name": "approved", "role": "decision"}]
    session.upload("roles", "march.avsc", json.dumps({"fields": fields}).encode())
    session.set("good or bad news", "favourable")
    assert "60.0%" in session.go("metrics").text


def test_a_colleague_sees_every_page_of_a_saved_audit_and_can_work_on(audited):
    mine = audited.workspace
    mine.change(comment={"summary": "Seen in March."})
    content = saved_bytes(mine.auditor.result(mine.spec), mine.state.options, {"data": mine.file("data")})
    colleague = Session("two").upload("saved", "march.fairness", content)
    for name in PAGES:
        assert not colleague.go(name).app.error, name
    assert "Seen in March." in colleague.go("report").text
    assert "60.0%" in colleague.go("metrics").text
    assert "again" not in " ".join(text.value for text in colleague.go("data").app.markdown)
    colleague.set("Continue", True)
    colleague.set("Reference group for sex", "Female")
    assert "+30.0" in colleague.go("metrics").text


def test_working_on_from_a_saved_audit_names_the_files_that_it_lacks(audited):
    mine = audited.workspace
    content = saved_bytes(mine.auditor.result(mine.spec, []), mine.state.options, {})
    colleague = Session("two").upload("saved", "march.fairness", content).go("data")
    wanted = plain(f"Upload {mine.file('data').name} again.")
    assert any(text.value.endswith(f"notes. {wanted}") for text in colleague.app.markdown)


def test_every_sample_opens_and_between_them_every_option_has_a_control(session, monkeypatch):
    drawn = {}
    real = Controls.__init__

    def spy(self, workspace):
        real(self, workspace)
        self.folds = drawn

    monkeypatch.setattr(Controls, "__init__", spy)
    for name in SAMPLES:
        intake.take_sample(session.workspace, name)
        chosen = dict(session.workspace.state.options)
        for page in ("data", "tree", "metrics"):
            assert not session.go(page).app.error, (name, page)
        assert "olerance" in session.text
        assert session.workspace.state.options == chosen, "Looking changes nothing."

    intake.take_sample(session.workspace, "lending")
    session.workspace.change(
        segment="housing", merge={"age": {"Young": ["<25"]}}, applicants={"sex:Male": 9e3}
    )
    session.go("data")
    topics = (ColumnOptions, GroupOptions, JudgingOptions, RejectInferenceOptions, UpliftOptions)
    wanted = {name for topic in topics for name in topic.model_fields}
    assert {name for name in wanted - set(drawn) if not option_detail(name, "operator_only")} == set()
