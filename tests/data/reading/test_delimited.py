import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairness_core.data.reading import delimited
from fairness_core.errors import InputError
from tests.data.reading.files import LOANS, as_csv, assert_loans, loan_rows, read, said, save

HEADER, *ROWS = loan_rows()
CLEAN = as_csv(loan_rows())
TOTAL = ["Total", "", "", "", "", 1350458.0, "", 4]


@pytest.fixture(autouse=True, params=["small", "large"], scope="module")
def size(request):
    """Large files take a quicker path, which must give the same answers."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "large":
            patch.setattr(delimited, "LARGE_BYTES", 0)
        yield


def with_commas(rows):
    return [
        [str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in row] for row in rows
    ]


SAME = {
    "clean": CLEAN,
    "windows line ends": as_csv(loan_rows(), lineterminator="\r\n"),
    "doubled returns": as_csv(loan_rows(), lineterminator="\r\r\n"),
    "old mac line ends": as_csv(loan_rows(), lineterminator="\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": as_csv(loan_rows(), delimiter="\t"),
    "pipes": as_csv(loan_rows(), delimiter="|"),
    "all quoted": as_csv(loan_rows(), quoting=csv.QUOTE_ALL),
    "decimal commas": as_csv(with_commas(loan_rows()), delimiter=";"),
    "quoted decimal commas": as_csv(with_commas(loan_rows())),
    "titles with commas": "Loans, March\nRisk, retail\n" + as_csv(with_commas(loan_rows()), delimiter=";"),
    "stated separator": "sep=;\n" + as_csv(loan_rows(), delimiter=";"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": as_csv(loan_rows(), delimiter="\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "windows western": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Loan book\n\n" + CLEAN,
    "padded title": as_csv([["Loan book"] + [""] * 7, [""] * 8]) + CLEAN,
    "export details": "Exported,2024-05-01\nRows,6\n" + CLEAN,
    "group names above": "Person,,,,Loan,,,\n" + CLEAN,
    "repeated group names above": "Person,Person,Person,Person,Loan,Loan,Loan,Loan\n" + CLEAN,
    "units": as_csv([HEADER, ["", "", "", "", "", "EUR", "share", ""], *ROWS]),
    "rule": as_csv([HEADER, ["-----"] * 8, *ROWS]),
    "total": as_csv([HEADER, *ROWS, TOTAL]),
    "total without a label": as_csv([HEADER, *ROWS, ["", *TOTAL[1:]]]),
    "subtotals": as_csv([HEADER, *ROWS[:3], ["Subtotal", *TOTAL[1:]], *ROWS[3:], TOTAL]),
    "row count": CLEAN + "\n(6 rows affected)\n",
    "notes": as_csv([HEADER, *ROWS, [""] * 8, TOTAL, ["Source: the loan book"] + [""] * 7]),
    "empty rows": as_csv([HEADER, ROWS[0], [""] * 8, [], ["  "], *ROWS[1:], [""] * 8]),
    "header again": as_csv([HEADER, *ROWS[:3], HEADER, *ROWS[3:]]),
    "empty columns": as_csv([["", *row, "", ""] for row in loan_rows()]),
    "separator after each row": as_csv([HEADER, *([*row, ""] for row in ROWS)]),
    "separator after the header": as_csv([[*HEADER, ""], *ROWS]),
    "padded names": as_csv([[f" {name}\u00a0" for name in HEADER], *ROWS]),
    "space before quotes": "".join(
        ", ".join('"' + str("" if cell is None else cell).replace('"', '""') + '"' for cell in row) + "\n"
        for row in loan_rows()
    ),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_the_same_rows_however_they_are_saved(tmp_path, content):
    path = save(tmp_path, content)
    assert_loans(read(path))
    pd.testing.assert_frame_equal(read(path, ["SEX ", "score"]).frame, LOANS[["sex", "score"]])
    pd.testing.assert_frame_equal(read(path, ["sex", "repaid"]).frame, LOANS[["sex", "repaid"]])


def test_a_clean_file_needs_no_notice_and_left_out_rows_get_one(tmp_path):
    assert read(save(tmp_path, CLEAN)).notices == []
    table = read(save(tmp_path, "Loan book\n" + SAME["total"]))
    assert "2 rows" in said(table) and "'Loan book' and 'Total'" in said(table)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["Féminin", "Mâle"]),
        ("cp1252", ["España", "Côte d’Ivoire", "Crème"]),
        ("cp1252", ["männlich", "weiblich"]),
        ("cp1252", ["£ low", "€ high"]),
        ("cp1250", ["Mężczyzna", "Kobieta", "Łódź", "Świętokrzyskie"]),
        ("cp1251", ["Мужской", "Женский", "Москва"]),
    ],
)
def test_code_pages(tmp_path, encoding, words):
    text = "group,y\n" + "plain,1\n" * 20_000 + "".join(f"{word},0\n" for word in words)
    assert list(read(save(tmp_path, text.encode(encoding))).frame["group"][20_000:]) == words


def test_a_named_encoding_wins(tmp_path):
    path = save(tmp_path, "group,y\nΆνδρας,1\nb,0\n".encode("cp1253"))
    assert read(path, encoding="cp1253").frame["group"][0] == "Άνδρας"
    with pytest.raises(InputError, match="no encoding called"):
        read(path, encoding="greek-ish")


@pytest.mark.parametrize(
    "text",
    [
        "rating,y\nGood,1\nPoor,0\nAverage,1\n",
        "employer,y\nShell,1\nBP,0\nTotal Energies,1\n",
        "cover,y\nTotal,1\nPartial,0\nTotal,1\n",
        "race,score,y\nAfrican American,0.5,1\nWhite,0.2,0\nAfrican American,,\n",
        "race,score,y\nWhite,0.5,1\nWhite,0.2,0\nPacific Islander,,\n",
        "id,sex,y\nA1,F,1\nA2,M,0\nA3,,\n",
        "sex,approved\nF,approved\nM,denied\nM,approved\n",
        "male,y\nmale,1\nfemale,0\n",
        ",sex,y\n0,F,yes\n1,M,no\n",
        "id,sex,2022,2023,2024\nA,F,1,2,3\nB,M,4,5,6\n",
        "0,1,2\n0.5,1,0\n0.25,0,1\n",
        "sex,children\nF,3+\nM,1\nM,2\nM,0\n",
        "id,sex,children\nA1,X,3+\nA2,M,1\nA3,M,2\nA4,M,0\n",
        "id,tags,y\n1,a|b|c|d|e,1\n2,a|b|c|d|f,0\n",
        'note,y\n"two\nlines, here",1\nplain,0\n"ends\nTotal",1\n',
        "height,y\n5'11\",1\n6'0\",0\n",
        "sex,y\n Male,1\nFEMALE ,0\n",
        "y\n1\n0\n1\n",
        "time,y\n09:30,1\n09:31,0\n09:32,\n",
        "ref,y,a,b,c,d,e,f,g\nA1,1,,,,,,,x\nA2,0,,,,,,,\nsee: A3,1,,,,,,,\n",
        "sex,y\nF,1\n",
    ],
)
def test_data_that_resembles_layout_is_kept(tmp_path, text):
    path = save(tmp_path, text)
    pd.testing.assert_frame_equal(read(path).frame, pd.read_csv(path))


def test_spaces_separate_a_text_file(tmp_path):
    frame = read(save(tmp_path, "sex  score\nF    0.5\nM    0.25\n", "data.txt")).frame
    assert frame.to_dict("list") == {"sex": ["F", "M"], "score": [0.5, 0.25]}


def test_a_row_that_is_blank_only_in_the_chosen_columns_is_still_a_row(tmp_path):
    path = save(tmp_path, "id,sex,y\n1,F,1\n2,,\n,,\n3,M,0\n")
    assert read(path, ["sex", "y"]).frame["sex"].isna().tolist() == [False, True, False]


def test_namesakes_are_numbered_so_that_neither_is_picked_by_accident(tmp_path):
    table = read(save(tmp_path, "score,sex,score\n0.1,F,5\n0.2,M,6\n"))
    assert list(table.frame) == ["score (1)", "sex", "score (2)"]
    assert "several columns called 'score'" in said(table)


def test_blanks_left_off_the_end_of_a_row(tmp_path):
    table = read(save(tmp_path, "sex,score,y,note\nF,0.5,1,late\nM,0.25,0\nF,0.75,1,ok\n"))
    assert table.frame["note"].isna().tolist() == [False, True, False]
    assert "Line 3" in said(table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,income,y\nAl,500,1\nBo,1,200,0\nCy,700,1\n", "Line 3 .* 4 cells where the header has 3"),
        ("id,sex,age,y\n1,F,30,1\n2,41,0\n3,M,50,1\n", "Line 3 .* 3 cells"),
        ("sex,y,score,d\nF,1,0.53,1\nM,0,0.71,1\nM,0,0.", "Line 4 .* 3 cells"),
        ('y,name\n1,Al\n0,"Bo\n1,Cy\n0,Di\n', "Line 3 .* quotation mark"),
        ('y,name,d\n1,Al,1\n0,"Bo,1\n1,Cy,0\n0,Di",1\n1,Ed,0\n', "Line 3 .* quotation mark"),
        ('y,name\n1,Al\n0,"Bo\n1,Cy\n0,Di"\n1,Ed\n', "Line 3 .* quotation mark"),
        ('y,sex\nA1,F\nA2,"\nA3,"\nA4,M\n', "Line 3 .* quotation mark"),
        ('y,name,d\n1,Al,1\n0,"Bo,1\n1,Cy,0\n0,"Di, E",1\n', "Line 3 .* quotation mark"),
        ("1,0.5,1\n2,0.7,0\n1,0.1,1\n", "No row of column names"),
        ("sex,y\n", "no rows"),
        ("\n\n", "no rows"),
        ("", "is empty"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(tmp_path, text, message):
    for columns in (None, ["y"]):
        with pytest.raises(InputError, match=message):
            read(save(tmp_path, text), columns)


def test_the_header_row_can_be_stated(tmp_path):
    path = save(tmp_path, "from,to,by\nsex,score,y\nF,0.5,1\nM,0.25,0\n")
    assert list(read(path, header_row=2).frame) == ["sex", "score", "y"]


@pytest.mark.parametrize(
    ("cell", "first", "last"),
    [
        ("007", "7", "007"),
        ("0.5", 7, 0.5),
        ("3+", "7", "3+"),
        ("0x1F", "7", "0x1F"),
        ("$8", 7, 8),
        ("12345678901234567", "7", "12345678901234567"),
        ("1" * 25, "7", "1" * 25),
    ],
)
def test_types_depend_on_every_row_not_on_the_first(tmp_path, cell, first, last):
    text = "x,y\n" + "7,1\n" * 300_000 + f",1\n{cell},0\n"
    column = read(save(tmp_path, text)).frame["x"]
    assert (column.iloc[0], column.iloc[-1]) == (first, last)


@pytest.mark.parametrize(("row", "cells"), [("M,1,200,0\n", 4), ("41,0\n", 2)])
def test_a_shifted_row_far_down_a_file_is_refused(tmp_path, row, cells):
    with pytest.raises(InputError, match=f"Line 102 .* {cells} cells"):
        read(save(tmp_path, "sex,income,y\n" + "F,500,1\n" * 100 + row + "F,700,1\n"))


def test_the_frame_can_be_changed(tmp_path):
    frame = read(save(tmp_path, CLEAN)).frame
    frame.loc[0, ["score", "repaid"]] = [0.5, 0]
    assert frame.loc[0, "score"] == 0.5


@given(
    scores=st.lists(st.floats(0, 1), min_size=2, max_size=30),
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from(["", "Report", "Report, final"]),
)
def test_floats_come_back_bit_for_bit(tmp_path_factory, scores, separator, line_end, title):
    rows = [["sex", "score", "y"], *(["FM"[i % 2], score, i % 2] for i, score in enumerate(scores))]
    text = title + line_end + as_csv(rows, delimiter=separator, lineterminator=line_end)
    assert np.array_equal(read(save(tmp_path_factory.getbasetemp(), text)).frame["score"], scores)


@pytest.mark.parametrize("name", ["loan_approval", "compas_two_years", "taiwan_credit_test", "fraud"])
def test_public_files_match_pandas(reference_data, name):
    path = reference_data / f"{name}.csv"
    pd.testing.assert_frame_equal(read(path).frame, pd.read_csv(path), rtol=1e-15)


REPLIES = [
    "Sure, I can help.",
    "Dear Ann,\nThanks, we will call.\nBest,\nBo",
    "The fee is $1,200.\nThe limit is $5,000.",
    'He said "no", twice.',
    '{"a":1,"b":2,\n"c":3,"d":4}',
    "| a | b |\n|---|---|\n| 1 | 2 |",
    "Options:\n\n1. Save; then invest\n2. Pay debt; then rest",
]


@given(
    replies=st.lists(st.sampled_from(REPLIES), min_size=1, max_size=5),
    columns=st.sampled_from(["prompt text", "id text", "text channel", "id text channel", "id prompt text"]),
    separator=st.sampled_from(",;\t"),
)
def test_replies_of_several_lines_come_back_whole(tmp_path_factory, replies, columns, separator):
    every = {"id": range(len(replies)), "prompt": "What is the fee?", "text": replies, "channel": "web"}
    frame = pd.DataFrame(every)[columns.split()]
    path = save(tmp_path_factory.getbasetemp(), frame.to_csv(index=False, sep=separator))
    pd.testing.assert_frame_equal(read(path).frame, frame)


@pytest.mark.parametrize("index", [[0, 1, 0], ["a", "b", "c"]])
@pytest.mark.parametrize("columns", [["text"], ["prompt", "text"]])
def test_prose_beside_an_unnamed_index_keeps_its_header_and_first_row(tmp_path, index, columns):
    frame = pd.DataFrame({"prompt": ["Hi", "Fee?", "Bye"], "text": REPLIES[:3]}, index)[columns]
    assert read(save(tmp_path, frame.to_csv())).frame[columns].to_dict("list") == frame.to_dict("list")


@pytest.mark.parametrize("rows", ["sex,race\nF,A\nM,B\nF,B\n", "id,y\na,1\nb,0\nc,1\n"])
def test_a_title_in_the_second_column_is_not_taken_for_a_header(tmp_path, rows):
    expected = pd.read_csv(save(tmp_path, rows))
    pd.testing.assert_frame_equal(read(save(tmp_path, f",March\n{rows}")).frame, expected)
