"""Answers kept on disk, so that an interrupted run resumes. Requests are stored only as hashes."""

import hashlib
import sqlite3
import threading
import time
from pathlib import Path

from platformdirs import user_cache_path

from fairness_core.errors import InputError

KEEP_DAYS = 7


class AnswerCache:
    def __init__(self, folder: Path | None) -> None:
        self._folder = (folder or user_cache_path("fairness-workbench") / "answers").expanduser()
        self._lock = threading.Lock()
        self._used: set[str] = set()
        # Answers that an earlier run paid for.
        self.reused = 0
        path = self._folder / "answers.sqlite"
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
        except OSError as error:
            raise self._unusable(error.strerror) from None
        self._database = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        self._run("PRAGMA secure_delete = ON")
        # Waiting for the disk would cap the rate of requests, and the answers can be had again.
        self._run("PRAGMA synchronous = OFF")
        self._run("CREATE TABLE IF NOT EXISTS answers_v1 (key TEXT PRIMARY KEY, answer TEXT, time REAL)")
        self._run("DELETE FROM answers_v1 WHERE time < ?", time.time() - KEEP_DAYS * 86_400)

    def get(self, request: str) -> str | None:
        key = _key(request)
        found = self._run("SELECT answer FROM answers_v1 WHERE key = ?", key)
        with self._lock:
            self.reused += bool(found) and key not in self._used
            self._used.add(key)
        return found[0][0] if found else None

    def put(self, request: str, answer: str) -> None:
        self._run("INSERT OR REPLACE INTO answers_v1 VALUES (?, ?, ?)", _key(request), answer, time.time())

    def forget_used(self) -> None:
        for key in self._used:
            self._run("DELETE FROM answers_v1 WHERE key = ?", key)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _run(self, statement: str, *values: object) -> list[tuple[str]]:
        try:
            with self._lock:
                return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise self._unusable(error) from None

    def _unusable(self, cause: object) -> InputError:
        return InputError(
            f"Answers cannot be kept in {self._folder}: {cause}.",
            "Delete answers.sqlite there, or choose another folder.",
            "cache_folder",
        )


def _key(request: str) -> str:
    return hashlib.sha256(request.encode()).hexdigest()
