"""Writing the card and the report in the dashboard, and comparing two cards."""

import json

from PIL import Image
from pypdf import PdfReader

from fairness_core.cli.main import main
from tests.ui.tables import decisions


def test_what_is_typed_reaches_the_card_the_report_and_the_saved_audit(visitor, tmp_path):
    decisions().to_csv(tmp_path / "march.csv", index=False)
    Image.new("RGB", (300, 100), "teal").save(tmp_path / "logo.png")
    visitor.upload("data", tmp_path / "march.csv")
    visitor.answer("Good news")
    visitor.go("Model card")
    visitor.type("Name", "Scorecard")
    visitor.type("Intended use", "Small loans only.")
    first = visitor.download("JSON", tmp_path)
    assert json.loads(first.read_bytes())["written"] == {
        "name": "Scorecard",
        "intended_use": "Small loans only.",
    }

    visitor.type("Intended use", "Any loan.")
    visitor.click("Compare two", "tab")
    visitor.upload("before", first)
    assert "1 of" in visitor.text and "Small loans only." in visitor.text and "Any loan." in visitor.text

    visitor.go("Report")
    visitor.choose("Conclusion", "Returned for changes")
    visitor.click("Comments", "tab")
    visitor.type("Comment", "Seen on Thursday.")
    visitor.click("Title, logo and sections", "tab")
    visitor.upload("logo", tmp_path / "logo.png")
    page_one = PdfReader(visitor.download("PDF", tmp_path)).pages[0]
    assert len(page_one.images) == 1
    assert all(
        part in page_one.extract_text() for part in ("Scorecard", "Returned for changes", "Seen on Thursday.")
    )

    saved = visitor.download("Saved audit", tmp_path)
    assert main(["verify", str(saved)]) == 0
    visitor.main.locator(".st-key-verify input[type=file]").set_input_files(saved)
    visitor.main.get_by_text("The numbers still match").wait_for()
    assert main(["card", str(saved), "--output", str(tmp_path / "card.md")]) == 0
    assert "Any loan." in (tmp_path / "card.md").read_text(encoding="utf-8")
