"""A result as the bytes of a file, chosen by its extension."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from fairness_core.engine.card import ModelCard
from fairness_core.engine.result import AuditResult
from fairness_core.errors import InputError, Problems, listed

EXTENSIONS = (".json", ".pdf", ".html", ".md", ".xlsx", ".csv")
CARD_EXTENSIONS = (".json", ".pdf", ".html", ".md")


def exported(result: AuditResult, extension: str) -> bytes:
    result = result.for_export()
    if extension == ".json" and result.spec.format == "modelop":
        from fairness_core.report.modelop import monitor_layout

        return _json(monitor_layout(result))
    if extension == ".json":
        return _json(result.to_dict())
    from fairness_core.report.outline import document
    from fairness_core.report.writers import csv_bytes, render

    if extension == ".csv":
        return csv_bytes(result.table("disparities"))
    tables = {name: table for name, table in result.tables.items() if not table.empty}
    return render(document(result), extension, tables, result.spec.paper)


def exported_card(
    card: ModelCard, extension: str, logo: bytes | None = None, paper: Literal["a4", "letter"] = "a4"
) -> bytes:
    if extension == ".json":
        return _json(card.model_dump(mode="json"))
    from fairness_core.report.card.single import card_document
    from fairness_core.report.writers import render

    return render(card_document(card, logo), extension, paper=paper)


def _json(content: dict[str, Any]) -> bytes:
    return json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False).encode()


def check_destinations(
    paths: Sequence[Path], inputs: list[Path], extensions: Sequence[str] = EXTENSIONS
) -> None:
    """Before the work is done, rather than after."""
    problems = Problems()
    for path in paths:
        if path.suffix.lower() not in extensions:
            remedy = f"End the name with {listed(extensions, quote=False, last='or')}."
            problems.add(f"'{path.name}' is not a kind of file that can be written.", remedy, "output")
        elif path.is_dir():
            problems.add(f"{path} is a folder.", "Name a file.", "output")
        elif path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
            text = f"{path} is one of the audit's inputs, and would be lost."
            problems.add(text, "Choose another name.", "output")
    problems.raise_any()


def write_whole(path: Path, content: bytes) -> None:
    """An earlier file is replaced only by a complete new one."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder) / path.name
            draft.write_bytes(content)
            draft.replace(path)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}.", "Choose another place.", "output"
        ) from None
