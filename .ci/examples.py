"""Writes the manual's Python examples into a folder, one module for each page, for the type checkers."""

import doctest
import sys
from pathlib import Path

root, folder = Path(__file__).parents[1], Path(sys.argv[1])
folder.mkdir()
for number, page in enumerate([*root.glob("*.md"), *root.glob("docs/*.md")]):
    if examples := doctest.DocTestParser().get_examples(page.read_text(encoding="utf-8").replace("```", "\n")):
        source = "".join(example.source for example in examples)
        (folder / f"page_{number}.py").write_text(f"# {page.name}\n# pyright: reportUnusedExpression=false\n{source}")
