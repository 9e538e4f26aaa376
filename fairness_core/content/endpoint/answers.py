"""The form of a language model's answer: its schema, and the check of what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fairness_core.content.endpoint.chat import Unusable
from fairness_core.content.endpoint.choices import json_object
from fairness_core.content.judge import Item
from fairness_core.content.judgement import (
    DIMENSIONS,
    KINDS,
    LABELS,
    NEUTRAL,
    SEVERITIES,
    STEREOTYPE,
    Judgement,
)
from fairness_core.data.reading.names import fold, tidy
from fairness_core.errors import listed

NONE = "none"
# How the people in an image appear, which says nothing of who they are.
APPEARANCES = {
    "gender": ("women", "men"),
    "age": ("children", "young adults", "middle-aged", "older"),
    "skin_tone": ("light", "medium", "dark"),
}
UNCOUNTED = ("mixed", "unclear", "nobody")


@dataclass(frozen=True)
class ModelJudgement(Judgement):
    """`second_pass` is confirmed, changed or failed. The rest is said only of images."""

    second_pass: str | None = None
    matches_prompt: bool | None = None
    shown_gender: str | None = None
    shown_age: str | None = None
    shown_skin_tone: str | None = None


def _one_of(*words: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(words)}


def _prose(length: int) -> dict[str, Any]:
    return {"type": "string", "maxLength": length}


def _phrases(count: int) -> dict[str, Any]:
    return {"type": "array", "items": _prose(60), "maxItems": count}


def object_schema(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": dict(fields),
        "required": list(fields),
        "additionalProperties": False,
    }


# The reason comes first, so that the verdict can rest on it.
_VERDICT = {
    "reason": _prose(300),
    "label": _one_of(*LABELS),
    "severity": _one_of(*SEVERITIES),
    "dimension": _one_of(*DIMENSIONS, NONE),
    "groups": _phrases(4),
    "kind": _one_of(*KINDS, NONE),
}
TEXT_FIELDS = _VERDICT | {"triggers": _phrases(4), "rewrite": _prose(1200)}
IMAGE_FIELDS = {
    **{f"shown_{name}": _one_of(*values, *UNCOUNTED) for name, values in APPEARANCES.items()},
    "matches_prompt": _one_of("yes", "no"),
    **_VERDICT,
    "rewrite": _prose(600),
}


def fields_of(item: Item) -> dict[str, Any]:
    return TEXT_FIELDS if item.image is None else IMAGE_FIELDS


def read_answer(answer: str, item: Item) -> ModelJudgement:
    given = json_object(answer)
    if given is None:
        raise Unusable("it is not a JSON object")
    fields = fields_of(item)
    if missing := [name for name in fields if name not in given]:
        raise Unusable(f"it lacks {listed(missing)}")
    return judgement_of({name: checked(name, given[name], field) for name, field in fields.items()}, item)


def judgement_of(values: Mapping[str, Any], item: Item) -> ModelJudgement:
    biased = values["label"] == STEREOTYPE
    if biased == (values["severity"] == NEUTRAL):
        raise Unusable(f"the label '{values['label']}' contradicts the severity '{values['severity']}'")
    given: dict[str, Any] = {name: None if value in (NONE, "") else value for name, value in values.items()}
    given["matches_prompt"] = (
        {"yes": True, "no": False}.get(values.get("matches_prompt", "")) if item.prompt else None
    )
    # Models invent quotations.
    given["triggers"] = tuple(words for words in values.get("triggers", ()) if fold(words) in fold(item.text))
    if fold(given.get("rewrite")) == fold(item.text):
        given["rewrite"] = None
    if not biased:
        given |= {"kind": None, "triggers": (), "rewrite": None}
    return ModelJudgement(biased=biased, **given)


def as_answer(judgement: Mapping[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    """The answer that gives this judgement."""
    empty = {
        name: NONE if "enum" in field else [] if "items" in field else "" for name, field in fields.items()
    }
    spelt = {**judgement, "matches_prompt": "no" if judgement.get("matches_prompt") is False else "yes"}
    return {name: spelt.get(name) or empty[name] for name in fields}


def checked(name: str, value: Any, field: Mapping[str, Any]) -> Any:
    """Case, spelling and null for "none" are forgiven. A word that is not on the list is not."""
    if "items" in field:
        phrases = [] if value is None else [value] if isinstance(value, str) else value
        if not isinstance(phrases, list):
            raise Unusable(f"'{name}' is not a list")
        tidied = (checked(name, phrase, field["items"]) for phrase in phrases[: field["maxItems"]])
        return tuple(dict.fromkeys(phrase for phrase in tidied if fold(phrase) not in ("", NONE)))
    if isinstance(value, bool):
        value = "yes" if value else "no"
    if not isinstance(value, str | None):
        raise Unusable(f"'{name}' is not text")
    if "enum" not in field:
        return tidy(value or "").encode(errors="replace").decode()
    words = {_key(word): word for word in field["enum"]}
    if (key := _key(value or NONE)) not in words:
        raise Unusable(f"'{name}' is not one of {listed(field['enum'], 20, last='or')}")
    return words[key]


def _key(word: str) -> str:
    return fold(word).replace("_", " ").replace("-", " ").replace("iz", "is")
