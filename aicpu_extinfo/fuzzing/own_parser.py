"""Our own parser as a target: the properties that this library promises."""

from __future__ import annotations

import json
import shlex
from collections import Counter
from collections.abc import Callable, Iterable

from ..blob import Blob
from ..errors import FaultyError
from ..forms.byte_parts import parts
from ..forms.jsonform import from_json, to_json
from ..parsing import parse
from ..records import KINDS
from ..rules.validator import Validator, errors_in
from ..runtimes import CURRENT, Runtime
from ..strategies import FAULTS
from .defects import Defect
from .examples import Example
from .symptoms import Symptom
from .targets import Target


class OwnParser(Target):
    """Checks the library itself. It also counts the examples that hold each record type, and that break each rule."""

    def __init__(self, runtimes: Iterable[Runtime] = CURRENT) -> None:
        self._validator = Validator(runtimes)
        self.coverage = {
            subject: Counter(dict.fromkeys(names, 0))
            for subject, names in (("record type", KINDS.names.values()), ("rule", FAULTS), ("verdict", ()))
        }

    def probe(self, example: Example) -> list[Symptom]:
        blob, symptoms = Blob(example.case.data), []
        findings = self._validator.check(blob, example.case.op)
        self.coverage["record type"].update({KINDS.names.get(each.type, "unknown") for each in blob.records})
        self.coverage["rule"].update({finding.rule for finding in findings})
        self.coverage["verdict"]["rejected" if errors_in(findings) else "accepted"] += 1
        for name, holds in PROPERTIES.items():
            if not _is_true(holds, blob):
                symptoms.append(Symptom("property", f"not true: {name}"))
        return symptoms

    def shell_line(self, defect: Defect, path: str) -> str:
        return f"extinfo parse {shlex.quote(path)} --format hex"


def _is_true(holds: Callable[[Blob], bool], blob: Blob) -> bool:
    try:
        return holds(blob)
    except Exception:  # whatever the library raises here is the bug that we are looking for
        return False


def _parses_or_names_the_place(blob: Blob) -> bool:
    try:
        return parse(bytes(blob)) == blob
    except FaultyError as error:
        return error.offset in range(len(blob) + 1)


PROPERTIES: dict[str, Callable[[Blob], bool]] = {
    "bytes parse, or the error names a place": _parses_or_names_the_place,
    "the labelled parts cover every byte once": (
        lambda blob: b"".join(blob.bytes_at(part.span) for part in parts(blob)) == bytes(blob)
    ),
    "the JSON form gives the same bytes back": lambda blob: from_json(json.dumps(to_json(blob))) == blob,
}
