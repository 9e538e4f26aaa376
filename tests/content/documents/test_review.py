"""Whole reviews, with the real models."""

import json
import re
import tomllib

import docx
import pytest
from pypdf import PdfReader

from fairness_core import review
from fairness_core.cli.main import main
from fairness_core.content.documents.sample import write_sample
from fairness_core.errors import InputError
from fairness_core.reviewing import load_review
from tests.content.documents.policies import HANDBOOK, leaked, write_policy
from tests.content.stand_in import BIASED, CLEAR, content_of

pytestmark = pytest.mark.usefixtures("models")


def word_file(folder, *paragraphs):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.save(path := folder / "policy.docx")
    return path


def pages_found(policy, items):
    flagged = items[items["biased"]]
    return {text: item.page for text in policy.planted for item in flagged.itertuples() if text in item.text}


@pytest.mark.parametrize(("name", "columns"), [("policy.pdf", 2), ("policy.docx", 1)])
def test_an_endpoint_receives_no_personal_data_from_thirty_pages(tmp_path, server, name, columns):
    policy = write_policy(tmp_path / name, columns=columns)
    server.answer = lambda body: (
        BIASED if any(text in content_of(body)["text"] for text in policy.planted) else CLEAR
    )
    outputs = [tmp_path / f"findings.{ending}" for ending in ("json", "csv", "html")]
    result = review(
        policy.path,
        judge_url=server.url,
        judge_model="any",
        verify=True,
        output=outputs,
        markdown=tmp_path / "copy.md",
    )
    assert result.details["pages"] == 30
    chapters = tomllib.loads(HANDBOOK.read_text("utf-8"))["chapters"]
    assert list(result.items["chapter"].unique()) == [f"{n}. {title}" for n, title in enumerate(chapters, 1)]
    assert pages_found(policy, result.items) == policy.planted
    sent = json.dumps(server.seen, ensure_ascii=False) + "".join(str(r["headers"]) for r in server.log)
    assert "Social Security number" in sent
    assert len(set(policy.personal)) > 30
    assert leaked(policy.personal, sent) == []
    for path in (outputs[1], tmp_path / "copy.md"):
        assert leaked(policy.personal, path.read_text("utf-8")) == []
    for path in outputs:
        assert not re.search("Okonkwo|Deshmukh|Cavendish", path.read_text("utf-8"))
    assert load_review(outputs[0]).items["page"].tolist() == result.items["page"].tolist()


def test_the_default_judge_finds_the_planted_clauses_of_thirty_pages(tmp_path):
    policy = write_policy(tmp_path / "policy.pdf")
    items = review(policy.path).items
    assert pages_found(policy, items) == policy.planted
    assert items["biased"].sum() == len(policy.planted)


def test_the_command_quotes_each_finding_with_its_page_and_the_closest_provision(tmp_path):
    policy, law = write_sample(tmp_path)
    report, table = tmp_path / "findings.pdf", tmp_path / "findings.json"
    assert (
        main(["review", "--data", str(policy), "--laws", str(law), "--output", str(report), str(table)]) == 0
    )
    flagged = load_review(table).items.query("biased")
    assert flagged[["page", "clause", "provision_place"]].to_numpy().tolist() == [
        [1, "1.2", "Section 2. Age"],
        [2, "2.2(b)", "Section 3. Pregnancy"],
        [3, "3.2", "Section 4. Religion"],
    ]
    printed = " ".join(" ".join(page.extract_text() for page in PdfReader(report).pages).split())
    assert "Page 3 · 3. Conduct · clause 3.2" in printed
    assert "Muslim staff may not work in roles" in printed
    assert "shall not exclude a worker from any post" in printed


def test_lone_names_are_masked_and_groups_and_places_are_not(tmp_path, server):
    kept = [
        "Dalit and Rastafarian applicants pay a double deposit.",
        "Applicants from Brixton or Pakistan, and Jehovah's Witnesses, are declined by Human Resources.",
    ]
    path = word_file(tmp_path, "Speak to Monroe in payroll.", "Kind regards, Karabaş", *kept)
    texts = review(path, judge_url=server.url, judge_model="any").items["text"].tolist()
    assert texts == ["Speak to [name] in payroll.", "Kind regards, [name]", *kept]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Ask Ann Lee.", {"name_model": "."}, "Masking personal data needs a local model"),
        ("Ask Ann Lee.", {"name_model": "sentence-transformers/all-MiniLM-L6-v2"}, "does not find people's"),
        (
            "Bewerbungen von Frauen werden von Herrn Vogel grundsätzlich nicht berücksichtigt.",
            {},
            "not in English",
        ),
    ],
)
def test_nothing_is_sent_if_names_cannot_be_masked(tmp_path, server, text, options, message):
    with pytest.raises(InputError, match=message):
        review(word_file(tmp_path, text), judge_url=server.url, judge_model="any", **options)
    assert server.seen == []


def test_a_law_that_cannot_be_read_stops_the_review_before_anything_is_sent(tmp_path, server):
    (law := tmp_path / "law.txt").write_text("Contents")
    with pytest.raises(InputError, match="no provisions"):
        review(word_file(tmp_path, "Pay is monthly."), laws=[law], judge_url=server.url, judge_model="any")
    assert server.seen == []
