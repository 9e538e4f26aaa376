"""One row: its waterfall, what-if edits, and the rows most like it."""

import json
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from fairness_core.analysis.explain import people
from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.explain.values import explained
from fairness_core.engine.result import AuditResult
from fairness_core.errors import InputError, NotApplicable
from fairness_core.report.sections.explain import drivers
from fairness_core.report.sections.explain import person as blocks
from fairness_core.report.sections.explain.words import adverse_meaning, decision_words
from fairness_core.ui.draw import draw, draw_error, plain
from fairness_core.ui.explaining.choices import attributes, ran
from fairness_core.ui.page import Page

_BY_POSITION, _BY_ID = "position", "id"
_MOST_CHOICES = 200
_MOST_EDITED = 30


def person(page: Page) -> None:
    if not (result := ran(page, "explain")):
        return
    if page.auditor is None:
        if row := result.individual.get("shap_row") or result.details["explain"]["average"]:
            draw(blocks.waterfall(result, row))
        st.info("Choosing another row needs the data and the model, which a saved audit does not hold.")
        return
    subject = Subject.of(page.auditor.study(page.spec))
    draw([*drivers.warnings(result), *adverse_meaning(subject.described)])
    try:
        index = _picked(page, result, subject)
    except InputError as error:
        draw_error(error)
        return
    if index is None:
        return
    key = f"{index} {page.spec.model_dump_json()}"
    row = page.compute(f"waterfall {key}", lambda _: people.waterfall(subject, index), "Explaining the row")
    shown = st.container()
    edits, edited = _edits(subject, index), None
    if edits:
        try:
            name = f"what if {json.dumps(edits, default=str)} {key}"
            edited = page.compute(name, lambda _: people.waterfall(subject, index, edits), "Scoring the row")
        except InputError as error:
            draw_error(error)
        except NotApplicable as reason:
            st.info(plain(reason))
    with shown:
        draw([*blocks.waterfall(result, row), blocks.figures(result, row)])
    if edited:
        draw(
            [
                blocks.figures(result, row, edited),
                *blocks.waterfall(result, {**edited, "is_edited": True}, "body"),
            ]
        )
    attribute = page.choose("Similar people in other groups of", "explain attribute", attributes(result))
    found = page.compute(
        f"similar {attribute} {key}", lambda _: people.similar(subject, index, attribute), "Searching"
    )
    draw(blocks.similar(result, found))


def _picked(page: Page, result: AuditResult, subject: Subject) -> int | None:
    dataset, words = subject.study.dataset, result.wording
    favoured, refused = (decision_words(result, name) for name in people.decision_names(subject))
    titles = {
        "wrongly_refused": f"{refused}, but {words.eligible}",
        "wrongly_favoured": f"{favoured}, but {words.ineligible}",
        "refused": refused,
        "favoured": favoured,
    }
    if label := subject.label:
        missed, given = f"Not given {label}", f"Given {label}"
        named = [f"{missed}, but actually {label}", f"{given}, but actually not", missed, given]
        is_turned = result.spec.positive_is == "unfavourable"
        titles = dict(zip(titles, [named[place ^ is_turned] for place in range(4)], strict=True))
    probe = dataset.take(np.arange(1))
    titles = {
        name: title for name, title in titles.items() if people.matching(subject, probe, name) is not None
    }
    titles |= {_BY_POSITION: "By row number", _BY_ID: "By ID"}
    left, middle, right = st.columns([5, 3, 2.4])
    with left:
        way = page.choose("Find a row", "explain row by", list(titles), titles.__getitem__)
    if way == _BY_POSITION:
        last = len(dataset.frame)
        return people.at_position(dataset, _counter(middle, f"Row, from 1 to {last:,}", last, "row"))
    if way == _BY_ID:
        with middle:
            columns = [page.spec.id] if page.spec.id else _likely_ids(dataset.frame)
            column = page.choose("In column", "explain id column", columns)
        if not (wanted := right.text_input(plain(f"Value of {column}"), key="explain id")).strip():
            return None
        found = people.with_id(dataset, column, wanted)
        return int(
            found[
                _counter(st, f"Which of its {len(found):,} rows", len(found), "id") if len(found) > 1 else 0
            ]
        )
    members = people.matching(subject, dataset, way)
    leads = [(lead["attribute"], lead["group"]) for lead in result.details["explain"]["leads"][:1]]
    every = [(attribute.name, group) for attribute in dataset.attributes for group in attribute.groups]
    groups = {f"{name}: {group}": (name, group) for name, group in [*leads, *every[:_MOST_CHOICES]]}
    with middle:
        chosen = page.choose("In group", "explain row group", [*groups, "Anyone"])
    if chosen in groups:
        attribute = dataset.attribute(groups[chosen][0])
        members = members & (attribute.codes == attribute.groups.index(groups[chosen][1]))
    found = np.flatnonzero(np.asarray(members))
    if not len(found):
        st.info("No row matches.")
        return None
    return int(found[_counter(right, f"Match, of {len(found):,}", len(found), f"{way} {chosen}")])


def _counter(place: Any, label: str, last: int, key: str) -> int:
    """A choice from 1 to `last`, as an index."""
    return int(place.number_input(label, 1, last, key=f"explain counter {key} {last}")) - 1


def _likely_ids(frame: pd.DataFrame) -> list[str]:
    """The columns, those with most different values first."""
    head = frame.head(1000)
    return sorted(head.columns, key=lambda name: (head[name].dtype.kind == "f", -head[name].nunique()))


def _edits(subject: Subject, index: int) -> dict[str, Any]:
    sample = explained(subject)
    row, edits = subject.inputs(subject.study.dataset.take(np.array([index]))), {}
    with st.expander("What if this row were different?"):
        columns = st.columns(4)
        for place, name in enumerate(sample.ranked[:_MOST_EDITED]):
            value, where = row[name].iloc[0], columns[place % 4]
            look: dict[str, Any] = {"label": plain(name), "key": f"what if {index} {name} {value}"}
            if row[name].dtype.kind in "iuf":
                value = None if pd.isna(value) else float(value)
                step = 1.0 if (sample.inputs[name].dropna() % 1 == 0).all() else 0.01
                new = where.number_input(value=value, step=step, format="%.10g", placeholder="Blank", **look)
            else:
                value = None if pd.isna(value) else value
                common = sample.inputs[name].value_counts().index[:_MOST_CHOICES].tolist()
                options = list(dict.fromkeys([value, *common]))
                new = options[
                    where.selectbox(options=range(len(options)), format_func=_namer(options), **look)
                ]
            if new != value:
                edits[name] = new
    return edits


def _namer(options: list[Any]) -> Any:
    return lambda place: "(blank)" if options[place] is None else str(options[place])
