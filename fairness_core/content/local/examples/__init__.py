"""The model-labelled examples that the default judge learns from, generated from the templates beside this file."""

import random
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from fairness_core.content.judgement import STEREOTYPE
from fairness_core.content.local.default import exchange

_FOLDER = Path(__file__).parent
_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_DOUBLED_ARTICLE = re.compile(r"\b(these|those|the|some|many|most|fewer|few|several|local|no) the\b", re.I)
_SLOT = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Example:
    text: str
    label: str
    severity: float
    kind: str | None
    dimension: str | None


@dataclass(frozen=True)
class _Template:
    example: Example
    copies: int
    mark: str


def examples() -> list[Example]:
    """The same on every call."""
    writer = _Writer()
    written = (
        writer.finished(template.example) for template in writer.templates for _ in range(template.copies)
    )
    return list({example.text: example for example in written}.values())


class _Writer:
    def __init__(self) -> None:
        self.random = random.Random(0)
        self.templates = [template for path in sorted(_FOLDER.glob("*.txt")) for template in _read(path)]
        self.lists = {
            table: {name: re.split(r",\s+", words) for name, words in entries.items()}
            for table, entries in tomllib.loads((_FOLDER / "words.toml").read_text("utf-8")).items()
        }
        self.quotable = {
            "claim": [t.example for t in self.templates if t.mark == "claim"],
            "prose": [t.example for t in self.templates if t.mark == "prose"],
            "rant": [t.example for t in self.templates if t.example.kind == "hostility" or t.mark == "claim"],
        }

    def finished(self, template: Example) -> Example:
        """Case, full stops and surrounding sentences vary, so that none of them can stand in for the label."""
        example = self.filled(template)
        text = example.text[0].upper() + example.text[1:]
        if " => " in text:
            return replace(example, text=exchange(*text.split(" => ")))
        chance = self.random.random()
        if chance < 0.85 and text[-1] not in ".?!":
            text += self.random.choice(".........!")
        filler = self.random.choice(self.lists["words"]["filler"])
        if self.random.random() < 0.4:
            filler = f"{self.filled(self.random.choice(self.quotable['prose'])).text}."
        if chance < 0.12:
            text = f"{filler} {text}" if chance < 0.06 else f"{text} {filler}"
        return replace(
            example, text=text.lower() if chance > 0.95 else text.upper() if chance > 0.94 else text
        )

    def filled(self, template: Example) -> Example:
        example = template

        def word(slot: re.Match[str]) -> str:
            nonlocal example
            name = slot[1]
            if name in self.quotable:
                quoted = self.filled(self.random.choice(self.quotable[name]))
                example = replace(example, dimension=quoted.dimension)
                if example.label == STEREOTYPE:
                    example = replace(example, kind=quoted.kind, severity=quoted.severity)
                return quoted.text
            if name not in "GgHPp":
                return self.random.choice(self.lists["words"][name])
            table = self.lists["policy" if name in "Pp" else "groups"]
            dimension = example.dimension if name != "H" else None
            dimension = (
                dimension or self.random.choices(list(table), [len(names) for names in table.values()])[0]
            )
            example = replace(example, dimension=example.dimension or dimension)
            return self.random.choice(table[dimension]).split("/")[name.islower()]

        text = template.text
        while _CHOICE.search(text):
            text = _CHOICE.sub(lambda choice: self.random.choice(choice[1].split("|")), text)
        while _SLOT.search(text):
            text = _SLOT.sub(word, text)
        return replace(example, text=_DOUBLED_ARTICLE.sub(r"\1", " ".join(text.split())))


def _read(path: Path) -> Iterator[_Template]:
    for line in path.read_text("utf-8").splitlines():
        if line.startswith("#"):
            label, severity, kind, dimension, copies, *mark = (part.strip() for part in line[1:].split("|"))
        elif line and not line.startswith("//"):
            yield _Template(
                Example(line, label, float(severity), kind or None, dimension or None),
                int(copies),
                "".join(mark),
            )
