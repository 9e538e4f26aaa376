"""Saying what a run will do, waiting for the click, and showing what came of it."""

import hashlib
import json
from functools import partial
from pathlib import PurePath

import streamlit as st

from fairness_core.analysis.study import Progress
from fairness_core.blocks import Notice, Table
from fairness_core.content.planning import Plan, Supplied, plan
from fairness_core.content.result import ReviewResult
from fairness_core.data.reading import Source
from fairness_core.engine.inputs import frame_hash
from fairness_core.report.export import write_whole
from fairness_core.report.sections.review import sections
from fairness_core.report.sections.review.words import capital, shortened
from fairness_core.reviewing import exported, extensions_for
from fairness_core.spec.review_spec import ReviewSpec
from fairness_core.ui.downloads import REPORTS
from fairness_core.ui.draw import draw
from fairness_core.ui.page import draw_sections
from fairness_core.ui.reviewing.desk import Desk

PREVIEWED = 20
_FILES = {
    ".judge": ("The trained judge", "application/octet-stream"),
    **REPORTS,
    ".csv": ("CSV of every item", "text/csv"),
    ".jsonl": ("Fine-tuning data", "application/jsonl"),
}


def run(desk: Desk, supplied: Supplied, spec: ReviewSpec, verb: str) -> ReviewResult | None:
    """The result, once the visitor has asked for exactly this run. Any change needs a new click."""
    page, key = desk.page, _key(desk, supplied, spec)
    stored = desk.workspace.folder / f"{desk.name}.json"
    if key not in desk.workspace.jobs and desk.workspace.state.memory.get(f"{desk.name} kept") == key:
        return page.compute(
            f"kept {key}", lambda _: ReviewResult.from_dict(json.loads(stored.read_bytes())), "Opening"
        )
    planned = page.compute(f"plan {key}", partial(plan, supplied, spec), "Reading")

    def work(progress: Progress) -> ReviewResult:
        result = planned.run(progress)
        progress(1, "Keeping the result")
        if result.kind != "training":
            page.keep(f"{desk.name} kept", None)
            write_whole(stored, exported(result, ".json"))
            page.keep(f"{desk.name} kept", key)
        return result

    if key not in desk.workspace.jobs:
        if planned.sending:
            _disclose(planned)
        label = f"Send and {verb.lower()}" if planned.sending else verb
        icon = ":material/send:" if planned.sending else ":material/play_arrow:"
        st.button(label, type="primary", icon=icon, on_click=desk.workspace.jobs.start, args=(key, work))
        return None
    return page.compute(key, work, "Starting")


def show(desk: Desk, result: ReviewResult) -> None:
    st.divider()
    stem = PurePath(result.provenance["inputs"][0]["name"]).stem
    stem = "".join(letter if letter.isalnum() else "-" for letter in stem[:60].lower())
    with st.container(horizontal=True):
        offered = [extension for extension in _FILES if extension in extensions_for(result.kind)]
        for extension in offered:
            if extension != ".jsonl" or result.items["severity"].notna().any():
                title, kind = _FILES[extension]
                look = "primary" if extension == offered[0] else "secondary"
                desk.page.download(
                    title, partial(exported, result, extension), f"{stem}-review{extension}", kind, type=look
                )
        if "markdown" in result.details:
            masked = partial(str, result.details["markdown"])
            desk.page.download("The document, masked", masked, f"{stem}-masked.md", "text/markdown")
        if result.judge["destination"]:
            st.button(
                "Start again", type="tertiary", icon=":material/refresh:", on_click=_forget, args=(desk,)
            )
    draw_sections(sections(result))


def _forget(desk: Desk) -> None:
    key = desk.workspace.state.memory.get(f"{desk.name} kept")
    desk.page.keep(f"{desk.name} kept", None)
    desk.workspace.jobs.forget(str(key))
    desk.workspace.jobs.forget(f"kept {key}")


def _disclose(planned: Plan) -> None:
    draw(Notice("warning", f"Nothing has been sent yet. {planned.sending}"))
    content = planned.content
    rows = [[shortened(cell, 400) for cell in row] for row in content.head(PREVIEWED).to_numpy().tolist()]
    more = f"These are the first {PREVIEWED} of {len(content):,}." if len(content) > PREVIEWED else ""
    with st.expander("See what will be sent"):
        draw(Table("", [capital(name) for name in content], rows, more))


def _key(desk: Desk, supplied: Supplied, spec: ReviewSpec) -> str:
    """An upload is stored under a new name each time, so its path stands for its content."""
    inputs = [supplied.data, supplied.terms, supplied.trained, *supplied.images, *supplied.laws]
    marks = [
        str(item.path) if isinstance(item, Source) else frame_hash(item)
        for item in inputs
        if item is not None
    ]
    return f"{desk.name} {hashlib.sha256(repr([spec.model_dump_json(), marks]).encode()).hexdigest()}"
