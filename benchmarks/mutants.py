"""Mutants of C or C++ source: each has one small change that nobody chose."""

import re
from typing import NamedTuple

_OPERATORS = {
    "<": ["<=", ">"],
    "<=": ["<", ">="],
    ">": [">=", "<"],
    ">=": [">", "<="],
    "==": ["!=", ">=", "<="],
    "!=": ["==", ">", "<"],
    "+": ["-"],
    "-": ["+"],
    "*": ["+"],
    "+=": ["=", "-="],
    "&&": ["||"],
    "||": ["&&"],
}
_NARROWER = {
    "uint64_t": ["uint32_t"],
    "int64_t": ["int32_t"],
    "size_t": ["uint32_t", "uint16_t"],
    "uint32_t": ["int32_t", "uint8_t"],
    "int32_t": ["int16_t"],
}
_WORDS = {"true": ["false"], "false": ["true"], "break": ["continue"], "INT64_MIN": ["INT64_MAX"]}
_REPLACEMENTS = _OPERATORS | _NARROWER | _WORDS

# Text and comments match first, and stay as they are. An operator has a space on each side, and a template has none.
_TOKEN = re.compile(r'"[^"]*"|//.*|(?<= )[-+*<>=!&|]+(?= |$)|\b\w+\b')
_STATEMENT = re.compile(r" +(?!return\b)\w.*;")


class Mutant(NamedTuple):
    change: str  # the line as it is now
    source: str


def mutants(source, lines):
    """For each of the `lines`, which count from 0: other operators, constants and types, and the line left out."""
    text = source.split("\n")
    for number in lines:
        for line in _changed(text[number]):
            yield Mutant(line.strip(), "\n".join([*text[:number], line, *text[number + 1 :]]))


def _changed(line):
    for token in _TOKEN.finditer(line):
        others = _REPLACEMENTS.get(token[0], [])
        if number := re.fullmatch(r"(\d+)([UL]*)", token[0]):
            others = [f"{each}{number[2]}" for each in (int(number[1]) + 1, int(number[1]) - 1) if each >= 0]
        yield from (line[: token.start()] + other + line[token.end() :] for other in others)
    if _STATEMENT.fullmatch(line):
        yield f"// {line.strip()}"
