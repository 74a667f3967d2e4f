"""Running the rules."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ..arguments import one_of, one_or_several, read_index
from ..errors import BadValueError
from ..meaning.item import BlobLike, DTypes, Item, as_item
from ..meaning.op import UNKNOWN_OP, Op, Reason, TaskLike
from ..phrases import more_like_it
from ..records import ShapeType
from ..runtimes import CURRENT, RUNTIMES, Runtime
from .framing import misaligned
from .scope import ForeignFile, Scope
from .table import Hit, Policy, Rule, RuleHit, RulesBySubject, Severity, declared_rules, rule_named

MAX_FINDINGS_PER_RULE = 50
_SEVERITIES: tuple[Severity, ...] = ("error", "warning")


class Finding(NamedTuple):
    """One broken rule. `offset` counts from the start of the file, so in a model it differs from `offset_in_blob`."""

    rule: str
    severity: Severity
    offset: int
    message: str
    size: int
    rejected_by: tuple[Runtime, ...]  # the runtimes that refuse the blob for this, whether chosen or not
    offset_in_blob: int = 0
    reasons: tuple[Reason, ...] = ()  # for a finding about an op: why it is on AICPU

    @property
    def offsets(self) -> dict[str, int]:
        """By names that say where each counts from, which in a model `offset` alone does not."""
        return {"offset_in_blob": self.offset_in_blob, "offset_in_file": self.offset}


def validate(
    data: BlobLike,
    *,
    inputs: int | None = None,
    outputs: int | None = None,
    shape_type: int | str | None = None,
    runtimes: Iterable[Runtime] = CURRENT,
    ignore: Iterable[str] = (),
    dtypes: DTypes = "auto",
    op: Op = UNKNOWN_OP,
) -> list[Finding]:
    """Every finding, by offset. `inputs`, `outputs` and `shape_type` describe the op, and win over `op`."""
    return Validator(runtimes, ignore).check(data, op.overlaid(read_op(inputs, outputs, shape_type)), dtypes)


def read_op(inputs: object = None, outputs: object = None, shape_type: object = None) -> Op:
    """The op that these values describe, as a person or a file gives them."""
    if inputs is None and outputs is None and shape_type is None:
        return UNKNOWN_OP
    return Op(
        None if inputs is None else read_index(inputs),
        None if outputs is None else read_index(outputs),
        None if shape_type is None else ShapeType.value.read(shape_type),
    )


def errors_in(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error"]


class Validator:
    """A choice of runtimes, rules and severities, for checking many blobs.

    `rules` is by default every rule that is declared at this moment. A finding is an error if one of `runtimes`
    rejects it, unless `severities` gives its rule another severity.
    """

    def __init__(
        self,
        runtimes: Iterable[Runtime] = CURRENT,
        ignore: Iterable[str] = (),
        *,
        rules: Iterable[Rule] | None = None,
        severities: Mapping[str, Severity] | None = None,
    ) -> None:
        self._runtimes = {one_of("runtimes", name, RUNTIMES) for name in one_or_several(runtimes)}
        if not self._runtimes:
            raise BadValueError(f"expected one or more of the runtimes {', '.join(RUNTIMES)}, found none")
        self._severities = {
            rule_named(name).name: one_of("severities", severity, _SEVERITIES)
            for name, severity in (severities or {}).items()
        }
        ignored = frozenset(rule_named(name).name for name in one_or_several(ignore))
        self._rules = declared_rules(ignored) if rules is None else RulesBySubject(rules, ignored)

    def check(self, blob: BlobLike, op: Op = UNKNOWN_OP, dtypes: DTypes = "auto") -> list[Finding]:
        """The findings in one blob, by offset."""
        item = as_item(blob, dtypes, op)
        hits = self._diagnosed_hits(item, names_repair=True) if item.blob.is_faulty else _hits(self._rules, item)
        if not hits:
            return []
        return self._findings(hits, item)

    def faults(self, blob: BlobLike) -> list[Finding]:
        """As `check`, for a faulty blob whose findings an error may quote. An error names no command."""
        item = as_item(blob)
        return self._findings(self._diagnosed_hits(item, names_repair=False), item)

    def check_as_parsed(self, blob: BlobLike, op: Op = UNKNOWN_OP) -> list[Finding]:
        """Every fault that a parser meets on its walk, even after a wrong offset. The verdicts are those of `check`."""
        item = as_item(blob, op=op)
        return self._findings(_hits(self._rules, item), item)

    def check_foreign(self, head: BlobLike) -> list[Finding]:
        """All that there is to say about a file that a folder search found, and that does not begin like a blob."""
        item = as_item(head)
        return self._findings(_run(self._rules, [ForeignFile(item.blob)], Scope(item, (), is_sliced=False)), item)

    def check_model(self, ops: Sequence[TaskLike], policy: Policy) -> Iterator[tuple[TaskLike | None, Finding]]:
        """The findings of the rules for whole models, given one task for each AICPU op. Each comes with its task."""
        for rule in self._rules.chosen:
            if rule.is_for_models:
                severity = self._severities.get(rule.name, rule.severity)
                for task, message in rule.check(ops, policy):
                    finding = Finding(rule.name, severity, 0, message, 0, ())
                    if task:
                        finding = finding._replace(offset=task.offset, size=len(task.data), reasons=task.reasons)
                    yield task, finding

    def _diagnosed_hits(self, item: Item, *, names_repair: bool) -> list[RuleHit]:
        """A rule that is ignored still counts for the verdict on a mistake."""
        from .one_cause import with_one_cause

        if misaligned not in self._rules.offered:
            return _hits(self._rules, item)
        hits = with_one_cause(item, partial(_hits, self._rules.with_none_ignored), names_repair=names_repair)
        return [(rule, hit) for rule, hit in hits if rule in self._rules.chosen]

    def _findings(self, hits: Iterable[RuleHit], item: Item) -> list[Finding]:
        findings = (self._finding(rule, hit, item.offset) for rule, hit in hits)
        return sorted(_with_repeats_counted(findings), key=lambda finding: finding.offset)

    def _finding(self, rule: Rule, hit: Hit, blob_start: int) -> Finding:
        place, message, spared_by = hit
        rejected_by = tuple([runtime for runtime in rule.rejected_by if runtime not in spared_by])
        by_runtime: Severity = "warning" if self._runtimes.isdisjoint(rejected_by) else "error"
        severity = self._severities.get(rule.name, by_runtime)
        return Finding(rule.name, severity, blob_start + place.offset, message, place.size, rejected_by, place.offset)


def _hits(rules: RulesBySubject, item: Item) -> list[RuleHit]:
    blob, op = item.blob, item.op
    slices = blob.slices
    # These subjects stand for the whole blob, so they are checked once, with the first slice.
    wholes: tuple[object, ...] = (blob, item) if op is UNKNOWN_OP else (blob, op, item)
    hits = []
    for records in slices:
        scope = Scope(item, records, len(slices) > 1)
        hits += _run(rules, (*wholes, *records, *scope.odd_shapes(), scope, op.node), scope)
        wholes = ()
    return hits


def _run(rules: RulesBySubject, subjects: Iterable[object], scope: Scope) -> list[RuleHit]:
    return [
        (rule, hit)
        for subject in subjects
        for only_if, check, rule in rules[type(subject)]
        if only_if is None or only_if(subject)
        for hit in check(subject, scope)
    ]


def _with_repeats_counted(findings: Iterable[Finding]) -> list[Finding]:
    """A finding that repeats the one before it, or is one too many of its rule, is counted on the last one shown."""
    shown: dict[tuple[str, Severity], list[Finding]] = {}
    left_out: Counter[Finding] = Counter()
    for finding in findings:
        alike = shown.setdefault((finding.rule, finding.severity), [])
        if len(alike) == MAX_FINDINGS_PER_RULE or (alike and alike[-1].message == finding.message):
            left_out[alike[-1]] += 1
        else:
            alike.append(finding)
    return [_with_count(finding, left_out[finding]) for alike in shown.values() for finding in alike]


def _with_count(finding: Finding, left_out: int) -> Finding:
    if not left_out:
        return finding
    return finding._replace(message=f"{finding.message} ({more_like_it(left_out)})")
