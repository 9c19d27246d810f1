import itertools
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from courseware.marks.lateness import delays, times
from courseware.marks.lateness.late_table import Entry, Status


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
        "13 June 2026, 4:30 p.m. BST",
        "13th June 2026 at 4.30pm (BST)",
        "13.06.2026 17.30 CEST",
        "4:30pm BST on 13 June 2026",
        "4:30 P.M., June 13, 2026 BST",
        "14 June 2026, 1:30am AEST",
        "14 June 2026, 1am ACST",
        "13 June 2026, 9 p.m., +05:30",
        "until 13 June 2026, 12 noon -0330",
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
        ("9 June 2026, 4pm", "no time zone"),
        ("9 June 2026, midnight BST", "not a whole date"),
        ("9 June 2026, 4 BST", "not a whole date"),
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
    [
        ("2 days late", 172800),
        ("0", 0),
        ("1 min 15 secs", 75),
        ("1,5 Days", 129600),
        ("2d3h", 183600),
        ("1 week", 604800),
    ],
)
def test_lengths(text, seconds):
    assert times.length(text) == timedelta(seconds=seconds)


@pytest.mark.parametrize("text", ["2", "-1 day", "1 m", "2 working days", "1 month", "1,000 hours"])
def test_unclear_lengths(text):
    with pytest.raises(ValueError, match="not a length of time"):
        times.length(text)


@pytest.mark.parametrize(
    ("due", "extension", "local", "ends"),
    [
        ("2026-10-23 15:00", "3 days", "UTC", "2026-10-26 16:00"),
        ("2026-10-23 15:00", "1 week", "Europe/Paris", "2026-10-30 16:00"),
        ("2026-10-30 20:00", "3 days", "UTC", "2026-11-02 21:00"),
        ("2026-10-23 15:00", "72 hours", "UTC", "2026-10-26 15:00"),
        ("2026-10-23 15:00", "3 days", "Asia/Tokyo", "2026-10-26 15:00"),
        ("2026-03-27 16:00", "3 days", "Europe/London", "2026-03-30 16:00"),
        ("2026-06-02 15:00", "9 June 2026, 4pm BST", "UTC", "2026-06-09 15:00"),
        ("2026-06-02 15:00", "9 June 2025, 4pm BST", "UTC", "2026-06-02 15:00"),
    ],
)
def test_when_an_extension_ends(due, extension, local, ends):
    due, ends, entry = *map(datetime.fromisoformat, (due, ends)), Entry(extension=extension)
    allowed, second = delays.extension(entry, due, None, local), timedelta(seconds=1)
    assert [delays.delay(entry, ends + n * second, due, allowed) for n in (0, 1)] == [
        0 * second,
        second,
    ]


def test_no_extension_makes_work_later():
    due = datetime(2026, 6, 2, 15)
    entries = [Entry(), Entry(late_by="2 days"), Entry(submitted="2026-06-02 14:00 UTC")]
    entries += [Entry(status=Status("3 days late")), Entry(submitted="2026-06-04 14:00 UTC")]
    grants = [None, timedelta(days=-1), timedelta(days=2)]
    texts = ["", "0", "1 hour", "2026-05-02 15:00 UTC", "2026-06-03 15:00 UTC"]
    arrivals = [due - timedelta(hours=1), due + timedelta(days=1.5)]
    for entry, granted, text, arrived in itertools.product(entries, grants, texts, arrivals):
        ways = [(replace(entry, extension=text), due, granted), (entry, due, granted), (entry, due)]
        both, one, none = (delays.delay(entry, arrived, due, delays.extension(*w)) for w in ways)
        assert both <= one <= none


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("cap 40%", (None, 20)),
        ("Cap 40", (None, 40)),
        ("capped at 12,5 marks", (None, 12.5)),
        ("cap 0", (None, 0)),
        ("10%, cap 40 %", (5, 20)),
        ("waived and cap: 40%", (0, 20)),
    ],
)
def test_caps(text, marks):
    assert Entry(penalty=text).penalty_and_cap(50) == marks


@pytest.mark.parametrize("text", ["cap", "cap -40", "cap 140%", "40% cap", "cap 40%, cap 30%"])
def test_unclear_caps(text):
    with pytest.raises(ValueError, match="a cap like cap 40%"):
        Entry(penalty=text).penalty_and_cap(50)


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
