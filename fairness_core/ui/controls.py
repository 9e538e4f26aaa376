"""Widgets for options. Each shows the workspace's value and writes back to it, so none holds state."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import streamlit as st
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from fairness_core.data.reading.names import fold
from fairness_core.errors import Problem
from fairness_core.spec.audit_spec import AuditSpec, option_detail
from fairness_core.spec.options.base import Options
from fairness_core.spec.options.report import MAX_PROSE
from fairness_core.spec.presets import PRESETS
from fairness_core.ui.draw import plain
from fairness_core.ui.workspace import Workspace

# An option's name or, for one entry of an option that is a mapping, its name and the entry's keys.
Place = str | tuple[str, ...]


def in_words(value: str) -> str:
    return value.replace("_", " ").capitalize()


class Controls:
    spec_class: type[Options] = AuditSpec

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        # The title of the fold that each option was drawn in, for telling the visitor where to look.
        self.folds: dict[str, str] = {}
        self._fold = ""
        self._slots: dict[str, Any] = {}

    def get(self, place: Place) -> Any:
        name, *keys = _path(place)
        options = self.workspace.state.options
        defaults = PRESETS[options.get("preset", "generic")].defaults
        value = options.get(
            name, defaults.get(name, to_jsonable_python(AuditSpec.model_fields[name].default))
        )
        for key in keys:
            value = (value or {}).get(_spelt(key, value or {}))
        return value

    def set(self, place: Place, value: Any) -> None:
        name, *keys = _path(place)
        self.workspace.change(**{name: _with_entry(deepcopy(self.get(name)), keys, value)})

    @contextmanager
    def fold(self, title: str, *options: str, is_needed: bool = False) -> Iterator[None]:
        """An expander, open at first if any of these options is set."""
        is_used = is_needed or any(name in self.workspace.state.options for name in options)
        opened = st.session_state.setdefault(f"opened {title}", False) or is_used
        st.session_state[f"opened {title}"] = opened
        self._fold = title
        with st.expander(title, expanded=opened):
            yield
        self._fold = ""

    def one(
        self, place: Place, options: Iterable[str], titles: Mapping[str, str] | None = None, **shown: Any
    ) -> Any:
        value = self.get(place)
        choices = list(dict.fromkeys([*options, *([] if value is None else [value])]))
        name, *keys = _path(place)
        is_required = not keys and self.spec_class.model_fields[name].default is not None
        look = {"placeholder": "None", "format_func": _titled(titles), **shown}
        return self._bound(
            st.selectbox, place, value, look, options=choices, index=0 if is_required else None
        )

    def many(
        self, place: Place, options: Iterable[str], titles: Mapping[str, str] | None = None, **shown: Any
    ) -> list[str]:
        value = list(self.get(place) or [])
        look = {"placeholder": "None", "format_func": _titled(titles), "wrap": True, **shown}
        choices = list(dict.fromkeys([*options, *value]))
        return self._bound(st.multiselect, place, value, look, options=choices, select_all=False)

    def answer(self, name: str, answers: Mapping[str, str], value: str | None = None, **shown: Any) -> Any:
        look = {"format_func": lambda answer: plain(answers[answer]), "help": "", **shown}
        return self._bound(st.radio, name, value or self.get(name), look, options=list(answers), index=None)

    def number(self, place: Place, whole: bool = False, **shown: Any) -> Any:
        value = self.get(place)
        value = None if value is None else int(value) if whole else float(value)
        look = {"step": 1} if whole else {"step": 0.01, "format": "%.10g"}
        return self._bound(st.number_input, place, value, {**look, **shown}, value=None)

    def text(self, place: Place, show: Callable[[Any], str] = str, **shown: Any) -> Any:
        value = self.get(place)
        return self._bound(st.text_input, place, "" if value is None else show(value), shown)

    def prose(self, place: Place, **shown: Any) -> Any:
        return self._bound(st.text_area, place, self.get(place) or "", {"max_chars": MAX_PROSE, **shown})

    def flag(self, name: str, **shown: Any) -> bool:
        return self._bound(st.checkbox, name, bool(self.get(name)), shown)

    def fitting(self, name: str, columns: Iterable[str] = (), **shown: Any) -> None:
        """The widget that suits the option's declaration."""
        schema = _schema(self.spec_class, name)
        is_column = option_detail(name, "metavar", self.spec_class) == "COL"
        match schema.get("type"):
            case "boolean":
                self.flag(name, **shown)
            case "integer" | "number" as kind:
                self.number(name, whole=kind == "integer", **shown)
            case "array":
                self.many(name, columns if is_column else (), accept_new_options=not is_column, **shown)
            case "string" if "enum" in schema:
                self.one(
                    name, schema["enum"], {choice: in_words(choice) for choice in schema["enum"]}, **shown
                )
            case "string" if is_column:
                self.one(name, columns, **shown)
            case _:
                self.text(name, **shown)

    def entries(self, place: Place, describe: Callable[[Any, Any], str]) -> None:
        """What an option that is a mapping or a list holds so far, each with a button that removes it."""
        held = self.get(place) or {}
        self.folds[_path(place)[0]] = self._fold
        for key, value in held.items() if isinstance(held, dict) else enumerate(held):
            if isinstance(held, dict):
                rest: Any = {k: v for k, v in held.items() if k != key}
            else:
                rest = held[:key] + held[key + 1 :]
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(describe(key, value))
                st.button(
                    "Remove",
                    key=f"remove {place} {key}",
                    icon=":material/close:",
                    type="tertiary",
                    on_click=self.set,
                    args=(place, rest),
                )

    def point_out(self, problem: Problem) -> None:
        """Put the remedy under the control that mends it, which may be far from the list of problems."""
        if slot := self._slots.get(problem.option or ""):
            slot.caption(f":red[:material/error:] {plain(problem.remedy)}")

    def _bound(
        self, widget: Callable[..., Any], place: Place, held: Any, shown: dict[str, Any], /, **fixed: Any
    ) -> Any:
        name = _path(place)[0]
        field, key = self.spec_class.model_fields[name], f"option {place}"
        self.folds[name] = self._fold
        # The browser misses a value sent while its widget is folded away, so it is sent on every run. Text is
        # the widget's default instead, since sending it again would wipe what is being typed.
        is_text = widget in (st.text_input, st.text_area)
        fixed |= {"value": held} if is_text else {}
        differs_from_default = not is_text and held not in (None, [])
        if differs_from_default or key not in st.session_state or st.session_state[key] != held:
            st.session_state[key] = held
        words = {"label": field.title, "help": field.description} | shown
        chosen = widget(
            **shown | fixed | {"label": plain(words["label"]), "help": plain(words["help"]) or None},
            key=key,
            on_change=lambda: self.set(place, st.session_state[key]),
        )
        if place == name:
            self._slots[name] = st.empty()
        return chosen


def _titled(titles: Mapping[str, str] | None) -> Callable[[str], str]:
    return lambda choice: (titles or {}).get(choice, choice)


def _path(place: Place) -> tuple[str, ...]:
    return (place,) if isinstance(place, str) else place


def _spelt(key: str, mapping: Mapping[str, Any]) -> str:
    """A spec may spell a column otherwise than the file does."""
    return key if key in mapping else next((own for own in mapping if fold(own) == fold(key)), key)


def _with_entry(held: Any, keys: list[str], value: Any) -> Any:
    if not keys:
        return None if value in ("", [], {}) else value
    entries = held or {}
    key = _spelt(keys[0], entries)
    entries[key] = _with_entry(entries.get(key), keys[1:], value)
    return {name: entry for name, entry in entries.items() if entry is not None} or None


def _schema(spec: type[Options], name: str) -> dict[str, Any]:
    declared: Any = spec.model_fields[name].annotation
    schema = TypeAdapter(declared).json_schema()
    return schema.get("anyOf", [schema])[0]
