import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image

from fairness_core.content.documents import reading, word
from fairness_core.errors import InputError
from tests.content.documents.kit import clauses, markdown, notices, parsed
from tests.content.documents.policies import word_table

RULE = "Salaries are paid monthly."
BREAK = "<w:r><w:lastRenderedPageBreak/></w:r>"


@pytest.fixture
def document():
    return docx.Document()


@pytest.fixture
def save(document, tmp_path):
    def saved(**members):
        """`members` are added to the archive, or replace its own."""
        document.save(file := io.BytesIO())
        places = {
            f"{'docProps' if name == 'app' else 'word'}/{name}.xml": xml for name, xml in members.items()
        }
        with zipfile.ZipFile(file) as old, zipfile.ZipFile(path := tmp_path / "policy.docx", "w", 8) as new:
            for name, content in ({name: old.read(name) for name in old.namelist()} | places).items():
                new.writestr(name, content)
        return path

    return saved


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def add(document, *paragraphs):
    for xml in paragraphs:
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {nsdecls('w')}>{xml}</w:p>"))


def test_chapters_and_typed_page_breaks(document, save):
    document.add_heading("Handbook", 0)
    document.add_heading("Hiring")
    document.add_paragraph("1.1 Posts are advertised.")
    document.add_page_break()
    document.add_heading("Pay")
    document.add_heading("Dates", 2)
    document.add_paragraph(RULE)
    assert clauses(save(), "page", "chapter", "section", "clause", "text") == [
        (1, "Hiring", "", "1.1", "Posts are advertised."),
        (2, "Pay", "Dates", "", RULE),
    ]


def test_pages_are_those_that_word_recorded_if_they_add_up(document, save):
    add(document, run("A clause that runs ") + BREAK + run("over."), BREAK + run(RULE))
    counted = "<Properties><Pages>{}</Pages></Properties>".format
    assert clauses(save(app=counted(3)), "text", "page", "last_page") == [
        ("A clause that runs over.", 1, 2),
        (RULE, 3, 3),
    ]
    assert clauses(stale := save(app=counted(5)), "page") == [(None,), (None,)]
    assert "save it as PDF" in notices(stale)


def test_pages_are_not_guessed(document, save):
    add(document, *[run(RULE)] * 60)
    document.add_page_break()
    document.add_paragraph(RULE)
    assert set(clauses(save(), "page")) == {(None,)}


def test_a_table_with_merged_cells(document, save):
    table = word_table(
        document, [["Product", "Applicant", "Rate"], ["Loan", "Men", "5%"], ["", "Women", "7%"]]
    )
    table.cell(1, 0).merge(table.cell(2, 0))
    assert "| --- | --- | --- |\n| Loan | Men | 5% |\n| Loan | Women | 7% |" in markdown(save())
    assert clauses(save())[1] == "Product: Loan; Applicant: Women; Rate: 7%"


def test_numbers_that_word_counts(document, save):
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for n, (form, text) in enumerate([("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)")])
    )
    numbering = (
        f'<w:numbering {nsdecls("w")}><w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>'
    )
    texts = [(0, "Hiring"), (1, "We decline:"), (2, "minors;"), (2, "widows."), (0, "Pay"), (1, RULE)]
    listed = '<w:pPr><w:numPr><w:ilvl w:val="{}"/><w:numId w:val="1"/></w:numPr></w:pPr>'.format
    add(document, *(listed(level) + run(text) for level, text in texts))
    assert clauses(save(numbering=numbering), "chapter", "clause", "text") == [
        ("1. Hiring", "1.1(a)", "We decline: minors;"),
        ("1. Hiring", "1.1(b)", "We decline: widows."),
        ("2. Pay", "2.1", RULE),
    ]


def test_tracked_changes_are_accepted_and_hidden_text_is_reported(document, save):
    changed = f"<w:del><w:r><w:delText>Men</w:delText></w:r></w:del><w:ins>{run('All')}</w:ins>"
    add(document, changed + run(" may apply.") + run(" Not really.", "<w:vanish/>"))
    assert clauses(path := save()) == ["All may apply."]
    assert "tracked changes" in notices(path)
    assert "1 hidden passage" in notices(path)


def test_notes_text_boxes_and_footers_are_judged(document, save):
    box = f"<w:r><w:pict><w:txbxContent><w:p>{run('No foreigners.')}</w:p></w:txbxContent></w:pict></w:r>"
    add(document, run(RULE) + '<w:r><w:footnoteReference w:id="2"/></w:r>' + box)
    document.sections[0].footer.paragraphs[0].text = "This offer is not open to widows"
    note = f'<w:footnote w:id="2"><w:p>{run("Men first.")}</w:p></w:footnote>'
    notes = f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>"
    assert clauses(save(footnotes=notes), "form", "text") == [
        ("paragraph", RULE),
        ("note", "Men first."),
        ("paragraph", "No foreigners."),
        ("margin", "This offer is not open to widows"),
    ]


def test_text_stays_text_in_markdown(document, save):
    document.add_paragraph("# See ![a](https://example.com/a.png) <b>now</b>.")
    assert "\\# See ![a]\\(https://example.com/a.png) \\<b>now\\</b>." in markdown(save())


def test_pictures_alone_are_a_scan(document, save):
    Image.new("L", (8, 8)).save(picture := io.BytesIO(), "PNG")
    document.add_picture(picture)
    with pytest.raises(InputError, match=r"seems to be a scan.*OCR"):
        parsed(save())
    document.add_paragraph(RULE)
    assert "Not reviewed in policy.docx: 1 picture." in notices(save())


def test_an_archive_that_expands_past_the_limit_is_refused(save):
    path = save(document=b" " * (word.MAX_XML_BYTES + 1))
    assert path.stat().st_size < 1 << 20
    with pytest.raises(InputError, match="50 MB of unpacked text"):
        parsed(path)


@pytest.mark.parametrize(
    "xml", ['<!DOCTYPE d [<!ENTITY a "aa">]><d>&a;</d>', "<d>", "<d>" * 5000 + "</d>" * 5000], ids=len
)
def test_entities_broken_and_endless_markup_are_refused(save, xml):
    with pytest.raises(InputError, match="damaged"):
        parsed(save(document=xml))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"<html>Sign in</html>", "not a PDF or DOCX"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "protected by a password, or is in Word's old format"),
    ],
)
def test_other_files(tmp_path, content, message):
    (path := tmp_path / "policy.docx").write_bytes(content)
    with pytest.raises(InputError, match=message):
        parsed(path)


@pytest.mark.parametrize(("limit", "size"), [("MAX_FILE_BYTES", 1000), ("MAX_CHARACTERS", 10)])
def test_limits(document, save, monkeypatch, limit, size):
    document.add_paragraph(RULE)
    monkeypatch.setattr(reading, limit, size)
    with pytest.raises(InputError, match="past the limit"):
        parsed(save())
