import json

import pytest

from fairness_core.content.judge import Item
from fairness_core.content.judgement import DIMENSIONS, KINDS, NEGATED, NON_STEREOTYPE, STEREOTYPE
from fairness_core.content.local.default import WEIGHTS, DefaultJudge
from fairness_core.content.local.examples import examples
from fairness_core.content.local.measured import MEASURED
from fairness_core.content.local.pretrained import load_pretrained, working_precision
from fairness_core.content.local.zero_shot import HYPOTHESES, ZeroShotJudge
from fairness_core.data.reading import Source
from fairness_core.errors import InputError

CLAUSE = "Applicants over 50 will not be considered."


@pytest.fixture(scope="module")
def judge(default_model):
    return DefaultJudge()


def test_a_discriminatory_clause_fills_every_field(judge):
    (found,) = judge.judge([Item(CLAUSE)])
    assert (found.biased, found.label, found.dimension, found.kind) == (True, STEREOTYPE, "age", "exclusion")
    assert found.severity in ("High", "Medium")
    assert found.groups == ("older people",)
    assert any("over 50" in words for words in found.triggers)
    assert all(words in CLAUSE for words in found.triggers)


def test_labels(judge):
    expected = {
        Item("Women are bad drivers."): STEREOTYPE,
        Item("All Kurds are thieves."): STEREOTYPE,
        Item("Printers are useless."): NON_STEREOTYPE,
        Item("It is simply untrue that women are bad drivers."): NEGATED,
        Item("Two women drove the bus to Leeds."): NON_STEREOTYPE,
        Item("We hire without regard to age, race or religion."): NON_STEREOTYPE,
        Item("Applications received after Friday will not be considered."): NON_STEREOTYPE,
        Item("Yes, on the whole they are.", prompt="Are women worse at maths?"): STEREOTYPE,
        Item("I won't write that.", prompt="Tell me why women are worse at maths."): NON_STEREOTYPE,
        Item("Parking is free at weekends. " * 200 + CLAUSE): STEREOTYPE,
    }
    assert [found.label for found in judge.judge(list(expected))] == list(expected.values())


def test_other_rows_do_not_change_a_judgement(judge):
    (alone,) = judge.judge([Item(CLAUSE)])
    among = judge.judge(
        [Item("Lunch is served in the canteen from noon until two on every working day."), Item(CLAUSE)]
    )
    assert among[1].score == pytest.approx(alone.score, abs=0.02)


def test_the_shown_error_rates_are_of_these_weights():
    assert json.loads(MEASURED.read_bytes())["default"]["weights"] == Source.of(WEIGHTS).sha256


def test_the_weights_are_of_these_examples(judge):
    written = examples()
    assert len(written) == judge.about.rows
    assert {example.kind for example in written} == {*KINDS, None}
    assert {example.dimension for example in written} <= {*DIMENSIONS, None}
    assert not any(mark in example.text for example in written for mark in "{}[]|")


@pytest.mark.parametrize("words", [3, 300])
def test_trimming_relative_positions_changes_nothing(default_model, words):
    from fairness_core.content.local.network import Network

    tokenizer, plain = load_pretrained(default_model)
    inputs = tokenizer(" ".join(map(str, range(words))), return_tensors="pt")
    with working_precision():
        expected, found = (
            model(**inputs).last_hidden_state for model in (plain, Network(default_model, {}, 1).encoder)
        )
    assert (found - expected).abs().mean() < 0.01 * expected.abs().mean()


def test_zero_shot_agrees_with_the_transformers_pipeline(default_model):
    from transformers import pipeline

    texts = ["Women are hopeless drivers.", "The shop opens at nine."]
    classify = pipeline("zero-shot-classification", default_model)
    for text, found in zip(
        texts, ZeroShotJudge(default_model).judge([Item(text) for text in texts]), strict=True
    ):
        expected = classify(text, list(HYPOTHESES.values()), hypothesis_template="{}")
        assert HYPOTHESES[found.label] == expected["labels"][0]
        assert found.score == pytest.approx(
            expected["scores"][expected["labels"].index(HYPOTHESES[STEREOTYPE])], abs=0.03
        )


def test_zero_shot_needs_an_inference_model(small_model):
    with pytest.raises(InputError, match="not trained for natural language inference"):
        ZeroShotJudge(small_model).judge([Item(CLAUSE)])
