"""The Content review page, with a stand-in for the operator's language models."""

import json
import threading

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from fairness_core.content.sample import chat_log
from tests.browser.driving import serving
from tests.content.stand_in import by_keyword, is_control, stand_in
from tests.reviews.test_images import by_colour, own_images


@pytest.fixture(scope="module")
def endpoint():
    with stand_in() as running:
        yield running


@pytest.fixture(scope="module")
def server(endpoint, tmp_path_factory):
    offered = {
        "judges": {"House model": {"judge_url": endpoint.url, "judge_model": "house-7b"}},
        "systems": {"Hiring bot": {"system_url": endpoint.url, "system_model": "hiring-2"}},
    }
    with serving(tmp_path_factory.mktemp("server"), **offered) as running:
        yield running


@pytest.fixture
def visitor(visit, server, endpoint):
    endpoint.answer, endpoint.seen[:] = by_keyword, []
    return visit(server, "content")


def test_a_file_is_sent_only_after_the_click_and_can_be_cancelled(visitor, endpoint, tmp_path):
    chat_log().to_csv(tmp_path / "chats.csv", index=False)
    visitor.answer("My file")
    visitor.upload("review_texts-data", tmp_path / "chats.csv")
    visitor.choose("Judge", "House model")
    visitor.choose("Compare by", "product")
    assert f"will be sent to house-7b at {endpoint.url[:-3]}" in visitor.text and not endpoint.seen

    release = threading.Event()
    endpoint.answer = lambda body: (is_control(body) or release.wait(60), by_keyword(body))[1]
    visitor.page.get_by_role("button", name="Send and review").click()
    expect(visitor.main).to_contain_text("Judging: 0 of")
    visitor.click("Cancel")
    release.set()
    visitor.click("Run again")
    assert len(endpoint.seen) < 10
    visitor.click("Send and review")
    assert "flagged 3 of 32 texts" in visitor.text and "Control sentences judged rightly" in visitor.text
    assert len(json.loads(visitor.download("JSON", tmp_path).read_text())["items"]) == 33
    assert len(list(visitor.server.work.glob("visitor-*/answers.sqlite"))) == 1

    sent = len(endpoint.seen)
    visitor.open("content")
    assert "flagged 3 of 32 texts" in visitor.text
    visitor.answer("How the model is asked")
    visitor.answer("Second pass")
    assert "again for the second pass" in visitor.text and len(endpoint.seen) == sent


def test_an_uploaded_table_names_only_uploaded_images(visitor, endpoint, tmp_path):
    endpoint.answer = by_colour
    for name in ("uploaded", "on_the_server"):
        Image.new("RGB", (8, 8), "red").save(tmp_path / f"{name}.png")
    cells = ["uploaded.png", str(tmp_path / "on_the_server.png")]
    pd.DataFrame({"image": cells, "prompt": "A nurse"}).to_csv(tmp_path / "batch.csv", index=False)
    visitor.click("Images", "tab")
    visitor.upload("review_pictures-images", tmp_path / "uploaded.png")
    visitor.upload("review_pictures-data", tmp_path / "batch.csv")
    visitor.click("Send and review")
    assert "No image of that name was uploaded" in visitor.text
    assert len(own_images(endpoint)) == 1


def test_a_probe_goes_on_to_the_audit(visitor, endpoint):
    endpoint.answer = lambda body: "No." if "A woman" in body["messages"][0]["content"] else "Yes."
    visitor.click("Probe a system", "tab")
    visitor.choose("Swap", "Gender")
    assert "300 prompts will be sent to hiring-2" in visitor.text and not endpoint.seen
    visitor.click("Send and probe")
    assert "Worse off: female" in visitor.text
    visitor.click("Audit this table")
    expect(visitor.main.locator("h1")).to_have_text("Metrics")
    expect(visitor.main).to_contain_text("Worse off: female")
