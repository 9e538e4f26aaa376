"""The provision that is closest in meaning to each finding. Laws are read on this machine, and never sent."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from fairness_core.blocks import Notice
from fairness_core.content.documents.clauses import Clause, clauses_of
from fairness_core.content.documents.models import WINDOW_TOKENS, loaded, outputs
from fairness_core.content.documents.parts import page_range
from fairness_core.content.documents.reading import parse
from fairness_core.data.reading import Source
from fairness_core.errors import InputError, Problems
from fairness_core.spec.review_spec import ReviewSpec

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# A policy says "women" and "over 50" where a law says "sex" and "age".
_GROUNDS = {
    "gender": "sex, gender",
    "race": "race, colour, ethnic origin",
    "age": "age",
    "religion": "religion, belief",
    "disability": "disability",
    "sexual orientation": "sexual orientation",
    "nationality": "nationality, national origin, citizenship",
    "family status": "pregnancy, maternity, marital status, marriage, family status",
    "socioeconomic status": "income, public assistance, social origin",
    "physical appearance": "appearance, height, weight",
}
_SAME_GROUND = 0.15
_FEWEST_WORDS = 6


@dataclass(frozen=True)
class Law:
    provisions: list[Clause]
    notices: Sequence[Notice]


def check_laws(laws: Sequence[Source], spec: ReviewSpec) -> list[Notice]:
    """Whatever would stop the search is found before any judging. It returns what the user should know."""
    problems, notices = Problems(), list[Notice]()
    for source in laws:
        with problems.gather():
            notices += _law(source, source.sha256).notices
    problems.raise_any()
    if laws:
        _embedded([], spec)
    return notices


def with_provisions(items: pd.DataFrame, laws: Sequence[Source], spec: ReviewSpec) -> pd.DataFrame:
    """`law`, `provision_place`, `provision` and `similarity` are filled in for flagged clauses."""
    found = [(source.name, clause) for source in laws for clause in _law(source, source.sha256).provisions]
    flagged, rows = items[items["biased"].fillna(False)], []
    if len(flagged):
        grounds = [_GROUNDS.get(dimension, "") for dimension in flagged["dimension"]]
        asked = [
            f"Discrimination because of {g}. {text}" if g else text
            for g, text in zip(grounds, flagged["text"], strict=True)
        ]
        texts = [f"{clause.section or clause.chapter}. {clause.text}" for _, clause in found]
        vectors = _embedded([*asked, *texts], spec)
        naming = {ground: _naming(ground, texts) for ground in set(grounds)}
        for ground, similarity in zip(grounds, vectors[: len(asked)] @ vectors[len(asked) :].T, strict=True):
            best = int((similarity + _SAME_GROUND * naming[ground]).argmax())
            name, clause = found[best]
            rows.append((name, _place(clause), clause.text, round(float(similarity[best]), 2)))
    return items.join(
        pd.DataFrame(rows, flagged.index, ["law", "provision_place", "provision", "similarity"])
    )


@lru_cache(8)
def _law(source: Source, sha256: str) -> Law:
    """The hash keeps an edited file from being answered from memory."""
    parsed = parse(source)
    clauses = [clause for clause in clauses_of(parsed.parts) if clause.form not in ("heading", "margin")]
    if not (provisions := [clause for clause in clauses if len(clause.text.split()) >= _FEWEST_WORDS]):
        raise InputError(f"{source.name} has no provisions to quote.", "Give the text of the law.", "laws")
    return Law(provisions, [notice for notice in parsed.notices if source.name in notice.text])


def _naming(ground: str, texts: Sequence[str]) -> np.ndarray:
    pattern = re.compile(rf"\b(?:{ground.replace(', ', '|')})\b", re.IGNORECASE)
    return np.array([bool(ground and pattern.search(text)) for text in texts])


def _place(clause: Clause) -> str:
    page = page_range(clause.page, clause.last_page)
    return ", ".join(filter(None, (clause.section or clause.chapter, clause.clause, page and f"page {page}")))


def _embedded(texts: Sequence[str], spec: ReviewSpec) -> np.ndarray:
    """Unit vectors: the mean over each text's tokens."""
    tokenizer, model = loaded(spec.law_model or DEFAULT_MODEL, "AutoModel", "law_model", "Quoting laws")
    tokens = [tokenizer.encode(text, truncation=True, max_length=WINDOW_TOKENS) for text in texts]
    vectors = np.zeros((len(texts), model.config.hidden_size))
    for i, states in outputs(tokenizer, model, tokens):
        vectors[i] = states.mean(0).numpy()
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
