import asyncio
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from support import write
from tallyflow.configs.cron import check_cron, next_times

PIPELINE = (
    '[models.m]\nkind = "coin"\ndata = "*.csv"\noutcome = "x"\ntimezone = "Asia/Tokyo"\nschedule = "{}"'
)
MONDAY = datetime(2027, 1, 4, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("schedule", "cause"),
    [
        ("0 0 2 * * *", "has 6 fields"),
        ("0 2 5-5 * *", "Write 5."),
        ("0 2 * * 1,tue-2", "Write tue."),
        ("0 2 * * 7-7", "Write 7."),
        ("59/5 2 * * *", "Write 59."),
        ("0 2 * * 5L", "L5"),
        ("0 2 */2 * 1", "both '*/2' and '1', or either"),
        ("0 2 1 * 1#2", "or either"),
        ("R 2 * * *", "at random"),
        ("0 2 30 2 *", "never have"),
        ("@reboot", "not a cron schedule"),
        ("", "not a cron schedule"),
    ],
)
def test_a_surprising_schedule_is_refused_with_the_cause(tf, schedule, cause):
    assert cause in tf.error("status", write("pipeline.toml", PIPELINE.format(schedule)))


@pytest.mark.parametrize(
    ("schedule", "days"),
    [
        ("@daily", ["01-05", "01-06"]),
        ("0 2 5 * *", ["01-05", "02-05"]),
        ("0 2 * * L5", ["01-29", "02-26"]),
        ("0 2 * * 0-7", ["01-05", "01-06"]),
        ("0 2 * * sat-sun", ["01-09", "01-10"]),
        ("0 2 6 * 1", ["01-06", "01-11"]),
    ],
)
def test_the_next_times_follow_the_calendar(schedule, days):
    assert [f"{moment:%m-%d}" for moment in next_times(check_cron(schedule), "UTC", MONDAY, 2)] == days


def test_the_first_of_march_is_not_skipped():
    times = next_times("0 2 */10 * *", "UTC", datetime(2027, 2, 20, tzinfo=UTC), 5)
    assert [f"{moment:%m-%d}" for moment in times] == ["02-21", "03-01", "03-11", "03-21", "03-31"]


@pytest.mark.slow
@pytest.mark.parametrize("schedule", ["30 2 * * *", "0 * * * *"])
@pytest.mark.parametrize("day", ["2027-03-27", "2027-10-30"])
def test_the_next_times_are_prefects_when_the_clocks_change(monkeypatch, tmp_path, schedule, day):
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path))
    from prefect.server.schemas.schedules import CronSchedule

    start = datetime.fromisoformat(f"{day}T22:10Z")
    theirs = asyncio.run(CronSchedule(cron=schedule, timezone="Europe/Berlin").get_dates(6, start))
    ours = next_times(schedule, "Europe/Berlin", start, 6)
    assert [moment.timestamp() for moment in ours] == [moment.timestamp() for moment in theirs]


def test_status_shows_the_next_times_and_imports_no_prefect(tf):
    write("pipeline.toml", PIPELINE.format("@daily"))
    times = tf.json("status", "pipeline.toml")["jobs"][0]["next_runs"]
    assert [moment[11:] for moment in times] == ["00:00:00+09:00"] * 3
    program = "import sys; from tallyflow.cli.main import main; main(['status', 'pipeline.toml']); assert 'prefect' not in sys.modules"
    shown = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert shown.stdout.count("00:00 JST") == 3
