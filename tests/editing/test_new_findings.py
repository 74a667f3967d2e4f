"""An edit shows each finding that it brings in, and no other."""

from tests import blobs as b, models as m


def test_a_new_warning_is_shown(run):
    result = run("patch --input 0 --shape -7,3", stdin=b.aclnn())
    assert (result.code, result.err.count("[invalid-dim]"), "found [-7, 3]" in result.err) == (0, 1, True)


def test_an_old_warning_is_not_shown_even_if_its_record_moves(run):
    assert run("patch --op-name Longer", stdin=b.aclnn([b.entry([-7], 3)])).err == ""


def test_a_second_warning_of_the_same_rule_is_shown(run):
    result = run("patch --output 0 --shape -9", stdin=b.aclnn([b.entry([-7], 3)]))
    assert ("[-9]" in result.err, "[-7]" in result.err) == (True, False)


def test_a_forced_error_is_shown(run):
    assert "[empty-blob]" in run("patch --remove bitmap --force", stdin=b.bitmap()).err


def test_build_shows_its_warnings(run):
    document = run("parse --format json", stdin=b.aclnn([b.entry([-7], 3)])).data
    assert "[invalid-dim]" in run("build", stdin=document).err


def test_in_a_model_and_in_a_new_blob(run):
    assert "[name-differs]" in run("patch --op Cast --op-name Cost", stdin=m.single()).err
    assert "[invalid-dim]" in run("new --producer aclnn --input 0 --shape -7").err
    assert run("new --producer aclnn --fault invalid-dim").err == ""
