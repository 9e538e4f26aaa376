"""A file on disk, under the name that its user knows it by."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from fairness_core.data.digests import digest
from fairness_core.data.reading.parts import parts_of, root_of
from fairness_core.errors import InputError


@dataclass(frozen=True)
class Source:
    """`name` appears in messages and gives the format. An upload's `path` need not resemble it.

    With `parts`, the path is a folder or a pattern, and they are its Parquet files.
    """

    name: str
    path: Path
    parts: tuple[Path, ...] = ()

    @classmethod
    def of(cls, path: str | Path) -> Self:
        path = Path(path).expanduser()
        source = cls(path.name or str(path), path, parts_of(path))
        source.start()
        return source

    @property
    def files(self) -> list["Source"]:
        """Each part, named by its place in the folder; or the file itself."""
        root = root_of(self.path)
        return [Source(part.relative_to(root).as_posix(), part) for part in self.parts] or [self]

    def start(self, size: int = 32) -> bytes:
        """The first bytes, which tell the format."""
        if self.parts:
            return self.files[0].start(size)
        try:
            if not self.path.is_file():
                reason = "is not a file" if self.path.exists() else "does not exist"
                raise InputError(f"{self._place} {reason}.", "Check the path.")
            with self.path.open("rb") as file:
                return file.read(size)
        except OSError as error:
            raise InputError(f"{self._place} cannot be read: {error.strerror}.", "Check the path.") from None

    @property
    def _place(self) -> str:
        return str(self.path) if self.path.name == self.name else self.name

    @cached_property
    def sha256(self) -> str:
        """Of several parts, it is the hash of the lines that `sha256sum` prints for them."""
        if self.parts:
            lines = "".join(f"{part.sha256}  {part.name}\n" for part in self.files)
            return hashlib.sha256(lines.encode(errors="surrogateescape")).hexdigest()
        return digest(self.path)
