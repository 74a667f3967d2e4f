"""Our own parser as a target: the properties that this library promises."""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable, Iterable

from ..blob import Blob
from ..errors import FaultyError
from ..forms.byte_parts import parts
from ..forms.jsonform import from_json, to_json
from ..parsing import parse
from ..rules.validator import Validator
from ..runtimes import CURRENT, Runtime
from ..strategies import Case
from .examples import Example
from .failures import Symptom
from .targets import Target


class OwnParser(Target):
    """Checks the library itself, with the verdicts of `runtimes`."""

    def __init__(self, runtimes: Iterable[Runtime] = CURRENT) -> None:
        self._runtimes = tuple(runtimes)
        self._validator = Validator(self._runtimes)
        self.properties: dict[str, Callable[[Case], bool]] = {
            "bytes parse, or the error names a place": _parses_or_names_the_place,
            "a finding is an error exactly if a chosen runtime rejects it": self._has_true_severities,
            "the labelled parts cover every byte once": _is_covered_by_parts,
            "the JSON form gives the same bytes back": _survives_json,
        }

    def probe(self, example: Example) -> list[Symptom]:
        symptoms = []
        for name, holds in self.properties.items():
            try:
                if not holds(example.case):
                    symptoms.append(Symptom("property", f"not true: {name}"))
            except Exception as error:
                symptoms.append(Symptom("property", f"{type(error).__name__} while checking: {name}"))
        return symptoms

    def shell_line(self, example: Example, path: str) -> str:
        return shlex.join(["extinfo", "parse", path, "--format", "hex"])

    def _has_true_severities(self, case: Case) -> bool:
        return all(
            (finding.severity == "error") == any(runtime in finding.rejected_by for runtime in self._runtimes)
            for finding in self._validator.check(case.data, case.op)
        )


def _parses_or_names_the_place(case: Case) -> bool:
    try:
        return parse(case.data).to_bytes() == case.data
    except FaultyError as error:
        return error.offset is not None and 0 <= error.offset <= len(case.data)


def _is_covered_by_parts(case: Case) -> bool:
    blob = Blob(case.data)
    return b"".join(blob.bytes_at(part.span) for part in parts(blob)) == case.data


def _survives_json(case: Case) -> bool:
    return from_json(json.dumps(to_json(case.data))).to_bytes() == case.data
