"""Each watched gap over the batches, and what size of gap the batches can detect."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairness_core.blocks import (
    Axis,
    Band,
    Block,
    Cell,
    Chart,
    Details,
    Layer,
    Line,
    Number,
    Points,
    Section,
    Table,
    Text,
)
from fairness_core.data.values import group_key
from fairness_core.errors import listed
from fairness_core.metrics.compare import MIN_CASES
from fairness_core.metrics.intervals import Bounds
from fairness_core.metrics.references import REST
from fairness_core.monitor.power import HORIZONS, POWER, Reach, detectable
from fairness_core.monitor.rule import FALSE_ALARMS_A_YEAR, WINDOWS
from fairness_core.monitor.series import Watch, pooled
from fairness_core.monitor.sources.files import date_in
from fairness_core.monitor.track import Stretches, Track
from fairness_core.monitor.views.standing import Standing
from fairness_core.monitor.wording import limit_text, style_of, subject
from fairness_core.report.phrases import group_name
from fairness_core.report.printable import wrapped

MOST_LINES = 4
MOST_DOTS = 56
MOST_BATCHES = 120
_TICKS = 5

METHOD = Details(
    "Method",
    [
        Text(
            f"After each batch, the latest 1, 2, 4 and so on up to {WINDOWS[-1]} batches are pooled, so small batches "
            "add up until they say something. An alert is raised when a pooled gap's 95% interval lies wholly outside "
            "the tolerance, and the gap is also too large to be chance after allowing for a year of looks at every "
            f"pair of groups. With no true gap, at most {FALSE_ALARMS_A_YEAR:.0%} of years have a false alert."
        ),
        Text(
            "Unless a reference group was named, each group is set against the best-off one, so an alert can name "
            "two groups that are both near the chart's reference. It closes when newer batches are surely back "
            "inside the limit."
        ),
    ],
)


def attributes(standing: Standing) -> list[str]:
    """Those in breach come first."""
    in_breach = [
        track.watch.attribute for track in standing.tracks if track.watch.key in standing.state.breaches
    ]
    return list(dict.fromkeys([*in_breach, *(track.watch.attribute for track in standing.tracks)]))


def group_choices(standing: Standing, attribute: str) -> list[str]:
    own = _tracks(standing, attribute)
    return list({track.keys[g]: track.names[g] for track in own for g in track.compared}.values())


def trend_section(standing: Standing, attribute: str, only: str | None = None) -> Section:
    blocks: list[Block] = []
    breaches, drawn = standing.state.breaches, set()
    for track in sorted(_tracks(standing, attribute), key=lambda track: track.watch.key not in breaches):
        watch = track.watch
        # Against a named reference and against the best-off, the picture is the same.
        picture = (watch.metric, watch.label, watch.rule, watch.limit, watch.against == "rest")
        if picture not in drawn and (not only or group_key(only) in [track.keys[g] for g in track.compared]):
            drawn.add(picture)
            blocks.append(trend_chart(track, list(breaches.get(watch.key, ())), only))
            blocks += reach_blocks(track, standing.strict)
    return Section(f"trend {attribute}", f"Trends: {attribute}", blocks)


def _tracks(standing: Standing, attribute: str) -> list[Track]:
    """If the largest group has fallen behind, it is drawn against the group that its alert names."""
    own = [track for track in standing.tracks if track.watch.attribute == attribute and track.keys]
    for track in own:
        breach = standing.state.breaches.get(track.watch.key, {}).get(track.keys[track.usual_reference])
        if breach and track.watch.against == "best" and not track.watch.reference:
            return [replace(each, watch=replace(each.watch, reference=breach.other)) for each in own]
    return own


def trend_chart(track: Track, in_breach: Sequence[str], only: str | None = None) -> Chart:
    """The groups that matter most; or `only` one, batch by batch."""
    watch, batches, sums = track.watch, track.batches[-MOST_BATCHES:], track.sums[-MOST_BATCHES:]
    groups, of = ([track.keys.index(group_key(only))], 1) if only else _groups_to_draw(track, in_breach)
    size = (
        1 if only or any(batch.overlaps for batch in batches) else _batches_in_a_dot(sums[:, groups], watch)
    )
    ends = np.arange(len(batches) - 1, size - 2, -size)[::-1]
    stretches = Stretches(watch, np.array([sums[end + 1 - size : end + 1].sum(axis=0) for end in ends]))
    gaps = stretches.gaps(track.usual_reference)
    value, low, high = (
        np.where(gaps.estimable, part, np.nan).reshape(stretches.shape)
        for part in (gaps.value, gaps.low, gaps.high)
    )
    layers = _bands(watch, gaps.limits)
    for place, group in enumerate(groups):
        # Set a little apart, so that one group's interval does not hide another's.
        at, interval = ends + 0.12 * size * (place - (len(groups) - 1) / 2), (low[:, group], high[:, group])
        name = group_name(watch.attribute, track.names[group])
        layers += [
            Line(at, value[:, group], colour=group),
            Points(at, value[:, group], name, group, y_interval=interval),
        ]
    caption = f"Each dot is {f'{size} batches together' if size > 1 else 'one batch'}, with its 95% interval."
    caption += (
        f" These are the {len(groups)} most surely far out, of {of:,} groups." if of > len(groups) else ""
    )
    is_log = watch.rule == "ratio" and not (low[:, groups] <= 0).any() and not np.isinf(high[:, groups]).any()
    is_own = watch.against == "ceiling"
    title = _title(watch) if is_own else f"{_title(watch)}: against {_reference(track)}"
    limits = (ends[0] - 0.4 * size, ends[-1] + 0.4 * size)
    across = Axis("Batch", ticks=_ticks(ends, [batches[end].label for end in ends]), limits=limits)
    up = Axis(_title(watch) if is_own else watch.tolerance.form.capitalize(), style_of(watch), log=is_log)
    return Chart(title, across, up, layers, caption)


def _batches_in_a_dot(sums: np.ndarray, watch: Watch) -> int:
    """Enough for a readable number of dots, and for the smallest group's to say something."""
    count, groups = sums.shape[:2]
    fewest = pooled(sums.mean(axis=0), watch.pooling).cases.min(initial=MIN_CASES)
    return max(
        min(math.ceil(max(count * groups / MOST_DOTS, MIN_CASES / max(fewest, 1))), count // _TICKS), 1
    )


def _bands(watch: Watch, limits: Bounds) -> list[Layer]:
    """A tolerance that follows the data's spread is drawn at its usual width."""
    floor, ceiling = (float(np.nanmedian(limit)) if np.isfinite(limit).any() else np.nan for limit in limits)
    if watch.against != "ceiling":
        return [Band("y", floor, ceiling, "Tolerance"), Band("y", watch.parity, watch.parity)]
    return [Band("y", floor, ceiling, "Under the ceiling")] if ceiling < 1 else []


def reach_blocks(track: Track, strict: float) -> list[Block]:
    watch = track.watch
    if not (found := detectable(track, strict)):
        return []
    rows: list[list[Cell]] = [
        [
            reach.group,
            Number(reach.cases, "count"),
            *(Number(gap, style_of(watch)) if np.isfinite(gap) else "Too few cases" for gap in reach.gaps),
        ]
        for reach in found
    ]
    columns = ["Group", "Cases in a batch", *(f"Within {count} batches" for count in HORIZONS)]
    caption = f"The smallest true gap that raises an alert {POWER:.0%} of the time; {limit_text(watch)}."
    table = Details("What these batches can detect, by group", [Table("", columns, rows, caption)])
    return [Text(reach_text(track, found)), table]


def reach_text(track: Track, found: Sequence[Reach]) -> str:
    """For the smallest group that can show a gap, and the largest; then the groups that cannot."""
    watch, caught, blind = track.watch, [], []
    for reach in found:
        name = group_name(watch.attribute, reach.group)
        soonest = [(count, gap) for count, gap in zip(HORIZONS, reach.gaps, strict=True) if np.isfinite(gap)]
        caught += [f"{_change(watch, gap)} for {name} within {count} batches" for count, gap in soonest[:1]]
        blind += [] if soonest else [name]
    sentences = [f"{_title(watch)}."]
    if caught:
        ends = ", and ".join(dict.fromkeys([caught[-1], caught[0]]))
        sentences.append(f"Nine times in ten, batches of this size detect {ends}.")
    if blind:
        sentences.append(
            f"Too few cases to show any gap in {HORIZONS[-1]} batches: {listed(blind, 4, quote=False)}."
        )
    return " ".join(sentences)


def _title(watch: Watch) -> str:
    return subject(watch)[:1].upper() + subject(watch)[1:]


def _change(watch: Watch, gap: float) -> str:
    size = Number(gap, style_of(watch)).text
    if watch.against == "ceiling":
        return f"a rise to {size}"
    return f"a {'drop' if gap < watch.parity else 'rise'} to a {watch.tolerance.form} of {size}"


def _groups_to_draw(track: Track, in_breach: Sequence[str]) -> tuple[list[int], int]:
    """Those in breach, then those most surely far out in the latest batches."""
    recent = Stretches(track.watch, track.sums[-WINDOWS[3] :].sum(axis=0, keepdims=True))
    gaps = recent.gaps(track.usual_reference)
    sureness = np.nan_to_num(gaps.excess(np.clip(track.watch.parity, gaps.low, gaps.high)))
    compared, cases = track.compared, recent.estimates.cases
    # A tiny group's intervals would dwarf the rest.
    telling = [g for g in compared if cases[g] >= MIN_CASES or track.keys[g] in in_breach] or compared
    ranked = sorted(telling, key=lambda g: (track.keys[g] not in in_breach, -sureness[g], -cases[g]))
    return sorted(ranked[:MOST_LINES]), len(compared)


def _reference(track: Track) -> str:
    return (
        REST
        if track.watch.against == "rest"
        else group_name(track.watch.attribute, track.names[track.usual_reference])
    )


def _ticks(places: np.ndarray, labels: list[str]) -> list[tuple[float, str]]:
    """Evenly spaced back from the latest batch. A file whose name holds a date goes by that."""

    def short(label: str) -> str:
        day = date_in(label)
        return f"{day.day} {day:%b %Y}" if day else label.removeprefix("Week of ").rpartition(" at ")[2]

    shown = range(len(labels) - 1, -1, -math.ceil(len(labels) / _TICKS))
    return [(float(places[index]), wrapped(short(labels[index]), 18, 1)) for index in reversed(shown)]
