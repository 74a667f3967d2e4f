"""Blobs as the real tools print them. A tool that is not installed skips its cases."""

import os
import shutil
import subprocess
import textwrap
import tracemalloc
from itertools import islice

import pytest

import aicpu_extinfo as ext
from aicpu_extinfo.fuzzing.samples import samples
from aicpu_extinfo.sources import load
from tests import blobs as b
from tests.conftest import EXTINFO, ROOT, write

CPU = b.ge_cpu()
GENERATED = [each.case.data for each in islice(samples(0), 60) if each.case.rule is None][::3]
# A dump's column of characters shows the op's name, which must not be taken for the marks of another form.
ODD_NAMES = [b.aclnn(op=name) for name in ("odd, name (1).x", 'x = "1" = {4, 0}', "0000: 0x1 /* \\0 #", "a  >b<  *")]
BLOBS = [
    CPU,
    b.aclnn(op="a|b> 模型  1f"),
    b.ge_tf(op="ab"),
    b.ge_cpu([[0] * 8] * 9, kind=4) * 2,
    *ODD_NAMES,
    *GENERATED,
]

DUMPERS = [
    "xxd",
    "xxd -a",
    "xxd -a -c 8",
    "xxd -g 1",
    "xxd -g 4 -u",
    "xxd -g 8 -c 32",
    "xxd -g 0",
    "xxd -c 7",
    "xxd -d",
    "xxd -o 0x7ffe0000",
    "xxd -i",
    "xxd -i /dev/stdin",
    "xxd -p",
    "xxd -p -c 0",
    "hexdump",
    "hexdump -v",
    "hexdump -C",
    "hexdump -Cv",
    "hexdump -x",
    "od",
    "od -tx1",
    "od -tx1 -w8",
    "od -Ax -tx1 -v",
    "od -Ax -tx1z",
    "od -Ad -tx1",
    "od -Ao -tx1z -v",
    "od -An -tx1 -v",
    "od -An -tx1z -v",
    "od -Ax -tx4",
    "od -Ax -tx8",
    "base64",
]


def needs(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")


def dumped(command, data=CPU):
    needs(command.split()[0])
    return subprocess.run(command.split(), input=data, capture_output=True, check=True).stdout


def read(text):
    (item,) = ext.read(text if isinstance(text, bytes) else text.encode())
    return bytes(item)


@pytest.mark.parametrize("command", DUMPERS)
def test_dump_tools(command):
    for data in BLOBS:
        text = dumped(command, data)
        as_pasted = b"\xef\xbb\xbf\r\n" + text.replace(b"\n", b"\r\n\r\n")
        assert read(text) == read(as_pasted) == read(text.decode().encode("utf-16")) == data


@pytest.fixture(scope="module")
def gdb(tmp_path_factory):
    """Runs commands on a program that holds `parse --format c` of each blob. The program itself is never run."""
    needs("cc", "gdb")
    folder = tmp_path_factory.mktemp("gdb")
    arrays = [line for at, data in enumerate(BLOBS) for line in ext.c_lines(data, name=f"blob{at}")]
    write(folder / "a.c", "\n".join([*arrays, "const char after[16] = {1, 2, 3};", "int main(void) { return 0; }", ""]))
    subprocess.run(["cc", "-g", "-Wall", "-Werror", "-o", "a", "a.c"], cwd=folder, check=True)

    def run(*commands):
        flags = [word for command in commands for word in ("-ex", command)]
        return subprocess.run(["gdb", "-nx", "-batch", *flags, "a"], cwd=folder, capture_output=True, check=True).stdout

    return run


@pytest.mark.parametrize(
    ("command", "word"),
    [
        ("x/{words}xb {name}", 1),
        ("x/{words}xh {name}", 2),
        ("x/{words}xw {name}", 4),
        ("x/{words}xg {name}", 8),
        ("p/x {name}", 1),
        ("p/d {name}", 1),
        ("p {name}", 1),
        ("p *(char *){name}@{words}", 1),
        ("p/c {name}", 1),
    ],
)
def test_gdb(command, word, gdb):
    typed = [command.format(name=f"blob{at}", words=-(-len(data) // word)) for at, data in enumerate(BLOBS)]
    separated = [line for each in typed for line in ("echo ~~~\\n", each)]
    outputs = gdb("set print elements unlimited", *separated).split(b"~~~\n")[1:]
    for data, line, text in zip(BLOBS, typed, outputs, strict=True):
        if b"<incomplete sequence" in text:
            continue  # the next test covers it
        assert read(text) == read(b"(gdb) " + line.encode() + b"\n" + text + b"(gdb) ") == data


@pytest.mark.parametrize("start", ['"xyz", ', "'a' <repeats 29 times>, ", ""])
def test_a_string_from_which_gdb_may_have_dropped_a_byte_is_refused(start):
    with pytest.raises(ext.FaultyError, match="gdb may have left out a byte"):
        read(f'$1 = "\\004\\000", {start}<incomplete sequence \\356>\n'.encode())


@pytest.mark.parametrize("command", ["p/x blob3", "p blob3"])
def test_a_value_that_gdb_cut_short(command, gdb):
    with pytest.raises(ext.FaultyError, match="set print elements unlimited"):
        read(gdb("set print elements 20", "set print repeats unlimited", command))


def test_the_rest_of_the_last_word_is_dropped_with_a_note(gdb, run):
    result = run("parse --format trace", stdin=gdb("x/55xw blob0"))
    assert (result.code, "dropped 3 bytes" in result.err, "read as text" in result.err) == (0, True, True)
    assert run("parse", stdin=gdb("x/56xw blob0")).code == 1


@pytest.mark.parametrize("command", ["x/512xb blob0", "x/64xg blob0", "p/x *(char *)blob0@512"])
def test_a_gdb_dump_that_is_too_long(command, gdb, run):
    result = run("parse", stdin=gdb("set print elements unlimited", command))
    assert (result.code, f"`x/{len(CPU)}xb`" in result.err) == (1, True)


@pytest.mark.parametrize("excess", [b"a", bytes(40), bytes(7) + b"a" * 50, b"\1\0\0\0\xff\xff\0\0", b.ge_tf()[:50]])
def test_the_end_of_a_whole_blob_is_named(excess):
    for data in [*BLOBS[:4], b.aclnn_tf() + b.workspace() + b.session()]:
        (note,) = load((data + excess).hex(" ").encode()).notes
        assert note.startswith(f"a whole blob ends at offset {len(data)}, before {len(excess)} more byte")


def test_a_blob_that_is_cut_off_has_no_end():
    for data in (CPU, b.aclnn()):
        assert [size for size in range(len(data) + 1) if load(data[:size].hex().encode() + b" ", "hex").notes] == []


@pytest.mark.parametrize("letters", ["b", "ub", "ob", "cb", "tb", "dh", "dw", "dg"])
def test_a_gdb_dump_that_is_not_in_hex(letters, gdb, run):
    for name in ("blob0", "blob1"):
        result = run("parse", stdin=b"(gdb) x\n" + gdb(f"x/24{letters} {name}"))
        assert (result.code, "line 2: these values are not in hex: in gdb, use `x/xb`" in result.err) == (1, True)


@pytest.mark.parametrize("command", ["od -An -tx1z -v", "od -Ax -tx1z", "hexdump -C", "xxd"])
@pytest.mark.parametrize("line_end", [b"\r", b"  \n"])
def test_a_column_of_characters_ends_with_its_line(command, line_end):
    for data in ODD_NAMES:
        assert read(dumped(command, data).replace(b"\n", line_end)) == data


def test_our_gdb_command(gdb, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.path.dirname(EXTINFO)}:{os.environ['PATH']}")
    source, command = f"source {ROOT / 'docs/examples/extinfo.gdb'}", "extinfo blob0 sizeof(blob0)"
    tables = gdb(source, command, "set radix 16", command, "set radix 8", command).decode()
    assert tables.count(f"<stdin>: {len(BLOBS[0])} bytes, producer") == 3
    assert "error" not in tables
    assert "must be 1 or more" in gdb(source, "extinfo blob0 -1").decode()
    wrong_uses = gdb(source, "extinfo", "extinfo blob0", "extinfo blob0 + 8 16").decode()
    assert (wrong_uses.count("Usage:"), "<stdin>" in wrong_uses) == (3, False)


def test_decimal_values_whose_tabs_became_spaces():
    with pytest.raises(ext.FaultyError, match="x/xb"):
        read("0x4040 <blob>:  4       0       0       0\n0x4044 <blob+4>:  16      0       0       0\n")


@pytest.mark.parametrize(
    "spell",
    [
        repr,
        lambda data: repr(bytearray(data)),
        lambda data: repr(list(data)),
        lambda data: repr(tuple(data)),
        lambda data: f">>> list(blob)\n{list(data)}\n>>> ",
        lambda data: f"bytes({list(data)})",
        lambda data: f"blob = bytes.fromhex({data.hex()!r})",
        lambda data: textwrap.fill(f"array({list(data)}, dtype=uint8)"),
        lambda data: ", ".join(map(str, data)),
        lambda data: "\n".join(ext.c_lines(data)),
        lambda data: "// 1, 2\nstatic uint8_t x[] = { /* {9, 9} */\n" + "".join(f"{n}u, // {n}\n" for n in data) + "};",
        lambda data: "[INFO] GE(1,a): task { kernel_ext_info: " + '"' + "".join(f"\\{n:03o}" for n in data) + '" }',
    ],
)
def test_literals(spell):
    for data in BLOBS:
        assert read(spell(data)) == data


def test_a_name_cannot_leave_its_comment():
    data = b.ge_tf(op="*/ 0x01, /* ??/\n\\")
    assert read("\n".join(ext.c_lines(data))) == data


@pytest.mark.parametrize("command", ["xxd", "hexdump -Cv", "hexdump -v", "od -tx1 -v", "od -Ad -tx1 -v"])
def test_a_lost_or_repeated_line_is_refused(command):
    lines = dumped(command).splitlines(keepends=True)
    with pytest.raises(ext.FaultyError, match=r"line 5: .* lost"):
        read(b"".join(lines[:4] + lines[5:]))
    with pytest.raises(ext.FaultyError, match=r"line 6: .* repeated"):
        read(b"".join(lines[:5] + lines[4:]))


@pytest.mark.parametrize(
    ("command", "words"), [("od -An -tx1", "-v"), ("xxd -e", "without -e")], ids=["a bare star", "swapped groups"]
)
def test_a_dump_that_does_not_give_the_bytes(command, words, run):
    result = run("parse", stdin=dumped(command, b.aclnn()))
    assert (result.code, result.out, words in result.err) == (1, "", True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("unsigned char a[3] = {0x04, 0x00};", "size is given as 3"),
        ("uint32_t a[] = {4, 0};", "wider numbers"),
        ("/* a */ char a[] = { oops 4, 0};", "column 22: expected a number"),
        ("{4, 0, 256}", "more than one byte"),
        ("{4, 0, 0", "no closing bracket"),
        ("{4, 0} {4, 0}", "one blob at a time"),
        ('$1 = 0x4040 <blob> "\\004"', "first zero byte"),
    ],
)
def test_a_literal_that_does_not_give_the_bytes(text, words):
    with pytest.raises(ext.FaultyError, match=words):
        ext.from_text(text)


@pytest.mark.parametrize("line", ["validate", "patch --static"])
@pytest.mark.parametrize("command", ["od -Ax -tx1 -v", "base64"])
def test_validate_and_patch_never_guess_and_their_hint_works(line, command, run):
    result = run(line, stdin=dumped(command))
    flag = result.err.partition("try ")[2].splitlines()[0]
    assert (result.code, run(line, flag, stdin=dumped(command)).code) == (1, 0)


def test_text_is_decoded_unasked_only_if_it_begins_like_a_blob(run):
    assert "payload-overrun" in run("parse --format json --from binary", stdin=CPU.hex().encode()).out
    assert "not a blob in any form" in run("parse", stdin=b"deadbeef" * 9).err
    assert run("diff -", write("a.bin", CPU), stdin=CPU.hex().encode()).code == 0


@pytest.mark.parametrize(
    "spell",
    [
        lambda data: data.hex(" "),
        lambda data: repr(data),
        lambda data: "{" + ",".join(map(hex, data)) + "}",
        lambda data: "".join(f"{at:08x}: {data[at : at + 16].hex(' ')}\n" for at in range(0, len(data), 16)),
    ],
    ids=["digits", "escapes", "list", "dump"],
)
def test_text_takes_a_few_times_its_size(spell):
    data = b.ge_cpu([[1]] * 1000)
    text = spell(data).encode()
    read(spell(CPU))  # so that imports and patterns do not count
    tracemalloc.start()
    result = ext.from_text(text)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (result, peak < 5 * len(text)) == (data, True)
