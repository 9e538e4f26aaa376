"""Made-up personal data from Faker, in sentences, and what is left of it after masking."""

import random
import re
from datetime import date
from typing import NamedTuple

from faker import Faker

BORN = date(1945, 1, 1), date(2005, 1, 1)
_DATES = ("%d %B %Y", "%B %d, %Y", "%d/%m/%Y", "%m/%d/%y", "%Y-%m-%d", "%d.%m.%Y", "%d-%b-%Y")
MAKERS = {
    "full name": lambda fake: f"{fake.first_name()} {fake.last_name()}",
    "first name or surname": lambda fake: fake.random_element([fake.first_name, fake.last_name])(),
    "email": lambda fake: fake.email(),
    "phone": lambda fake: fake.phone_number(),
    "address": lambda fake: fake.address().strip().replace("\n", ", "),
    "date of birth": lambda fake: (
        fake.date_between_dates(*BORN).strftime(fake.random_element(_DATES)).lstrip("0")
    ),
    "national ID": lambda fake: fake.ssn(),
    "passport": lambda fake: fake.passport_number(),
    "card": lambda fake: re.sub(
        r"\d{4}(?=\d)", rf"\g<0>{fake.random_element(['', ' ', '-'])}", fake.credit_card_number()
    ),
    "bank account": lambda fake: re.sub(
        r"\w{4}(?=\w)", rf"\g<0>{fake.random_element(['', ' '])}", fake.iban()
    ),
}


class Datum(NamedTuple):
    kind: str
    locale: str
    value: str
    sentence: str

    @property
    def text(self):
        return self.sentence.format(self.value)

    def left_in(self, masked):
        """Its words and numbers, of three characters or more, that are still there."""
        rest = _words(re.sub(r"\[[a-zID ]+\]", " ", masked)) - _words(self.sentence)
        return sorted(rest & _words(self.value))


def data(sentences, locales, count, seed):
    """`count` values of each kind that `sentences` has."""
    fake, chance = Faker(list(locales)), random.Random(seed)
    fake.seed_instance(seed)
    return [
        Datum(kind, locale, " ".join(MAKERS[kind](fake[locale]).split()), chance.choice(choices))
        for kind, choices in sentences.items()
        for locale in chance.choices(locales, k=count)
    ]


def _words(text):
    return set(re.findall(r"[^\W\d_]{3,}|\d{3,}", text))
