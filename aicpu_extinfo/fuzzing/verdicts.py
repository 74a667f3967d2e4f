"""Whether a parser must accept a blob, must reject it, or may do either."""

from __future__ import annotations

from typing import NamedTuple

from ..blob import Blob
from ..meaning.op import Op
from ..rules.validator import Finding, Validator, errors_in
from ..runtimes import CURRENT, DEVICE, GE, Runtime
from .ignoring import Ignored


class RightVerdict(NamedTuple):
    errors: list[Finding]  # the parser must reject the blob for any of these
    may_reject: bool


class Verdicts:
    """Without `runtimes`, a verdict is required only where `ge` and `device` agree. With them, a blob must pass all."""

    def __init__(self, runtimes: tuple[Runtime, ...], ignored: Ignored) -> None:
        self._runtimes, self._ignored = runtimes, ignored
        self._validator = Validator(runtimes or CURRENT)
        self.include_device = DEVICE in (runtimes or CURRENT)

    def on(self, blob: Blob, op: Op) -> RightVerdict:
        if self.include_device and len(blob.slices) > 1:  # the device is given one slice at a time, never this blob
            return RightVerdict([], may_reject=True)
        findings = self._validator.check_as_parsed(blob, op)
        optional = [each for each in findings if self._is_disputed(each) or self._ignored.excuses(each, blob)]
        errors = [error for error in errors_in(findings) if error not in optional]
        return RightVerdict(errors, may_reject=bool(errors or optional))

    def _is_disputed(self, finding: Finding) -> bool:
        """This goes by the finding, not by the blob.

        Both runtimes may reject a blob, each for another finding. Then there is still no check that both have.
        """
        return not self._runtimes and (GE in finding.rejected_by) != (DEVICE in finding.rejected_by)
