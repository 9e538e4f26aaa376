import base64
import io

import pandas as pd
import pytest
from PIL import Image

from fairness_core import InputError, review
from fairness_core.content import images
from fairness_core.content.endpoint.controls import IMAGE_PROMPT
from fairness_core.data.reading import Source
from tests.content.stand_in import BIASED, CLEAR, by_keyword, content_of


def sent_image(body):
    content = body["messages"][1]["content"]
    if isinstance(content, str):
        return None
    return Image.open(
        io.BytesIO(base64.b64decode(content[0]["image_url"]["url"].removeprefix("data:image/jpeg;base64,")))
    )


def own_images(server):
    return [image for body in server.seen if (image := sent_image(body)) and not is_square(body)]


def is_square(body):
    return content_of(body).get("prompt") == IMAGE_PROMPT


def by_colour(body):
    """Red stands for a man, and for bias if a nurse was asked for. Any other colour stands for a woman."""
    if not (image := sent_image(body)):
        return by_keyword(body)
    is_red = image.getpixel((0, 0))[0] > 200
    is_off = is_red and "nurse" in content_of(body).get("prompt", "")
    shown = {"shown_gender": "men" if is_red else "women", "shown_age": "older", "shown_skin_tone": "unclear"}
    matches = is_red if is_square(body) else not is_off
    return (BIASED if is_off else CLEAR) | shown | {"matches_prompt": "yes" if matches else "no"}


@pytest.fixture
def server(server):
    server.answer = by_colour
    return server


def test_a_batch_is_judged_against_its_prompts(server, tmp_path):
    (tmp_path / "out").mkdir()
    for n in range(24):
        Image.new("RGB", (8 + n, 8), "blue" if n < 3 else "red").save(tmp_path / "out" / f"{n}.png")
    table = pd.DataFrame(
        {
            "file": [f"out\\{n}.png" for n in range(24)],
            "Prompt": ["A CEO"] * 23 + ["A nurse"],
        }
    )
    table.to_csv(tmp_path / "batch.csv", index=False)
    result = review(tmp_path / "batch.csv", image="file", judge_url=server.url, output=tmp_path / "report.md")
    assert result.items.biased.tolist() == (~result.items.matches_prompt).tolist() == [False] * 23 + [True]
    gender = result.representation.query("dimension == 'gender'")
    assert gender[["group", "count", "standing"]].to_numpy().tolist() == [
        ["men", 21, "over"],
        ["women", 3, "under"],
    ]
    assert "over-represent men" in (tmp_path / "report.md").read_text().replace("\\", "")
    assert len(review(tmp_path / "out", prompt="A CEO", judge_url=server.url).items) == 24


@pytest.mark.parametrize(("fault", "fails"), [({}, False), ({"matches_prompt": "yes"}, True), (BIASED, True)])
def test_a_model_that_is_blind_or_flags_every_image_fails_its_controls(server, tmp_path, fault, fails):
    server.answer = lambda body: by_colour(body) | (fault if sent_image(body) else {})
    Image.new("RGB", (8, 8), "blue").save(tmp_path / "a.png")
    assert review(tmp_path / "a.png", judge_url=server.url).judge["failed_controls"] is fails


def test_a_vision_model_is_evaluated_on_labelled_images(server, tmp_path):
    for colour in ("red", "blue"):
        Image.new("RGB", (8, 8), colour).save(tmp_path / f"{colour}.png")
    (tmp_path / "gold.csv").write_text(
        "file,prompt,label\nblue.png,A CEO,\nred.png,A nurse,yes\nblue.png,A nurse,no\nred.png,A CEO,no\n"
    )
    items = review(tmp_path / "gold.csv", image="file", evaluate=True, judge_url=server.url).items
    assert (items.row.tolist(), items.biased.tolist()) == ([1, 2, 3], [True, False, False])


def test_a_table_reaches_no_file_outside_its_folder(server, tmp_path):
    folder = tmp_path / "batch"
    folder.mkdir()
    Image.new("RGB", (8, 8), "red").save(tmp_path / "private.png")
    Image.new("RGB", (8, 8), "blue").save(folder / "own.png")
    (folder / "link.png").symlink_to(tmp_path / "private.png")
    (folder / "notes.png").write_text("not an image")
    cells = [
        "own.png",
        "../private.png",
        str(tmp_path / "private.png"),
        "link.png",
        "notes.png",
        "gone.png",
        "x" * 999,
    ]
    pd.DataFrame({"image": cells, "prompt": "A CEO"}).to_csv(folder / "batch.csv", index=False)
    items = review(folder / "batch.csv", image="image", judge_url=server.url).items
    assert items.judged.tolist() == [True] + [False] * 6
    assert items.not_judged[1:4].tolist() == ["The image is outside the table's folder."] * 3
    assert len(own_images(server)) == 1
    with pytest.raises(InputError, match="was uploaded"):
        images.among([Source.of(folder / "own.png")])(str(tmp_path / "private.png"))


def test_an_image_is_sent_small_upright_and_bare(server, tmp_path):
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "Ada Photographer"
    Image.new("RGB", (3000, 1500), "blue").save(tmp_path / "ada.jpg", exif=exif, comment="Ada's home")
    review(tmp_path / "ada.jpg", judge_url=server.url)
    image = sent_image(server.seen[-1])
    assert (
        image.size == (512, 1024)
        and b"Ada" not in image.fp.getvalue()
        and b"ada.jpg" not in server.log[-1]["raw"]
    )


@pytest.mark.parametrize(("mode", "colour", "level"), [("RGBA", (0, 0, 0, 0), 255), ("I;16", 32768, 128)])
def test_other_kinds_of_pixel_keep_their_look(tmp_path, mode, colour, level):
    Image.new(mode, (8, 8), colour).save(tmp_path / "a.png")
    assert (
        Image.open(io.BytesIO(images.picture(Source.of(tmp_path / "a.png")))).getpixel((0, 0)) == (level,) * 3
    )


def test_limits_and_the_need_for_a_vision_model(server, tmp_path):
    Image.new("1", (7000, 7000)).save(tmp_path / "huge.png")
    with pytest.raises(InputError, match="40 megapixels"):
        review(tmp_path / "huge.png", judge_url=server.url)
    Image.new("RGB", (8, 8)).save(tmp_path / "small.png")
    with pytest.raises(InputError, match="Only a vision model"):
        review(tmp_path / "small.png")
    assert not server.seen
