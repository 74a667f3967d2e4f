"""Whole jobs: every engine, several hosts and several runs."""

import json

import pytest

from tests.conftest import FIXTURES

JOBS = FIXTURES / "logs" / "jobs"
EXPECTED = json.loads((JOBS / "expected.json").read_text())


def agrees(incident, key, expected):
    if expected is True:
        return incident[key] is not None
    if key in ("cause", "host", "fetch") and expected:
        return expected in (incident[key] or "")
    return incident[key] == expected


@pytest.mark.parametrize("name", EXPECTED)
def test_job(name, run):
    case = EXPECTED[name]
    if "incidents" in case:
        found = run("log --all --format json", JOBS / name).json
        assert len(found) == len(case["incidents"])
        for incident, expected in zip(found, case["incidents"], strict=True):
            assert {key: incident[key] for key in expected if not agrees(incident, key, expected[key])} == {}
    text = run("log", JOBS / name).out.replace(str(JOBS / name), "")
    assert [words for words in case.get("shows", ()) if words not in text] == []
    assert [words for words in case.get("hides", ()) if words in text] == []
    assert case.get("begins", "") in "\n".join(text.splitlines()[:4])
    assert len(text.splitlines()) <= case.get("most_lines", 40)
