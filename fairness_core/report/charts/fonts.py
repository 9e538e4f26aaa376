"""The typefaces of the printed report. All come from Python packages, so a bare machine has them."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from fairness_core.report.printable import printable

FAMILIES = ("Lato", "DejaVu Sans", "Noto Sans CJK SC")


def font_folders() -> list[Path]:
    """Lato for text; DejaVu for symbols, Arabic and Hebrew; Noto for Chinese, Japanese and Korean."""
    folders = (
        files("fontpkg_lato") / "files",
        files("matplotlib") / "mpl-data/fonts/ttf",
        files("noto_cjk_sans_otc"),
    )
    return [Path(str(folder)) for folder in folders]


@cache
def typst_fonts() -> Any:
    """The machine's own fonts are a last resort, for scripts that the packaged ones lack."""
    import typst

    return typst.Fonts(include_embedded_fonts=False, font_paths=font_folders())


def text_width(text: str, size: float) -> float:
    """The width of the widest line, in the units of `size`."""
    return size * max(_ems(line) for line in printable(text).split("\n"))


def _ems(line: str) -> float:
    # In a chart, one letter that Lato lacks sets the whole line in another face, which is wider.
    lato_only = line.isascii() or all(ord(letter) in _lato()[0] for letter in line)
    return sum(map(_advance, line)) * (1 if lato_only else 1.22)


@cache
def _advance(letter: str) -> float:
    face, widths = _lato()
    # A letter that Lato lacks comes from another face, where none is much over one em.
    return widths[face[ord(letter)]] if ord(letter) in face else 1.0


@cache
def _lato() -> tuple[Any, dict[str, float]]:
    from fontTools.ttLib import TTFont

    with TTFont(font_folders()[0] / "Lato-Regular.ttf") as font:
        em = font["head"].unitsPerEm
        return font.getBestCmap(), {name: width / em for name, (width, _) in font["hmtx"].metrics.items()}
