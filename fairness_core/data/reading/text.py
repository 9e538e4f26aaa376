"""A text file, gzipped or not and in any usual encoding, as UTF-8."""

import codecs
import gzip
import mmap
import re
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa

from fairness_core.blocks import Notice
from fairness_core.data.reading import limits
from fairness_core.data.reading.raw import damaged
from fairness_core.data.reading.source import Source
from fairness_core.errors import InputError

Content = bytes | mmap.mmap

FORMATS = "CSV, TSV, Excel, Parquet, JSON, JSON Lines or SAS"

# A longer list makes the guess worse on short Western files. The first wins a tie.
_ENCODINGS = ["cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "utf_16", "utf_16_le", "utf_16_be"]
_IN_WORD = re.compile(rb"[A-Za-z][\x80-\xff]|[\x80-\xff][A-Za-z\x80-\xff]")  # Unlike the sign in £20.
_NOT_A_LETTER = re.compile(rb"[^A-Za-z ]")
_SAMPLE_BYTES = 1 << 16
_PIECE_BYTES = 1 << 24


def read_text(source: Source, encoding: str | None, on_disk: bool = False) -> tuple[Content, list[Notice]]:
    """`on_disk` is for text of any size: what has to be expanded or recoded goes to a temporary file."""
    with source.path.open("rb") as file:
        content: Content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if content[:2] == b"\x1f\x8b":
        content = _expanded(source, on_disk)
    notices = []
    head = content[:_SAMPLE_BYTES]
    if head.count(b"\0") * 3 > len(head) or not all(
        map(_is_utf8, _pieces(content) if on_disk else [content])
    ):
        chosen = encoding or _guess_encoding(content, source.name)
        content = _recoded(content, chosen, source.name, on_disk)
        if not encoding and not chosen.startswith("utf"):
            text = f"{source.name} was read as {chosen} text. If letters look wrong, choose its encoding."
            notices.append(Notice("info", text))
    if len(re.findall(rb"[\x01-\x08\x0e-\x19\x1c-\x1e]", content[:4096])) > 3:
        raise not_a_table(source.name)
    return content, notices


def first_byte(content: Content) -> int:
    return len(codecs.BOM_UTF8) if content[:3] == codecs.BOM_UTF8 else 0


def not_a_table(name: str) -> InputError:
    return InputError(f"{name} is not a table in a format that can be read.", f"Save it as {FORMATS}.")


def release(content: Content) -> None:
    """Hand back the pages that have been read, which would otherwise count as this program's memory."""
    if isinstance(content, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        content.madvise(mmap.MADV_DONTNEED)


def _pieces(content: Content) -> Iterator[bytes]:
    """Each ends before a byte that could start a character in UTF-8."""
    start = 0
    while start < len(content):
        end = start + _PIECE_BYTES
        end += len(re.split(rb"[^\x80-\xbf]", content[end : end + 3])[0])
        yield content[start:end]
        release(content)
        start = end


def _spooled(pieces: Iterable[bytes]) -> Content:
    with tempfile.TemporaryFile() as file:
        for piece in pieces:
            with limits.room_on_disk():
                file.write(piece)
                file.flush()
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.tell() else b""


def _expanded(source: Source, on_disk: bool) -> Content:
    try:
        with gzip.open(source.path) as stream:
            if on_disk:
                return _spooled(iter(partial(stream.read, _PIECE_BYTES), b""))
            # Measured first, so that a file past the limit takes no memory.
            while stream.read(1 << 20):
                limits.check_expanded_size(source.name, stream.tell())
            size = stream.tell()
            stream.seek(0)
            return stream.read(size)
    except (OSError, EOFError, zlib.error):
        raise damaged(source.name, "a gzip file") from None


def _is_utf8(content: Content) -> bool:
    ends = pa.py_buffer(np.array([0, len(content)], dtype=np.int64))
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, ends, pa.py_buffer(content)]).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _guess_encoding(content: Content, name: str) -> str:
    from charset_normalizer import from_bytes

    sample = content[:_SAMPLE_BYTES]
    if b"\0" not in sample:
        # Only words with other letters say anything, and they may all lie far down the file.
        found = islice(re.finditer(rb"[\x80-\xff][^\r\n,;\t]{0,200}+", content), 2000)
        distinct = dict.fromkeys(
            _NOT_A_LETTER.split(content[max(m.start() - 20, 0) : m.start()])[-1] + m[0] for m in found
        )
        sample = b"\n".join(cell for cell in distinct if _IN_WORD.search(cell))
        if not sample:
            return _ENCODINGS[0]
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.0)
    if not matches:
        raise not_a_table(name)
    ranked = (
        (round(match.chaos, 1), _ENCODINGS.index(encoding))
        for match in matches
        for encoding in match.could_be_from_charset
    )
    return _ENCODINGS[min(ranked)[1]]


def _recoded(content: Content, encoding: str, name: str, on_disk: bool) -> Content:
    try:
        if on_disk:
            return _spooled(text.encode() for text in codecs.iterdecode(_pieces(content), encoding))
        return str(content, encoding).encode()
    except InputError:
        raise
    except LookupError:
        raise InputError(f"There is no encoding called '{encoding}'.", "Try cp1252.", "encoding") from None
    except ValueError:
        raise InputError(
            f"{name} is not {encoding} text throughout.",
            "Save it as UTF-8, or name its encoding.",
            "encoding",
        ) from None
