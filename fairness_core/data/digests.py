"""Hashing a file while other work goes on: a large one takes about as long to hash as to sum."""

import hashlib
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

# Each read takes the interpreter's lock once, so a busy main thread would starve small ones.
_READ_BYTES = 1 << 24
_begun: dict[tuple[Path, int, int], Future[str | None]] = {}


def begin_digest(path: Path) -> None:
    """For the next call of `digest`, which is the one to report any fault."""
    with suppress(OSError):
        if path.is_file() and _version(path) not in _begun:
            future = _begun[_version(path)] = Future()
            threading.Thread(target=_fill, args=(future, path), daemon=True).start()


def digest(path: Path) -> str:
    future = _begun.pop(_version(path), None)
    return (future and future.result()) or _sha256(path)


def _version(path: Path) -> tuple[Path, int, int]:
    status = path.stat()
    return path, status.st_size, status.st_mtime_ns


def _fill(future: Future[str | None], path: Path) -> None:
    try:
        future.set_result(_sha256(path))
    except (OSError, MemoryError):
        future.set_result(None)


def _sha256(path: Path) -> str:
    hashed, buffer = hashlib.sha256(), memoryview(bytearray(min(path.stat().st_size + 1, _READ_BYTES)))
    with path.open("rb", buffering=0) as file:
        while size := file.readinto(buffer):
            hashed.update(buffer[:size])
    return hashed.hexdigest()
