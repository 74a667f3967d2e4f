"""An uncaught exception is a crash, whatever the exit code says."""

import sys

import pytest

from aicpu_extinfo.fuzzing.reports import sanitizer_symptoms
from aicpu_extinfo.fuzzing.tracebacks import exception_symptom
from tests.conftest import Word, write
from tests.fuzzing.conftest import headlines, suggested

PYTHON = """Traceback (most recent call last):
  File "/src/parser.py", line 11, in <module>
    parse(data)
  File "/src/parser.py", line 6, in parse
    header = json.loads(data)
             ^^^^^^^^^^^^^^^^
  File "/usr/lib/python3.11/json/__init__.py", line 346, in loads
    return _default_decoder.decode(s)
struct.error: too short
"""
CHAINED = """
During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "parser.py", line 13, in main
KeyError
"""
GROUP = """  + Exception Group Traceback (most recent call last):
  |   File "parser.py", line 1, in main
  | ExceptionGroup: two (1 sub-exception)
"""
BOXED = """╭───── Traceback (most recent call last) ─────╮
│ /src/parser.py:3 in <module>                │
╰─────────────────────────────────────────────╯
ValueError: too short
"""
GO = """panic: runtime error: index out of range [3] with length 2

goroutine 1 [running]:
encoding/binary.littleEndian.Uint32(...)
\t/usr/lib/go/src/encoding/binary/binary.go:80
main.parse(...)
\t/src/main.go:3
"""
JAVA = """Exception in thread "main" java.nio.BufferUnderflowException
\tat java.base/java.nio.Buffer.nextGetIndex(Buffer.java:707)
\tat Parser.parse(Parser.java:1)
"""
JAVASCRIPT = """RangeError [ERR_BUFFER_OUT_OF_BOUNDS]: Attempt to access memory outside buffer bounds
    at Buffer.readInt32LE (node:internal/buffer:392:5)
    at parse (/src/parser.js:1:30)
"""
IN_PYTHON = "uncaught struct.error, in parse at parser.py:6"


@pytest.mark.parametrize(
    ("output", "symptom"),
    [
        (f"some output\n{PYTHON}", IN_PYTHON),
        (PYTHON.replace("\n", "\r\n"), IN_PYTHON),
        (PYTHON.replace("struct.error", "\x1b[1;35mstruct.error\x1b[0m"), IN_PYTHON),
        (PYTHON + CHAINED, "uncaught KeyError, in main at parser.py:13"),
        (GROUP, "uncaught exception, in main at parser.py:1"),
        ("\nthread 'main' (255) panicked at src/main.rs:1:28:\nindex out of bounds\n", "uncaught panic, at main.rs:1"),
        ("thread 'main' panicked at 'too short', src/main.rs:4:5\n", "uncaught panic, at main.rs:4"),
        (BOXED, "uncaught ValueError"),
        ("".join(f"12:00 {line}" for line in PYTHON.splitlines(True)), "uncaught exception, in parse at parser.py:6"),
        (GO, "uncaught panic, in main.parse at main.go:3"),
        (JAVA, "uncaught java.nio.BufferUnderflowException, in Parser.parse at Parser.java:1"),
        (JAVASCRIPT, "uncaught RangeError, in parse at parser.js:1"),
        ("ValueError: the blob is cut off\n", "None"),
        ("panic: no, this is only a message\nfatal error: so is this\n", "None"),
    ],
)
def test_what_each_language_prints(output, symptom):
    assert (str(exception_symptom(output)), list(sanitizer_symptoms(output))) == (symptom, [])


def test_a_parser_that_cannot_even_start_stops_the_run_and_is_offered_no_flag(run):
    result = run("fuzz --exec", Word(f"{sys.executable} -S {write('parser.py', 'import no_such_module')}"))
    assert (headlines(result), suggested(result)) == (["uncaught ModuleNotFoundError, in <module>"], [])
    assert ("stopped early" in result.err, "No module named" in result.out) == (True, True)


@pytest.mark.slow
def test_the_flag_allows_one_exception_and_only_as_a_rejection(run):
    # To start Python for each of 600 blobs would take too long, so a script prints what Python would.
    write("empty", PYTHON.replace("struct.error", "ValueError"))
    write("named", PYTHON)
    script = 'test -s "$1" || { cat empty; exit 1; }; if grep -q op_7 "$1"; then cat named; exit 1; fi'
    flags = "fuzz --examples 0 --ignore accepted --exec", Word(f"sh {write('parser.sh', script)} {{}}")
    result = run(*flags)
    assert headlines(result) == ["uncaught struct.error, in parse", "crashes with an uncaught ValueError"]
    assert suggested(result) == ["--ignore exception:ValueError"]
    allowed = run(*flags, "--replay fuzz-findings", *suggested(result))
    assert headlines(allowed) == ["uncaught struct.error, in parse"]
    both = run(*flags, "--replay fuzz-findings --ignore exception:ValueError,exception:struct.error")
    assert headlines(both) == ["rejects a blob that the runtime accepts"]


def test_a_python_parser_that_dies_of_a_cut_off_header(run):
    write("parser.py", "import struct, sys\nstruct.unpack('<iI', sys.stdin.buffer.read(8))\n")
    write("found/cut.bin", b"\x05\x00")
    flags = "fuzz --replay found --exec", Word(f"{sys.executable} -S parser.py")
    assert headlines(run(*flags)) == ["uncaught struct.error, in <module>"]
    assert run(*flags, "--ignore exception:struct.error").code == 0
