import base64
import csv
import html
import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL import Image
from pypdf import PdfReader
from python_calamine import CalamineWorkbook

from fairness_core.blocks import Axis, Chart, Document, Grid, Line, Number, Points, Section, Table, Text
from fairness_core.errors import InputError
from fairness_core.report.writers import EXTENSIONS, csv_bytes, render
from tests.report import gallery

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def of_blocks(*blocks):
    return Document("Title", "", [Section("only", "Only", blocks)])


def sheets(document, tables=None):
    book = CalamineWorkbook.from_filelike(io.BytesIO(render(document, ".xlsx", tables)))
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names
    }


def test_markdown_shows_hostile_names_as_text():
    page = MARKDOWN.render(render(gallery.document(gallery.HOSTILE_NAMES), ".md").decode())
    assert not {"script", "a", "b"} & set(re.findall(r"<(\w+)", page))
    assert set(re.findall(r"<img ([^,>]*)", page)) == {'src="data:image/png;base64'}
    cells = {html.unescape(cell).replace("\u200b", "") for cell in re.findall("<td>(.*?)</td>", page)}
    assert cells >= set(gallery.HOSTILE_NAMES)


@given(st.text("ab1 .-+*_`#>|<![]()\\&;:~=@$", min_size=1).filter(str.strip))
@example("1. a")
@example("--- ")
@example("__a__ a_b_c")
def test_any_text_is_one_plain_markdown_paragraph(text):
    tokens = MARKDOWN.parse(render(of_blocks(Text(text)), ".md").decode())[6:]
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    assert {child.type for child in tokens[1].children} == {"text"}
    assert "".join(child.content for child in tokens[1].children).replace("\u200b", "") == " ".join(
        text.split()
    )


def test_markdown_gives_the_figures_of_a_chart_of_rows():
    text = render(of_blocks(gallery.disparities(["Women", "Men"])), ".md").decode()
    assert "| Women | −12.0 pts (−15.0 to −9.0) | −4.0 pts (−6.0 to −2.0) |" in text


def test_every_chart_has_its_picture_in_markdown_and_in_the_workbook():
    charts = gallery.charts(gallery.NAMES)
    page = MARKDOWN.render(render(of_blocks(*charts), ".md").decode())
    shown = re.findall(r'<img src="data:image/png;base64,(.*?)" alt="Chart: (.*?)"', page)
    assert [title for _, title in shown] == [chart.title for chart in charts]
    pictures = {base64.b64decode(data) for data, _ in shown}
    assert all(len(Image.open(io.BytesIO(png)).getcolors()) > 10 for png in pictures)
    with zipfile.ZipFile(io.BytesIO(render(of_blocks(*charts), ".xlsx"))) as book:
        assert {book.read(part) for part in book.namelist() if part.endswith(".png")} == pictures


def test_the_workbook_gives_the_figures_of_curves_swarms_and_surfaces():
    layers = [
        Line([0.1, 0.2], [0.3, 0.4], "Women", interval=([0.25, 0.35], [0.5, 0.6])),
        Grid([1, 2, 3], [10, 20], [[5, 6, 7], [8, 9, 0]], "Accuracy", look="filled"),
    ]
    swarm = Points([-1.5], ["income"], shade=[0.75], shade_label="Value")
    charts = Chart("Curve", Axis("Score"), Axis("Rate"), layers), Chart("Swarm", Axis(), Axis(), [swarm])
    rows = [[cell for cell in row if cell != ""] for row in sheets(of_blocks(*charts))["Chart figures"]]
    for row in (["Women", 0.2, 0.4, 0.35, 0.6], ["Score", 1, 2, 3], [20, 8, 9, 0], [-1.5, "income", 0.75]):
        assert row in rows


def test_workbook_holds_real_numbers_with_interval_ends_in_their_own_columns():
    row = ["A", Number(0.123456, "percent", 0.1, 0.15), Number(2.5, "ratio", 1.5, None), Number(None)]
    rows = sheets(of_blocks(Table("", ["Group", "Rate", "Ratio", "Other"], [row])))["Only"]
    assert rows[-1] == ["A", 0.123456, 0.1, 0.15, 2.5, 1.5, "∞", "n/a"]


def test_workbook_holds_no_formula_or_link():
    names = [*gallery.HOSTILE_NAMES, "{=A1}", "<r><t>x</t></r>", "external:leak.xlsx"]
    document, tables = gallery.document(names), {"=[a]/b": pd.DataFrame({"=A1": names})}
    with zipfile.ZipFile(io.BytesIO(render(document, ".xlsx", tables))) as book:
        assert not any(re.search(b"<f[ >]|<hyperlink", book.read(part)) for part in book.namelist())
    _, metrics, _, data = sheets(document, tables).values()
    assert data == [["=A1"], *([name] for name in names)]
    assert {row[0] for row in metrics} >= set(names)


def test_data_sheets_keep_types_and_never_take_a_section_name():
    frame = pd.DataFrame({"n": [1, 2], "gap": [-0.5, np.nan], "ratio": [np.inf, 1], "small": [True, False]})
    found = sheets(gallery.document(), {"metrics": frame})
    assert list(found) == ["Summary", "Metrics", "Chart figures", "metrics data"]
    assert found["metrics data"][1:] == [[1, -0.5, "∞", True], [2, "", 1, False]]


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_csv_defuses_text_and_headers_but_not_numbers(dtype):
    risky, harmless = ["=1+1", "+1+1", "-1+1", "@A1", "\t=1", " =1", "\r=1"], ["-0.5", "a=b", "é", "a\r=1"]
    frame = pd.DataFrame({"=name": pd.Series(risky + harmless, dtype=dtype), "gap": -0.25})
    before = frame.copy()
    header, *rows = csv.reader(io.StringIO(csv_bytes(frame).decode("utf-8-sig"), newline=""))
    assert header == ["'=name", "gap"]
    assert rows == [[text, "-0.25"] for text in [*(f"'{text}" for text in risky), *harmless]]
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_control_characters_and_broken_unicode_are_replaced(extension):
    def written(name):
        data = render(gallery.document([name, "b"]), extension)
        if extension == ".pdf":
            return [page.extract_text() for page in PdfReader(io.BytesIO(data)).pages]
        return sheets(gallery.document([name, "b"])) if extension == ".xlsx" else data

    assert written("a\x00\x1b\u202e\udc80") == written("a" + "\ufffd" * 4)


def test_an_unknown_extension_names_the_known_ones():
    with pytest.raises(InputError, match=r"\.pdf, \.html, \.md or \.xlsx"):
        render(gallery.document(), ".docx")
