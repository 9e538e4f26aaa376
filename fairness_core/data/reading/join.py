"""Joining protected attributes from a restricted file. Every row of the data is kept, in order."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from fairness_core.blocks import Notice
from fairness_core.data.reading.names import column_key, find_column, fold
from fairness_core.data.reading.raw import UNNAMED, quoted
from fairness_core.data.reading.source import Source
from fairness_core.data.reading.table import LoadedTable, read_table
from fairness_core.errors import InputError, Problems, counted, listed
from fairness_core.spec.audit_spec import AuditSpec

_BLANK = -1
_THEIRS = "{} (attributes)"


def load_rows(
    source: Source, spec: AuditSpec, attributes: Source | None = None, columns: Collection[str] | None = None
) -> LoadedTable:
    """`read_table`, with the columns of the restricted file joined on."""
    if attributes is None:
        return read_table(source, spec, columns)
    keys = [ours for ours, _ in _named_keys(spec)]
    table = read_table(source, spec, [*columns, *keys] if columns and keys else None)
    joined = join_attributes(table.frame, attributes, spec)
    return LoadedTable(joined.frame, table.notices + joined.notices)


def join_attributes(frame: pd.DataFrame, attributes: Source | pd.DataFrame, spec: AuditSpec) -> LoadedTable:
    if isinstance(attributes, Source):
        name, table = attributes.name, _read_attributes(attributes, spec)
    else:
        name, table = "the attributes table", LoadedTable(attributes.reset_index(drop=True))
    pairs = _key_columns(frame, table.frame, spec, name)
    our_keys, their_keys = _key_codes(frame, table.frame, pairs)
    values = table.frame.drop(columns=[theirs for _, theirs in pairs])

    is_repeat = pd.Series(their_keys).duplicated().to_numpy() & (their_keys != _BLANK)
    kept = np.flatnonzero(~is_repeat & (their_keys != _BLANK))
    # The slot after the last key is where a blank key, -1, looks itself up.
    row_of_key = np.full(max(our_keys.max(initial=0), their_keys.max(initial=0)) + 2, _BLANK)
    row_of_key[their_keys[kept]] = kept
    _check_repeats(values, np.flatnonzero(is_repeat), row_of_key[their_keys[is_repeat]], name)
    rows = row_of_key[our_keys]
    if (rows == _BLANK).all():
        ours, theirs = pairs[0]
        raise InputError(
            f"No key of the data is in {name}: '{ours}' holds values such as {_example(frame[ours])}, and "
            f"'{theirs}' there holds values such as {_example(table.frame[theirs])}.",
            "Choose the columns that identify the same people in both files.",
            "join_key",
        )
    joined, overlaps = _attached(frame, values, rows, spec, name)
    account = _account(name, [ours for ours, _ in pairs], rows, our_keys, their_keys, int(is_repeat.sum()))
    return LoadedTable(joined, [*table.notices, *account, *overlaps])


def _read_attributes(source: Source, spec: AuditSpec) -> LoadedTable:
    try:
        return read_table(
            source, spec.model_copy(update={"sheet": spec.attributes_sheet, "header_row": None})
        )
    except InputError as error:
        problem = error.problems[0]
        option = {"sheet": "attributes_sheet", "header_row": None}.get(problem.option or "", problem.option)
        raise InputError(problem.text, problem.remedy, option) from None


def _named_keys(spec: AuditSpec) -> list[tuple[str, str]]:
    keys = (key.partition("=") for key in spec.join_key or ([spec.id] if spec.id else []))
    return [(ours, theirs or ours) for ours, _, theirs in keys]


def _key_columns(
    frame: pd.DataFrame, other: pd.DataFrame, spec: AuditSpec, name: str
) -> list[tuple[str, str]]:
    keys = _named_keys(spec)
    if not keys:
        their_names = {column_key(column) for column in other}
        shared = [
            column for column in frame if column_key(column) in their_names and UNNAMED not in str(column)
        ]
        if len(shared) != 1:
            found = f"share {listed(shared)}" if shared else "share no column name"
            raise InputError(f"The data and {name} {found}.", "Choose the key to join them on.", "join_key")
        keys = [(shared[0], shared[0])]
    problems, found_columns = Problems(), []
    for pair in keys:
        for table, key, place in zip((frame, other), pair, ("the data", name), strict=True):
            try:
                found_columns.append(find_column(table, key))
            except InputError as error:
                problems.add(
                    f"The key '{key}' is not a column of {place}.", error.problems[0].remedy, "join_key"
                )
    problems.raise_any()
    return list(zip(found_columns[::2], found_columns[1::2], strict=True))


def _key_codes(
    frame: pd.DataFrame, other: pd.DataFrame, pairs: list[tuple[str, str]]
) -> tuple[np.ndarray, np.ndarray]:
    """One number for each distinct key of either table."""
    codes = np.zeros(len(frame) + len(other), dtype=np.int64)
    for ours, theirs in pairs:
        part = _shared_codes(frame[ours], other[theirs])
        is_blank = (codes == _BLANK) | (part == _BLANK)
        codes = pd.factorize(codes * (part.max(initial=0) + 1) + part)[0] if codes.any() else part
        codes = np.where(is_blank, _BLANK, codes)
    return codes[: len(frame)], codes[len(frame) :]


def _shared_codes(first: pd.Series, second: pd.Series) -> np.ndarray:
    """Equal codes for equal values, whatever their case, padding or number format."""
    numeric = [column.dtype.kind in "if" for column in (first, second)]
    if all(numeric) and (first.dtype == second.dtype or max(first.abs().max(), second.abs().max()) < 2**53):
        return pd.factorize(pd.concat([first, second]))[0]
    spellings = [_spelling(first), _spelling(second)]
    if any(numeric):
        # A spreadsheet turns 007 into 7. The zeros are ignored unless they tell two keys apart.
        bare = [keys.str.replace(r"^0+([0-9]+)$", r"\1", regex=True) for keys in spellings]
        if all(short.nunique() == keys.nunique() for short, keys in zip(bare, spellings, strict=True)):
            spellings = bare
    return pd.factorize(pd.concat(spellings))[0]


def _spelling(column: pd.Series) -> pd.Series:
    text = column.astype("str")
    folded = text.str.strip().str.lower()
    unusual = folded.str.contains(r"[^!-~]", na=False)
    if unusual.any():
        folded[unusual] = text[unusual].map(fold)
    folded = folded.str.replace(r"^(-?[0-9]+)\.0*$", r"\1", regex=True)
    return folded.mask(folded == "")


def _check_repeats(values: pd.DataFrame, repeats: np.ndarray, firsts: np.ndarray, name: str) -> None:
    """Messages give rows, not keys or values, because the file is restricted."""
    problems = Problems()
    for label, column in values.items() if len(repeats) else ():
        codes = _shared_codes(column.iloc[repeats], column.iloc[firsts]).reshape(2, -1)
        if (differs := np.flatnonzero(codes[0] != codes[1])).size and UNNAMED not in str(label):
            problems.add(
                f"Data rows {firsts[differs[0]] + 1:,} and {repeats[differs[0]] + 1:,} of {name} "
                f"have the same key but differ in '{label}' ({counted(differs.size, 'such row')} in all).",
                "Keep one row for each key, or add a column to the key.",
                "join_key",
            )
    problems.raise_any()


def _attached(
    frame: pd.DataFrame, values: pd.DataFrame, rows: np.ndarray, spec: AuditSpec, name: str
) -> tuple[pd.DataFrame, list[Notice]]:
    matched = rows != _BLANK
    our_names = {
        column_key(label): label for label in [*frame.attrs.get("unread_columns", ()), *frame.columns]
    }
    protected = set(map(column_key, spec.protected))
    joined, notices = frame.copy(deep=False), []
    for label, column in values.items():
        if column.dtype == bool and not matched.all():
            column = column.astype("str")
        taken = pd.Series(column.array.take(rows, allow_fill=True), index=frame.index)
        ours = our_names.get(column_key(label))
        joined[label if ours is None else _THEIRS.format(label)] = taken
        if ours not in frame or UNNAMED in str(label):
            continue
        codes = _shared_codes(frame[ours][matched], taken[matched]).reshape(2, -1)
        if differing := int((codes[0] != codes[1]).sum()):
            text = f"Both the data and {name} have '{label}', and they differ in {counted(differing, 'row')}."
            if column_key(label) in protected:
                remedy = f"Choose '{_THEIRS.format(label)}', or remove the column from one file."
                raise InputError(text, remedy, "protected")
            notices.append(Notice("warning", f"{text} The joined one is called '{_THEIRS.format(label)}'."))
    return joined, notices


def _account(
    name: str, keys: list[str], rows: np.ndarray, our_keys: np.ndarray, their_keys: np.ndarray, repeats: int
) -> list[Notice]:
    matched = rows[rows != _BLANK]
    people = int(np.count_nonzero(np.bincount(matched)))
    blank_theirs = int((their_keys == _BLANK).sum())
    parts = [f"Joined {name} on {listed(keys)}: {len(matched):,} of {counted(len(rows), 'row')} matched."]
    counts = {
        "Rows of the data that share a key with an earlier one": len(matched) - people,
        f"Rows of {name} that matched nothing": len(their_keys) - blank_theirs - repeats - people,
        f"Rows of {name} with a blank key": blank_theirs,
        f"Identical duplicates in {name}, used once": repeats,
    }
    parts += [f"{label}: {count:,}." for label, count in counts.items() if count]
    notices = [Notice("info", " ".join(parts))]
    if unmatched := len(rows) - len(matched):
        blank = int((our_keys == _BLANK).sum())
        why = f" ({blank:,} with a blank key)" if blank else ""
        text = (
            f"No match in {name} for {counted(unmatched, 'row')}{why}. They are kept, with blank attributes."
        )
        notices.append(Notice("warning", text))
    return notices


def _example(column: pd.Series) -> str:
    return quoted(next(iter(column.dropna()), ""))
