"""When a monitor runs: a cron expression, or plain words for one, in a time zone."""

import re
from datetime import UTC, datetime
from itertools import islice
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from fairness_core.errors import InputError

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# Each with the day of the month, the month and the day of the week in cron's terms.
_PLAIN = {"daily": "* * *", "weekdays": "* * 1-5", "weekly": "* * 1", "monthly": "1 * *"}
_WORDS = re.compile(r"@?([a-z]+)(?: ([a-z]+|\d{1,2}))?(?: (\d{1,2}):(\d\d))?")
_USUAL_TIME = (6, 0)
EXAMPLES = "hourly, 'daily 06:00', 'weekdays 07:30', 'weekly monday 06:00', 'monthly 1 06:00' or '0 6 * * 1'"


def as_cron(text: str) -> str:
    """Raises InputError unless it will run at some time."""
    words = " ".join(text.lower().split())
    cron = _from_words(words) or words
    try:
        next(CronSim(cron, datetime.now(UTC)))
    except (CronSimError, StopIteration) as error:
        reason = str(error).lower() or "it never comes round"
        raise InputError(f"'{text}' is not a schedule: {reason}.", f"Write {EXAMPLES}.") from None
    return cron


def zone_named(name: str) -> str:
    """The zone's own spelling."""
    known = {zone.lower(): zone for zone in available_timezones()}
    if (zone := known.get(name.strip().lower().replace(" ", "_"))) is None:
        raise InputError(
            f"There is no time zone called '{name}'.", "Use a name such as Europe/London or UTC."
        )
    return zone


def next_runs(cron: str, zone: str, after: datetime, count: int = 3) -> list[datetime]:
    return list(islice(CronSim(cron, after.astimezone(ZoneInfo(zone))), count))


def latest_due(cron: str, zone: str, now: datetime) -> datetime | None:
    """The last time, up to and including now, that the schedule named."""
    moment = now.astimezone(ZoneInfo(zone)).replace(microsecond=1)
    return next((due.astimezone(UTC) for due in CronSim(cron, moment, reverse=True) if due <= now), None)


def described(cron: str, zone: str) -> str:
    return f"{CronSim(cron, datetime.now(UTC)).explain()} ({zone})"


def shown(moment: datetime, zone: str) -> str:
    local = moment.astimezone(ZoneInfo(zone))
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M %Z}"


def _from_words(words: str) -> str | None:
    if words.lstrip("@") == "hourly":
        return "0 * * * *"
    match = _WORDS.fullmatch(re.sub(r" (on|at)\b", "", words))
    if not match or match[1] not in _PLAIN:
        return None
    how_often, day, days = match[1], match[2], _PLAIN[match[1]]
    if day and how_often == "weekly" and (named := [name for name in DAYS if day in (name, name[:3])]):
        days = f"* * {(DAYS.index(named[0]) + 1) % 7}"
    elif day and how_often == "monthly" and (day == "last" or day.isdigit()):
        days = f"{'l' if day == 'last' else int(day)} * *"
    elif day:
        return None
    hour, minute = (int(match[3]), int(match[4])) if match[3] else _USUAL_TIME
    return f"{minute} {hour} {days}"
