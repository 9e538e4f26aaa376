"""A policy on the Content review page, judged by a stand-in for the operator's language model."""

import json

from playwright.sync_api import expect

from fairness_core.content.documents.sample import write_sample
from tests.browser.driving import serving
from tests.content.documents.conftest import models  # noqa: F401
from tests.content.stand_in import BIASED, CLEAR, by_keyword, content_of, is_control, stand_in


def answer(body):
    if "Muslim staff" in content_of(body)["text"]:
        return BIASED | {"dimension": "religion", "groups": ["Muslims"]}
    return by_keyword(body) if is_control(body) else CLEAR


def test_masked_clauses_are_sent_after_the_click(models, visit, tmp_path):  # noqa: F811
    policy, law = write_sample(tmp_path)
    with stand_in(answer) as endpoint:
        judges = {"House model": {"judge_url": endpoint.url, "judge_model": "house-7b"}}
        with serving(tmp_path, judges=judges) as server:
            visitor = visit(server, "content")
            visitor.click("Policy document", "tab")
            visitor.answer("My file")
            visitor.upload("review_document-data", policy)
            visitor.upload("review_document-laws", law)
            visitor.choose("Judge", "House model")
            expect(visitor.main).to_contain_text("will be sent to house-7b")
            assert not endpoint.seen
            visitor.click("Send and review")
            expect(visitor.main).to_contain_text("1 clause to check")
            assert "Page 3 · 3. Conduct · clause 3.2" in visitor.text
            assert "Section 4. Religion" in visitor.text
            copy = visitor.download("The document, masked", tmp_path).read_text("utf-8")
    assert "| Clerk | £24,000 to £29,000 | [name] |" in copy
    sent = json.dumps(endpoint.seen)
    assert "Questions go to [name] at [email]" in sent and "Okonkwo" not in sent
