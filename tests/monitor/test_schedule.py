from datetime import UTC, datetime

import pytest

from fairness_core.errors import InputError
from fairness_core.monitor.definition import Monitor
from fairness_core.monitor.schedule import as_cron, latest_due, next_runs

# A Wednesday.
NOW = datetime(2026, 3, 25, 12, tzinfo=UTC)


def in_utc(text, zone="UTC", after=NOW, count=2):
    return [f"{run.astimezone(UTC):%a %d %H:%M}" for run in next_runs(as_cron(text), zone, after, count)]


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("hourly", ["Wed 25 13:00", "Wed 25 14:00"]),
        ("Daily at 7:30", ["Thu 26 07:30", "Fri 27 07:30"]),
        ("weekly on Sunday 23:00", ["Sun 29 23:00", "Sun 05 23:00"]),
        ("weekly", ["Mon 30 06:00", "Mon 06 06:00"]),
        ("monthly last 06:00", ["Tue 31 06:00", "Thu 30 06:00"]),
        ("monthly 06:15", ["Wed 01 06:15", "Fri 01 06:15"]),
        ("0 6 * * 0", ["Sun 29 06:00", "Sun 05 06:00"]),
        ("0 6 26 * 1", ["Thu 26 06:00", "Mon 30 06:00"]),
    ],
)
def test_words_and_cron_mean_what_cron_means(text, runs):
    assert in_utc(text) == runs


def test_a_daily_run_happens_once_on_the_days_that_the_clocks_change():
    spring = in_utc("daily 01:30", "Europe/London", datetime(2026, 3, 28, tzinfo=UTC), 3)
    autumn = in_utc("daily 01:30", "Europe/London", datetime(2026, 10, 24, tzinfo=UTC), 3)
    assert spring == ["Sat 28 01:30", "Sun 29 01:00", "Mon 30 00:30"]
    assert autumn == ["Sat 24 00:30", "Sun 25 00:30", "Mon 26 01:30"]
    in_the_repeated_hour = datetime(2026, 10, 25, 1, 40, tzinfo=UTC)
    assert latest_due("30 1 * * *", "Europe/London", in_the_repeated_hour) == datetime(
        2026, 10, 25, 0, 30, tzinfo=UTC
    )


def test_a_time_is_due_from_its_first_instant():
    assert latest_due("0 12 * * *", "UTC", NOW) == NOW


def test_every_mistake_is_named_at_once():
    with pytest.raises(InputError) as raised:
        Monitor.of(name="../up", source="s", schedule="daily 25:00", time_zone="Mars/Olympus", quiet_days=-1)
    assert len(raised.value.problems) == 4
    for text in ("0 0 31 2 *", "weekly someday", "", "soon"):
        with pytest.raises(InputError, match="is not a schedule"):
            as_cron(text)
