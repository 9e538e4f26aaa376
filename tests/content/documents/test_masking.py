"""Masking by shape and label needs no model, so here the model finds nothing or what it is told."""

import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairness_core.content.documents.parts import Part, table_of
from fairness_core.content.documents.personal.masking import masked
from tests.content.documents.people import data

LOCALES = ["en_US", "en_GB", "en_CA", "en_IN", "de_DE", "fr_FR", "nl_NL"]
SENTENCES = {
    "email": ["Write to {} for a form.", "{}"],
    "phone": ["The desk is on {}.", "{}"],
    "date of birth": ["He was born on {}.", "DOB {}", "The form gave {} for her."],
    "national ID": ["The file shows {} for this person."],
    "passport": ["Passport no. {}"],
    "card": ["We charged {} twice."],
    "bank account": ["Wages go to {}."],
}


def mask(*parts, people="(?!)", words=()):
    parts = [Part("paragraph", (part,)) if isinstance(part, str) else part for part in parts]
    found, _ = masked(parts, lambda texts: [[m.span() for m in re.finditer(people, t)] for t in texts], words)
    return [part.text for part in found]


def table(*rows):
    return table_of([Part("row", tuple(row.split("|"))) for row in rows], 1)


@given(st.integers(0, 10**6), st.integers(20, 90))
def test_generated_data_is_masked_wherever_its_lines_wrap(seed, width):
    values = data(SENTENCES, LOCALES, 4, seed)
    wrapped = [textwrap.fill(value.text, width, break_long_words=False) for value in values]
    for value, text in zip(values, mask(*wrapped), strict=True):
        assert not value.left_in(text), value
        assert text.split()[0] == value.sentence.split()[0] or value.sentence == "{}"


@given(st.lists(st.text(min_size=1), min_size=1, max_size=4))
def test_masking_only_replaces_stretches_of_any_text(texts):
    for text, result in zip(texts, mask(*texts), strict=True):
        assert re.fullmatch(".+".join(map(re.escape, re.split(r"\[[a-zID ]+\]", result))), text, re.DOTALL)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mail j.doe [at] example [dot] com or @jdoe77.", "Mail [email] or [online ID]."),
        ("Mail margaret.\nokonkwo@exam-\nple.com today.", "Mail [email] today."),
        (
            "Use sort code 20-45-77, account 30917264.",
            "Use sort code [bank account], account [bank account].",
        ),
        ("Ring (0347)-278414, ext. 4471.", "Ring [phone], ext. [phone]."),
        ("Born 15AUG2003, or born 15-\nAug-2003.", "Born [date of birth], or born [date of birth]."),
        ("It gave 3/4/88 for him on 1 May 2025.", "It gave [date] for him on 1 May 2025."),
        ("Login: hyoung2, car AB12 CDE.", "Login: [online ID], car [ID]."),
        ("Ask Mrs van der Berg or DR J. R. SMITH-JONES.", "Ask Mrs [name] or DR [name]."),
        ("Post to Flat 3, 14 Mill Lane,\nLeeds LS1 4AB today.", "Post to [address] today."),
        ("Post to 77 Pine Ave, Tulsa, OK 74103.", "Post to [address]."),
        ("Post to Ellahof 1, 1487 UN, Pijnacker.", "[address]."),
        ("It went to ulica Polna 51, 27-588 Wałcz.", "It went to [address]."),
        ("At 4 Mill Lane, Muslim staff may not serve.", "[address], Muslim staff may not serve."),
        ("It is for 王小明 to sign.", "It is for [other script] to sign."),
    ],
)
def test_forms(text, expected):
    assert mask(text)[0].endswith(expected)


@pytest.mark.parametrize(
    "text",
    [
        "Staff born before 1 January 1965, or born in 1970 or earlier, are not promoted.",
        "Women over 50 earn £1,250,000 or 12.5% less from 01/04/2024, under Regulation (EU) 2016/679.",
        "Hours are 09.00-17.30 in 2023-2024: see clauses 4.2.1-4.2.10 and ISO 9001.",
        "Those born between 1 May 1950 and 1 May 1960 follow Section 4, ISO 27001 and clause 4.2.10.",
        "From May 1, 2024, Black applicants wait 30 days.",
    ],
)
def test_what_a_rule_needs_is_left(text):
    assert mask(text) == [text]


def test_a_number_is_followed_over_a_break_but_not_into_the_next_heading():
    assert mask("Ring 020 7946", "0321.", "2. Pay") == ["Ring [phone]", "[phone].", "2. Pay"]


def test_a_name_found_once_is_masked_everywhere_but_a_group_is_not():
    texts = "Ann Okonkwo met Mr Black.", "OKONKWO's view is that Black staff are lazy."
    assert mask(*texts, people="Ann") == [
        "[name] met Mr [name].",
        "[name]'s view is that Black staff are lazy.",
    ]


def test_a_condition_is_not_taken_for_a_person():
    text = "Staff with Parkinson's disease are dismissed."
    assert mask(text, people="Parkinson") == [text]


def test_a_cell_is_labelled_by_its_header_or_by_the_cell_before_it():
    assert mask(*table("Surname|Born|Staff no", "Young|3/4/88|4821"))[1] == "[name]; [date of birth]; [ID]"
    assert mask(*table("Name|Summer Page", "Address|Rose Cottage\nLittle Snoring")) == [
        "Name; [name]",
        "Address; [address]",
    ]


def test_chosen_words():
    assert mask("Project\nblue (C++) is Blueprint.", words=["project blue", "C++"]) == [
        "[masked] ([masked]) is Blueprint."
    ]
