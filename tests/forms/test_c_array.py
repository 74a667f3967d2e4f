"""The name of a C array."""

import pytest

import aicpu_extinfo as ext
from tests import blobs as b


@pytest.mark.parametrize("name", ["int", "class", "restrict", "main", "linux", "_Bool", "__x", "size_t", "2d", "a-b"])
def test_a_name_that_would_not_compile_is_refused(name):
    with pytest.raises(ext.BadValueError, match="such as topk_blob"):
        next(ext.c_lines(b.aclnn(), name=name))
