"""Who is compared with whom."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from fairness_core.data.columns import named_columns
from fairness_core.data.groups import MAX_NUMERIC_CODES, MISSING, Grouping, groupings
from fairness_core.data.roles import propose_cuts
from fairness_core.errors import listed
from fairness_core.ui.controls import Controls
from fairness_core.ui.facts import Facts

_FEW_NUMBERS = 5
_POLICIES = {"@largest": "The largest group", "@best": "The best-off group", "@rest": "Everyone else"}


def groups(controls: Controls, facts: Facts) -> None:
    protected = controls.many("protected", facts.columns, placeholder="Choose, such as sex or age")
    _fill_in_cuts(controls, facts)
    places = st.columns(3)
    for i, grouping in enumerate(groupings(controls.workspace.draft_spec)):
        if i and not i % 3:
            places = st.columns(3)
        with places[i % 3]:
            named = [name for name in facts.groups(grouping) if name != MISSING]
            controls.one(
                ("reference", grouping.name),
                [*_POLICIES, *named],
                _POLICIES,
                label=f"Reference group for {grouping.name}",
                placeholder=_POLICIES["@largest"],
            )
            if grouping.name in protected:
                cuts(controls, facts, grouping.name)
    with controls.fold(
        "Merged groups, intersections and probable groups", "merge", "intersect", "membership"
    ):
        with st.container(gap=None):
            for attribute in controls.get("merge"):
                controls.entries(("merge", attribute), partial(_merge_in_words, attribute))
        merges, intersections, probable = st.columns(3)
        with merges:
            _merges(controls, facts)
        with intersections:
            _intersections(controls, facts)
        with probable:
            _probable(controls, facts)


def cuts(controls: Controls, facts: Facts, name: str) -> None:
    if controls.get(("bins", name)) or facts.distinct_numbers(name) > _FEW_NUMBERS:
        controls.text(("bins", name), _cuts_in_words, label=f"Band edges for {name}", placeholder="None")


def _cuts_in_words(value: Any) -> str:
    return value if isinstance(value, str) else ", ".join(f"{cut:.12g}" for cut in value)


def _fill_in_cuts(controls: Controls, facts: Facts) -> None:
    for name in named_columns(controls.workspace.draft_spec, ("protected", "intersect", "segment")):
        if controls.get(("bins", name)) or facts.distinct_numbers(name) <= MAX_NUMERIC_CODES:
            continue
        column = facts.column(name)
        # Whole numbers that never repeat are IDs. Left uncut, they get the audit's message saying so.
        if column.dtype.kind == "f" or facts.distinct_numbers(name) < len(column):
            controls.set(("bins", name), propose_cuts(name, column))


def _merges(controls: Controls, facts: Facts) -> None:
    spec = controls.workspace.draft_spec
    st.markdown("**Merged groups**")
    column = st.selectbox("Attribute", named_columns(spec, ("protected", "intersect", "segment")))
    with st.form("merge", clear_on_submit=True, border=False):
        unmerged = facts.groups(replace(Grouping.of(spec, [column]), merge={})) if column else ()
        members = st.multiselect("Groups to merge", unmerged, select_all=False)
        hint = f"Name it {MISSING} to count these people with those whose group is not known."
        name = st.text_input("Name of the merged group", placeholder="Optional", help=hint).strip()
        if st.form_submit_button("Merge") and column and members:
            controls.set(("merge", column, name or " or ".join(members)), members)
            st.rerun()


def _merge_in_words(attribute: str, name: str, members: list[str]) -> str:
    return f"In {attribute}, count {listed(members)} as {name}."


def _intersections(controls: Controls, facts: Facts) -> None:
    st.markdown("**Intersections**")
    with st.form("intersect", clear_on_submit=True, border=False):
        offered = dict.fromkeys([*controls.get("protected"), *facts.columns])
        columns = st.multiselect("Columns to combine", list(offered), select_all=False)
        if st.form_submit_button("Add the intersection") and columns:
            controls.set("intersect", [*controls.get("intersect"), columns])
            st.rerun()
    controls.entries("intersect", lambda _, columns: " & ".join(columns))
    for name in dict.fromkeys(name for columns in controls.get("intersect") for name in columns):
        if name not in controls.get("protected"):
            cuts(controls, facts, name)


def _probable(controls: Controls, facts: Facts) -> None:
    st.markdown("**Probable groups**", help="Inferred from names and addresses, as by BISG.")
    with st.form("membership", clear_on_submit=True, border=False):
        columns = st.multiselect("One probability column for each group", facts.columns, select_all=False)
        name = st.text_input("Name of the attribute", placeholder="Probable group").strip()
        if st.form_submit_button("Add the attribute") and columns:
            controls.set(("membership", name or "Probable group"), columns)
            st.rerun()
    controls.entries("membership", lambda name, columns: f"{name}: {listed(columns)}")
