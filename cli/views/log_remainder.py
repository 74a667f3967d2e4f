"""What follows CANN's failures in the answer of `log`. We say only what was read and found, and quote the rest."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from aicpu_extinfo.logs.report.incidents import Incident
from aicpu_extinfo.logs.search import Search
from aicpu_extinfo.logs.tables.times import to_the_minute
from aicpu_extinfo.phrases import count

from .incident_phrases import first_line
from .log_quotes import quote_blocks
from .page import Page


def show_remainder(page: Page, search: Search, has_failed: bool, latest_failure: str, has_since: bool) -> None:
    if "" < to_the_minute(latest_failure) < to_the_minute(search.latest_start):
        page.block([page.sentence(f"Another process began later, at {search.latest_start}.")])
    blocks = list(quote_blocks(page, search.quoted_logs(), has_since))
    if search.files_read and not has_failed:
        blocks = blocks or [[]]
        blocks[0].insert(0, page.sentence(_what_was_read(search, has_since)))
    for block in blocks:
        page.block(block)
    for _, alike in groupby(sorted(search.fallbacks(), key=lambda each: each.message), lambda each: each.message):
        page.block(_fallbacks(page, list(alike)))


def _what_was_read(search: Search, has_since: bool) -> str:
    lines = count(search.lines_read, "line")
    in_time = " in that time" if has_since else ""
    found = f"Read {lines}, and recognised no failure of CANN{in_time}."
    if unread := len(search.files_skipped) + len(search.problems):
        return f"{found} The answer is not complete: {count(unread, 'file')} could not be read."
    return found


def _fallbacks(page: Page, alike: Sequence[Incident]) -> Iterator[str]:
    yield page.sentence(f"Warning: {count(len(alike), 'op')} may have fallen back to AICPU", "warning")
    yield from page.rows("op", (f"{each.op} ({first_line(each)})" for each in alike), most=len(alike))
    yield from page.rows("meaning", [alike[0].message])
    yield from page.rows("next", [alike[0].next_step])
