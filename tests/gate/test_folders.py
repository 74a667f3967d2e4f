"""What a search of a folder finds, and what it leaves out."""

import zipfile

import pytest

from tests import blobs as b, models as m
from tests.conftest import write


@pytest.mark.parametrize("command", ["validate", "info", "list"])
@pytest.mark.parametrize("name", ["b.om2", "B.OM2", "b.omc", "b.exeom"])
def test_a_model_that_we_cannot_read_is_an_error_in_a_folder_too(command, name, run):
    write("d/a.om", m.demo())
    if name.lower().endswith("om2"):
        with zipfile.ZipFile(f"d/{name}", "w") as archive:
            archive.writestr("b/manifest.json", "{}")
    else:
        write(f"d/{name}", m.demo()[:4] + bytes(300))
    found, named = run(command, "d"), run(command, f"d/{name}")
    assert (found.code, found.err) == (2, named.err)
    assert run("validate d --exclude", name).code == 0


@pytest.mark.parametrize("command", ["validate", "info"])
@pytest.mark.parametrize("mark", [".git/HEAD", ".hg/requires", "any/pyvenv.cfg", "any/conda-meta/history"])
def test_the_folders_of_other_tools_are_searched_only_if_they_are_named(command, mark, run):
    folder = f"d/{mark.partition('/')[0]}"
    write("d/.cache/a.om", m.demo())
    write(f"d/{mark}", "")
    write(f"{folder}/lib/cut.om", m.demo()[:-1])
    write(f"{folder}/lib/cut.bin", b.ge_cpu()[:-1])
    assert run(command, "d").code == 0
    assert "cut.om" in run(command, folder).err
