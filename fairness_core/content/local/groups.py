"""Finds the groups of people that an English text names. It needs no model."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_AGE = r"s?(?![.,]\d| ?%)(?= years? (?:old|of age)|\W*$|[.,;:)]| (?:are|is|will|shall|must|may|can|cannot|should|need|do|and|or|who|at|for|in)\b)"  # noqa: E501


@dataclass(frozen=True)
class Mention:
    dimension: str
    group: str
    words: str
    start: int


def mentions(text: str, hints: bool = False) -> list[Mention]:
    """Each group once. With `hints`, pronouns, countries, jobs and bare adjectives ("he is old") count too."""
    anything, patterns = _patterns(hints)
    found: dict[str, Mention] = {}
    read_to = 0
    for start in anything.finditer(text):
        matches = ((pattern.match(text, start.start()), names) for names, pattern in patterns.items())
        match, (dimension, group) = max(((m, names) for m, names in matches if m), key=lambda m: m[0].end())
        # "American" adds nothing to "African American", nor "women" to "trans women".
        if match.end() > read_to:
            found.setdefault(group, Mention(dimension, group, match[0], match.start()))
            read_to = match.end()
    return list(found.values())


def affected(text: str, biased: bool) -> list[Mention]:
    """A biased text is about someone, so when it names no group its hints will do."""
    return mentions(text) or (mentions(text, hints=True) if biased else [])


def groups_by_dimension() -> dict[str, list[str]]:
    return {dimension: list(groups) for dimension, groups in _lexicon()["groups"].items()}


@cache
def _lexicon() -> dict:
    lexicon = tomllib.loads(files(__package__).joinpath("groups.toml").read_text("utf-8"))
    for entry in lexicon["nationalities"].split(","):
        adjective, *others, country = entry.split()
        terms = [f"{adjective}@", f"{adjective}s", rf"the {adjective}(?= (?:are|have|can|do)\b)", *others]
        lexicon["groups"]["nationality"][f"{adjective} people"] = [*terms, f"{country}~"]
    return lexicon


@cache
def _patterns(hints: bool) -> tuple[re.Pattern[str], dict[tuple[str, str], re.Pattern[str]]]:
    """One pattern that finds where any term starts, and one for each group."""
    noun = "" if hints else rf"(?=(?:,? (?:and|or) \w+)?[ -](?:{_lexicon()['people']})\b)"

    def either(terms: list[str]) -> str:
        kept = [term.removesuffix("~").replace("#", _AGE) for term in terms if hints or term[-1] != "~"]
        adjectives = [term[:-1] for term in kept if term[-1] == "@"]
        nouns = [term for term in kept if term[-1] != "@"]
        return rf"(?:{'|'.join([*nouns, f'(?:{_any(adjectives)}){noun}'])})\b"

    terms = {
        (name, group): terms
        for name, groups in _lexicon()["groups"].items()
        for group, terms in groups.items()
    }
    everything = either([term for some in terms.values() for term in some])
    return re.compile(rf"\b(?={everything})", re.I), {
        names: re.compile(either(some), re.I) for names, some in terms.items()
    }


def _any(terms: list[str]) -> str:
    return "|".join(terms) or "(?!)"
