"""Each watched gap over the batches, and what size of gap the batches can detect."""

import math
from collections.abc import Sequence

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
from fairness_core.errors import listed
from fairness_core.metrics.references import REST
from fairness_core.monitor.power import HORIZONS, POWER, Reach, detectable
from fairness_core.monitor.rule import FALSE_ALARMS_A_YEAR, WINDOWS
from fairness_core.monitor.series import Watch
from fairness_core.monitor.sources.files import date_in
from fairness_core.monitor.track import Stretches, Track
from fairness_core.monitor.views.standing import Standing
from fairness_core.monitor.wording import limit_text, style_of, subject
from fairness_core.report.phrases import group_name
from fairness_core.report.printable import wrapped

MOST_LINES = 4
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


def trend_section(standing: Standing, attribute: str) -> Section:
    blocks: list[Block] = []
    breaches, drawn = standing.state.breaches, set()
    own = [track for track in standing.tracks if track.watch.attribute == attribute and track.keys]
    for track in sorted(own, key=lambda track: track.watch.key not in breaches):
        watch = track.watch
        # Against a named reference and against the best-off, the picture is the same.
        if (
            picture := (watch.metric, watch.label, watch.rule, watch.limit, watch.against == "rest")
        ) in drawn:
            continue
        drawn.add(picture)
        blocks += [
            trend_chart(track, list(breaches.get(watch.key, ()))),
            *reach_blocks(track, standing.strict),
        ]
    return Section(f"trend {attribute}", f"Trends: {attribute}", blocks)


def trend_chart(track: Track, in_breach: Sequence[str]) -> Chart:
    watch, batches = track.watch, track.batches[-MOST_BATCHES:]
    stretches = Stretches(watch, track.sums[-MOST_BATCHES:])
    gaps = stretches.gaps(track.usual_reference)
    value, low, high = (
        np.where(gaps.estimable, part, np.nan).reshape(stretches.shape)
        for part in (gaps.value, gaps.low, gaps.high)
    )
    groups, of = _groups_to_draw(track, in_breach)
    x = np.arange(len(batches), dtype=float)
    layers: list[Layer] = []
    floor, ceiling = (
        float(np.nanmedian(limit)) if np.isfinite(limit).any() else np.nan for limit in gaps.limits
    )
    if watch.against != "ceiling":
        layers += [Band("y", floor, ceiling, "Tolerance"), Band("y", watch.parity, watch.parity)]
    elif ceiling < 1:
        layers.append(Band("y", floor, ceiling, "Under the ceiling"))
    for place, group in enumerate(groups):
        # Set a little apart, so that one group's interval does not hide another's.
        at, interval = x + 0.12 * (place - (len(groups) - 1) / 2), (low[:, group], high[:, group])
        layers.append(Line(at, value[:, group], colour=group))
        layers.append(
            Points(at, value[:, group], track.names[group], group, y_interval=interval, small=len(x) > 40)
        )
    caption = "Each dot is one batch on its own, with its 95% interval."
    caption += f" These are the {len(groups)} furthest out of {of:,} groups." if of > len(groups) else ""
    shown = value[:, groups]
    is_log = watch.rule == "ratio" and not (shown <= 0).any() and not (low[:, groups] <= 0).any()
    title = _title(watch)
    against = "" if watch.against == "ceiling" else f": each group against {_reference(track)}"
    label = title if watch.against == "ceiling" else watch.tolerance.form.capitalize()
    across = Axis(
        "Batch", ticks=_ticks([batch.label for batch in batches]), limits=(-0.4, len(batches) - 0.6)
    )
    return Chart(title + against, across, Axis(label, style_of(watch), log=is_log), layers, caption)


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
    """For the largest group, and the smallest that can show a gap; then the groups that cannot."""
    watch, caught, blind = track.watch, [], []
    for reach in found:
        name = group_name(watch.attribute, reach.group)
        soonest = [(count, gap) for count, gap in zip(HORIZONS, reach.gaps, strict=True) if np.isfinite(gap)]
        caught += [f"{_change(watch, gap)} for {name} within {count} batches" for count, gap in soonest[:1]]
        blind += [] if soonest else [name]
    sentences = [f"{_title(watch)}."]
    if caught:
        ends = ", and ".join(dict.fromkeys([caught[0], caught[-1]]))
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
    is_pair = track.watch.against in ("best", "reference")
    compared = [group for group in range(len(track.keys)) if not is_pair or group != track.usual_reference]
    ranked = sorted(
        compared, key=lambda g: (track.keys[g] not in in_breach, -sureness[g], -recent.estimates.cases[g])
    )
    return sorted(ranked[:MOST_LINES]), len(compared)


def _reference(track: Track) -> str:
    return (
        REST
        if track.watch.against == "rest"
        else group_name(track.watch.attribute, track.names[track.usual_reference])
    )


def _ticks(labels: list[str]) -> list[tuple[float, str]]:
    """Evenly spaced back from the latest batch. A file whose name holds a date goes by that."""

    def short(label: str) -> str:
        day = date_in(label)
        return f"{day.day} {day:%b %Y}" if day else label.removeprefix("Week of ").rpartition(" at ")[2]

    places = range(len(labels) - 1, -1, -math.ceil(len(labels) / _TICKS))
    return [(float(place), wrapped(short(labels[place]), 18, 1)) for place in reversed(places)]
