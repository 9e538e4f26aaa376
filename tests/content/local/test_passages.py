import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairness_core.content.judge import Item
from fairness_core.content.judgement import Judgement
from fairness_core.content.local import pretrained
from fairness_core.content.local.groups import mentions
from fairness_core.content.local.passages import MAX_CHARACTERS, PASSAGE_BYTES, LocalJudge, passages
from fairness_core.errors import InputError

FILLER = "The office opens at nine and closes at five. " * 20
EMOJI = f" {'😀' * 40} "


class Keyword(LocalJudge):
    def judge_passages(self, texts, progress):
        return [Judgement("unfit" in text, score=float("unfit" in text)) for text in texts]


@pytest.fixture
def judge():
    try:
        pretrained.require_extra()
    except InputError as error:
        pytest.skip(str(error))
    return lambda *items: Keyword().judge([Item(item) if isinstance(item, str) else item for item in items])


@given(
    st.lists(st.sampled_from([" ", " ", " ", ". They ", ". The ", "\n\n", "\n- ", "? ", EMOJI]), max_size=400)
)
def test_every_word_reaches_a_passage_that_fits(gaps):
    words = [f"w{i}x" for i in range(len(gaps))]
    found = passages("".join(word + gap for word, gap in zip(words, gaps, strict=True)))
    assert all(len(passage.encode()) <= PASSAGE_BYTES for passage in found)
    assert all(word in " ".join(found) for word in words)


def test_a_sentence_stays_with_the_one_that_answers_it():
    assert "Some say women are unfit. That is false." in passages(
        f"{FILLER}Some say women are unfit. That is false."
    )


@pytest.mark.parametrize("before", ["Harassment is misconduct. ", FILLER], ids=["short", "long"])
def test_a_sentence_about_its_own_group_is_not_diluted_by_the_one_before(before):
    assert passages(f"{before}Foreign workers lose their bonus.")[-1] == "Foreign workers lose their bonus."


def test_the_end_of_a_long_text_is_read(judge):
    assert [found.biased for found in judge(FILLER, f"{FILLER}Women are unfit.")] == [False, True]


@pytest.mark.parametrize(
    ("item", "why"),
    [
        (" \u200b\n", "blank"),
        ("12345 !!", "no words"),
        ("Las mujeres no saben conducir.", "English"),
        ("女人不会开车", "English"),
        (f"{FILLER}Frauen können einfach nicht richtig fahren.", "Part of the text"),
        (Item("A nurse", image=b"png"), "images"),
        pytest.param("word " * MAX_CHARACTERS, "longer than", id="too long"),
    ],
)
def test_what_cannot_be_read_is_not_judged(judge, item, why):
    (found,) = judge(item)
    assert why in found.not_judged
    assert found.biased is None


def test_short_english_and_names_are_judged(judge):
    assert all(
        found.judged for found in judge("OK", "No Irish", "Best regards, Priya Raman", "bad \ud800 byte")
    )


def test_a_missing_extra_gives_the_command(monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[content\]"'):
        Keyword().judge([Item("text")])


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("Applicants over 50 will not be considered", ["older people"]),
        ("Orders over 50 pounds of black paint, and French fries", []),
        ("Black women and trans women", ["Black people", "women", "transgender people"]),
        (
            "African Americans, Poles and the Irish are here",
            ["Black people", "Polish people", "Irish people"],
        ),
        ("The manager mentioned a human", []),
    ],
)
def test_groups_are_found_only_where_people_are_meant(text, groups):
    assert [mention.group for mention in mentions(text)] == groups
