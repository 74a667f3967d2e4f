"""What the commands make of a misaligned blob."""

import struct
from pathlib import Path

import aicpu_extinfo as ext
from tests import blobs as b, models as m
from tests.conftest import write

VALID = b.aclnn()
PADDED = VALID[:12] + bytes(4) + VALID[12:24] + bytes(4) + VALID[24:116] + bytes(4) + VALID[116:192] + bytes(4)
PADDED += VALID[192:] + bytes(7)


def with_header(data):
    """Each length includes the header, so not even the first record reads like one."""
    blob = ext.Blob(data)
    return b"".join(struct.pack("<iI", each.type, each.size) + blob.payload_at(each) for each in blob.records)


def test_repair_says_what_it_changed(run):
    result = run("patch --repair", stdin=PADDED)
    assert (result.code, result.data) == (0, VALID)
    assert "removed the padding after the records, so the blob has 217 bytes in place of 240" in result.err


def test_a_valid_blob_stays_as_it_is(run):
    result = run("patch --repair", stdin=VALID)
    assert (result.code, result.data, "nothing to repair" in result.err) == (0, VALID, True)


def test_a_refusal_writes_nothing(run):
    write("cut.bin", VALID[:-1])
    result = run("patch cut.bin --repair -o good.bin")
    assert (result.code, "cut off" in result.err, Path("good.bin").exists()) == (1, True, False)


def test_a_terminal_shows_the_other_edits_against_the_repaired_blob(run):
    result = run("patch --repair --kernel-id 5", stdin=PADDED, terminals=["stdout"])
    assert [line for line in result.out.splitlines() if "->" in line] == [result.out.splitlines()[-1]]
    assert "repaired" in result.err


def test_a_plan_can_repair(run):
    write("plan.toml", "[[edit]]\nrepair = true\nkernel-id = 5\n")
    write("bad.bin", PADDED)
    assert ext.parse(run("patch bad.bin --plan plan.toml").data).session.kernel_id == 5


def test_the_table_shows_the_records_where_they_are(run):
    rows = [line.split()[:3] for line in run("parse", stdin=PADDED).out.splitlines()]
    assert [row for row in rows if row[0].isdigit()][:4] == [
        ["0", "12", "op_name"],
        ["12", "4", "(unclaimed)"],
        ["16", "12", "shape_type*"],
        ["28", "4", "(unclaimed)"],
    ]
    assert ["208", "25", "session_info*"] in rows


def test_the_hex_view_shows_the_records_where_they_are(run):
    assert (
        "208  05 00 00 00 11 00 00 00  session_info, 17 bytes (recovered)"
        in run("parse --format hex", stdin=PADDED).out
    )


def test_without_a_reading_no_view_shows_a_record_after_the_fault(run):
    for style in "table", "hex", "json", "trace", "c":
        result = run("parse --format", style, stdin=PADDED[:-8])
        assert (result.code, "shape_type" in result.out + result.err) == (1, False)


def test_a_folder_search_and_a_hex_dump_find_the_blob(run):
    write("blobs/bad.bin", with_header(VALID))
    assert "error[misaligned]" in run("validate blobs").out
    assert "includes 8 bytes of the header" in run("parse", stdin=with_header(VALID).hex().encode()).out


def test_in_a_model_only_a_repair_that_keeps_the_length_is_offered(run):
    write("same.om", m.single(with_header(b.ge_tf())))
    write("longer.om", m.single(b.ge_tf() + b"\n"))
    assert ("--repair" in run("validate same.om").out, "--repair" in run("validate longer.om").out) == (True, False)
    assert run("patch same.om --op Cast --repair").data == m.single(b.ge_tf())
    assert run("patch longer.om --op Cast --repair").code == 1
