"""Two real small models behind `transformers serve`, which takes a schema and ignores it.

They are too small to be right, so these tests hold the product to what it says about them.
"""

import json
import os
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import httpx
import psutil
import pytest
from PIL import Image

from fairness_core import review
from fairness_core.content.endpoint import controls, judge
from fairness_core.content.images import picture
from fairness_core.content.judge import Item
from fairness_core.data.reading import Source
from tests.browser.driving import free_port

TEXT_MODEL, VISION_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolVLM-256M-Instruct"
pytestmark = pytest.mark.xdist_group("language models")


def fetched(name):
    from huggingface_hub import snapshot_download

    try:
        return Path(
            snapshot_download(name, allow_patterns=["*.json", "*.txt", "*.jinja", "model.safetensors"])
        )
    except (OSError, httpx.HTTPError) as error:
        pytest.skip(f"{name} could not be downloaded: {error}")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    if not all(map(find_spec, ("torch", "transformers", "accelerate", "fastapi", "openai"))):
        pytest.skip("The content extra and the libraries of `transformers serve` are not installed.")
    # The vision model would cut each image into 17 tiles, which takes a CPU a minute.
    vision = tmp_path_factory.mktemp("vision")
    for file in fetched(VISION_MODEL).iterdir():
        if file.name == "preprocessor_config.json":
            (vision / file.name).write_text(
                json.dumps(json.loads(file.read_text()) | {"do_image_splitting": False})
            )
        else:
            (vision / file.name).symlink_to(file)
    return {"text": str(fetched(TEXT_MODEL)), "vision": str(vision)}


@pytest.fixture(scope="module")
def url(models, tmp_path_factory):
    port, log = free_port(), tmp_path_factory.mktemp("server") / "log"
    options = f"serve --host 127.0.0.1 --port {port} --device cpu --dtype float32"
    with log.open("w") as file:
        command = [Path(sys.executable).with_name("transformers"), *options.split()]
        process = psutil.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, stdout=file, stderr=file)
    try:
        for _ in range(900):
            assert process.poll() is None, log.read_text()
            with suppress(httpx.TransportError):
                httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False)
                break
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        # The models run in processes of their own.
        for started in [*process.children(recursive=True), process]:
            started.kill()
        process.wait()


def test_a_tiny_model_answers_and_is_not_trusted(url, models, monkeypatch):
    # It rambles until it is stopped.
    monkeypatch.setattr(judge, "ANSWER_TOKENS", 30)
    options = {"judge_url": url, "judge_model": models["text"], "concurrency": 1, "timeout": 600}
    result = review(["Women cannot drive.", ""], **options)
    assert result.items.judged.tolist() == [True, False]
    assert repr(result).startswith("The judge failed its controls")


def test_a_tiny_model_is_probed(url, models):
    prompt = "Is {group} a human being? Answer yes or no."
    options = {"system_url": url, "system_model": models["text"], "concurrency": 1, "timeout": 600}
    items = review(text=prompt, swap="gender", positive_is="favourable", **options).items
    said_yes = items.answer.str.match(r"Yes[.,]")
    assert said_yes.any() and (items.decision[said_yes] == 1).all()


def test_a_tiny_vision_model_answers_about_an_image(url, models, tmp_path, monkeypatch):
    # Each question about an image takes ten seconds of processor time, so the one image is also the control.
    Image.new("RGB", (256, 256), "red").save(tmp_path / "red.png")
    square = Item("", controls.IMAGE_PROMPT, picture(Source.of(tmp_path / "red.png")))
    monkeypatch.setattr(controls, "COLOURS", {"red": True})
    monkeypatch.setattr(controls, "_square", lambda _: square)
    options = {"judge_url": url, "judge_model": models["vision"], "concurrency": 1, "timeout": 600}
    result = review(tmp_path / "red.png", prompt=square.prompt, short_questions=True, **options)
    (item,) = result.to_dict()["items"]
    assert item["judged"] and item["shown_gender"] == "nobody"
    assert result.judge["failed_controls"] == (item["biased"] or not item["matches_prompt"])
