import base64

import pytest

import aicpu_extinfo as ext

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


def test_misuse():
    with pytest.raises(ext.BadValueError):
        ext.from_text("", "octal")
    with pytest.raises(ext.UnreadableError, match="32 MiB"):
        ext.from_text(b"0" * ((32 << 20) + 1), "hex")
