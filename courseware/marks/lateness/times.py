"""Read times and lengths of time as people write them. ValueError says why one is unclear."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

from courseware.console import plural

EXAMPLE = "Write it like 2026-06-02 16:30 +0100."
# Hours from UTC. Those with several meanings, such as CST and IST, are left out.
ZONES: dict[str, float] = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1}
ZONES |= {"CET": 1, "CEST": 2, "EET": 2}
ZONES |= {"EEST": 3, "EDT": -4, "EST": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
ZONES |= {"AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
ZONES |= {"WAT": 1, "CAT": 2, "SAST": 2, "EAT": 3, "MSK": 3, "PKT": 5, "HKT": 8, "SGT": 8}
ZONES |= {"JST": 9, "KST": 9, "AKDT": -8, "AKST": -9, "HST": -10}
SPELLINGS = {
    r"^(until|by) ": "",
    r"(?<=\d) ?([ap])\. ?m\b\.?": r"\1m",
    r"\b(12(:00)? ?)?(noon|midday)\b": "12:00",
    r"(?<![\d.:])(\d\d?)\.(\d\d)(?= ?[ap]m\b| [a-z+-]|$)": r"\1:\2",
    r"(?<![\d.:])(\d\d?)(?= ?[ap]m\b)": r"\1:00",
    # The time and perhaps its zone, and then the date and perhaps the zone.
    r"^(\d\d?:\d\d(?: ?[ap]m)?(?: (?!on )[^ ,]+)?)(?:,| on) (.*?\d{4}[-\d]*)(.*)": r"\2 \1\3",
}
ZONED = re.compile(r"(.*?\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m\b)?),? ?(.*)", re.IGNORECASE)
OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])(\d\d?)(?::?([0-5]\d))?(?: \(\w+\))?", re.IGNORECASE)
UNITS = {"year": 365 * 86400, "week": 604800, "day": 86400, "hour": 3600, "minute": 60, "second": 1}
AMOUNT = re.compile(r"(\d{1,4}(?:[.,]\d\d?)?) ?([a-z]+)(?:,? and |,? |$|(?=\d))")


def moment(text: str, unnamed: tzinfo | None = None, local: str = "UTC") -> datetime:
    """Read a time, as UTC without a zone, like nbgrader. `unnamed` is the zone if none is given."""
    text = plain = " ".join(text.split())
    for spelling, usual in SPELLINGS.items():
        plain = re.sub(spelling, usual, plain, flags=re.IGNORECASE).strip()
    clock, zone = match.groups() if (match := ZONED.fullmatch(plain)) else (plain, "")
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
    name = name[1:-1] if name.startswith("(") and name.endswith(")") else name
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
    """Read a length of time, such as 2 days 3 hours, or Moodle's 1 min 15 secs."""
    words = " ".join(text.lower().split()).removesuffix(" late")
    amounts = [
        (float(number.replace(",", ".")), _unit(unit)) for number, unit in AMOUNT.findall(words)
    ]
    if words != "0" and (AMOUNT.sub("", words) or not all(size for _, size in amounts)):
        raise ValueError(f"{text[:60]!r} is not a length of time. Write it like 2 days 3 hours.")
    return timedelta(seconds=sum(number * size for number, size in amounts))


def _unit(word: str) -> int:
    stem = {"hr": "h", "wk": "w", "m": "?"}.get(short := word.removesuffix("s") or word, short)
    return next((size for unit, size in UNITS.items() if unit.startswith(stem)), 0)


def clocks_go_back(start: datetime, span: timedelta, local: str) -> timedelta:
    """How far the clocks go back: in the course's place or, with none, wherever they change."""
    places = [local] if "/" in local else ["Europe/London", "America/New_York", "Australia/Sydney"]
    zones = filter(None, (_zone(place, start, "") for place in places))
    start = start.replace(tzinfo=UTC)
    # Python adds to a local time by the clock.
    return max([timedelta(), *(start.astimezone(zone) + span - (start + span) for zone in zones)])


def in_words(span: timedelta) -> str:
    parts, left = [], max(round(span.total_seconds()), 1)
    for unit in ("day", "hour", "minute", "second"):
        count, left = divmod(left, UNITS[unit])
        if count:
            parts.append(plural(count, unit))
    return " ".join(parts[:2])
