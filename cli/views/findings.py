"""The results of `validate`, for people and as JSON."""

from collections import Counter
from collections.abc import Iterable, Iterator

from aicpu_extinfo import Finding
from aicpu_extinfo.words import count

from ..checking import Result
from ..terminal import Pen


def finding_line(pen: Pen, finding: Finding, title: str) -> str:
    verdict = pen(f"{finding.severity}[{finding.rule}]:", finding.severity)
    note = (
        f" (rejected by {', '.join(finding.rejected_by)})"
        if finding.rejected_by and finding.severity != "error"
        else ""
    )
    return pen.wrapped(f"{pen(title, 'title')}: offset {finding.offset}: {verdict} {pen(finding.message)}{note}")


def text_report(pen: Pen, results: Iterable[Result]) -> Iterator[str]:
    severities: Counter[str] = Counter()
    blobs = unchecked = 0
    for result in results:
        if result.problem:
            unchecked += 1
            continue
        blobs += 1
        for finding in result.findings:
            severities[finding.severity] += 1
            yield finding_line(pen, finding, result.title)
    if blobs or not unchecked:
        tally = [count(severities[severity], severity) for severity in ("error", "warning") if severities[severity]]
        tally += [f"{count(unchecked, 'file')} not checked"] if unchecked else []
        yield pen(f"{count(blobs, 'blob')} checked: {', '.join(tally) or 'ok'}", "title" if tally else "good")


def json_report(pen: Pen, results: Iterable[Result]) -> Iterator[str]:
    from .jsontext import json_lines

    return json_lines({"results": map(_result_json, results)})


def _result_json(result: Result) -> dict[str, object]:
    members: dict[str, object] = {"source": result.source, "ok": not result.code, "op_name": result.op_name}
    if result.task:
        members["submodel"], members["task"] = result.task
    if result.problem:
        members["error"] = result.problem
    members["findings"] = [finding._asdict() for finding in result.findings]
    return members
