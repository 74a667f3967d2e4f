"""The lines of each log that belong to no failure of CANN's, with their numbers, in the file's order."""

from collections.abc import Iterator, Sequence

from aicpu_extinfo.logs.quotes.quoter import QuotedLog
from aicpu_extinfo.logs.quotes.tally import Quote, kind_of_line, shortened
from aicpu_extinfo.phrases import count

from .page import Page

_FIRST_KINDS, _LAST_KINDS = 10, 6
_FIRST_KINDS_OF_PLOG, _LAST_KINDS_OF_PLOG = 3, 2  # if there are other files
_MOST_FILES = 6
_LONGEST_QUOTE, _LONGEST_LAST_LINE = 600, 300
_NARROWEST_NUMBER = 5


def quote_blocks(page: Page, logs: Sequence[QuotedLog], has_since: bool) -> Iterator[list[str]]:
    """A block for each file."""
    telling = [log for log in logs if log.exceptions or log.error_lines or _has_end(log, logs)]
    shown = telling if len(telling) <= page.limit(_MOST_FILES) else _most_telling(telling)
    for log in shown:
        yield list(_log_lines(page, log, _is_one_plog_of_many(log, logs), has_since))
    if others := len(telling) - len(shown):
        yield [f"For the lines of {count(others, 'more file')}, see --all."]


def _is_one_plog_of_many(log: QuotedLog, logs: Sequence[QuotedLog]) -> bool:
    """A log folder has dozens of CANN's own files. Each gets a few lines, and its end does not show the job's end."""
    return len(logs) > 1 and log.ends_in_cann


def _has_end(log: QuotedLog, logs: Sequence[QuotedLog]) -> bool:
    return bool(log.end) and not _is_one_plog_of_many(log, logs)


def _most_telling(logs: Sequence[QuotedLog]) -> list[QuotedLog]:
    """Each machine may have a file with the same lines. The one that differs must not be left out for those."""
    seen: set[bytes] = set()
    with_news = []
    for log in sorted(logs, key=lambda log: (not log.exceptions, not log.error_lines)):
        kinds = {kind_of_line(quote.text) for quote in (*log.exceptions, *log.error_lines, *log.end[-1:])}
        if not kinds <= seen:
            with_news.append(log)
            seen |= kinds
    return with_news[:_MOST_FILES]


def _log_lines(page: Page, log: QuotedLog, is_brief: bool, has_since: bool) -> Iterator[str]:
    quotes = sorted(log.exceptions + log.error_lines)
    width = max(_NARROWEST_NUMBER, *(len(str(quote.line)) + 2 for quote in (*quotes, *log.end)))
    if quotes:
        start = "Without the lines that --since leaves out, " if has_since else ""
        yield page.sentence(f"{start}{log.source} has {_contents(log)}:", "warning")
        yield from _quote_lines(page, log, quotes if page.in_full else _chosen(log, is_brief), width)
    if log.end and not is_brief:
        yield page.sentence(f"{'It' if quotes else log.source} ends with:", "title")
        yield from (_numbered(page, quote, width, _LONGEST_LAST_LINE) for quote in log.end)


def _contents(log: QuotedLog) -> str:
    tracebacks = count(log.tracebacks, "Python traceback")
    if log.tracebacks and log.error_lines:
        return f"{tracebacks}, and other lines that may tell of an error"
    return tracebacks if log.tracebacks else "lines that may tell of an error"


def _chosen(log: QuotedLog, is_brief: bool) -> list[Quote]:
    """The first kinds of line and the last. Other error lines never take the place of an exception."""
    first, last = (_FIRST_KINDS_OF_PLOG, _LAST_KINDS_OF_PLOG) if is_brief else (_FIRST_KINDS, _LAST_KINDS)
    quotes = sorted(log.exceptions + log.error_lines)
    return sorted({*quotes[:first], *quotes[-last:], *log.exceptions[:first], *log.exceptions[-last:]})


def _quote_lines(page: Page, log: QuotedLog, shown: list[Quote], width: int) -> Iterator[str]:
    at_least = "at least " if log.not_kept else ""
    for quote in shown:
        note = f"  ({at_least}{quote.times:,} lines like this)" if quote.times > 1 else ""
        yield _numbered(page, quote, width, _LONGEST_QUOTE, note)
    if hidden := len(log.exceptions) + len(log.error_lines) - len(shown):
        yield page.pen(f"{'':{width}}  ({at_least}{count(hidden, 'more kind')} of line: see --all)", "faint")
    elif log.not_kept:
        yield page.pen(f"{'':{width}}  ({count(log.not_kept, 'more line')}, of too many kinds to keep)", "faint")


def _numbered(page: Page, quote: Quote, width: int, longest: int, note: str = "") -> str:
    pen = page.pen
    text = shortened(quote.text.replace("\t", " "), page.limit(longest))
    line = f"{pen(f'{quote.line:{width}}', 'faint')}  {pen(text)}{pen(note, 'faint') if note else ''}"
    return pen.wrapped(line, " " * (width + 2))
