"""Running the rules."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

from .blob import Blob, split_slices
from .dtypes import Numbering
from .errors import BadValueError, FaultyError
from .layout import Record
from .op import UNKNOWN_OP, Op
from .producers import numbering_of
from .records import ShapeType
from .rules import RULES, Rule, rule_named
from .rules.framing import not_a_blob
from .rules.scope import Scope
from .rules.table import Hit
from .runtimes import CURRENT, RUNTIMES
from .words import more_like_it

MAX_FINDINGS_PER_RULE = 50


class Finding(NamedTuple):
    rule: str
    severity: Literal["error", "warning"]
    offset: int
    message: str
    size: int
    rejected_by: tuple[str, ...]  # the runtimes that refuse the blob for this, whether chosen or not


def parse(data: bytes | bytearray | memoryview) -> Blob:
    """Read a blob, or raise `FaultyError` for its first fault."""
    blob = Blob(data)
    if blob.is_faulty:
        fault = faults(blob)[0]
        raise FaultyError(fault.message, fault.offset)
    return blob


def faults(blob: Blob) -> list[Finding]:
    """What makes a blob faulty, whatever its op."""
    if not blob.is_faulty:
        return []
    return validate(blob, runtimes=RUNTIMES, ignore=[rule.name for rule in RULES.values() if not rule.is_framing])


def validate(
    data: Blob | bytes | bytearray | memoryview,
    *,
    inputs: int | None = None,
    outputs: int | None = None,
    shape_type: int | str | None = None,
    runtimes: Iterable[str] = CURRENT,
    ignore: Iterable[str] = (),
    dtypes: str | Numbering = "auto",
    op: Op = UNKNOWN_OP,
) -> list[Finding]:
    """Every finding, by offset. `inputs`, `outputs` and `shape_type` describe the op, and override those of `op`."""
    validator = Validator(runtimes, ignore)
    blob = data if isinstance(data, Blob) else Blob(data)
    return validator.check(blob, described(op, inputs, outputs, shape_type), dtypes)


def described(op: Op, inputs: int | None, outputs: int | None, shape_type: int | str | None) -> Op:
    """`op`, with whatever else is given put in its place."""
    if inputs is not None:
        op = op._replace(inputs=inputs)
    if outputs is not None:
        op = op._replace(outputs=outputs)
    if shape_type is not None:
        op = op._replace(shape_type=ShapeType.value.read(shape_type))
    return op


def errors_in(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error"]


class Validator:
    """A choice of runtimes and rules, for checking many blobs."""

    def __init__(self, runtimes: Iterable[str] = CURRENT, ignore: Iterable[str] = ()) -> None:
        self._runtimes = frozenset(name.lower() for name in _names(runtimes))
        if not self._runtimes or not self._runtimes.issubset(RUNTIMES):
            raise BadValueError(f"expected runtimes among {', '.join(RUNTIMES)}, found {sorted(self._runtimes)}")
        self._ignored = frozenset(rule_named(name).name for name in _names(ignore))
        self._rules = _rules_by_subject(self._ignored)

    def __reduce__(self) -> tuple[type[Validator], tuple[frozenset[str], frozenset[str]]]:
        return Validator, (self._runtimes, self._ignored)

    def check(self, blob: Blob, op: Op = UNKNOWN_OP, dtypes: str | Numbering = "auto") -> list[Finding]:
        return self._findings(self._hits(blob, op, numbering_of(blob, dtypes)))

    def check_start(self, head: Blob) -> list[Finding] | None:
        """For a file that a search turned up: None if it begins like a blob, or else all that there is to say."""
        if hits := [(not_a_blob, hit) for hit in not_a_blob.check(head, None)]:
            return [] if not_a_blob.name in self._ignored else self._findings(hits)
        return None

    def _hits(self, blob: Blob, op: Op, numbering: Numbering) -> Iterator[tuple[Rule, Hit]]:
        wholes: list[object] = [blob] if blob.is_faulty else []  # checked once, with the first slice
        slices = split_slices(_before_padding(blob) if wholes else blob.records)
        rules = self._rules
        if op is not UNKNOWN_OP:
            wholes.append(op)
        for records in slices:
            scope = Scope(blob, records, op, numbering, len(slices) > 1)
            for subject in (*wholes, *records, scope, op.node):
                for rule in rules[type(subject)]:
                    for hit in rule.check(subject, scope):
                        yield rule, hit
            wholes = []

    def _findings(self, hits: Iterable[tuple[Rule, Hit]]) -> list[Finding]:
        groups: dict[tuple[str, str], list[Finding]] = {}
        folded: dict[tuple[str, str], int] = {}
        for rule, (place, message, spared_by) in hits:
            rejected_by = tuple([runtime for runtime in rule.rejected_by if runtime not in spared_by])
            severity: Literal["error", "warning"] = "warning" if self._runtimes.isdisjoint(rejected_by) else "error"
            key = rule.name, severity
            group = groups.setdefault(key, [])
            if len(group) == MAX_FINDINGS_PER_RULE or (group and group[-1].message == message):
                folded[key] = folded.get(key, 0) + 1
            else:
                group.append(Finding(rule.name, severity, place.offset, message, place.size, rejected_by))
        if not groups:
            return []
        for kind, more in folded.items():
            last = groups[kind][-1]
            groups[kind][-1] = last._replace(message=f"{last.message} ({more_like_it(more)})")
        return sorted((finding for group in groups.values() for finding in group), key=lambda finding: finding.offset)


def _names(names: Iterable[str]) -> Iterable[str]:
    return [names] if isinstance(names, str) else names


def _before_padding(blob: Blob) -> Sequence[Record]:
    end = blob.zero_padding.offset
    return [record for record in blob.records if record.offset < end]


class _RulesBySubject(dict[type, list[Rule]]):
    def __init__(self, ignored: Collection[str]) -> None:
        self._chosen = [rule for rule in RULES.values() if rule.name not in ignored and rule is not not_a_blob]

    def __missing__(self, subject: type) -> list[Rule]:
        return self.setdefault(subject, [rule for rule in self._chosen if issubclass(subject, rule.subject)])


_rules_by_subject = cache(_RulesBySubject)
