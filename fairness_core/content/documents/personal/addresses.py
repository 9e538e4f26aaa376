"""Postal addresses: a street, a postcode or a label, with the capitals and numbers that run on from it."""

import re
from collections.abc import Iterator

from fairness_core.content.documents.personal.patterns import ADDRESS, DATE, Span
from fairness_core.content.local.groups import mentions

CAPITAL = "[A-ZÀ-ÖØ-ÞĀ-ſΑ-ΩА-Я]"
_WORD = rf"{CAPITAL}[\w'’-]{{0,40}}"
_HOUSE = r"\d{1,5}[A-Za-z]?(?:[-/]\d{1,4})?"
_GAP = r"(?: ?,| /)?[ \n]"
_STREETS = (
    "Street|St|Road|Rd|Avenue|Ave|Lane|Ln|Drive|Dr|Close|Court|Ct|Way|Place|Pl|Square|Sq|Terrace|Crescent|Gardens|Grove|"
    "Boulevard|Blvd|Highway|Hwy|Parkway|Pkwy|Circle|Row|Walk|Hill|Park|Mews|Green|Rise|View|Parade|Quay|Wharf|Trail|"
    "Plaza|Broadway|Alley|Loop|Heights|Cottages?|House|Marg|Nagar|Colony"
)
_UNIT = r"(?i:flat|apt\.?|apartment|suite|unit|studio|p\.? ?o\.? box)[ \n]#?\d\w{0,6}"
_LINK = (
    r"(?:de|del|della|dei|di|da|do|dos|du|des|la|le|las|los|van|der|den|am|an\sder|das|op|aan|nad|pod|upon"
    r"|rue|avenue|boulevard|chemin|impasse|ulica|aleja|plac|(?:ul|al|pl)\.)"
)
_SEEDS = re.compile(
    rf"\b(?:(?:(?:{_UNIT}|(?:Level|Floor)\s\d+){_GAP})?{_HOUSE}{_GAP}"
    rf"(?:(?:{_WORD}\.?|\d+(?:st|nd|rd|th))[ \n]){{1,4}}(?:{_STREETS}|{_STREETS.upper()})\b"
    rf"|{_UNIT}(?={_GAP}(?:{_HOUSE}|{_WORD}))|(?i:p\.? ?o\.? box)[ \n]\d+"
    rf"|{_HOUSE}{_GAP}(?i:rue|avenue|boulevard|chemin|impasse|allée?|quai|route|rang|montée)"
    rf"[ \n](?:{_LINK}[ \n]|[dl]['’]){{0,2}}{_WORD}"
    rf"|(?:Via|Viale|Piazza|Corso|Calle|Avenida|Paseo|Plaza|Rua|ul\.)(?:[ \n](?:{_LINK}|{_WORD})){{1,5}}{_GAP}{_HOUSE}"
    rf"|(?:{_WORD}[ \n]?)?(?i:stra(?:ss|ß)e|str\.|weg|platz|gasse|allee|"
    rf"straat|laan|gracht|plein|gatan|vägen|vej)[ \n]{_HOUSE}"
    rf"|(?:(?<=\b(?:at|to|of)\s)|(?<=[:;]\s)|(?<=\u2029))(?!(?:19|20)\d\d){_HOUSE}"
    rf"(?:{_GAP}{_WORD}){{2,4}}(?=,[ \n]{_WORD})"
    r"|(?P<postcode>[A-Z]{1,2}\d[A-Z\d]?[ \n]?\d[ABD-HJLNP-UW-Z]{2}|[A-Z]\d[A-Z][ \n]?\d[A-Z]\d"  # UK, Canada.
    r"|[A-Z]{2}[ \n]\d{5}(?:-\d{4})?|(?:NSW|VIC|QLD|TAS|ACT|WA|SA|NT),?[ \n]\d{4}"
    rf"|(?<=\w,[ \n])\d{{5,6}}(?=[ \n]{CAPITAL})|{_WORD}(?:,[ \n]|-\n?)\d{{5,6}}))\b"
)
_LABELLED = re.compile(
    r"\b(?i:(?:lives?|lived|living|resides?|resided|residing|resident|home)\sat|address(?:\s(?:is|was|of))?|residence|"
    rf"post\s?code|zip(?:\scode)?)[\s:;,]+(?=\d|{CAPITAL})"
)
_TOKEN = (
    rf"(?:{_LINK}[ \n]){{0,2}}"
    rf"(?:{_UNIT}|(?:St|Rd|Ave|(?:H\.)?No)\.(?=,|\s\d)|{_WORD}|#?\d[\w/-]{{0,12}})"
)
_ONWARD = re.compile(rf"(?:(?:\.(?=,))?{_GAP}{_TOKEN}){{0,18}}")
_BEFORE = re.compile(rf"(?<![\w'’-])(?:{_TOKEN}{_GAP}){{1,14}}(?:{_LINK}[ \n])?$")
_FIRST = re.compile(_TOKEN)
# Any country's: capitals and numbers, with abbreviations and one foreign word for a street before a number.
_PIECE = (
    rf"(?:{_LINK}[ \n]){{0,2}}"
    rf"(?:(?:{CAPITAL}[a-z]{{0,4}}[.°º]){{1,4}}|(?:{_WORD}|#?\d[\w/-]{{0,12}})(?:(?<=-)\n\w+)?)"
)
_RUN = re.compile(
    rf"(?<![\w£$€]){_PIECE}(?:(?:\.?,| ,| [/#-])?[ \n](?:[^\W\d]{{2,9}}[ \n](?=\d{{1,3}}\w?\.?,))?"
    rf"{_PIECE}){{2,24}}"
)
_POSTCODE = re.compile(
    r"(?<![\w/])(?:\d{4} ?[A-Z]{2}|\d\d-\n?\d{3}|\d{3}\s(?!00)\d\d|(?!(?:19|20)\d\d\b)\d{4,8})\b"
)
_CITATION = re.compile(
    r"\b(?:ISO|IEC|Act|Regulations?|Directive|Section|Article|Clause|Chapter|Form|Grade|Band|Tier|Code|CFR)\b"
)


def addresses(text: str) -> Iterator[Span]:
    for seed in _SEEDS.finditer(text):
        start = seed.start()
        if seed["postcode"] and (before := _BEFORE.search(text, max(start - 120, 0), start)):
            start = start if mentions(before[0]) else before.start()
        yield Span(start, _end(text, seed.end()), ADDRESS)
    yield from (Span(*run.span(), ADDRESS) for run in _RUN.finditer(text) if _is_address(run[0]))
    for label in _LABELLED.finditer(text):
        if first := _FIRST.match(text, label.end()):
            end = _end(text, first.end())
            if ":" in label[0] or re.search(r"[\d,]", text[first.start() : end]):
                yield Span(first.start(), end, ADDRESS)


def _is_address(run: str) -> bool:
    """A house number and a comma, with two names and a postcode, or else with four names."""
    names = len(re.findall(rf"{CAPITAL}[^\W\d]{{2}}", run))
    return bool(
        (house := re.search(r"\d[^,]*,", run))
        and names >= (2 if _POSTCODE.search(run, house.end()) else 4)
        and not (_CITATION.search(run) or DATE.search(run) or mentions(run))
    )


def _end(text: str, start: int) -> int:
    """It stops short of a word for a group: "At 4 Mill Lane, Muslim staff…"."""
    onward = _ONWARD.match(text, start)
    end = onward.end() if onward else start
    named = [start + mention.start for mention in mentions(text[start : end + 30])]
    last = min([end, *(place for place in named if not re.search(r"\d", text[place:end]))])
    return start + len(text[start:last].rstrip(", \n"))
