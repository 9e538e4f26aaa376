"""Delimited text row by row, with each row's place in the file."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fairness_core.data.reading import limits
from fairness_core.data.reading.layout import Row
from fairness_core.data.reading.text import Content
from fairness_core.errors import InputError

BLOCK_BYTES = 1 << 20
LINE = re.compile(rb"[^\r\n]*+(?:\r*\n|\r)|[^\r\n]++")


@dataclass(frozen=True)
class Record:
    """A row's cells, with the offsets in the file where it starts and ends."""

    cells: Row
    start: int
    end: int


@dataclass(frozen=True)
class Delimited:
    name: str
    content: Content
    separator: str

    def records(self, start: int, end: int) -> Iterator[Record]:
        position = start

        def lines() -> Iterator[str]:
            nonlocal position
            for line in LINE.finditer(self.content, start, end):
                position = line.end()
                if position - line.start() > BLOCK_BYTES:
                    self._refuse_long_line(line.start())
                yield line[0].decode()

        previous = start
        try:
            for cells in csv.reader(lines(), delimiter=self.separator, skipinitialspace=self.skips_spaces()):
                yield Record(cells, previous, position)
                previous = position
        except csv.Error:
            raise self.unclosed_quote(previous) from None

    def is_well_formed(self, record: Record) -> bool:
        """Whether each quotation mark that opens a cell is closed where a cell ends."""
        lines = [line.decode() for line in LINE.findall(self.content, record.start, record.end)]
        try:
            next(
                csv.reader(lines, delimiter=self.separator, skipinitialspace=self.skips_spaces(), strict=True)
            )
        except csv.Error:
            return False
        return True

    def skips_spaces(self) -> bool:
        """Padding is kept for models that were trained with it, unless it hides an opening quote."""
        return self.separator == " " or f'{self.separator} "'.encode() in self.content[: 1 << 16]

    def _refuse_long_line(self, start: int) -> None:
        separators = self.content[start : start + BLOCK_BYTES].count(self.separator.encode())
        limits.check_shape(self.name, separators + 1)
        raise InputError(f"{self.line(start)} is longer than the limit of 1 MB.", limits.SMALLER)

    def line(self, offset: int) -> str:
        breaks = max(self.count(mark, 0, offset) for mark in "\n\r")
        return f"Line {breaks + 1:,} of {self.name}"

    def count(self, character: str, start: int, end: int) -> int:
        data = np.frombuffer(self.content, dtype=np.uint8)[start:end]
        blocks = (data[at : at + BLOCK_BYTES] for at in range(0, len(data), BLOCK_BYTES))
        return sum(int(np.count_nonzero(block == ord(character))) for block in blocks)

    def unclosed_quote(self, offset: int) -> InputError:
        return InputError(
            f"{self.line(offset)} opens a quotation mark that does not close, or has a cell of over "
            f"{csv.field_size_limit():,} characters.",
            "Correct that line.",
        )
