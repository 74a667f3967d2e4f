"""The findings that an edit brings into a blob."""

from collections.abc import Iterable

from aicpu_extinfo.rules.validator import Finding

from ..terminal import message


def warn_of(findings: Iterable[Finding], title: str) -> None:
    """An error is among them only under --force. The blob is written then, so that is a warning too."""
    for finding in findings:
        message("warning", f"{title}: offset {finding.offset}: {finding.message} [{finding.rule}]")
