"""Who is compared with whom."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from fairness_core.spec.options.base import (
    CommaWords,
    Options,
    Pairs,
    Word,
    Words,
    as_list,
    as_mapping,
    option,
    split_commas,
)


def _as_cuts(value: Any) -> Any:
    if value == "@each":
        return value
    try:
        cuts = [float(cut) for cut in split_commas(value)]
    except (TypeError, ValueError):
        raise ValueError("band edges are numbers, as in 25,40,62, or @each") from None
    if not cuts or any(low >= high for low, high in pairwise(cuts)):
        raise ValueError("band edges must rise, as in 25,40,62")
    return cuts


def _as_merges(value: Any) -> Any:
    if isinstance(value, Mapping):
        return value
    merges: dict[str, dict[str, str]] = {}
    for key, members in as_mapping(value).items():
        attribute, colon, name = key.partition(":")
        if not colon:
            raise ValueError(f"'{key}={members}' should be written ATTR:NAME=A,B")
        merges.setdefault(attribute, {})[name] = members
    return merges


def _as_combinations(value: Any) -> Any:
    items = as_list(value)
    return [items] if items and all(isinstance(item, str) for item in items) else items


Cuts = Annotated[tuple[float, ...] | Literal["@each"], BeforeValidator(_as_cuts)]


class GroupOptions(Options):
    """Groups"""

    protected: Words = option((), "Protected attributes", "The columns whose groups are compared.", "COL")
    reference: Annotated[dict[Word, Word], Pairs] = option(
        {},
        "Reference group",
        "Whom the others are compared with: a group, or @largest (default), @best or @rest.",
        "ATTR=GROUP",
    )
    bins: Annotated[dict[Word, Cuts], Pairs] = option(
        {},
        "Band edges",
        "Cut a numeric column into bands at these values; @each keeps its codes.",
        "ATTR=25,40,62",
    )
    merge: Annotated[dict[Word, dict[Word, CommaWords]], BeforeValidator(_as_merges)] = option(
        {}, "Merged groups", "Treat several values as one named group.", "ATTR:NAME=A,B"
    )
    intersect: Annotated[tuple[Words, ...], BeforeValidator(_as_combinations)] = option(
        (), "Intersections", "Also audit the combination of these columns. Repeatable.", "COL"
    )
    membership: Annotated[dict[Word, CommaWords], Pairs] = option(
        {}, "Probable groups", "An attribute given as one probability column per group.", "ATTR=COL,COL"
    )
    segment: Word | None = option(
        None, "Segment", "Repeat the audit within each value of this column, such as product.", "COL"
    )
    segment_threshold: Annotated[dict[Word, float], Pairs] = option(
        {}, "Segment thresholds", "A segment's own threshold.", "SEGMENT=T"
    )
    control: Words = option(
        (), "Legitimate factors", "Also give the gap after allowing for these columns.", "COL"
    )
