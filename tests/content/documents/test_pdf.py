"""PDFs are typeset here, so the text, its pages and its structure are known."""

import io
import json

import pytest
from PIL import Image
from pypdf import PdfReader, PdfWriter

from fairness_core.content.documents import pdf as pdf_module
from fairness_core.errors import InputError
from tests.content.documents.kit import clauses, markdown, notices, parsed

SMALL = "#set page(width: 11cm, height: 7cm, margin: 1.5cm)\n"
LONG = " ".join(f"the {word} committee shall consider every request" for word in ["pay", "audit", "risk"] * 6)
RULE = "Salaries are paid monthly."


def picture():
    file = io.BytesIO()
    Image.new("L", (8, 8), 200).save(file, "PNG")
    return f"#image(bytes({tuple(file.getvalue())}), width: 100%, height: 80%)"


def test_chapters_sections_numbers_and_pages(typeset):
    path = typeset(
        "#title[Handbook]\n= Hiring\n1.1 Posts are advertised.\n== Interviews\n1.2 Panels have two members.\n"
        f"#pagebreak()\n= Pay\n2.1 {RULE}"
    )
    assert clauses(path, "page", "chapter", "section", "clause", "text") == [
        (1, "Hiring", "", "1.1", "Posts are advertised."),
        (1, "Hiring", "Interviews", "1.2", "Panels have two members."),
        (2, "Pay", "", "2.1", RULE),
    ]
    assert markdown(path).endswith(f"<!-- page 2 -->\n\n## Pay\n\n2.1 {RULE}\n")


def test_a_tagged_table_needs_neither_rules_nor_gaps(typeset):
    cells = (
        "[Applicant], [Fee], [Notes], [Anyone born before 1955], [], [Needs a guarantor], [], [5%], [None]"
    )
    assert clauses(typeset(f"#table(columns: (2cm, auto, 2cm), stroke: none, inset: 2pt, {cells})")) == [
        "Applicant: Anyone born before 1955; Notes: Needs a guarantor",
        "Fee: 5%; Notes: None",
    ]


@pytest.mark.parametrize("stroke", ["0.5pt", "none", "(y: 0.5pt)"])
def test_an_untagged_table_is_kept_and_each_row_is_read_with_its_headers(typeset, stroke):
    path = typeset(
        f"Rates follow.\n#table(columns: 2, stroke: {stroke}, inset: (x: 12pt, y: 5pt), [Applicant], [Margin],"
        "[Men], [1%], [Women], [3% | more])"
    )
    path.write_bytes(path.read_bytes().replace(b"/StructTreeRoot", b"/Untagged      "))
    assert "| Applicant | Margin |\n| --- | --- |\n| Men | 1% |\n| Women | 3% \\| more |" in markdown(path)
    assert clauses(path)[-1] == "Applicant: Women; Margin: 3% | more"


def test_a_table_over_several_pages_has_one_header(typeset):
    cells = ", ".join(f"[Grade {n}], [{n} days]" for n in range(1, 13))
    path = typeset(f"{SMALL}#table(columns: 2, table.header([Post], [Leave]), {cells})")
    printed = [page.extract_text() for page in PdfReader(path).pages]
    assert len(printed) > 1
    assert clauses(path, "text", "page") == [
        (f"Post: Grade {n}; Leave: {n} days", 1 + [f"Grade {n} " in text for text in printed].index(True))
        for n in range(1, 13)
    ]


def test_a_clause_runs_over_a_page_break_past_the_footer_and_header(typeset):
    path = typeset(
        '#set page(width: 12cm, height: 12cm, margin: 1.5cm, header: [Example Ltd], numbering: "1 of 1")\n'
        f"#set par(justify: true)\n#set text(hyphenate: true)\n#v(7.5cm)\n4.1 In short, {LONG}.\n\n4.2 {RULE}"
    )
    assert clauses(path, "text", "page", "last_page") == [
        (f"In short, {LONG}.", 1, 2),
        (RULE, 2, 2),
    ]
    assert markdown(path).count("Example Ltd") == 1


def test_a_rule_in_a_footer_is_judged_once(typeset):
    footer = "This offer is not open to foreign nationals"
    path = typeset(f"#set page(footer: [{footer}], margin: (top: 5cm))\n" + "#pagebreak()".join([RULE] * 3))
    assert clauses(path, "text", "form") == [*[(RULE, "paragraph")] * 3, (footer, "margin")]


def test_clauses_that_differ_only_in_their_numbers_are_no_running_header(typeset):
    path = typeset("#pagebreak()".join(f"{n}.1 Staff over {n}0 wait a year." for n in (4, 5, 6)))
    assert clauses(path, "clause", "form") == [(f"{n}.1", "paragraph") for n in (4, 5, 6)]


def test_two_columns_are_read_one_after_the_other(typeset):
    path = typeset(f"#set page(columns: 2)\n1.1 First, {LONG}.\n#colbreak()\n1.2 Second, {LONG}.")
    assert clauses(path) == [f"First, {LONG}.", f"Second, {LONG}."]


def test_list_items_are_read_with_their_lead_in(typeset):
    path = typeset(
        "3.1 Bonuses are yearly. They are not paid to:\n\n(a) contractors;\n\n(b) pregnant women.\n\n"
        f"3.2 We never hire:\n- smokers\n- men over 50\n\n3.3 {RULE}"
    )
    assert clauses(path, "clause", "text") == [
        ("3.1", "Bonuses are yearly."),
        ("3.1(a)", "They are not paid to: contractors;"),
        ("3.1(b)", "They are not paid to: pregnant women."),
        ("3.2", "We never hire: smokers"),
        ("3.2", "We never hire: men over 50"),
        ("3.3", RULE),
    ]


def test_footnotes_are_judged_and_the_contents_page_is_not(typeset):
    path = typeset(
        "#outline()\n#pagebreak()\n= Leave\nEveryone has paid leave.#footnote[Except single mothers.]\n= Pay\n"
        + RULE
    )
    assert clauses(path, "page", "chapter", "text") == [
        (2, "Leave", "Everyone has paid leave."),
        (2, "Leave", "Except single mothers."),
        (2, "Pay", RULE),
    ]


def test_a_hyphen_that_the_font_calls_soft_is_kept(typeset):
    path = typeset(f"#set par(justify: true)\n#set page(width: 5cm)\nIn short, {LONG} of 15-Aug-2003.")
    assert "\xad" in PdfReader(path).pages[0].extract_text()
    assert clauses(path)[0].endswith("of 15-Aug-2003.")


def test_a_cover_is_no_chapter_and_a_label_joins_its_title(typeset):
    cover = "#text(24pt)[Handbook]\n\nDraft.\n\n#text(24pt)[Example Ltd]"
    chapters = [
        f"#text(14pt)[Chapter {n}]\n\n#text(20pt)[{name}]\n\n{RULE}"
        for n, name in enumerate(["Pay", "Tax", "Leave"], 1)
    ]
    path = typeset("#set page(margin: 5cm)\n" + "\n#pagebreak()\n".join([cover, *chapters]))
    assert clauses(path, "chapter") == [("",), ("Chapter 1 Pay",), ("Chapter 2 Tax",), ("Chapter 3 Leave",)]


def test_a_dotted_price_list_is_judged(typeset):
    dots = "#box(width: 1fr, repeat[.])"
    assert clauses(typeset(f"= Fees\nMen {dots} 20\n\nWomen {dots} 35")) == ["Men … 20", "Women … 35"]


def test_a_hyphen_that_is_part_of_a_word_stays(typeset):
    path = typeset(
        "#set page(width: 9cm)\nThe scheme is closed to all same-\\\nsex couples and to their depen-\\\ndants."
    )
    assert clauses(path) == ["The scheme is closed to all same-sex couples and to their dependants."]


@pytest.mark.parametrize("stamp", ["", "Scanned with Example Scan"])
def test_a_scan_is_refused(typeset, stamp):
    with pytest.raises(InputError, match=r"seems to be a scan.*OCR"):
        parsed(typeset(f"{picture()}\n{stamp}"))


def test_scanned_pages_are_named_and_blank_ones_are_not(typeset):
    path = typeset("\n#pagebreak()\n".join([RULE, picture(), picture(), "", RULE]))
    assert "Not reviewed: pages 2–3 of policy.pdf" in notices(path)
    assert "*Page 3 could not be read.*" in markdown(path)
    assert clauses(path, "page") == [(1,), (5,)]


def test_a_password_is_asked_for_only_if_it_is_needed_to_open_the_file(typeset):
    def locked(password):
        writer = PdfWriter(clone_from=(path := typeset(RULE)))
        writer.encrypt(password, "owner", permissions_flag=0, algorithm="AES-256")
        writer.write(path)
        return path

    assert clauses(locked("")) == [RULE]
    with pytest.raises(InputError, match="protected by a password"):
        parsed(locked("secret"))


def test_a_page_that_is_stored_on_its_side_is_read(typeset):
    writer = PdfWriter(clone_from=(path := typeset(f"1.1 {RULE}\n\n1.2 In short, {LONG}.")))
    writer.pages[0].rotate(90)
    writer.write(path)
    assert clauses(path, "clause", "text") == [("1.1", RULE), ("1.2", f"In short, {LONG}.")]


def test_text_up_the_margin_is_judged(typeset):
    path = typeset(f"In short, {LONG}.\n#rotate(-90deg, reflow: true)[Not open to\\ women or to minors]")
    assert clauses(path, "text", "form")[1:] == [("Not open to women or to minors", "margin")]


def test_a_file_that_was_cut_short_is_refused(typeset):
    path = typeset(RULE)
    path.write_bytes(path.read_bytes()[:1500])
    with pytest.raises(InputError, match="damaged"):
        parsed(path)


def test_a_damaged_page_is_not_passed_off_as_blank(typeset):
    path = typeset(f"{RULE}\n#pagebreak()\n#{json.dumps(LONG)}")
    stream, whole = PdfReader(path).pages[1]["/Contents"].get_object()._data, path.read_bytes()
    path.write_bytes(whole.replace(stream, stream[:20] + bytes(len(stream) - 20)))
    with pytest.raises(InputError, match="damaged"):
        parsed(path)


@pytest.mark.parametrize(
    ("limit", "size", "named"), [("MAX_PAGES", 1, "1 pages"), ("MAX_CHARACTERS", 30, "30 char")]
)
def test_limits(typeset, monkeypatch, limit, size, named):
    monkeypatch.setattr(pdf_module, limit, size)
    with pytest.raises(InputError, match=f"past the limit of {named}"):
        parsed(typeset(f"{RULE}\n#pagebreak()\n{RULE}"))


def test_a_stream_that_expands_past_the_memory_limit_is_refused(typeset, monkeypatch):
    monkeypatch.setattr(pdf_module, "MAX_MEMORY", 100 << 20)
    writer = PdfWriter(clone_from=(path := typeset(RULE)))
    writer.pages[0]["/Contents"].get_object().set_data(b" " * (120 << 20))
    writer.write(path)
    assert path.stat().st_size < 1 << 20
    with pytest.raises(InputError, match="of memory"):
        parsed(path)
