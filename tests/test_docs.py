"""Runs the examples in the docs, and the transcripts. `pytest --update` rewrites their output."""

import doctest
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import aicpu_extinfo as ext

from .conftest import EXTINFO, FIXTURES, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("tests/transcripts/*.md"))]
SESSION = re.compile(r"(?<=```console\n).*?(?=^```)", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)


def pages_with(marker):
    pages = [page for page in PAGES if marker in page.read_text(encoding="utf-8")]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.relative_to(ROOT).as_posix())


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(FIXTURES, tmp_path / "fixtures")
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(EXTINFO).parent}{os.pathsep}{os.environ['PATH']}")


def replayed(command):
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    return f"$ {command}\n{done.stdout.decode()}" + (f"[exit {done.returncode}]\n" if done.returncode else "")


@pages_with("```console")
def test_sessions(page, checkout, golden):
    text = page.read_text(encoding="utf-8")
    for tool in {"cc", "gdb"}.intersection(command.split()[0] for command in COMMAND.findall(text)):
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")
    golden(page, SESSION.sub(lambda session: "".join(map(replayed, COMMAND.findall(session[0]))), text))


@pages_with("```pycon")
def test_python_examples(page, checkout):
    text = page.read_text(encoding="utf-8").replace("```", "\n")
    assert not doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, page.name, None, 0)).failed


@pages_with("](")
def test_links(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_rules_page(golden):
    page = ROOT / "docs" / "rules.md"
    text, marker, _ = page.read_text(encoding="utf-8").partition(
        "<!-- Generated from the rule table by `pytest --update`. -->\n"
    )
    text += marker + "\n| Rule | An error under | Meaning |\n|---|---|---|\n"
    for rule in ext.RULES.values():
        text += f"| [{rule.name}](#{rule.name}) | {', '.join(rule.rejected_by) or 'none'} | {rule.summary} |\n"
    for rule in ext.RULES.values():
        text += f"\n## {rule.name}\n\n{rule.summary} {rule.explanation}\n\n**To mend it:** {rule.remedy}\n"
        if rule.logged:
            text += "\nThe runtime logs:\n\n" + "".join(f"    {logged.line}\n" for logged in rule.logged)
    golden(page, text)
