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
_DATE_AND_TIME = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[-t_ ]+(\d\d?):(\d\d)(?::(\d\d)[.\d]*)?)?")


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


def is_real(time: str | None) -> bool:
    """Whether it is from a clock that was set."""
    return (time or "") >= _FIRST_REAL_YEAR


def real_seconds(time: str | None) -> float | None:
    return seconds(time) if is_real(time) else None


def is_before(time: str | None, moment: float) -> bool:
    """What has no real time may be recent, so it is never before."""
    return (real_seconds(time) or moment) < moment


def seconds_of_stamp(stamp: str) -> float | None:
    """Of the time in a log file's name, such as 20250131081502123."""
    if len(stamp) < len("YYYYMMDDhhmmss"):
        return None
    return real_seconds(f"{stamp[:4]}-{stamp[4:6]}-{stamp[6:8]}-{stamp[8:10]}:{stamp[10:12]}:{stamp[12:14]}")


def as_time(moment: float) -> str:
    return f"{datetime.min + timedelta(seconds=moment - DAY):%Y-%m-%d %H:%M:%S}"  # the first day has the number 1


def gap(one: float | None, other: float | None) -> float:
    """How far apart two moments are known to be."""
    return 0 if one is None or other is None else abs(one - other)


def seconds_since(since: str | datetime) -> float | None:
    """Of a date, a date and time, or an age such as 2h."""
    moment = _read_since(since) if isinstance(since, str) else since
    if moment.tzinfo:
        moment = moment.astimezone()
    return seconds(moment.isoformat("-", "seconds")[:19])


def _read_since(text: str) -> datetime:
    plain = text.strip().lower()
    age = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([a-z]+)", plain)
    parts = _DATE_AND_TIME.fullmatch(plain)
    try:
        if age and age[2] in _AGE_UNITS:
            return datetime.now() - timedelta(seconds=float(age[1]) * _AGE_UNITS[age[2]])
        if parts:
            year, month, day, hour, minute, second = map(int, parts.groups("0"))
            return datetime(year, month, day, hour, minute, second)
    except (ValueError, OverflowError) as error:
        raise BadValueError(f"{text!r} is not a time: {error}") from None
    raise BadValueError(f"{text!r} is not a time: expected 2026-06-19, '2026-06-19 10:00', or an age such as 2h or 3d")
