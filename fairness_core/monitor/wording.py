"""Breaches and recoveries in sentences, for the page and for every kind of alert."""

from dataclasses import asdict

from fairness_core.blocks import Number, Style, formatted
from fairness_core.metrics.metric import Metric
from fairness_core.monitor.rule import ABSENT_BATCHES, Breach, Ending, Reading
from fairness_core.monitor.series import Watch
from fairness_core.report.phrases import gap_style, group_name, in_sentence, tolerance_text


def subject(watch: Watch) -> str:
    """As it reads mid-sentence."""
    return in_sentence(watch.title) + (f" of class {watch.label}" if watch.label else "")


def style_of(watch: Watch) -> Style:
    """Of the figure that is held to the limit."""
    return watch.style if watch.against == "ceiling" else gap_style(_metric(watch), watch.tolerance.form)


def limit_text(watch: Watch) -> str:
    if watch.against == "ceiling":
        return f"the ceiling is {watch.limit * 100:g}%"
    return f"the tolerance is {tolerance_text(_metric(watch), asdict(watch.tolerance))}"


def reading_text(breach: Breach, reading: Reading | None = None) -> str:
    watch, reading = breach.watch, reading or breach.reading
    gap = Number(reading.value, style_of(watch), reading.low, reading.high)
    own = f"{formatted(reading.own, watch.style)} for {group_name(watch.attribute, breach.group)}"
    where = (
        reading.last
        if reading.batches == 1
        else f"{reading.last}, pooled with the {'one' if reading.batches == 2 else reading.batches - 1} before it"
    )
    text = f"{where}: the {subject(watch)} is {own}"
    if watch.against != "ceiling":
        text += (
            f" and {formatted(reading.other, watch.style)} for {group_name(watch.attribute, breach.other)}"
        )
        text += f", a {watch.tolerance.form} of {gap.text}"
    return f"{text} (95% interval {gap.interval}); {limit_text(watch)}."


def ending_text(ending: Ending) -> str:
    breach, watch = ending.breach, ending.breach.watch
    if ending.reading:
        return reading_text(breach, ending.reading)
    return (
        f"The {subject(watch)} of {group_name(watch.attribute, breach.group)} can no longer be compared: one side "
        f"is missing from the latest {ABSENT_BATCHES} batches, or they no longer give this metric."
    )


def _metric(watch: Watch) -> Metric:
    return Metric(watch.metric, watch.title, style=watch.style)
