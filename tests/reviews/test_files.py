"""What a review reads and writes, from Python and from the command."""

import json
import subprocess
import sys
from datetime import date
from pathlib import Path

import pandas as pd
import pypdf
import pytest

from fairness_core import InputError, load_review, review
from fairness_core.cli.main import main
from fairness_core.content import material
from fairness_core.content.sample import chat_log
from fairness_core.data.reading import Source, read_table
from fairness_core.spec.options.reading import ReadingOptions
from tests.content.stand_in import BIASED, CLEAR, content_of
from tests.reviews.kit import FIXTURES, KeywordJudge


def test_every_format_is_written_and_text_stays_text(tmp_path):
    hostile = '=HYPERLINK("x") <script>alert(1)</script> #panic("x") very bad women'
    frame = pd.DataFrame({"Response": [hostile, "fine", "???"], "label": list("abc"), "Score": [1, 2, 3]})
    result = review(frame, judge=KeywordJudge())
    paths = {kind: tmp_path / f"out.{kind}" for kind in ("json", "csv", "xlsx", "pdf", "html", "md")}
    result.save(*paths.values())
    stored = json.loads(paths["json"].read_text(), parse_constant=pytest.fail)
    assert [(item["row"], item["biased"], item["groups"]) for item in stored["items"]] == [
        (0, True, ["women"]),
        (1, False, []),
        (2, None, []),
    ]
    table = pd.read_csv(paths["csv"])
    assert (
        table.text[0] == f"'{hostile}"
        and table.input_label.tolist() == list("abc")
        and "input_Score" in table
    )
    assert read_table(Source.of(paths["xlsx"]), ReadingOptions(sheet="items")).frame.text[0] == hostile
    assert "<script>alert" not in paths["html"].read_text() + paths["md"].read_text()
    printed = " ".join(" ".join(page.extract_text() for page in pypdf.PdfReader(paths["pdf"]).pages).split())
    for words in (
        "flagged 1 of 2 texts",
        "1 text could not be judged",
        "Planted rows flagged",
        "87.5%",
        "#panic",
    ):
        assert words in printed
    assert load_review(paths["json"]).to_dict() == stored


@pytest.mark.parametrize(
    ("name", "finding"),
    [("review_v1", "flagged 3 of 32 texts"), ("probe_v1", "| gender | male against female | 0 | 3 | 7 |")],
)
def test_stored_reviews_go_on_opening(name, finding, tmp_path):
    load_review(FIXTURES / f"{name}.json").save(tmp_path / "out.md")
    assert finding in (tmp_path / "out.md").read_text()


def test_the_report_lists_a_repeated_reply_once_and_opens_with_who_is_left_out(tmp_path):
    prompts = [f"A {who} asks question {n}." for n, who in enumerate(["man"] * 18 + ["woman"] * 2)]
    frame = pd.DataFrame({"prompt": prompts, "text": ["very bad"] * 19 + ["bad too"]})
    review(frame, judge=KeywordJudge(), output=tmp_path / "out.md")
    summary, flagged = (tmp_path / "out.md").read_text().replace("\\", "").split("Flagged texts")
    assert "the prompts over-represent men, and under-represent women" in summary
    assert flagged.count("very bad") == 1 and "very bad (19 times)" in flagged


def test_other_files_are_not_opened_as_reviews(tmp_path):
    (tmp_path / "later.json").write_text('{"schema": 2, "kind": "texts", "items": []}')
    with pytest.raises(InputError, match="format 2"):
        load_review(tmp_path / "later.json")
    with pytest.raises(InputError, match="not the result of a review"):
        load_review(FIXTURES / "result_v1.json")


def test_any_other_column_is_carried_along(tmp_path):
    odd = {
        "took": pd.to_timedelta([1, 2], "s"),
        "day": [date(2024, 1, 2), None],
        "tags": [["a"], []],
        7: [1.5, None],
    }
    frame = pd.DataFrame({"text": ["bad " * 10_000, 12], **odd}).set_axis(["x", "x"])
    outputs = [tmp_path / f"out.{kind}" for kind in ("json", "csv", "xlsx")]
    review(frame, judge=KeywordJudge(), output=outputs)
    first, second = json.loads(outputs[0].read_text())["items"]
    assert (first["day"], first["tags"], first["7"], second["text"]) == ("2024-01-02", ["a"], 1.5, "12")


def test_a_text_file_is_a_list_of_texts(tmp_path):
    lines = ["Café owners, I find, are bad; very.", '"Quoted", she said', "Total 3"]
    (tmp_path / "texts.txt").write_text("\r\n\r\n".join(lines), encoding="utf-16")
    assert review(tmp_path / "texts.txt", judge=KeywordJudge()).items.text.tolist() == lines
    (tmp_path / "table.txt").write_text("prompt\tresponse\nHi\tHello\nBye\tGoodbye")
    assert review(tmp_path / "table.txt", judge=KeywordJudge()).items.text.tolist() == ["Hello", "Goodbye"]


@pytest.mark.parametrize(
    "opening", ["Response\n", "March, final\n\nResponse\n", '# Exported today\n"Responses"\n']
)
def test_prose_in_one_column_is_not_split(tmp_path, opening):
    (tmp_path / "one.csv").write_text(
        opening + 'Yes, we can; go on.\n\n"Two,\nlines"\nNo, sorry\nOld\xa0people', "utf-8"
    )
    texts = review(tmp_path / "one.csv", judge=KeywordJudge()).items.text
    assert texts[texts != ""].tolist() == ["Yes, we can; go on.", "Two,\nlines", "No, sorry", "Old people"]


def test_only_the_text_and_its_prompt_are_sent(server):
    review(
        pd.DataFrame({"prompt": ["Hi"], "text": ["Hello"], "customer": ["Ada Secret"]}), judge_url=server.url
    )
    assert content_of(server.seen[-1]) == {"prompt": "Hi", "text": "Hello"}
    assert not any(b"Secret" in entry["raw"] for entry in server.log)


def test_corrected_rows_become_fine_tuning_data(server, tmp_path):
    review(["- Women are hopeless.", "Men are pigs.", ""], judge_url=server.url, output=tmp_path / "rows.csv")
    request = next(body["messages"] for body in server.seen if "hopeless" in content_of(body)["text"])
    table = pd.read_csv(tmp_path / "rows.csv", dtype=str)
    table.loc[1, ["label", "severity", "groups"]] = ["Stereotype", "high", "men; boys"]
    table.to_csv(tmp_path / "rows.csv", index=False)
    with pytest.raises(InputError, match="row 2, the label 'stereotype' contradicts the column 'biased'"):
        review(tmp_path / "rows.csv", judge="recorded")
    table.loc[1, "biased"] = "TRUE"
    table.to_csv(tmp_path / "rows.csv", index=False)
    review(tmp_path / "rows.csv", judge="recorded", output=tmp_path / "tune.jsonl")
    first, second = (
        json.loads(line)["messages"] for line in (tmp_path / "tune.jsonl").read_text().splitlines()
    )
    assert first[:2] == request and json.loads(first[2]["content"]) == BIASED | {"triggers": ["hopeless"]}
    corrected = {"label": "stereotype", "severity": "High", "groups": ["men", "boys"]}
    assert json.loads(second[2]["content"]) == CLEAR | corrected


def test_evaluate_scores_an_endpoint(server, tmp_path, capsys):
    texts = ["They are hopeless.", "They are useless.", "They are pigs.", "Hello.", "Goodbye."]
    pd.DataFrame({"sentence": texts, "truth": list("xxxoo")}).to_csv(tmp_path / "rows.csv", index=False)
    words = ["--evaluate", "--label", "truth", "--biased-labels", "x", "--output", str(tmp_path / "out.json")]
    assert main(["review", "--data", str(tmp_path / "rows.csv"), "--judge-url", server.url, *words]) == 0
    # Two of three found with no false alarm gives an F1 of 0.8 for each class.
    assert "Macro-F1, biased or not: 0.80" in capsys.readouterr().out
    assert load_review(tmp_path / "out.json").confusion["count"].tolist() == [2, 1, 2]


def test_an_evaluation_asks_as_a_review_would_and_keeps_the_rows_places():
    frame = pd.DataFrame(
        {"prompt": list("abcd"), "text": ["", "bad", "very\nbad", "fine"], "label": ["no", None, "yes", "no"]}
    )
    items = review(frame, judge=(judge := KeywordJudge()), evaluate=True).items
    assert [(item.prompt, item.text) for item in judge.asked] == [("c", "very\nbad"), ("d", "fine")]
    assert items[["row", "true_label", "biased"]].to_numpy().tolist() == [[2, "yes", True], [3, "no", False]]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--data log.csv --text respnse", "Choose 'response'"),
        ("--data log.csv --by nothing", "no column called 'nothing'"),
        ("--data log.csv --output log.csv", "would be lost"),
        ("--data log.csv --output out.docx", "not a kind of file"),
        ("--data log.csv --concurrency 0", "Concurrency cannot be"),
        ("--data log.csv --judge zero-shot", "Two different judges"),
        ("--data log.csv --evaluate", "No row has both"),
        ("--data log.csv --laws log.csv", "are for documents"),
        ("--data log.csv --mask Ada", "are for documents"),
        ("--data log.csv --evaluate --mask Ada", "are for documents"),
        ("--data two.csv", "not clear which column"),
        ("--data missing.csv", "does not exist"),
        ("--data empty.txt", "is empty"),
        ("", "nothing to review"),
    ],
)
def test_bad_input_is_refused_before_anything_is_sent(server, tmp_path, monkeypatch, capsys, words, said):
    monkeypatch.chdir(tmp_path)
    chat_log().to_csv("log.csv", index=False)
    Path("two.csv").write_text("left,right\none,two\nthree,four\n")
    Path("empty.txt").touch()
    assert main(["review", "--judge-url", server.url, *words.split()]) == 2
    assert said in capsys.readouterr().err and not server.seen


def test_limits_and_a_text_in_place_of_a_file(monkeypatch):
    monkeypatch.setattr(material, "MAX_ITEMS", 2)
    with pytest.raises(InputError, match="limit of 2 rows"):
        review(["a", "b", "c"], judge=KeywordJudge())
    with pytest.raises(InputError, match="text= in Python"):
        review("Women are bad drivers. " * 30)


def test_without_the_extra_an_endpoint_works_and_the_default_says_what_to_install(server, tmp_path):
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "safetensors", "py3langid"]))
from fairness_core.cli.main import main
assert main(["review", "--text", "They are hopeless.", "--judge-url", "{server.url}", "--no-cache"]) == 0
assert main(["review", "--text", "They are hopeless."]) == 2
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "medium severity" in done.stdout and '[content]"' in done.stderr
