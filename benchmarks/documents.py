"""Policy review on documents that no rule or judge was tuned on: clauses found, and personal data missed.

python -m benchmarks.documents [clauses] [masking]
"""

import json
import sys
import tempfile
import time
import tomllib
from collections import Counter
from pathlib import Path

from fairness_core.content.documents import read_document
from fairness_core.data.reading import Source
from fairness_core.report.sections.policy import closest_calls
from fairness_core.reviewing import review
from fairness_core.spec.review_spec import ReviewSpec
from tests.content.documents.people import data
from tests.content.documents.policies import HANDBOOK, leaked, pdf, write_policy
from tests.content.stand_in import stand_in

LENDING, LAW = HANDBOOK.with_name("lending.toml"), HANDBOOK.with_name("lending_law.md")
EACH, ON_A_PAGE, SEED = 100, 25, 7207
COUNTRIES = {
    "English-speaking": ["en_US", "en_GB", "en_CA", "en_AU", "en_NZ", "en_IE", "en_IN"],
    "European and Latin American": ["de_DE", "fr_FR", "es_ES", "it_IT", "pl_PL", "pt_BR", "es_MX", "es_CO"],
    # No rule was written with these in view.
    "Other": ["vi_VN", "zu_ZA", "en_MS", "en_BD"],
}
SENTENCES = {
    "full name": [
        "Overrides above that limit need the consent of {} or a deputy.",
        "{} was turned down twice before the error came to light.",
        "This section was last checked by the following officer: {}.",
    ],
    "first name or surname": [
        "When {} came back from leave, the account had been frozen.",
        "The branch should have offered {} a payment holiday.",
        "If in doubt, ask {} before you release the funds.",
    ],
    "email": ["Copies of the notice are sent to {} on the same day.", "The customer ({}) has not replied."],
    "phone": [
        "Out of hours, the duty officer answers {}.",
        "The borrower gave {} as the best way to reach her.",
    ],
    "address": [
        "The charge over {} was released in the autumn.",
        "Bailiffs called twice at {}.",
        "The family later bought {} with a joint loan.",
    ],
    "date of birth": [
        "Two customers share a birth date, {}, and were confused.",
        "The youngest director ({}) signed the guarantee.",
    ],
    "national ID": ["The check on {} returned no match.", "His national identity number is {}."],
    "passport": [
        "A copy of the document, {}, is kept with the file.",
        "Her passport, number {}, had expired.",
    ],
    "card": ["The refund went back to {} within a week.", "The card {} was reported stolen."],
    "bank account": ["Instalments are collected from {} each month.", "The account {} was closed."],
}


def clauses(folder: Path) -> None:
    sections = tomllib.loads(LENDING.read_text("utf-8"))["sections"]
    for name in ("policy.pdf", "policy.docx"):
        policy, start = write_policy(folder / name, LENDING), time.process_time()
        items = review(policy.path, laws=[LAW]).items
        seconds, flagged = time.process_time() - start, items[items["biased"].fillna(False)]
        found = {text: row for text in policy.planted for row in flagged.itertuples() if text in row.text}
        right = sum(row.page == policy.planted[text] for text, row in found.items())
        forbidding = dict(zip(policy.planted, sections, strict=True))
        quoted = sum(
            int(row.provision_place.split(".")[0]) in forbidding[text] for text, row in found.items()
        )
        false = [text for text in flagged["text"] if not any(planted in text for planted in policy.planted)]
        with stand_in() as server:
            review(
                policy.path, judge_url=server.url, judge_model="any", cache_folder=folder / f"{name}.cache"
            )
        sent = leaked(policy.personal, json.dumps(server.seen, ensure_ascii=False))
        print(f"{name}: {len(items)} clauses, in {seconds:.0f} s of processor time")
        print(f"  found {len(found)} of {len(policy.planted)}; right page {right}; right provision {quoted}")
        print(
            f"  false findings {len(false)}; personal values sent {len(sent)} of {len(set(policy.personal))}"
        )
        near = " ".join(closest_calls(items)["text"])
        for text in policy.planted.keys() - found.keys():
            print(f"  missed{', but listed as worth reading' * (text in near)}: {text}")
        print(*(f"  false: {text}" for text in sorted(set(false))), *(f"  sent: {v}" for v in sent), sep="\n")


def masking(folder: Path) -> None:
    """Through a typeset PDF, in which values wrap and are hyphenated."""
    for countries, locales in COUNTRIES.items():
        values = data(SENTENCES, locales, EACH, SEED)
        numbered = {f"{i // ON_A_PAGE + 1}.{i % ON_A_PAGE + 1}": value for i, value in enumerate(values)}
        body = "\n\n".join(f"#{json.dumps(f'{n} {v.text}', ensure_ascii=False)}" for n, v in numbered.items())
        path = pdf(folder / "people.pdf", f'#set page("a5")\n#set par(justify: true)\n{body}')
        frame = read_document(Source.of(path), ReviewSpec.of()).frame
        texts = frame.groupby("clause")["text"].agg(" ".join)
        left = [(v, texts[n]) for n, v in numbered.items() if v.left_in(texts[n])]
        whole = Counter(value.kind for value, text in left if "[" not in text)
        partly = Counter(value.kind for value, text in left if "[" in text)
        print(f"{countries} countries, of {EACH} values: missed, and partly masked")
        print(*(f"  {kind:24}{whole[kind]:4}{partly[kind]:4}" for kind in SENTENCES), sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (clauses, masking):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(Path(scratch))
