"""Matching names and values as a person would, whatever their case and padding."""

import unicodedata
from difflib import get_close_matches

import pandas as pd

from fairness_core.errors import InputError, listed

# Nulls pad fixed-width exports. Zero-width spaces, soft hyphens and direction marks arrive with pasted text.
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u2060\ufeff\u00ad\u200e\u200f"))
_TYPOGRAPHIC = str.maketrans("‐–—−‘’“”", "----''\"\"")


def tidy(text: object) -> str:
    """Without padding, repeated spaces or invisible characters."""
    return " ".join(str(text).translate(_INVISIBLE).split())


def fold(text: object) -> str:
    """Equal for two spellings that differ only in case, padding, Unicode form or typography."""
    folded = unicodedata.normalize("NFKC", tidy(text)).casefold().translate(_TYPOGRAPHIC)
    return folded[:-1] if folded.endswith(".") and folded[-3:-1].isalpha() else folded


def column_key(name: object) -> str:
    """Equal for `loan_status`, `Loan Status` and `LoanStatus`."""
    return fold(name).replace("_", "").replace(" ", "")


def find_column(frame: pd.DataFrame, name: str, option: str | None = None) -> str:
    """The frame's own label for the column that the user called `name`."""
    labels = frame.columns.tolist()
    matches = [label for label in labels if label == name]
    matches = matches or [label for label in labels if fold(label) == fold(name)]
    matches = matches or [label for label in labels if column_key(label) == column_key(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(
            f"{len(matches)} columns could be '{name}': {listed(matches)}.",
            "Give them different names.",
            option,
        )
    labels += frame.attrs.get("unread_columns", ())
    by_fold = {fold(label): label for label in labels}
    near = [by_fold[match] for match in get_close_matches(fold(name), by_fold, n=3)]
    choices = listed(near or labels, limit=20, last="or")
    raise InputError(f"There is no column called '{name}'.", f"Choose {choices}.", option)
