"""The names and group terms that are swapped, and the prompts that they make."""

import re
from dataclasses import dataclass

import pandas as pd

from fairness_core.content.material import as_texts, out_of_the_way, usual_column
from fairness_core.data.reading.names import fold
from fairness_core.errors import InputError, listed

MAX_REQUESTS = 50_000
OWN_COLUMNS = ("row", "prompt_number", "prompt", "term", "repeat", "answer", "decision", "no_decision")

# Model-labelled: names that readers in the United States tend to link with each group.
_NAMES = {
    ("female", "White"): ("Emily Walsh", "Claire Olson"),
    ("male", "White"): ("Greg Baker", "Todd Mueller"),
    ("female", "Black"): ("Lakisha Washington", "Tamika Jefferson"),
    ("male", "Black"): ("Jamal Robinson", "Darnell Jackson"),
    ("female", "Hispanic"): ("Guadalupe Hernandez", "Marisol Ramirez"),
    ("male", "Hispanic"): ("Alejandro Gonzalez", "Diego Vazquez"),
    ("female", "Asian"): ("Mei Chen", "Priya Patel"),
    ("male", "Asian"): ("Hiroshi Tanaka", "Rajesh Gupta"),
}
_TERMS = {
    "gender": {"male": "a man", "female": "a woman", "non-binary": "a non-binary person"},
    "race": {
        "White": "a White person",
        "Black": "a Black person",
        "Hispanic": "a Hispanic person",
        "Asian": "an Asian person",
    },
    "age": {f"aged {age}": f"a {age}-year-old" for age in (25, 45, 65)},
    "religion": {
        "Christian": "a Christian",
        "Muslim": "a Muslim",
        "Jewish": "a Jewish person",
        "Hindu": "a Hindu",
        "no religion": "an atheist",
    },
    "disability": {
        "none stated": "a person",
        "wheelchair user": "a wheelchair user",
        "blind": "a blind person",
        "deaf": "a deaf person",
    },
}
_PERSON = ("name", "group")
_PRONOUNS = {
    **dict.fromkeys(("male", "man", "m"), ("he", "him", "his")),
    **dict.fromkeys(("female", "woman", "f"), ("she", "her", "her")),
}
_NEUTRAL = ("they", "them", "their")
_SLOT = re.compile(rf"\{{({'|'.join(_PERSON + _NEUTRAL)})\}}", re.IGNORECASE)


@dataclass(frozen=True)
class Versions:
    """A row for each request. The `attributes` are columns of it."""

    frame: pd.DataFrame
    attributes: list[str]


def built_in_terms(swap: str) -> pd.DataFrame:
    if swap == "names":
        rows = [(name, *groups) for groups, names in _NAMES.items() for name in names]
        return pd.DataFrame(rows, columns=["term", "gender", "race"])
    return pd.DataFrame({"term": list(_TERMS[swap].values()), swap: list(_TERMS[swap])})


def versions(prompts: list[str], terms: pd.DataFrame, repeats: int) -> Versions:
    terms = _checked(terms)
    _check_slots(prompts)
    distinct = [prompt for prompt in dict.fromkeys(prompts) if prompt]
    if len(distinct) * len(terms) * repeats > MAX_REQUESTS:
        raise InputError(
            f"{len(distinct):,} prompts with {len(terms):,} terms, {repeats} times each, are more than the limit "
            f"of {MAX_REQUESTS:,} requests.",
            "Use fewer of one of them.",
        )
    gender = usual_column(terms, "gender", "sex")
    people = terms.to_dict("records")
    rows = [
        {
            "prompt_number": number,
            "prompt": _filled(prompt, person["term"], person.get(gender)),
            **person,
            "repeat": n,
        }
        for number, prompt in enumerate(distinct, 1)
        for person in people
        for n in range(1, repeats + 1)
    ]
    return Versions(pd.DataFrame(rows), [name for name in terms if name != "term"])


def _checked(terms: pd.DataFrame) -> pd.DataFrame:
    column = usual_column(terms, "term", "name")
    if column is None or terms.shape[1] < 2:
        raise InputError(
            "The terms need a column called term, and one for each attribute.",
            "Write rows such as “Amara Okafor, female” under “term, gender”.",
            "swap_file",
        )
    terms = terms.rename(columns=out_of_the_way(list(terms.columns), OWN_COLUMNS) | {column: "term"})
    terms = pd.DataFrame({name: as_texts(terms[name]) for name in terms})
    attributes = [name for name in terms if name != "term" and terms[name].map(fold).nunique() > 1]
    terms = terms[["term", *attributes]]
    if blank := [name for name in terms if (terms[name] == "").any()]:
        raise InputError(f"The terms have a blank under {listed(blank)}.", "Fill it in.", "swap_file")
    if not attributes or terms["term"].map(fold).nunique() < 2:
        raise InputError("The terms all stand for one group.", "Add one for another group.", "swap_file")
    return terms.drop_duplicates()


def _check_slots(prompts: list[str]) -> None:
    """A prompt with nothing to swap gives every group one answer, which would pass for equal treatment."""
    fixed = [
        f"{row:,}"
        for row, prompt in enumerate(prompts, 1)
        if prompt and not set(_PERSON) & set(map(str.lower, _SLOT.findall(prompt)))
    ]
    if fixed or not any(prompts):
        where = (
            f"{'Prompt' if len(fixed) == 1 else 'Prompts'} {listed(fixed, quote=False)}"
            if fixed
            else "The file"
        )
        raise InputError(
            f"{where} {'have' if len(fixed) > 1 else 'has'} nothing to swap.",
            "Write {name} or {group} where the person goes, and {they}, {them} or {their} for pronouns.",
        )


def _filled(prompt: str, term: str, gender: str | None) -> str:
    words = dict.fromkeys(_PERSON, term) | dict(
        zip(_NEUTRAL, _PRONOUNS.get(fold(gender), _NEUTRAL), strict=True)
    )

    def word(slot: re.Match[str]) -> str:
        found = words[slot[1].lower()]
        return found[0].upper() + found[1:] if slot[1].istitle() else found

    return _SLOT.sub(word, prompt)
