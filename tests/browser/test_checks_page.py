"""The Checks page, in a browser."""

import tomllib
from pathlib import Path


def test_a_check_and_an_answer_reach_the_spec(visitor, tmp_path):
    visitor.try_sample()
    visitor.go("Checks")
    visitor.click("Add this check")
    assert "Fill in “Largest ratio”" in visitor.text
    visitor.choose("Attribute", "sex")
    visitor.type("Largest ratio", "1.1")
    visitor.click("Add this check")
    visitor.main.get_by_text("1 of 4 checks failed").wait_for()

    visitor.click("Rule profile", role="tab")
    visitor.choose("Rule profile", "US employment four-fifths rule")
    visitor.type("Answer to question 1", "All who applied in March.")
    visitor.open("checks")
    assert "Questions answered: 1 of 4" in visitor.text

    visitor.answer("Edit a profile")
    assert 'id = "applicants"' in visitor.download("This profile's file", tmp_path).read_text()
    own = Path(__file__).parents[1] / "fixtures" / "profile_v1.toml"
    visitor.main.locator("input[type=file]").set_input_files(own)
    visitor.main.get_by_text("Our own limits.").wait_for()
    visitor.settle()
    visitor.choose("Rule profile", "US employment four-fifths rule")

    visitor.click("Release gate", role="tab")
    assert "Gate failed" in visitor.text
    assert "<failure" in visitor.download("JUnit XML", tmp_path).read_text()
    visitor.go("Report")
    spec = tomllib.loads(visitor.download("Spec (TOML)", tmp_path).read_text())
    assert [(c["kind"], c["attribute"], c["max_ratio"]) for c in spec["check"]] == [("disparity", "sex", 1.1)]
    assert (spec["profile"], spec["answer"]) == ("us_employment", {"applicants": "All who applied in March."})
