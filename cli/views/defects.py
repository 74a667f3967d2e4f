"""What `fuzz` found, and what it covered."""

from collections.abc import Iterator

from aicpu_extinfo import Blob, kind_of
from aicpu_extinfo.fuzzing import Coverage, Defect
from aicpu_extinfo.phrases import count

from ..terminal import Pen
from .table import table_lines


def defect_lines(pen: Pen, defect: Defect, shell_line: str, last_file: str = "") -> Iterator[str]:
    symptom, blob = defect.symptom, Blob(defect.case.data)
    yield pen.wrapped(f"{pen('finding:', 'error')} {pen(str(symptom))}")
    records = [record.kind for record in blob.records] + (
        [f"cut-off {kind_of(blob.overrun[0])}"] if blob.overrun else []
    )
    rows = {
        "": symptom.explanation,
        "found with: ": defect.found_with,
        "blob: ": ", ".join([count(len(blob), "byte"), *records]),
        "report: ": last_file if symptom.kind == "sanitizer" else "",
    }
    yield from (pen.wrapped(f"  {label}{pen(text)}") for label, text in rows.items() if text)
    yield f"  {pen(shell_line, 'name')}"
    yield ""


def coverage_lines(pen: Pen, coverage: Coverage) -> Iterator[str]:
    verdicts = {"accepted": coverage.examples - coverage.rejected, "rejected": coverage.rejected}
    for subject, counts in (("record type", coverage.records), ("rule", coverage.rules), ("verdict", verdicts)):
        rows = [(str(times), pen(name, "name")) for name, times in counts.items()]
        yield from table_lines(pen, ("examples", subject), rows, right_aligned=["examples"])
        yield ""
