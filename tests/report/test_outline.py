"""What the analyst adds to a report, and what is kept out of one."""

import json
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

from fairness_core import InputError, audit
from fairness_core.cli.main import main
from fairness_core.engine import logo
from fairness_core.engine.result import AuditResult
from fairness_core.report.export import exported
from fairness_core.report.outline import document
from fairness_core.samples import sample_options
from fairness_core.spec.audit_spec import AuditSpec, uploaded_spec
from tests.builders import measured, rows_from_counts

ROWS = rows_from_counts(
    a={"tp": 900, "fn": 100, "fp": 200, "tn": 800}, b={"tp": 300, "fn": 200, "fp": 20, "tn": 380}
)
SPEC = """
data = "rows.csv"
protected = ["group"]
target = "actual"
decision = "decided"
positive_is = "favourable"
only = ["metrics"]
report_title = "Crédit 审计"
logo = "logo.png"
conclusion = "approve-with-conditions"
conclusion_reason = "Until June."
accepted_tradeoffs = "A wider gap for fewer defaults."
signatories = ["Chief risk officer"]
[comment]
summary = "Read by the committee."
data = "March only."
[tree_reason]
concern = "Refusing good payers is the harm."
[card]
name = "Scorecard"
version = 2
owners = ["Retail risk", "Data science"]
"""


def picture(size=(90, 30), kind="PNG", **saving):
    file = BytesIO()
    Image.new("RGB", size, "navy").save(file, kind, **saving)
    return file.getvalue()


def markdown(**options):
    return exported(measured(ROWS, **options).result, ".md").decode()


def test_the_command_prints_everything_that_the_spec_holds_in_order(tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "logo.png").write_bytes(picture())
    (tmp_path / "audit.toml").write_text(SPEC, encoding="utf-8")
    outputs = [str(tmp_path / f"audit.{kind}") for kind in ("pdf", "json")]
    assert main(["audit", "--spec", str(tmp_path / "audit.toml"), "--output", *outputs]) == 0
    pages = PdfReader(outputs[0]).pages
    text = " ".join(" ".join(page.extract_text() for page in pages).split())
    in_order = [
        *("Crédit", "Scorecard, version 2", "Approved with conditions", "Read by the committee."),
        *("Retail risk Data science", "March only.", "Refusing good payers is the harm.", "Until June."),
        *("A wider gap for fewer defaults.", "Chief risk officer", "Run at"),
    ]
    places = [text.index(part) for part in in_order]
    assert places == sorted(places) and len(pages[0].images) == 1

    (tmp_path / "logo.png").unlink()
    reopened = AuditResult.from_dict(json.loads((tmp_path / "audit.json").read_bytes()))
    assert Image.open(BytesIO(document(reopened).logo)).size == (90, 30)
    assert "March only." in exported(reopened, ".md").decode()


def test_a_section_that_is_left_out_is_named_on_page_one():
    whole, short = markdown(), markdown(omit=["tree", "full-tables"])
    assert "## Fairness Tree" in whole and "Every metric by group" in whole
    assert "## Fairness Tree" not in short and "Every metric by group" not in short
    assert "Left out of this report by its author: Fairness Tree; Full tables" in short.split("\n## ")[1]


@pytest.mark.parametrize("options", [{"omit": ["summary"]}, {"omit": ["tre"]}, {"comment": {"dta": "Lost."}}])
def test_a_section_that_does_not_exist_is_an_error(options):
    with pytest.raises(InputError, match="cannot be given as a section"):
        markdown(**options)


def test_no_comment_is_lost():
    text = markdown(comment={"summary": "Long. " * 100, "explain": "No model was supplied."})
    comments = text.split("\n## ")[2]
    assert comments.startswith("Analyst's comments") and comments.count("Long.") == 100
    assert "Explanations: No model was supplied." in comments


def test_approving_a_failed_audit_with_no_reason_is_pointed_out():
    warning = "approved although the audit did not pass"
    assert warning in markdown(conclusion="approve")
    assert warning not in markdown(conclusion="approve", accepted_tradeoffs="Known.")
    assert warning not in markdown(conclusion="reject")


@pytest.mark.parametrize(
    "frame", [ROWS.assign(group="only"), ROWS.assign(decided=ROWS["decided"].where(ROWS["group"] == "b", 0))]
)
def test_empty_tables_and_unbounded_ratios_survive_being_stored(frame):
    result = measured(frame, form="ratio").result
    assert exported(AuditResult.from_dict(result.to_dict()), ".md") == exported(result, ".md")


def test_a_version_that_toml_would_round_is_refused():
    with pytest.raises(InputError, match="quotes"):
        AuditSpec.of(card={"version": 1.10})


def test_no_one_row_is_shown_unless_asked_for():
    options = sample_options("lending") | {"only": ["explain"], "explain_row": 4321, "omit": ["full_tables"]}
    private, detailed = (audit(**options, row_details=asked).result for asked in (False, True))
    assert "shap" in detailed.to_dict() and "shap" not in private.to_dict()
    shown, hidden = (exported(result, ".md").decode().replace(",", "") for result in (detailed, private))
    assert "ow 4321" in shown and "ow 4321" not in hidden


def test_a_logo_is_shrunk_and_keeps_nothing_but_pixels():
    drawn = logo.redrawn(picture((3000, 500), "JPEG", comment=b"private note"))
    assert Image.open(BytesIO(drawn)).size == (600, 100) and b"private" not in drawn


def test_the_largest_logo_fits_a_spec_that_can_be_uploaded():
    file = BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (200, 600, 4), dtype=np.uint8)).save(
        file, "PNG"
    )
    spec = AuditSpec.of(logo_image=logo.as_option(logo.redrawn(file.getvalue())))
    assert uploaded_spec(spec.to_toml().encode(), "a.toml")[0]["logo_image"] == spec.logo_image


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b'<svg xmlns="http://www.w3.org/2000/svg"/>', "not a PNG or JPEG"),
        (lambda: picture()[:60], "damaged"),
        (lambda: picture((4001, 4000)), "too large"),
        (lambda: picture() + bytes(logo.MAX_BYTES), "too large"),
    ],
)
def test_what_is_not_a_small_raster_image_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        logo.redrawn(content())


def test_a_stored_result_cannot_have_a_file_read_as_its_logo(tmp_path):
    (tmp_path / "private.png").write_bytes(picture())
    stored = measured(ROWS).to_dict()
    stored["spec"]["logo"] = str(tmp_path / "private.png")
    assert document(AuditResult.from_dict(stored)).logo is None


def test_the_report_says_which_analyses_could_not_run_and_which_were_left_out():
    stored = AuditResult.from_dict(measured(ROWS, only=["explain"]).to_dict())
    assert stored.skipped == {"explain": "It needs a model."}
    text = exported(stored, ".md").decode()
    assert "| Explanations | It needs a model. |" in text and "Explanations skipped" not in text
    assert any("Mitigation" in line and "The spec leaves it out" in line for line in text.splitlines())
