from datetime import UTC, datetime, timedelta

import pytest

from courseware.marks.lateness import times
from courseware.marks.lateness.late_table import Status


@pytest.mark.parametrize(
    "text",
    [
        "2026-06-13 15:30:00 UTC",
        "2026-06-13 15:30:00.000000 UTC",
        "2026-06-13 15:30",
        "2026-06-13T15:30:00Z",
        "2026-06-13 16:30:00 +0100",
        "2026-06-13T16:30:00+01:00",
        "2026-06-13 21:00 +05:30",
        "2026-06-13 10:30:00 -0500",
        "2026-06-13 16:30:00 BST",
        "2026-06-13 16:30 UTC+1",
        "2026-06-13  17:30:00  cest",
        "2026-06-13 16:30:00 Europe/London",
        "13/06/2026 16:30 BST",
        "6/13/2026 11:30 AM EDT",
        "Saturday, 13 June 2026, 3:30 PM",
        "Sat, 13 Jun 2026 16:30:00 +0100 (BST)",
        "Sat Jun 13 16:30:00 BST 2026",
    ],
)
def test_what_is_unambiguous_is_read_rightly(text):
    assert times.moment(text, UTC) == datetime(2026, 6, 13, 15, 30)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("02/06/2026 16:30 UTC", "which is the day and which the month"),
        ("02.06.2026", "which is the day and which the month"),
        ("13/06/26 16:30 UTC", "not a whole date"),
        ("16:30 UTC", "not a whole date"),
        ("June 2026", "not a whole date"),
        ("46175.6875", "not a whole date"),
        ("2026-06-31 16:30 UTC", "not a whole date"),
        ("on Tuesday", "not a whole date"),
        ("2026-06-02 16:30 IST", "ambiguous time zone, IST"),
        ("2026-06-02 16:30 Europe/Nowhere", "unknown or ambiguous time zone"),
        ("2026-06-02 16:30", "no time zone"),
    ],
)
def test_the_rest_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        times.moment(text)


def test_the_exchanges_own_zone_settles_an_abbreviation():
    text = "2026-01-13 09:30:00.000000 CST"
    assert times.moment(text, local="America/Chicago") == datetime(2026, 1, 13, 15, 30)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("0", 0), ("1 min 15 secs", 75), ("1,5 Days", 129600), ("2d3h", 183600), ("1 week", 604800)],
)
def test_lengths(text, seconds):
    assert times.length(text) == timedelta(seconds=seconds)


@pytest.mark.parametrize("text", ["2", "-1 day", "1 m", "2 working days", "1 month", "1,000 hours"])
def test_unclear_lengths(text):
    with pytest.raises(ValueError, match="not a length of time"):
        times.length(text)


def test_moodles_statuses_survive_the_table():
    until = "Monday, 2 March 2026, 4:05 PM"
    for text, expected in {
        "Submitted for grading - Graded": Status("on time"),
        "Submitted for grading - 1 day 2 hours late - Graded": Status("1 day 2 hours late"),
        f"Submitted for grading - 9 secs late - Extension granted until: {until}": Status(
            "9 secs late", until
        ),
        "Draft (not submitted) - 3 hours late": Status(),
        "No submission - Assignment is overdue by: 1 min 27 secs": Status(),
        f"No submission - Extension granted until: {until}": Status("", until),
    }.items():
        assert Status.parse(text) == Status.parse(str(expected)) == expected
