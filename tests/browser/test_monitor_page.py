"""The Monitor page, in a browser, on a server with no monitoring configuration."""

from playwright.sync_api import expect

from fairness_core.cli.main import main
from tests.browser.driving import serving
from tests.ui.tables import write_decisions


def test_a_new_user_handles_the_samples_alert_and_then_monitors_their_own_model(visit, tmp_path):
    config, batches = tmp_path / "monitoring.toml", tmp_path / "batches"
    with serving(tmp_path, monitor_config=str(config)) as server:
        visitor = visit(server, "monitor")
        assert f"fairness monitor source loans path/to/folder --config {config}" in visitor.text
        visitor.click("Try a sample monitor")
        expect(visitor.main).to_contain_text("detect a drop to a ratio of")
        assert "In breach" in visitor.text
        visitor.click("Runs", role="tab")
        visitor.answer("Drivers")
        assert "months_in_job" in visitor.text
        assert visitor.download("PDF", tmp_path).read_bytes().startswith(b"%PDF")
        visitor.click("Alerts", role="tab")
        visitor.main.get_by_role("textbox", name="Note").fill("The feed is being **mended**.")
        visitor.click("Trends", role="tab")
        visitor.click("Alerts", role="tab")
        visitor.click("Acknowledge")
        expect(visitor.main).to_contain_text("In breach, acknowledged")
        expect(visitor.main).to_contain_text("being **mended**")
        for rows in ("22,000", "24,000"):
            visitor.click("Next week's batch arrives")
            expect(visitor.main).to_contain_text(rows)
        expect(visitor.main).to_contain_text("No alert is open")
        assert "Try a sample monitor" in visit(server, "monitor").text

        batches.mkdir()
        decisions = write_decisions(batches / "march.csv")
        main(["monitor", "source", "loans", str(batches), "--config", str(config)])
        visitor.go("Data")
        visitor.upload("data", decisions)
        visitor.answer("Good news")
        visitor.go("Monitor")
        visitor.click("New monitor", role="tab")
        visitor.choose("Day", "Friday")
        assert "Next runs: Fri" in visitor.text
        visitor.click("Make the monitor and run it")
        visitor.click("Settings", role="tab")
        expect(visitor.main).to_contain_text("/monitors/loans/runs")
        assert "Latest: march.csv" in visitor.text
