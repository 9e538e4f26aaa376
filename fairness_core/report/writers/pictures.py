"""The printed charts as PNG, for the formats that can hold neither SVG with its fonts nor a script."""

import io
import json

import typst
from PIL import Image

from fairness_core.blocks import Chart
from fairness_core.report.charts.fonts import typst_fonts
from fairness_core.report.charts.paper import chart_svgs
from fairness_core.report.writers.markup import TEMPLATES

# In points.
_WIDTH, _TALLEST = 520, 1400
_PER_INCH, _COLOURS = 120, 128


def chart_pngs(chart: Chart) -> list[bytes]:
    """One picture, or several where the chart has very many rows."""
    drawings = {"width": _WIDTH, "drawings": chart_svgs(chart, _WIDTH, _TALLEST)}
    compiler = typst.Compiler(
        TEMPLATES / "picture.typ", font_paths=typst_fonts(), sys_inputs={"chart": json.dumps(drawings)}
    )
    pages = compiler.compile(format="png", ppi=_PER_INCH)
    return [_small(page) for page in (pages if isinstance(pages, list) else [pages])]  # type: ignore[arg-type]


def height_in_points(png: bytes) -> float:
    return Image.open(io.BytesIO(png)).height * 72 / _PER_INCH


def _small(png: bytes) -> bytes:
    """A chart has few colours, so a palette takes a quarter of the room."""
    output = io.BytesIO()
    picture = Image.open(io.BytesIO(png)).convert("RGB").quantize(_COLOURS, Image.Quantize.MAXCOVERAGE)
    picture.save(output, "png", dpi=(_PER_INCH, _PER_INCH))
    return output.getvalue()
