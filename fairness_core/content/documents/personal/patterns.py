"""Personal data that has a shape or a label. Check digits only name a number: a mistyped one is masked too.

The text is a whole document, with a newline where a line wrapped and PARAGRAPH between paragraphs.
"""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from fairness_core.content.local.groups import mentions

PARAGRAPH = "\u2029"
NAME, EMAIL, PHONE, ADDRESS, BIRTH = "name", "email", "phone", "address", "date of birth"
IDENTITY, CARD, ACCOUNT, NUMBER, ONLINE = "ID", "card", "bank account", "number", "online ID"
OLD_DATE = "date"


class Span(NamedTuple):
    start: int
    end: int
    kind: str


_EMAIL = re.compile(
    r"(?<![\w.+'’-])(?:[\w+'’-]{1,64}[._][\w.-]{1,64}\n|[\w+'’-]{1,64}[._-]\n"
    r"|(?:(?<=[:;] )|(?<=\u2029))[a-z\d]{1,64}\n)?[\w.+'’-]{1,64}"
    r"(?:\n?@\n?|(?: ?@ ?| ?[\[(]at[\])] ?|(?<=\d) at )(?=[\w-]{1,63}(?:\.\w| ?[\[(]dot)))"
    r"(?:[\w-]{1,63}\s(?=[a-z-]{0,63}\.[a-z]))?[\w-]{1,63}"
    r"(?:(?:\n?\.(?:\n(?=[a-z]))?| ?[\[(]dot[\])] ?)[\w-]{1,63}(?:(?<=-)\n[\w-]{1,63})?)*"
)
_ONLINE = re.compile(
    r"(?<![\w@])@\w[\w.]+\w|\b(?:https?://|www\.)?[\w.-]{1,63}\.[a-z]{2,6}/(?:\S|(?<=[/-])\n)*[\w/]"
    r"|\b(?:\d{1,3}\.){3}\d{1,3}\b(?<!\b\d\.\d\.\d\.\d)"
)
_IBAN = re.compile(
    r"\b[A-Z]{2}\d\d(?:[\s-]?[A-Z\d]{4}){2,7}(?:[\s-]?[A-Z\d]{1,3})?\b|\b[a-z]{2}\d\d[a-z\d]{11,30}\b"
)
_LOGIN = re.compile(
    r"\b(?:log-?in|user\s?(?:name|id)|password)(?::+|\sis(?=\s\S*\d))\s(\S*\w)", re.IGNORECASE
)
# National Insurance and Social Security numbers, and British number plates.
_NATIONAL = re.compile(
    r"\b(?:[A-Z]{2}\s?\d\d\s?\d\d\s?\d\d\s?[A-Z]|\d{3}-\n?\d\d-\n?\d{4}|[A-Z]{2}\d\d\s?[A-Z]{3})\b"
)
_CODE = re.compile(r"\b[A-Z\d]+(?:[-/]\n?[A-Z\d]+)*\b")
# A number may be cut by a page break, but does not run on into the number of the next heading.
_DIGITS = re.compile(
    r"(?<![\w£$€])(?<!\d[,.])(?:\+ ?|\()?\d"
    r"(?:(?![.)]\u2029|\u2029\d\d?(?:\.|\s\D))(?:[-–./)]|\)-|\s|[-–./)]\s|\s[-–/(]|\s[-–/]\s|\()?\d)+"
    r"(?:\s?(?:x|ext\.? ?)\d+)?"
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
DATE = re.compile(
    rf"\b(?:{_DAY}(?:\sof)?[\s/.-]{{0,2}}{_MONTH},?[\s/-]{{0,2}}(?:\d{{4}}|\d\d)|{_MONTH}\s{_DAY},?\s\d{{4}}"
    r"|\d\d?([-./])\n?\d\d?\1\n?(?:(?:19|20)\d\d|\d\d)|(?:19|20)\d\d([-./])\n?\d\d?\2\n?\d\d?)\b",
    re.IGNORECASE,
)
_PART_DATE = re.compile(
    rf"{DATE.pattern}|\b(?:{_DAY}\s{_MONTH}|{_MONTH}\s\d{{1,4}}|(?:19|20)\d\d)\b", re.IGNORECASE
)
_BORN = re.compile(r"\b(?:born|birth ?(?:day|date)|date\sof\sbirth|d\.?o\.?b)\b", re.IGNORECASE)
# "Born before 1965" is a rule about age, which the judge must see.
_CUT_OFF = re.compile(
    r"\b(?:before|after|since|between|prior|later|earlier|from)\b|[a-z]{3}\.\s", re.IGNORECASE
)
_OPEN_END = re.compile(r"\s(?:or|and)\s(?:earlier|later|before|after)\b")
_BOUND = re.compile(
    r"\b(?:before|after|since|until|prior\sto|(?:later|earlier)\sthan|between(?:\s[\w/., ]{6,20}\sand)?)\s$",
    re.IGNORECASE,
)
_YOUNGEST_WORKER = 16
_NOT_PERSONAL = re.compile(
    r"\(?(?:(?:19|20)\d\d(?:\s?[-–/]\s?(?:\d{1,3}|(?:19|20)\d\d)|(?:\)?\s\(?(?:19|20)\d\d)+)"  # Years, and 2016/679.
    r"|[012]?\d\.[0-5][05]\s?[-–]\s?[012]?\d\.[0-5][05]"  # Hours.
    r"|(?:[1-9]\d?(?:\.\d\d?){1,2}\s?[-–\s]\s?)+[1-9]\d?(?:\.\d\d?){1,2}"  # Clauses.
    r"|[1-9]\d{0,2}(?:[ .]000)+)"
)
_LABELS = {
    CARD: r"card|cvv|cvc",
    ACCOUNT: r"account|acct|sort\scode|routing|iban|bsb",
    PHONE: r"(?:tele|cell)?phone|tel|mobile|cell|fax|call|ring|ext|extension|whatsapp",
    IDENTITY: r"ssn|sin|nino|ni|nhs|tin|pan|id|aadhaar|passport|licen[cs]e|insurance|social\ssecurity|identity|badge"
    r"|(?:employee|staff|payroll|tax|customer|member(?:ship)?|personnel)(?=\s(?:no|number|ref|code)\b)",
}
_LABELLED = {
    kind: re.compile(
        rf"\b(?i:(?:{words})\b(?:[\s:;.#(]+(?:no|number|ref|code|card|is|was|on|at|ending|in|value)\b){{0,3}})[\s:;.#(]+"
        r"((?=[^\s]{0,12}\d)[A-Z\d+]+(?:(?:[-./]\n?|[ \n](?=[A-Z]{0,3}\d))[A-Z\d]+)*)\b"
        r"(?![,.]\d| ?%| (?:days|hours|years))"
    )
    for kind, words in _LABELS.items()
}


def shaped(text: str) -> Iterator[Span]:
    """Where spans overlap, the first names the kind."""
    for match in _EMAIL.finditer(text):
        # A word at the end of the line above is taken as the start of the address, unless it names a group.
        above = re.match(r"\w+\.?\n", match[0])
        yield Span(match.start() + (above.end() if above and mentions(above[0]) else 0), match.end(), EMAIL)
    for pattern, kind in ((_ONLINE, ONLINE), (_NATIONAL, IDENTITY)):
        yield from (Span(*match.span(), kind) for match in pattern.finditer(text))
    yield from (Span(*match.span(), ACCOUNT) for match in _IBAN.finditer(text) if _digits(match[0]) >= 8)
    yield from (Span(*match.span(1), ONLINE) for match in _LOGIN.finditer(text))
    yield from _births(text)
    for kind, pattern in _LABELLED.items():
        for match in pattern.finditer(text):
            if (
                _digits(match[1]) >= 3
                and not re.fullmatch(r"(?:19|20)\d\d", match[1])
                and ("sort" in match[0].lower() or not DATE.fullmatch(match[1]))
            ):
                yield Span(*match.span(1), kind)
    for match in _DIGITS.finditer(text):
        if _digits(DATE.sub("", match[0])) >= 7 and not _NOT_PERSONAL.fullmatch(match[0]):
            yield Span(*match.span(), _kind_of_number(match[0]))
    for match in _CODE.finditer(text):
        is_mixed = any(
            _digits(run) and not run.isdecimal() and len(run) >= 7 for run in re.split("[-/]", match[0])
        )
        if re.search("[A-Z]", match[0]) and (is_mixed or re.search(r"\d{5}", match[0])):
            yield Span(*match.span(), IDENTITY)
    yield from _old_dates(text)


def _births(text: str) -> Iterator[Span]:
    for cue in _BORN.finditer(text):
        born = _PART_DATE.search(text, cue.end(), cue.end() + 90)
        if (
            not born
            or _CUT_OFF.search(gap := text[cue.end() : born.start()])
            or _OPEN_END.match(text, born.end())
        ):
            continue
        if not born[0].isdecimal() or not gap.strip(":; \n"):
            yield Span(*born.span(), BIRTH)


def _old_dates(text: str) -> Iterator[Span]:
    """Any whole date long enough ago to be a worker's birth, unless it is a rule's cut-off."""
    latest = date.today().year - _YOUNGEST_WORKER
    for match in DATE.finditer(text):
        full = re.search(r"\d{4}", match[0])
        # A year of two digits is taken as the nearest that is not far in the future.
        year = int(full[0]) if full else (int(match[0][-2:]) - latest + 78) % 100 + latest - 78
        is_cut_off = _BOUND.search(text, max(match.start() - 40, 0), match.start()) or _OPEN_END.match(
            text, match.end()
        )
        is_clause = not full and re.fullmatch(r"[1-9]\d?\.[1-9]\d?\.[12]\d", match[0])
        if year <= latest and not (is_cut_off or is_clause):
            yield Span(*match.span(), OLD_DATE)


def _digits(text: str) -> int:
    return sum(map(str.isdecimal, text))


def _kind_of_number(number: str) -> str:
    digits = [int(digit) for digit in reversed(number) if digit.isdecimal()]
    luhn = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    if number[0] in "+(0" or re.fullmatch(r"(?:1\W)?\d{3}\W+\d{3}\W+\d{4}(?:\D+\d+)?", number):
        return PHONE
    return CARD if 13 <= len(digits) <= 19 and luhn % 10 == 0 else NUMBER
