"""One table saved as several Parquet files: a folder of them, or a pattern such as `2024/*.parquet`."""

import os
from pathlib import Path
from urllib.parse import unquote

from fairness_core.errors import InputError

_BLANK_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_TABLE_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "_spark_metadata": "a Spark stream's"}


def parts_of(path: Path) -> tuple[Path, ...]:
    """Nothing unless the path is a folder or a pattern with Parquet files in it."""
    if path.is_file() or not (path.is_dir() or set("*?[") & set(str(path))):
        return ()
    root = root_of(path)
    try:
        matches = [path] if path.is_dir() else list(root.glob(str(path.relative_to(root))))
    except ValueError:
        raise InputError(f"{path} is not a valid pattern.", "Write ** as a whole folder's name.") from None
    files = sorted({file for match in matches for file in _visible_files(match) if _is_data(file, root)})
    if not (parts := [file for file in files if _is_parquet(file)]):
        if files and not path.is_dir():
            text = (
                f"{path} matches {files[0].name}, and only Parquet files can be read as parts of one table."
            )
            raise InputError(text, "Name one file, or save the parts as Parquet.")
        return ()
    if others := set(files) - set(parts):
        raise InputError(
            f"{path} holds Parquet files and also {min(others).name}, which would be left out.",
            f"Give a pattern in quotation marks, such as '{root / '*.parquet'}'.",
        )
    refuse_logged_table(root)
    return tuple(parts)


def refuse_logged_table(root: Path) -> None:
    for log, kind in _TABLE_LOGS.items():
        if (root / log).is_dir():
            raise InputError(
                f"{root} is {kind} table, whose files include rows that are no longer in it.",
                "Read it with Spark, and pass the DataFrame to audit() in Python.",
            )


def root_of(path: Path) -> Path:
    """The folder itself, or the one in which a pattern starts."""
    return next(folder for folder in (path, *path.parents) if folder.is_dir() or folder == folder.parent)


def partition_values(part: Path, root: Path) -> dict[str, str | None]:
    """The columns that folders such as `year=2024` hold in their names."""
    pairs = (folder.partition("=") for folder in part.relative_to(root).parent.parts)
    return {
        unquote(key): None if text == _BLANK_PARTITION else unquote(text) for key, sign, text in pairs if sign
    }


def _visible_files(match: Path) -> list[Path]:
    if not match.is_dir():
        return [match]
    return [Path(folder, name) for folder, _, names in os.walk(match, followlinks=True) for name in names]


def _is_data(file: Path, root: Path) -> bool:
    """Writers mark checksums, notes of success and unfinished work with a leading dot or underscore."""
    return not any(name[0] in "._" and "=" not in name for name in file.relative_to(root).parts)


def _is_parquet(file: Path) -> bool:
    if file.suffix.lower() in (".parquet", ".pq"):
        return True
    try:
        with file.open("rb") as stream:
            return stream.read(4) == b"PAR1"
    except OSError:
        return False
