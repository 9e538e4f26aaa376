"""A policy as material for a review. Nothing that leaves this module holds the personal data that was found."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from fairness_core.blocks import Notice
from fairness_core.content.documents.clauses import Clause, clauses_of
from fairness_core.content.documents.laws import check_laws
from fairness_core.content.documents.markdown import markdown_of
from fairness_core.content.documents.personal.masking import OTHER_SCRIPT, masked
from fairness_core.content.documents.personal.recogniser import DEFAULT_MODEL, people_in
from fairness_core.content.documents.reading import parse
from fairness_core.content.local.passages import is_english
from fairness_core.content.local.pretrained import require_extra
from fairness_core.content.material import Material
from fairness_core.data.reading import Source
from fairness_core.errors import InputError, counted
from fairness_core.spec.review_spec import ReviewSpec

_SAMPLED = 200
_MOST_FOREIGN = 0.25


def read_document(source: Source, spec: ReviewSpec, laws: Sequence[Source] = ()) -> Material:
    """Without the model that finds names this raises, and there is nothing to send."""
    parsed = parse(source)
    if not (unmasked := clauses_of(parsed.parts)):
        raise InputError(f"{source.name} has no sentences to review.", "Check that it is the right file.")
    if not spec.name_model:
        _require_english(source, unmasked)
    notices = [*parsed.notices, *check_laws(laws, spec)]
    parts, counts = masked(
        parsed.parts, partial(people_in, name=spec.name_model), spec.mask, not spec.name_model
    )
    if hidden := counts[OTHER_SCRIPT]:
        text = f"Not reviewed: {counted(hidden, 'passage')} in another alphabet, masked in case of names."
        notices.append(Notice("warning", text))
    frame = pd.DataFrame(clauses_of(parts)).astype({"page": "Int64", "last_page": "Int64"})
    details = {
        "pages": parsed.pages,
        "unread_pages": list(parsed.unread_pages),
        "tables": len({part.level for part in parts if part.kind == "row"}),
        "masked": dict(counts.most_common()),
        "name_model": spec.name_model or DEFAULT_MODEL,
        "markdown": markdown_of(parts, parsed.unread_pages),
    }
    return Material("document", frame, notices, details)


def _require_english(source: Source, clauses: Sequence[Clause]) -> None:
    require_extra()
    texts = [clause.text for clause in clauses if clause.form != "row"]
    sample = texts[:: len(texts) // _SAMPLED + 1]
    if sum(len(text) for text in sample if not is_english(text)) > _MOST_FOREIGN * sum(map(len, sample)):
        raise InputError(
            f"Much of {source.name} is not in English, so its names cannot be masked. Nothing was judged or sent.",
            "Choose a model that finds names in its language, and a language model as the judge.",
            "name_model",
        )
