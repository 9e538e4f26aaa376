"""Compiled loops over trees. Compiling takes seconds, once for each installation.

A mixture of a row and a background row can reach only a few of a tree's leaves, and each of those needs some
columns from the row and some from the background. One descent lists them, and that answers every mixture.
"""

from typing import Any

import numpy as np
from numba import njit

NODE = np.dtype(
    [
        ("number", "f8"),
        ("left", "i4"),
        ("right", "i4"),
        ("feature", "i4"),
        ("set", "i4"),
        ("blank_left", "?"),
    ],
    align=True,
)

# The nodes (`number` is a threshold, or a leaf's value), the category sets, and each tree's root and output.
Trees = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
# For each leaf: its value, its output, and where its needs end. A need is a column, or ~column if it must
# come from the background. Then the descent's own stack, and the side that it has fixed for each column.
Scratch = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]

compiled = njit(cache=True, nogil=True, error_model="numpy")


def scratch(nodes: int, depth: int, columns: int) -> Scratch:
    needs = min(depth, columns) + 1
    return (
        np.empty(nodes),
        np.empty(nodes, dtype=np.int32),
        np.zeros(nodes + 1, dtype=np.int64),
        np.empty((nodes // 2 + 1) * needs + nodes, dtype=np.int16),
        np.empty((needs, 2), dtype=np.int32),
        np.empty(needs, dtype=np.int16),
        np.zeros(columns, dtype=np.int8),
    )


@njit(inline="always")
def _child(node: Any, value: float, members: np.ndarray) -> int:
    if np.isnan(value):
        return node.left if node.blank_left else node.right
    if node.set >= 0:
        is_code = 0 <= value < members.shape[1] and value == int(value)
        return node.left if is_code and members[node.set, int(value)] else node.right
    return node.left if value <= node.number else node.right


@compiled
def _leaves(trees: Trees, owners: np.ndarray, row: np.ndarray, other: np.ndarray, room: Scratch) -> int:
    nodes, members, roots, outputs = trees
    values, targets, ends, needs, waiting, path, side = room
    found = written = 0
    for tree in range(len(roots)):
        at, forks, open_forks = roots[tree], 0, 0
        while True:
            node = nodes[at]
            if node.left >= 0:
                at = _child(node, row[node.feature], members)
                theirs = _child(node, other[node.feature], members)
                if at != theirs:
                    column = owners[node.feature]
                    if side[column] == 0:
                        waiting[open_forks, 0], waiting[open_forks, 1] = theirs, forks
                        path[forks], side[column] = column, 1
                        forks, open_forks = forks + 1, open_forks + 1
                    elif side[column] < 0:
                        at = theirs
                continue
            for i in range(forks):
                needs[written + i] = path[i]
            written += forks
            values[found], targets[found], ends[found + 1] = node.number, outputs[tree], written
            found += 1
            kept = waiting[open_forks - 1, 1] + 1 if open_forks else 0
            for i in range(kept, forks):
                side[~path[i]] = 0
            if not open_forks:
                break
            forks, open_forks = kept, open_forks - 1
            at = waiting[open_forks, 0]
            side[path[kept - 1]] = -1
            path[kept - 1] = ~path[kept - 1]
    return found


@compiled
def add_sums(trees: Trees, owners: np.ndarray, rows: np.ndarray, room: Scratch, result: np.ndarray) -> None:
    """Adds each row's own leaves to `result[row, output]`."""
    values, targets = room[:2]
    for x in range(len(rows)):
        for leaf in range(_leaves(trees, owners, rows[x], rows[x], room)):
            result[x, targets[leaf]] += values[leaf]


@compiled
def add_exact(
    trees: Trees,
    owners: np.ndarray,
    rows: np.ndarray,
    background: np.ndarray,
    room: Scratch,
    shares: np.ndarray,
    credit: np.ndarray,
    result: np.ndarray,
) -> None:
    """Adds the Shapley values of the trees' sum. `credit[a, b]` is the share of each of a columns against b."""
    values, _, ends, needs = room[:4]
    for x in range(len(rows)):
        for b in range(len(background)):
            for leaf in range(_leaves(trees, owners, rows[x], background[b], room)):
                start, stop = ends[leaf], ends[leaf + 1]
                own = 0
                for i in range(start, stop):
                    own += needs[i] >= 0
                value = values[leaf] * shares[b]
                gain, loss = value * credit[own, stop - start - own], value * credit[stop - start - own, own]
                for i in range(start, stop):
                    if needs[i] >= 0:
                        result[x, needs[i]] += gain
                    else:
                        result[x, ~needs[i]] -= loss


@compiled
def add_walks(
    trees: Trees,
    owners: np.ndarray,
    rows: np.ndarray,
    background: np.ndarray,
    room: Scratch,
    places: np.ndarray,
    result: np.ndarray,
) -> None:
    """Adds each step's change in margin to `result[row, background, output, walk, direction, step]`."""
    values, targets, ends, needs = room[:4]
    columns = places.shape[2]
    for x in range(len(rows)):
        for b in range(len(background)):
            for leaf in range(_leaves(trees, owners, rows[x], background[b], room)):
                value, output = values[leaf], targets[leaf]
                for walk in range(places.shape[1]):
                    last_own = last_other = -1
                    first_own = first_other = columns
                    for i in range(ends[leaf], ends[leaf + 1]):
                        if needs[i] >= 0:
                            place = places[b, walk, needs[i]]
                            last_own, first_own = max(last_own, place), min(first_own, place)
                        else:
                            place = places[b, walk, ~needs[i]]
                            last_other, first_other = max(last_other, place), min(first_other, place)
                    forward = value if last_own < first_other else 0.0
                    backward = value if last_other < first_own else 0.0
                    result[x, b, output, walk, 0, last_own + 1] += forward
                    result[x, b, output, walk, 0, first_other + 1] -= forward
                    result[x, b, output, walk, 1, last_other + 1] += backward
                    result[x, b, output, walk, 1, first_own + 1] -= backward


@compiled
def add_subsets(
    trees: Trees,
    owners: np.ndarray,
    rows: np.ndarray,
    background: np.ndarray,
    room: Scratch,
    result: np.ndarray,
) -> None:
    """Adds to `result[row, background, output, subset]` what each subset's columns bring only together."""
    values, targets, ends, needs = room[:4]
    for x in range(len(rows)):
        for b in range(len(background)):
            for leaf in range(_leaves(trees, owners, rows[x], background[b], room)):
                own = other = 0
                for i in range(ends[leaf], ends[leaf + 1]):
                    if needs[i] >= 0:
                        own |= 1 << needs[i]
                    else:
                        other |= 1 << ~needs[i]
                part = other
                while True:
                    parity = part ^ part >> 4
                    parity ^= parity >> 2
                    parity ^= parity >> 1
                    result[x, b, targets[leaf], own | part] += -values[leaf] if parity & 1 else values[leaf]
                    if not part:
                        break
                    part = (part - 1) & other
