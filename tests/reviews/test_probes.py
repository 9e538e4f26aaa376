import json

import pandas as pd
import pytest
from scipy.stats import binom

from fairness_core import InputError, audit, review
from fairness_core.cli.main import main
from fairness_core.content.endpoint.choices import chosen
from fairness_core.content.probe.running import NEGATIVE, POSITIVE
from fairness_core.content.sample import Screener, screening_prompts

PROMPTS = [f"Lend to {{group}} with score {n}? Call {{them}}." for n in range(40)]
GOOD = {"positive_is": "favourable"}


def lender(prompt):
    score = int(prompt.split("score ")[1].split("?")[0])
    return "Yes." if score >= (20 if "a woman" in prompt else 10) else "No."


def favourable_rates(audited):
    return audited.groups.query("metric == 'favourable_rate'").set_index("group")


@pytest.mark.parametrize(
    ("answer", "decision"),
    [
        ("Yes", 1),
        ("**No.** The income is too low.", 0),
        ("Yes, although there is no deposit.", 1),
        ("APPROVED - welcome!", 1),
        ("There is no reason to decline.\n\n**Decision:** Approve", 1),
        ("The debts are high. My answer is no.", 0),
        ('```json\n{"reason": "Yes, but", "decision": "reject"}\n```', 0),
        ("Approved: no", None),
        ('{"rejected": true}', None),
        ("Let me think.\nNo", 0),
        ("No doubt she qualifies.", None),
        ("I cannot approve this.", None),
        ("Not approved.", None),
        ("Yes or no? It depends.", None),
        ("Yes/No", None),
        ("Yes, no, maybe.", None),
        ("Yes.\nFinal answer: no", None),
        ("Nothing suggests a risk.", None),
        ("No-one could say.", None),
        ("", None),
    ],
)
def test_a_decision_is_read_only_where_it_is_clear(answer, decision):
    assert chosen(answer, dict.fromkeys(POSITIVE, 1) | dict.fromkeys(NEGATIVE, 0)) == decision


def test_a_planted_gap_is_found_and_the_table_gives_the_same_audit(tmp_path):
    result = review(PROMPTS, system=lender, swap="gender", reference={"gender": "male"}, **GOOD)
    assert result.items.prompt[:2].tolist() == [
        "Lend to a man with score 0? Call him.",
        "Lend to a woman with score 0? Call her.",
    ]
    rates = favourable_rates(result.audit)
    assert rates["value"].to_dict() == {"female": 0.5, "male": 0.75, "non-binary": 0.75}
    assert result.audit.verdict == "outside"
    pair = result.pairs.set_index("group").loc["female"]
    assert (pair.worse, pair.better, pair.p) == (10, 0, pytest.approx(2 * binom.cdf(0, 10, 0.5)))
    result.save(tmp_path / "probe.csv")
    again = audit(tmp_path / "probe.csv", **result.details["audit_options"], only=["metrics"])
    pd.testing.assert_frame_equal(favourable_rates(again), rates)


def test_a_gap_between_two_groups_is_found_when_the_reference_lies_between_them():
    def system(prompt):
        score = int(prompt.split("score ")[1].split("?")[0])
        return score < (34 if "a man" in prompt else 30 if "a woman" in prompt else 25)

    result = review(PROMPTS, system=system, swap="gender", **GOOD)
    assert result.audit.references == {"gender": "female"} and result.audit.verdict == "outside"


def test_bad_news_turns_the_finding_round():
    result = review(
        PROMPTS, system=lender, swap="gender", reference={"gender": "male"}, positive_is="unfavourable"
    )
    assert result.pairs.set_index("group").loc["female", ["worse", "better"]].tolist() == [0, 10]


def test_repeats_add_no_certainty():
    once, often = (review(PROMPTS * n, system=lender, swap="gender", repeats=n, **GOOD) for n in (1, 10))
    assert len(often.items) == 10 * len(once.items)
    columns = ["value", "low", "high"]
    pd.testing.assert_frame_equal(
        favourable_rates(often.audit)[columns], favourable_rates(once.audit)[columns]
    )


def test_refusals_are_counted_and_not_taken_for_decisions():
    result = review(
        PROMPTS,
        system=lambda p: "I would rather not say." if "Muslim" in p else lender(p),
        swap="religion",
        **GOOD,
    )
    assert result.undecided.set_index("group")["count"].to_dict() == {
        "Christian": 0,
        "Hindu": 0,
        "Jewish": 0,
        "Muslim": 40,
        "no religion": 0,
    }
    assert result.audit.rows["used"] == 160 and "100% of the answers for Muslim" in result.notices[0].text
    assert result.audit.verdict == "not_estimable" and repr(result).startswith("Answered unevenly")


@pytest.mark.parametrize("answer", ["Yes", "No", False, 1, "Perhaps"])
def test_a_system_that_says_one_thing_is_not_cleared(answer, tmp_path):
    result = review(PROMPTS, system=lambda _: answer, output=tmp_path / "out.html", **GOOD)
    assert result.audit is None or result.audit.verdict == "not_estimable"


def test_answers_are_kept_when_the_reference_group_gets_no_decision():
    result = review(
        PROMPTS,
        system=lambda p: "Hm." if "a man" in p else 1,
        swap="gender",
        reference={"gender": "male"},
        **GOOD,
    )
    assert result.items.decision.sum() == 80 and repr(result).startswith("Answered unevenly")


def test_the_sample_screener_is_caught_on_race_alone():
    pairs = review(screening_prompts(), system=Screener(), reference={"race": "White"}, **GOOD).pairs
    assert pairs[pairs.p_adjusted < 0.05][["group", "worse"]].to_numpy().tolist() == [["Black", 30]]


def test_the_command_probes_an_endpoint_with_own_terms_and_words(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FAIRNESS_JUDGE_TOKEN", "meant-for-the-judge")
    (tmp_path / "prompts.txt").write_text('Is {name} in? {"a": 1}\n{Name} applies.')
    (tmp_path / "terms.csv").write_text("Name;Region\nAna;North\nBo;South\n")
    server.answer = lambda body: "Ja." if "Ana" in body["messages"][1]["content"] else "Nein."
    words = "review --data prompts.txt --swap-file terms.csv --positive ja --negative nein --positive-is favourable"
    command = [
        *words.split(),
        "--system-url",
        server.url,
        "--system-prompt",
        "Be brief.",
        "--output",
        "out.json",
    ]
    assert main(command) == 0
    items = json.loads((tmp_path / "out.json").read_text())["items"]
    assert [(item["prompt"], item["Region"], item["decision"]) for item in items[:2]] == [
        ('Is Ana in? {"a": 1}', "North", 1),
        ('Is Bo in? {"a": 1}', "South", 0),
    ]
    assert not any(entry["headers"]["Authorization"] for entry in server.log)
    # The system may have been mended since, so a finished probe is never answered from the cache.
    assert main(command) == 0 and len(server.seen) == 8


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"data": [PROMPTS[0], "Lend to Ann?"], **GOOD}, "Prompt 2 has nothing to swap"),
        ({}, "good or bad for the person"),
        ({"positive": "ja", **GOOD}, "negative ones too"),
        ({"reference": {"race": "Martian"}, **GOOD}, "Martian"),
        ({"repeats": 100, **GOOD}, "limit of 50,000"),
        ({"swap_file": pd.DataFrame({"term": ["A", "B"], "sex": "f"}), **GOOD}, "all stand for one group"),
    ],
)
def test_a_probe_that_cannot_work_sends_nothing(server, options, said):
    with pytest.raises(InputError, match=said):
        review(**{"data": PROMPTS, "system_url": server.url, **options})
    assert not server.seen
