import json

from playwright.sync_api import expect

from fairness_core.mitigating import load_mitigation


def test_from_the_contour_to_a_mitigation_that_can_be_applied(visitor, tmp_path):
    visitor.try_sample()
    visitor.go("Trade-offs")
    expect(visitor.main.locator(".js-plotly-plot")).to_be_visible()
    changes = visitor.main.locator("table").filter(has_text="Rate after").locator("tbody tr").first
    assert changes.inner_text().split()[:3] == ["Female", "0", "0"]
    slider = visitor.main.get_by_role("slider", name="Threshold for Female")
    slider.focus()
    for _ in range(10):
        slider.press("ArrowLeft")
    expect(changes.locator("td, th").nth(1)).not_to_have_text("0")
    expect(changes.locator("td, th").nth(2)).to_have_text("0")
    visitor.click("Best neutral thresholds")
    expect(changes.locator("td, th").nth(2)).not_to_have_text("0")

    visitor.go("Mitigation")
    assert "Recommended for sex: dropping features" in visitor.text
    visitor.choose("Option", "Group thresholds")
    visitor.click("Fit on all rows")
    saved = visitor.download("Mitigation file", tmp_path)
    assert json.loads(saved.read_text())["version"] == 1
    thresholds = load_mitigation(saved).rules.set_index("group")["threshold"]
    assert thresholds["Female"] < thresholds["Male"]

    visitor.page.get_by_role("button", name="Run every method").click()
    visitor.click("Cancel")
    visitor.click("Back to the quick methods")
    expect(visitor.main).to_contain_text("Recommended for sex")

    visitor.answer("Hold today's volume")
    assert "Each is held to today's share" in visitor.main.text_content()
    visitor.answer("Business terms")
    for label, amount in {"Approved, repaid": "100", "Approved, defaulted": "-300"}.items():
        visitor.type(label, amount)
    visitor.click("Optimise profit")
    expect(visitor.main).to_contain_text("Profit per person against the gap")
    visitor.settle()
    visitor.choose("Option", "Reweighing")
    visitor.click("Fit on all rows")
    assert (
        visitor.download("Training rows with weights", tmp_path)
        .read_text()
        .splitlines()[0]
        .endswith("mitigation_weight")
    )
