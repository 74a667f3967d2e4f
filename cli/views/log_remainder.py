"""What the incidents of `log` leave out. Nothing is denied here: we say only what was read and found."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from aicpu_extinfo.logs import Incident, OtherErrors, Quote, Search
from aicpu_extinfo.phrases import count

from .incident_phrases import files_and_lines, first_line
from .page import MAX_LISTED, MAX_QUOTES, MAX_ROWS, Page

_TO_THE_MINUTE = len("2026-03-14-09:26")


def show_remainder(page: Page, search: Search, has_failed: bool, latest_failure: str, in_time: str) -> None:
    job = search.job
    if "" < latest_failure[:_TO_THE_MINUTE] < (job.latest_start or "")[:_TO_THE_MINUTE]:
        page.block([page.sentence(f"Another process began later, at {job.latest_start}.")])
    if job.other_errors:
        page.block(_other_errors(page, job.other_errors, has_failed, in_time))
    elif search.files_read and not has_failed:
        page.block([page.sentence(_what_was_read(search, in_time))])
    # A last line that tells of no trouble is of use only if there is just one file, or nothing else to show.
    ends = [end for end in search.ends if search.files_read == 1 or not all(each.is_explained for each in end)]
    _show_ends(page, ends if ends or has_failed else search.ends)
    for _, alike in groupby(sorted(job.fallbacks(), key=lambda each: each.message), lambda each: each.message):
        page.block(_fallbacks(page, list(alike)))


def _other_errors(page: Page, errors: OtherErrors, has_failed: bool, in_time: str) -> Iterator[str]:
    lines = count(errors.number, "error line")
    title = f"The logs have {lines}{in_time}. We cannot tell from that whether the job failed."
    if has_failed:
        title = f"Besides these failures, the logs have {lines}:"
    yield page.sentence(title, "warning")
    yield from page.quotes("first", (each.text for each in errors.first_of_each), most=MAX_LISTED)
    yield from page.quotes("later", (each.text for each in errors.later), most=MAX_ROWS if has_failed else MAX_QUOTES)
    yield from page.rows("lines", files_and_lines(each.place for each in errors.first_of_each))


def _what_was_read(search: Search, in_time: str) -> str:
    """Only logs that were read in full get the answer of a healthy job."""
    lines = count(search.lines_read, "line")
    if unread := len(search.files_skipped) + len(search.problems):
        return (
            f"The answer is not complete: {count(unread, 'file')} could not be read. The other {lines} show no error."
        )
    return f"Read {lines}, and found no ERROR line, no exception and no fatal signal{in_time}."


def _show_ends(page: Page, ends: Sequence[Sequence[Quote]]) -> None:
    most = page.limit(MAX_ROWS)
    for end in ends[:most]:
        [place] = files_and_lines(each.place for each in end)
        page.block([page.sentence(f"From the end of {place}", "title"), *page.quotes("", (each.text for each in end))])
    if ends[most:]:
        page.block([f"For the end of {count(len(ends) - most, 'more file')}, see --all."])


def _fallbacks(page: Page, alike: Sequence[Incident]) -> Iterator[str]:
    yield page.sentence(f"Warning: {count(len(alike), 'op')} may have fallen back to AICPU", "warning")
    yield from page.rows("op", (f"{each.op} ({first_line(each)})" for each in alike), most=len(alike))
    yield from page.rows("meaning", [alike[0].message])
    yield from page.rows("next", [alike[0].next_step])
