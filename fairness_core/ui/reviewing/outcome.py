"""Saying what a run will do, waiting for the click, and showing what came of it."""

import hashlib
from functools import partial
from pathlib import PurePath

import streamlit as st

from fairness_core.analysis.study import Progress
from fairness_core.blocks import Notice, Table
from fairness_core.content.planning import Plan, Supplied, is_document, plan
from fairness_core.content.result import ReviewResult
from fairness_core.data.reading import Source
from fairness_core.engine.inputs import frame_hash
from fairness_core.report.export import write_whole
from fairness_core.report.sections.review import sections
from fairness_core.report.sections.review.words import capital, shortened
from fairness_core.report.writers import csv_bytes
from fairness_core.reviewing import exported, extensions_for, load_review
from fairness_core.spec.review_spec import ReviewSpec
from fairness_core.ui.downloads import REPORTS
from fairness_core.ui.draw import draw
from fairness_core.ui.page import draw_sections
from fairness_core.ui.reviewing.desk import Desk

PREVIEWED = 20
_FILES = {
    ".judge": ("The trained judge", "application/octet-stream"),
    **REPORTS,
    ".csv": ("CSV", "text/csv"),
    ".jsonl": ("Fine-tuning data", "application/jsonl"),
}


def run(desk: Desk, supplied: Supplied, spec: ReviewSpec, verb: str) -> ReviewResult | None:
    """The result, once the visitor has asked for exactly this run. Any change needs a new click."""
    if not is_document(supplied.data):
        # The operator names it with a judge, which serves every tab.
        spec = spec.model_copy(update={"name_model": None})
    page, jobs, key = desk.page, desk.workspace.jobs, _key(desk, supplied, spec)
    # A long run must outlast the freeing of an idle visitor's memory.
    stored = desk.workspace.folder / f"{key}.json"

    def work(progress: Progress) -> ReviewResult:
        # Planned afresh, so that no remembered plan holds on to a judge's model.
        result = plan(supplied, spec, progress).run(progress)
        progress(1, "Keeping the result")
        if result.kind != "training":
            desk.discard_result()
            write_whole(stored, exported(result, ".json"))
        return result

    def start_again() -> None:
        desk.discard_result()
        jobs.forget(key)

    asking = st.empty()
    if key not in jobs and not stored.exists():
        planned = page.compute(f"plan {key}", partial(plan, supplied, spec), "Reading")
        with asking.container():
            if not _is_approved(desk, planned, verb):
                return None
        asking.empty()
    result = page.compute(
        key, (lambda _: load_review(stored).result) if stored.exists() else work, "Starting"
    )
    st.divider()
    with st.container(horizontal=True):
        _downloads(desk, result)
        if result.judge["destination"]:
            st.button("Start again", type="tertiary", icon=":material/refresh:", on_click=start_again)
    draw_sections(sections(result))
    return result


def _downloads(desk: Desk, result: ReviewResult) -> None:
    stem = PurePath(result.provenance["inputs"][0]["name"]).stem
    stem = "".join(letter if letter.isalnum() else "-" for letter in stem[:60].lower())
    offered = [extension for extension in _FILES if extension in extensions_for(result.kind)]
    for extension in offered:
        if extension != ".jsonl" or _can_teach(result):
            title, kind = _FILES[extension]
            look = "primary" if extension == offered[0] else "secondary"
            make = partial(exported, result, extension)
            desk.page.download(title, make, f"{stem}-review{extension}", kind, type=look)
    if "markdown" in result.details:
        masked = partial(str, result.details["markdown"])
        desk.page.download("The document, masked", masked, f"{stem}-masked.md", "text/markdown")


def _can_teach(result: ReviewResult) -> bool:
    return result.items["severity"].notna().any() and not result.judge["failed_controls"]


def _is_approved(desk: Desk, planned: Plan, verb: str) -> bool:
    for place, job in enumerate(desk.workspace.jobs.under_way(desk.name)):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.write("A run with your earlier choices is still going. Go back to them to see it.")
            st.button("Cancel it", key=f"cancel earlier {place}", on_click=job.cancel)
    if planned.sending:
        _disclose(desk, planned)
    label = f"Send and {verb.lower()}" if planned.sending else verb
    icon = ":material/send:" if planned.sending else ":material/play_arrow:"
    # The key changes with what is disclosed, so a click on an earlier page approves nothing new.
    name = hashlib.sha256(f"{desk.name} {planned.sending}".encode()).hexdigest()
    return st.button(label, type="primary", icon=icon, key=f"run {name}")


def _disclose(desk: Desk, planned: Plan) -> None:
    draw(Notice("warning", str(planned.sending)))
    content = planned.content
    rows = [[shortened(cell, 400) for cell in row] for row in content.head(PREVIEWED).to_numpy().tolist()]
    more = f"These are the first {PREVIEWED} of {len(content):,}." if len(content) > PREVIEWED else ""
    with st.expander("See what will be sent"):
        draw(Table("", [capital(name) for name in content], rows, more))
        desk.page.download("All of it, as CSV", partial(csv_bytes, content), "to-be-sent.csv", "text/csv")


def _key(desk: Desk, supplied: Supplied, spec: ReviewSpec) -> str:
    """An upload is stored under a new name each time, so its path stands for its content."""
    inputs = [supplied.data, supplied.terms, supplied.trained, *supplied.images, *supplied.laws]
    marks = [
        str(item.path) if isinstance(item, Source) else frame_hash(item)
        for item in inputs
        if item is not None
    ]
    return f"{desk.name} {hashlib.sha256(repr([spec.model_dump_json(), marks]).encode()).hexdigest()}"
