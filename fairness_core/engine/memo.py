"""A small cache, private to one audit, in which slow work is done once however many threads ask."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from fairness_core.spec.audit_spec import AuditSpec

_T = TypeVar("_T")
# Enough to go back and forth between two settings.
KEPT_PER_STEP = 2


def key_of(spec: AuditSpec, options: Collection[str]) -> str:
    return spec.model_dump_json(include=set(options))


class Memo:
    def __init__(self) -> None:
        self._steps: dict[str, OrderedDict[str, Any]] = defaultdict(OrderedDict)
        self._locks: dict[tuple[str, str], threading.RLock] = {}
        self._guard = threading.Lock()

    def has(self, step: str, key: str) -> bool:
        return key in self._steps[step]

    def kept(self, step: str) -> list[Any]:
        return list(self._steps[step].values())

    def copy_from(self, other: "Memo", steps: Collection[str]) -> None:
        with other._guard:
            self._steps.update({step: other._steps[step].copy() for step in steps})

    def get(self, step: str, key: str, compute: Callable[[], _T]) -> _T:
        with self._guard:
            lock = self._locks.setdefault((step, key), threading.RLock())
        with lock:
            with self._guard:
                kept = self._steps[step]
                if key in kept:
                    kept.move_to_end(key)
                    return kept[key]
            value = compute()
            with self._guard:
                kept[key] = value
                if len(kept) > KEPT_PER_STEP:
                    self._locks.pop((step, kept.popitem(last=False)[0]), None)
            return value
