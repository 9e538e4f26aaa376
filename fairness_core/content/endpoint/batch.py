"""Many requests, a few at a time."""

from collections.abc import Callable, Sequence
from multiprocessing import TimeoutError as StillWaiting
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from fairness_core.analysis.study import Progress
from fairness_core.content.endpoint.chat import Refused
from fairness_core.errors import InputError
from fairness_core.models.connection import Unanswered

_In = TypeVar("_In")
_Out = TypeVar("_Out")

# After this many items in a row without an answer, the endpoint is taken to be down.
PATIENCE = 5


def each(
    work: Callable[[_In], _Out], items: Sequence[_In], concurrency: int, progress: Progress, doing: str
) -> list[_Out | InputError]:
    """What `work` gave for each item, in order, or the error where the endpoint failed that item alone."""

    def attempt(place: int) -> tuple[int, _Out | InputError]:
        try:
            return place, work(items[place])
        except (Refused, Unanswered) as error:
            return place, error

    done: dict[int, _Out | InputError] = {}
    silences = 0
    # Unlike an executor's, this pool's threads do not hold up Ctrl+C or Cancel until their requests end.
    with ThreadPool(concurrency) as pool:
        # The first goes alone: it finds a wrong address, and what the server can take, at the cost of one item.
        for places in (range(len(items))[:1], range(1, len(items))):
            results = pool.imap_unordered(attempt, places)
            while len(done) < places.stop:
                progress(len(done) / len(items), f"{doing}: {len(done):,} of {len(items):,}")
                try:
                    place, outcome = results.next(0.2)
                except StillWaiting:
                    continue
                done[place] = outcome
                silences = silences + 1 if isinstance(outcome, Unanswered) else 0
                if isinstance(outcome, Unanswered) and silences >= min(PATIENCE, len(done)):
                    raise _stopped(outcome, len(done) - silences, len(items))
    outcomes = [done[place] for place in range(len(items))]
    failures = [outcome for outcome in outcomes if isinstance(outcome, InputError)]
    if failures and len(failures) == len(outcomes):
        raise failures[0]
    return outcomes


def _stopped(error: Unanswered, answered: int, total: int) -> InputError:
    if not answered:
        return error
    problem = error.problems[0]
    return InputError(
        f"{problem.text} The run stopped after {answered:,} of {total:,}.",
        "Run it again when the endpoint is back: unless the cache is off, it goes on from there.",
    )
