import base64
import random

import pytest

import aicpu_extinfo as ext

pytestmark = pytest.mark.filterwarnings("error")  # a new Python warns first, and refuses later

DATA = b'\x04\0\n"\\\xfb\xff?'


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("hex", "04000a225cfbff3f"),
        ("hex", "0x04000A225CFBFF3F\n"),
        ("hex", "04 00 0a 22\r\n\r\n5c fb\tff 3f "),
        ("hex", "0400 0a22 5cfb ff3f"),
        ("hex", "04000\r\na225c\nfbff3f"),
        ("hex", "{0x4, 0x0, 0XA, 0x22,\n 0x5c, 0xfb, 0xff, 0x3f,};"),
        ("base64", base64.b64encode(DATA).decode()),
        ("base64", "BAAK\r\nIlz7_z8\n"),
        ("base64", "BAAK\u2003Ilz7\x1f_z8"),
        ("hex", "04\u202f00\u200a0a\u300022\xa05cfbff3f"),
        ("escaped", r'"\004\000\n\"\\\373\377?"'),
        ("escaped", r"\4\0\x0a\42\\\xFB\xff\?" + "\r\n"),
        ("escaped", r'kernel_ext_info: "\004\000\n" ' + "\r\n" + r'  "\"\\\373\377?";'),
        ("escaped", repr(DATA)),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_forms(form, text, encoding):
    assert ext.from_text(text.encode(encoding), form) == DATA
    assert ext.from_text(text.encode(encoding)) == DATA


@pytest.mark.parametrize(
    ("form", "text", "message"),
    [
        ("hex", "04 00\n0g", "line 2, column 2: 'g' is not hex"),
        ("hex", "04x00", "'x' is not hex"),
        ("hex", "0x 04", "'x' is not hex"),
        ("hex", "4 0 0 0", "odd number"),
        ("hex", "040", "found 3 digits"),
        ("hex", "0x00000004 0x00000000", "order is not known"),
        ("hex", "{4, 0-1}", "column 5: expected a number, found '0-1'"),
        ("hex", "{4, 0; 0}", "column 6: expected a number, found '; 0}'"),
        ("hex", "{4, 0}...", "column 7: gdb has cut"),
        pytest.param("hex", "{" + "25, 0,\n" * 5000 + "2, 256, 256}", "line 5001, column 4", id="far into a list"),
        pytest.param("escaped", '"' + "\\40" * 5000 + '\\400"', "column 15002: .400", id="far into a string"),
        ("escaped", 'bytes.fromhex("040")', "pairs of hex digits"),
        ("hex", b"\xff\xfd\1", "this is not text"),
        ("base64", "BA*K", "column 3"),
        ("base64", "BA==BA==", "'=' is not base64"),
        ("base64", "BAAKI", "cut off"),
        ("escaped", r'"\004\q"', r"column 6: \\q is not the escape"),
        ("escaped", r"\777", "not the escape of a byte"),
        ("escaped", "\\", "not the escape"),
        ("escaped", r'"\004', "expected a whole string literal"),
        ("escaped", "\\004\n\\000", "not part of one string literal"),
    ],
)
def test_faults(form, text, message):
    with pytest.raises(ext.FaultyError, match=message):
        ext.from_text(text, form)


@pytest.mark.parametrize(
    "spell",
    [
        repr,
        lambda data: repr(list(data)),
        lambda data: f"bytes.fromhex({data.hex()!r})",
        lambda data: "{" + ", ".join(f"{n} '\\{n:03o}'" for n in data) + "}",
        lambda data: "{" + (" " * 300).join(f"0{n:o}，" for n in data) + "0 <repeats 0 times>}",
    ],
    ids=["escapes", "list", "fromhex", "gdb", "octal"],
)
def test_a_long_literal_is_not_cut_inside_a_value(spell):
    data = random.Random(0).randbytes(5000)
    assert ext.from_text(spell(data)) == data


@pytest.mark.parametrize(
    "text",
    ["{4, 0 <repeats 999999999 times>}", "$1 = 'a' <repeats 999999999 times>", "00" * ((4 << 20) + 1)],
    ids=["list", "string", "digits"],
)
def test_text_that_spells_too_large_a_blob(text):
    with pytest.raises(ext.UnreadableError, match="4 MiB"):
        ext.from_text(text)


def test_misuse():
    with pytest.raises(ext.BadValueError):
        ext.from_text("", "octal")
    with pytest.raises(ext.UnreadableError, match="32 MiB"):
        ext.from_text(b"0" * ((32 << 20) + 1), "hex")
