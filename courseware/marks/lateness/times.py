"""Read times and lengths of time as people write them. ValueError says why one is unclear."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

from courseware.console import plural

EXAMPLE = "Write it like 2026-06-02 16:30 +0100."
# Hours from UTC. Those with several meanings, such as CST and IST, are left out.
ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2}
ZONES |= {"EEST": 3, "EDT": -4, "EST": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
ZONED = re.compile(r"(.*?\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m\b)?) ?(.*)", re.IGNORECASE)
OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])(\d\d?)(?::?([0-5]\d))?(?: \(\w+\))?", re.IGNORECASE)
UNITS = {"year": 365 * 86400, "week": 604800, "day": 86400, "hour": 3600, "minute": 60, "second": 1}
AMOUNT = re.compile(r"(\d{1,4}(?:[.,]\d\d?)?) ?([a-z]+)(?:,? and |,? |$|(?=\d))")


def moment(text: str, unnamed: tzinfo | None = None, local: str = "UTC") -> datetime:
    """In UTC without a zone, as nbgrader keeps times. `unnamed` is the zone if none is given."""
    text = " ".join(text.split())
    clock, zone = match.groups() if (match := ZONED.fullmatch(text)) else (text, "")
    if year := re.search(r"(?:^| )\d{4}$", zone):  # as `date` prints it
        clock, zone = f"{clock} {year[0]}", zone[: year.start()]
    orders = [False] if re.match(r"\d{4}", text) else [False, True]
    try:  # Whatever is missing or could be read two ways shows as a difference.
        readings = {
            parser.parse(clock, default=default, dayfirst=order, tzinfos=_no_other_zone)
            for order in orders
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        }
    except (ValueError, OverflowError):
        readings = set()
    dates = {(str(reading.year), *sorted([reading.month, reading.day])) for reading in readings}
    if len(dates) != 1 or dates.pop()[0] not in text:
        raise ValueError(f"{text[:60]!r} is not a whole date and time. {EXAMPLE}")
    if len(readings) > 1:
        raise ValueError(f"{text!r} does not say which is the day and which the month. {EXAMPLE}")
    (found,) = readings
    if not (where := _zone(zone, found, local) if zone else unnamed):
        cause = f"an unknown or ambiguous time zone, {zone[:40]}" if zone else "no time zone"
        raise ValueError(f"{text[:60]!r} has {cause}. {EXAMPLE}")
    return found.replace(tzinfo=where).astimezone(UTC).replace(tzinfo=None)


def _no_other_zone(name: str | None, offset: int | None) -> None:
    if name or offset is not None:
        raise ValueError


def _zone(name: str, when: datetime, local: str) -> tzinfo | None:
    try:
        if match := OFFSET.fullmatch(name):
            offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
            return timezone(offset if match[1] == "+" else -offset)
        if "/" in name:
            return ZoneInfo(name)
        if "/" in local and ZoneInfo(local).tzname(when) == name.upper():
            return ZoneInfo(local)
        return timezone(timedelta(hours=ZONES[name.upper()]))
    except (KeyError, ValueError, OSError):
        return None


def length(text: str) -> timedelta:
    """Such as 2 days 3 hours, or Moodle's 1 min 15 secs."""
    words = " ".join(text.lower().split())
    amounts = [
        (float(number.replace(",", ".")), _unit(unit)) for number, unit in AMOUNT.findall(words)
    ]
    if words != "0" and (AMOUNT.sub("", words) or not all(size for _, size in amounts)):
        raise ValueError(f"{text[:60]!r} is not a length of time. Write it like 2 days 3 hours.")
    return timedelta(seconds=sum(number * size for number, size in amounts))


def _unit(word: str) -> int:
    stem = {"hr": "h", "wk": "w", "m": "?"}.get(short := word.removesuffix("s") or word, short)
    return next((size for unit, size in UNITS.items() if unit.startswith(stem)), 0)


def in_words(span: timedelta) -> str:
    parts, left = [], max(round(span.total_seconds()), 1)
    for unit in ("day", "hour", "minute", "second"):
        count, left = divmod(left, UNITS[unit])
        parts += [plural(count, unit)] * bool(count)
    return " ".join(parts[:2])
