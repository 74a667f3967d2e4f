"""What stands before the words of a line: CANN's own header, or the prefixes of launchers and loggers."""

import re
from typing import NamedTuple

from ..tables.times import LOGGED_TIME

HEADER_START = r"\[(?:ERROR|CRITICAL|EXCEPTION|WARNING|WARN|INFO|DEBUG|EVENT)\] ?\w{1,20}\((?:-?\d|(?i:pid)|\.\.\.)"
LONGEST_PREFIX = 300

# [ERROR] RUNTIME(4117,python3):2026-03-14-09:26:53.589.793 [stream.cc:612]4120 GetError:...
# [ERROR] CCECPU(900,aicpu_scheduler):1970-01-01-00:00:01.000.001 [kernel.cc:36][Compute][tid:905] ...
# Manuals put words in place of the pid and the time. Each module has its own way to give the place and the thread.
_HEADER = re.compile(
    r"\[(?P<level>[A-Z]{4,9})\] ?(?P<module>\w{1,20})"
    r"\((?:(?P<pid>\d{1,10})|-1|(?i:pid)|\.\.\.)(?:,(?P<program>[^)]{0,120}))?\)"
    rf"(?::(?:(?P<time>{LOGGED_TIME})|[^\s\[]{{0,40}}))? ?"
    r"(?:(?:\[[^\]]{0,200}\] ?){1,4}?"
    r"(?:\[(?:tid:)?(?P<thread>\d{1,10})\](?:\[\d{1,10}\])?|(?<=\])(?P<bare_thread>\d{1,10}) "
    r"(?:(?!\w{1,80}Error: (?!ErrorNo))\w{1,80}:)?)"  # the function that logged, unless it may be Python's exception
    r"|\[[^\]]{0,200}\](?: \w{1,80}\]|\[\w{1,80}\](?= |$))?)?"
    r" ?(?:ErrorNo: -?\d{1,10}\([^)]{0,80}\) ?)?"
    r"(?:\[[A-Z]{4,7}\]\[[A-Z]{4,7}\]|\[(?:AICPU_PROCESSER|TFAdapter)\])? ?"
)

# A launcher names its worker. First vLLM and Ray, torchrun, and mpirun: (Worker pid=9), [rank3], [1,3]<stdout>.
_WORKER = r"\([\w.:\- ]{1,60} pid=\d{1,10}[^)]{0,40}\)|\[(?:rank|default)\d{1,6}\]|\[\d{1,6},\d{1,6}\](?=<std)"
# Or it names a container or a machine: docker compose `web  |`, kubectl `[pod/a/b]`, pdsh `node1:` and srun `3:`.
_CONTAINER = (
    r"[A-Za-z][\w.\-]{0,80} {1,40}\||\[pod/\S{1,200}\]|"
    r"(?:\d{1,3}(?:\.\d{1,3}){3}|(?:[a-z][a-z\-]{0,40})?\d{1,4}):(?= )"
)
_LABEL = re.compile(rf"({_WORKER})|^ {{0,3}}({_CONTAINER})")
# A logger adds a time, a level and a place in the source: `ERROR 02-17 15:31:09 [worker.py:311]`.
_LEVEL = r"(?:ERROR|CRITICAL|FATAL|WARNING|WARN|INFO|DEBUG)\b(?:\]|(?= ?[ :|-]))"
_PREFIX = re.compile(
    rf"(?:[\s:>]|\[?\d{{1,4}}[-:/][\d\-:.,/TZ+]{{2,40}}(?:\]|(?= |$))|\[?{_LEVEL}|[-|] |{_WORKER}|{_CONTAINER}|"
    r"<std\w{3}>|std(?:out|err) [FP] |\[?[IWEF]\d{3,4} (?=\d\d:)|(?:\d{1,20} |\[)?[\w./]{1,80}:\d{1,6}\]){0,200}"
)


class LineHeader(NamedTuple):
    is_error: bool
    module: str
    pid: int | None
    time: str | None
    thread: str | None
    is_of_device: bool
    end: int


def header_of(text: str) -> LineHeader | None:
    found = _HEADER.match(text)
    if not found:
        return None
    level, module, pid, program, time, thread, bare_thread = found.groups()
    is_of_device = module in ("CCECPU", "TSCH", "DVPP") or (program or "").startswith(("aicpu", "sklogd"))
    if module == "AICPU" and not pid:  # the host logs under this name too, but manuals quote the device
        is_of_device = True
    is_error, number = level in ("ERROR", "CRITICAL", "EXCEPTION"), int(pid) if pid else None
    return LineHeader(is_error, module, number, time, thread or bare_thread, is_of_device, found.end())


def labels_in(prefix: str) -> tuple[tuple[str, str], ...]:
    """What launchers call the worker that wrote a line. Each pair has a worker's name or a container's."""
    return tuple(_LABEL.findall(prefix))


def without_prefix(text: str) -> str:
    """The words of a line that has no header."""
    prefix = _PREFIX.match(text)
    return text[prefix.end() :] if prefix else text
