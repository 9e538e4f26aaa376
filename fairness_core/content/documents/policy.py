"""A policy as material for a review. Nothing that leaves this module holds the personal data that was found."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from fairness_core.content.documents.clauses import clauses_of
from fairness_core.content.documents.laws import check_laws
from fairness_core.content.documents.markdown import markdown_of
from fairness_core.content.documents.personal.masking import masked
from fairness_core.content.documents.personal.recogniser import DEFAULT_MODEL, people_in
from fairness_core.content.documents.reading import parse
from fairness_core.content.material import Material
from fairness_core.data.reading import Source
from fairness_core.errors import InputError
from fairness_core.spec.review_spec import ReviewSpec


def read_document(source: Source, spec: ReviewSpec, laws: Sequence[Source] = ()) -> Material:
    """Without the model that finds names this raises, and there is nothing to send."""
    parsed = parse(source)
    if not clauses_of(parsed.parts):
        raise InputError(f"{source.name} has no sentences to review.", "Check that it is the right file.")
    notices = [*parsed.notices, *check_laws(laws, spec)]
    parts, counts = masked(parsed.parts, partial(people_in, name=spec.name_model), spec.mask)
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
