"""The results of `validate`, for people and as JSON."""

from collections import Counter
from collections.abc import Iterable, Iterator

from aicpu_extinfo.gate.results import Result
from aicpu_extinfo.phrases import count
from aicpu_extinfo.rules.table import RULES
from aicpu_extinfo.rules.validator import Finding

from ..problems import describe
from ..terminal import Pen


def is_reported(result: Result) -> bool:
    """A skipped file was not checked, and a result with only a note says nothing to a program."""
    return bool(result.slices or result.findings or result.error)


def offset_of(result: Result, finding: Finding) -> str:
    """Where the finding is. A rule for a whole model has no offset that would help."""
    if RULES[finding.rule].is_for_models:
        return ""
    if result.task:
        return f"offset {finding.offset} ({finding.offset_in_blob} in the blob): "
    return f"offset {finding.offset}: "


def with_reasons(finding: Finding) -> str:
    reasons = ("; ".join(filter(None, (each.message, each.remedy))) for each in finding.reasons)
    return ". Why: ".join([finding.message, *reasons])


def finding_line(pen: Pen, result: Result, finding: Finding) -> str:
    return finding_text(pen, result.title, offset_of(result, finding), finding)


def finding_text(pen: Pen, title: str, place: str, finding: Finding) -> str:
    verdict = pen(f"{finding.severity}[{finding.rule}]:", finding.severity)
    is_spared = finding.rejected_by and finding.severity != "error"
    note = f" (rejected by {', '.join(finding.rejected_by)})" if is_spared else ""
    return pen.wrapped(f"{pen(title, 'title')}: {place}{verdict} {pen(with_reasons(finding))}{note}")


def text_report(pen: Pen, results: Iterable[Result]) -> Iterator[str]:
    severities: Counter[str] = Counter()
    blobs = unchecked = skipped = 0
    for result in results:
        if result.slices:
            blobs += 1
        elif result.error:
            unchecked += 1
        elif result.is_skipped:
            skipped += 1
        for finding in result.findings:
            severities[finding.severity] += 1
            yield finding_line(pen, result, finding)
    if blobs or severities:
        yield _summary(pen, blobs, severities, unchecked, skipped)
    elif not unchecked:  # otherwise the errors have said all there is to say
        yield _summary_of_nothing(pen, skipped)


def _summary_of_nothing(pen: Pen, skipped: int) -> str:
    """A model without AICPU ops is ok. Files that were only skipped are not called so."""
    if skipped:
        return f"0 blobs checked ({count(skipped, 'file')} skipped)"
    return pen("0 blobs checked: ok", "good")


def _summary(pen: Pen, blobs: int, severities: Counter[str], unchecked: int, skipped: int) -> str:
    tally = [count(severities[severity], severity) for severity in ("error", "warning") if severities[severity]]
    if unchecked:
        tally.append(f"{count(unchecked, 'file')} not checked")
    left_out = f" ({count(skipped, 'other file')} skipped)" if skipped else ""
    return pen(f"{count(blobs, 'blob')} checked: {', '.join(tally) or 'ok'}{left_out}", "title" if tally else "good")


def json_report(pen: Pen, results: Iterable[Result]) -> Iterator[str]:
    from .jsontext import json_lines

    return json_lines({"results": map(_result_json, results)})


def _result_json(result: Result) -> dict[str, object]:
    members: dict[str, object] = {"source": result.source, "ok": result.ok, "op_name": result.op_name}
    if result.task:
        members["submodel"], members["task"] = result.task
    if result.slices > 1:
        members["slices"] = result.slices
    if result.error:
        members["error"] = describe(result.error)
    members["findings"] = [finding_json(finding, in_model=bool(result.task)) for finding in result.findings]
    return members


def finding_json(finding: Finding, *, in_model: bool) -> dict[str, object]:
    members = finding._asdict()
    del members["offset_in_blob"], members["reasons"]
    if in_model:
        members |= finding.offsets
    if finding.reasons:
        members["reasons"] = [reason._asdict() for reason in finding.reasons]
    return members
