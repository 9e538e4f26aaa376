"""A saved audit: one zip file holding JSON and, if asked for, the tables as they were supplied."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from typing import IO, Any, Literal

from pydantic import BaseModel

from fairness_core.data.reading import Source, limits
from fairness_core.engine.result import AuditResult
from fairness_core.errors import InputError

SAVED_VERSION = 1
EXTENSION = ".fairness"
MAX_JSON_BYTES = 128 * 1024**2

_CONTENTS = "audit.json"


class _Contents(BaseModel):
    version: Literal[1]
    options: dict[str, Any]
    # No model is ever held: it could be a pickle.
    tables: dict[Literal["data", "train", "attributes", "baseline"], str]
    result: dict[str, Any]


@dataclass(frozen=True)
class SavedAudit:
    """`options` are those that were chosen, where `result.spec` has them all. `tables` maps role to name."""

    result: AuditResult
    options: dict[str, Any]
    tables: dict[str, str] = field(default_factory=dict)


def saved_bytes(result: AuditResult, options: Mapping[str, Any], tables: Mapping[str, Source]) -> bytes:
    contents = {
        "version": SAVED_VERSION,
        "options": options,
        "tables": {role: source.name for role, source in tables.items()},
        "result": result.to_dict(),
    }
    text = json.dumps(contents, allow_nan=False).encode()
    _check_json_size("The saved audit", len(text))
    file = BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_CONTENTS, text)
        for role, source in tables.items():
            archive.write(source.path, role)
    return file.getvalue()


def open_saved(source: Source) -> SavedAudit:
    with _opened(source) as archive:
        size = archive.getinfo(_CONTENTS).file_size
        _check_json_size(source.name, size)
        with archive.open(_CONTENTS) as file:
            found = json.loads(file.read(size))
        if found["version"] != SAVED_VERSION:
            raise InputError(
                f"{source.name} is a version {int(found['version'])} saved audit.",
                "Upgrade Fairness Workbench to open it.",
            )
        contents = _Contents.model_validate(found)
        limits.check_expanded_size(source.name, sum(archive.getinfo(r).file_size for r in contents.tables))
        tables = {str(role): name for role, name in contents.tables.items()}
        return SavedAudit(AuditResult.from_dict(contents.result), contents.options, tables)


@contextmanager
def saved_table(source: Source, role: str) -> Iterator[IO[bytes]]:
    """One of the `tables` of a file that `open_saved` has accepted."""
    with _opened(source) as archive, archive.open(role) as file:
        yield file


def not_a_saved_audit(name: str) -> InputError:
    return InputError(
        f"{name} is not a saved audit, or it is damaged.",
        f"Choose a {EXTENSION} file that was downloaded from the Report page.",
    )


@contextmanager
def _opened(source: Source) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(source.path) as archive:
            # The other methods expand without regard to the size that is declared.
            methods = {entry.compress_type for entry in archive.infolist()}
            if not methods <= {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise not_a_saved_audit(source.name)
            yield archive
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, RuntimeError, TypeError, ValueError):
        raise not_a_saved_audit(source.name) from None


def _check_json_size(name: str, size: int) -> None:
    if size > MAX_JSON_BYTES:
        raise InputError(
            f"{name} holds more than the limit of {MAX_JSON_BYTES >> 20} MB of results.",
            "Audit fewer groups at a time.",
        )
