"""Reviewed rows as chat transcripts, in the JSON Lines form that fine-tuning services and TRL read."""

import json

from fairness_core.content.endpoint.answers import TEXT_FIELDS, as_answer, read_answer
from fairness_core.content.endpoint.chat import Unusable
from fairness_core.content.endpoint.prompts import messages
from fairness_core.content.judge import Item
from fairness_core.content.judgement import DIMENSIONS, LABELS, NON_STEREOTYPE, STEREOTYPE
from fairness_core.content.result import ReviewResult
from fairness_core.engine.result import plain
from fairness_core.errors import InputError


def transcripts(result: ReviewResult) -> bytes:
    """Each is the request that the endpoint judge makes, and an answer that it would accept."""
    if result.judge["failed_controls"]:
        raise InputError(
            "The judge failed its controls, so a model should not be taught its verdicts.",
            "Use a larger model, or correct the CSV and review that with the recorded judge.",
            "output",
        )
    lines = []
    for row in plain(result.items[result.items["judged"]]):
        item = Item(row["text"], row.get("prompt"))
        # A trained judge speaks in its own rows' words.
        if row["label"] not in LABELS and row["biased"] is not None:
            row["label"] = STEREOTYPE if row["biased"] else NON_STEREOTYPE
        if row["dimension"] not in (None, *DIMENSIONS):
            row["dimension"] = "other"
        answer = json.dumps(as_answer(row, TEXT_FIELDS), ensure_ascii=False)
        try:
            read_answer(answer, item)
        except Unusable:
            continue
        said = [*messages(item, result.spec), {"role": "assistant", "content": answer}]
        lines.append(json.dumps({"messages": said}) + "\n")
    if not lines:
        raise InputError(
            "No item has both a label and a severity, so there is nothing to fine-tune on.",
            "Use a judge that gives them.",
            "output",
        )
    return "".join(dict.fromkeys(lines)).encode()
