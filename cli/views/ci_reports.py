"""The results of `validate` in the formats that CI systems read."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

from aicpu_extinfo import __version__
from aicpu_extinfo.gate.results import Result
from aicpu_extinfo.rules.table import RULES
from aicpu_extinfo.rules.validator import Finding

from ..problems import describe
from ..terminal import Pen, printable
from .findings import finding_line, offset_of, with_reasons
from .jsontext import json_lines

_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_GITHUB_DATA = str.maketrans({character: f"%{ord(character):02X}" for character in "%\r\n"})
_GITHUB_PROPERTY = str.maketrans({character: f"%{ord(character):02X}" for character in "%\r\n:,"})


def _sentence(result: Result, finding: Finding) -> str:
    op = f"{result.op_name}: " if result.task and result.op_name else ""
    return f"{op}{offset_of(result, finding)}{with_reasons(finding)}"


def github_report(pen: Pen, results: Iterable[Result]) -> Iterator[str]:
    def command(level: str, result: Result, title: str, text: str) -> str:
        file = printable(result.source.translate(_GITHUB_PROPERTY))
        return f"::{level} file={file},title={title}::{printable(text.translate(_GITHUB_DATA))}"

    for result in results:
        if result.error:
            yield command("error", result, "not checked", describe(result.error))
        for finding in result.findings:
            yield command(finding.severity, result, finding.rule, _sentence(result, finding))


def junit_report(pen: Pen, results: Iterable[Result]) -> Iterator[str]:
    suite = ElementTree.Element("testsuite", name="extinfo")
    uses: Counter[str] = Counter()
    for result in results:
        uses[result.title] += 1  # GitLab drops a case whose name repeats, as with the FFTS+ parts of one op
        name = result.title if uses[result.title] == 1 else f"{result.title} #{uses[result.title]}"
        case = ElementTree.SubElement(suite, "testcase", classname="extinfo", name=printable(name))
        lines = "\n".join(finding_line(Pen(), result, finding) for finding in result.findings)
        if result.error:
            ElementTree.SubElement(case, "error", type="not-checked", message=printable(describe(result.error)))
        elif not result.ok:
            worst = min(result.findings, key=lambda finding: finding.severity != "error")
            ElementTree.SubElement(case, "failure", type=worst.rule, message=printable(worst.message)).text = lines
        elif lines:
            ElementTree.SubElement(case, "system-out").text = lines
    totals = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
    suites = ElementTree.Element("testsuites", {name: str(len(suite.findall(path))) for name, path in totals.items()})
    suite.attrib |= suites.attrib | {"skipped": "0"}
    suites.append(suite)
    ElementTree.indent(suites)
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield ElementTree.tostring(suites, encoding="us-ascii").decode()


def sarif_report(pen: Pen, results: Iterable[Result]) -> Iterator[str]:
    rules = [
        {
            "id": rule.name,
            "shortDescription": _sarif_text(rule.summary),
            "fullDescription": _sarif_text(rule.explanation),
            "help": _sarif_text(rule.remedy),
            "defaultConfiguration": {"level": rule.severity},
        }
        for rule in RULES.values()
    ]
    found: list[object] = []
    problems = []
    for result in results:
        found += [_sarif_result(result, finding) for finding in result.findings]
        if result.error:
            location = {"physicalLocation": _sarif_file(result)}
            problems.append({"level": "error", "message": _sarif_text(describe(result.error)), "locations": [location]})
    run = {
        "tool": {"driver": {"name": "extinfo", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not problems, "toolExecutionNotifications": problems}],
        "results": found,
    }
    return json_lines({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]})


def _sarif_result(result: Result, finding: Finding) -> dict[str, object]:
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(RULES).index(finding.rule),
        "level": finding.severity,
        "message": _sarif_text(_sentence(result, finding)),
        "locations": [{"physicalLocation": _sarif_file(result) | _sarif_region(result, finding)}],
    }


def _sarif_region(result: Result, finding: Finding) -> dict[str, object]:
    """SARIF 2.1.0 forbids a line number in a binary file (3.30.1). No region stands for the whole file (3.29.4)."""
    if RULES[finding.rule].is_for_models and not result.task:
        return {}
    if result.form != "binary":  # the offsets count the decoded bytes, so they are not places in this file
        return {"region": {"startLine": 1}}
    return {"region": {"byteOffset": finding.offset, "byteLength": finding.size}}


def _sarif_text(text: str) -> dict[str, str]:
    """SARIF reads {0} as a placeholder and [a](b) as a link."""
    return {"text": printable(text).replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _sarif_file(result: Result) -> dict[str, object]:
    path = Path(result.source)
    return {"artifactLocation": {"uri": path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))}}
