"""The structure that CANN gives to what it logs, whatever the words: a line's header, and the head of a report."""

import re
from typing import NamedTuple

from ..tables.codes import REPORT_CODE
from ..tables.times import LOGGED_TIME

ERROR_LEVELS = ("ERROR", "CRITICAL", "EXCEPTION")
HEADER_START = r"\[(?:ERROR|CRITICAL|EXCEPTION|WARNING|WARN|INFO|DEBUG|EVENT)\] ?\w{1,20}\((?:-?\d|(?i:pid)|\.\.\.)"

# Manuals put words in place of the pid and the time. Each module has its own way to give the place and the thread.
_HEADER = re.compile(
    r"\[(?P<level>[A-Z]{4,9})\] ?(?P<module>\w{1,20})"
    r"\((?:(?P<pid>\d{1,10})|-1|(?i:pid)|\.\.\.)(?:,(?P<program>[^)]{0,120}))?\)"
    rf"(?::(?:(?P<time>{LOGGED_TIME})|[^\s\[]{{0,40}}))? ?"
    r"(?:(?:\[[^\]]{0,200}\] ?){1,4}?"
    r"(?:\[(?:tid:)?(?P<thread>\d{1,10})\](?:\[\d{1,10}\])?|(?<=\])(?P<bare_thread>\d{1,10}) (?:\w{1,80}:)?)"
    r"|\[[^\]]{0,200}\](?: \w{1,80}\]|\[\w{1,80}\](?= |$))?)?"
    r" ?(?:ErrorNo: -?\d{1,10}\([^)]{0,80}\) ?)?"
    r"(?:\[[A-Z]{4,7}\]\[[A-Z]{4,7}\]|\[(?:AICPU_PROCESSER|TFAdapter)\])? ?"
)
_REPORT_START = re.compile(rf"(?<![\w=/.\-])(?:{REPORT_CODE}(?=:|\[PID|(?<=9999) )|\[PID: )|\({REPORT_CODE}\):")
_REPORT_HEAD = re.compile(
    rf"(?:(?P<code>{REPORT_CODE}):? *)?(?:\[PID: ?(?:(?P<pid>\d{{1,10}})|\w{{0,10}})\] *)?(?P<time>{LOGGED_TIME})? *"
    rf"(?:[\w/]{{0,80}}\((?P<titled_code>{REPORT_CODE})\): *)?"
    r"(?P<opening>(?:Inner Error|Internal error)(?:, Please contact support engineer)?!?)?"
)
_HAS_REPORT_CODE = re.compile(REPORT_CODE)


class Header(NamedTuple):
    is_error: bool
    module: str
    pid: int | None
    time: str | None
    thread: str | None
    is_of_device: bool
    end: int


class ReportHead(NamedTuple):
    """The line that opens an error report, or the one entry of it that has its pid, its time and its message."""

    code: str
    pid: int | None
    time: str | None
    is_opening: bool
    end: int


def header_of(text: str) -> Header | None:
    found = _HEADER.match(text)
    if not found:
        return None
    level, module, pid, program, time, thread, bare_thread = found.groups()
    is_of_device = module in ("CCECPU", "TSCH", "DVPP") or (program or "").startswith(("aicpu", "sklogd"))
    if module == "AICPU" and not pid:  # the host logs under this name too, but manuals quote the device
        is_of_device = True
    number = int(pid) if pid else None
    return Header(level in ERROR_LEVELS, module, number, time, thread or bare_thread, is_of_device, found.end())


def is_only_header(text: str) -> bool:
    found = _HEADER.match(text)
    return bool(found and found.end() == len(text))


def report_head_of(text: str) -> ReportHead | None:
    start = _HAS_REPORT_CODE.search(text) and _REPORT_START.search(text)
    head = start and _REPORT_HEAD.match(text, start.start())
    if not head or not (code := head["code"] or head["titled_code"]):
        return None
    pid = int(head["pid"]) if head["pid"] else None
    return ReportHead(code, pid, head["time"], bool(head["opening"]), head.end())
