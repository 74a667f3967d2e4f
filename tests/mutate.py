"""Mutation testing of the rules and edits, outside CI: `python -m tests.mutate [FILE]...`. Prints each survivor.

mutmut skips decorated functions, which every rule is.
"""

import ast
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[1]
FILES = ["rules/*.py", "editing/operations.py", "editing/patch.py", "om/patching.py", "om/effects.py"]
TESTS = "rules editing om meaning gate test_blob.py end_to_end/test_fixtures.py"

_PAIRS = [(ast.Eq, ast.NotEq), (ast.Lt, ast.LtE), (ast.Gt, ast.GtE), (ast.In, ast.NotIn), (ast.Is, ast.IsNot)]
_PAIRS += [(ast.And, ast.Or), (ast.Add, ast.Sub), (ast.Mod, ast.FloorDiv)]
SWAPS = dict(_PAIRS) | {new: old for old, new in _PAIRS}


def mutants(tree):
    """Changes `tree` in place, one way at a time, and yields a description while the change stands."""
    for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        for node in (node for statement in function.body for node in ast.walk(statement)):
            for name, new in _changes(node):
                before, old = ast.unparse(node).partition("\n")[0], getattr(node, name)
                setattr(node, name, new)
                yield f"{node.lineno}: {before}  ->  {ast.unparse(node).splitlines()[0]}"
                setattr(node, name, old)


def _changes(node):
    if isinstance(node, ast.Compare):
        yield from (("ops", [*node.ops[:at], SWAPS[type(op)](), *node.ops[at + 1 :]]) for at, op in enumerate(node.ops))
    if isinstance(node, ast.BoolOp | ast.BinOp) and type(node.op) in SWAPS:
        yield "op", SWAPS[type(node.op)]()
    if isinstance(node, ast.BoolOp):
        yield from (("values", node.values[:at] + node.values[at + 1 :]) for at in range(len(node.values)))
    if isinstance(node, ast.If | ast.IfExp):
        yield from (("test", ast.Constant(value)) for value in (True, False))
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        yield "value", (not node.value) if isinstance(node.value, bool) else node.value + 1


def survives(path, source):
    with tempfile.TemporaryDirectory() as copy:
        for name in ("aicpu_extinfo", "tests", "fixtures"):
            shutil.copytree(ROOT / name, Path(copy, name))
        Path(copy, path.relative_to(ROOT)).write_text(source)
        tests = [f"tests/{name}" for name in TESTS.split()]
        command = ["timeout", "120", sys.executable, "-m", "pytest", "-xq", "--tb=no", *tests]
        return subprocess.run(command, cwd=copy, capture_output=True).returncode == 0


if __name__ == "__main__":
    paths = [path for pattern in sys.argv[1:] or FILES for path in sorted((ROOT / "aicpu_extinfo").glob(pattern))]
    jobs = [
        (path, ast.unparse(tree), change)
        for path, tree in ((path, ast.parse(path.read_text())) for path in paths)
        for change in mutants(tree)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for (path, _, change), survived in zip(jobs, pool.map(lambda job: survives(*job[:2]), jobs), strict=True):
            if survived:
                print(f"{path.name}:{change}", flush=True)
    if not survives(paths[0], paths[0].read_text()):
        sys.exit("the tests fail without a mutant too, so this run says nothing")
    print(f"{len(jobs)} mutants")
