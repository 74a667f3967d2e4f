"""The times in a log, as numbers that can be subtracted. They are local times, so no zone is applied."""

from __future__ import annotations

import re
from datetime import date, datetime, timedelta
from functools import lru_cache

from ...errors import BadValueError

LOGGED_TIME = r"\d{4}-\d\d-\d\d-\d\d:\d\d:\d\d(?:\.\d{3}(?:\.?\d{3})?)?"
MINUTE, HOUR, DAY = 60, 3600, 86_400

_FIRST_REAL_YEAR = "2000"  # a device whose clock was never set counts from 1970
_AGE_UNITS = {"s": 1, "m": MINUTE, "min": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_DATE = r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)"
_TIME = r"[-t_ ]+(\d\d?):(\d\d)(?::(\d\d)[.,\d]*)?(?: ?(?P<zone>z\b|[+-]\d\d:?\d\d\b))?"
_LONGEST_TIME = 48


@lru_cache(maxsize=256)
def _start_of_minute(text: str) -> int:
    try:
        day = date.fromisoformat(text[:10]).toordinal()
    except ValueError:
        day = 0
    return day * DAY + int(text[11:13]) * HOUR + int(text[14:16]) * MINUTE


def seconds(time: str | None) -> float | None:
    """Of a logged time, such as 2025-01-31-08:15:02.123.456, to the millisecond."""
    return None if time is None else _start_of_minute(time[:16]) + float(time[17:23])


def real_seconds(time: str | None) -> float | None:
    """None if the clock was never set."""
    return seconds(time) if (time or "") >= _FIRST_REAL_YEAR else None


def to_the_minute(time: str | None) -> str:
    """Empty if there is no time."""
    return (time or "")[: len("2026-03-14-09:26")]


def is_before(time: str | None, since: str | None) -> bool:
    """What has no real time may be recent, so it is never before."""
    return _FIRST_REAL_YEAR <= (time or "") < (since or "")


def time_of_stamp(stamp: str) -> str | None:
    """The time in a log file's name, such as 20250131081502123."""
    if len(stamp) < len("YYYYMMDDhhmmss"):
        return None
    return f"{stamp[:4]}-{stamp[4:6]}-{stamp[6:8]}-{stamp[8:10]}:{stamp[10:12]}:{stamp[12:14]}"


def gap(one: float | None, other: float | None) -> float:
    """How far apart two moments are known to be."""
    return 0 if one is None or other is None else abs(one - other)


def time_since(since: str | datetime) -> str:
    """A date, a date and time, or an age such as 2h, as a log of this machine's zone would give it."""
    try:
        return _as_logged(_moment_of(since) if isinstance(since, str) else since)
    except (ValueError, OverflowError) as error:
        raise BadValueError(f"{str(since)!r} is not a time: {error}") from None


def time_at_start(line: str) -> str | None:
    """The full date and time with which a program began its line, as CANN would log them."""
    found = re.match(rf"\[?{_DATE}{_TIME}", line[:_LONGEST_TIME].lower())
    try:
        return _as_logged(_datetime_of(found)) if found else None
    except (ValueError, OverflowError):  # the numbers only look like a date
        return None


def _moment_of(text: str) -> datetime:
    plain = text.strip().lower()
    if date_and_time := re.fullmatch(f"{_DATE}(?:{_TIME})?", plain):
        return _datetime_of(date_and_time)
    age = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([a-z]+)", plain)
    if not age or age[2] not in _AGE_UNITS:
        raise ValueError("expected 2026-06-19, '2026-06-19 10:00', 2026-06-19T02:00:00Z, or an age such as 2h or 3d")
    if text.strip().endswith("M"):
        raise ValueError("M may mean minutes or months. Write an age such as 1min or 30d")
    return datetime.now() - timedelta(seconds=float(age[1]) * _AGE_UNITS[age[2]])


def _datetime_of(found: re.Match[str]) -> datetime:
    *numbers, zone = found.groups("0")
    year, month, day, hour, minute, second = map(int, numbers)
    offset = datetime.strptime(zone.upper(), "%z").tzinfo if found["zone"] else None
    return datetime(year, month, day, hour, minute, second, tzinfo=offset)


def _as_logged(moment: datetime) -> str:
    local = moment.astimezone() if moment.tzinfo else moment
    return local.isoformat("-", "seconds")[:19]
