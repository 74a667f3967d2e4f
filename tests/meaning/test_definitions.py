"""The format under our names and Huawei's."""

import pytest

import aicpu_extinfo as ext
from aicpu_extinfo.layout.record import RECORD_TYPES
from aicpu_extinfo.records import read_record_type


@pytest.mark.parametrize(
    ("name", "ours"),
    [
        ("FWK_ADPT_EXT_SESSION_INFO", ["session_info"]),
        ("fwk_adpt_ext_asyncwait", ["async_wait"]),
        ("AicpuExtInfo", ["record_header"]),
        ("aicpu::FWKAdapter::ShapeAndType", ["tensor_entry"]),
        ("aicpu_ext_info.infoLen", ["record_header"]),
        ("session_info_->sessFlag", ["session_info"]),
        ("ShapeAndType.type", ["tensor_entry"]),
        ("aicpu::AicpuParamHead", ["param_head"]),
        ("$head->extInfoAddr", ["param_head"]),
        ("null", ["update_addr", "async_wait"]),
        ("DEPEND_COMPUTE", ["shape_type"]),
        ("FWK_ADPT_TOPIC_HOST_FIRST", ["topic_type"]),
        ("host-first", ["topic_type"]),
        ("DT_BF16", ["bfloat16"]),
        ("", []),
    ],
)
def test_either_name_leads_to_ours(name, ours):
    assert [each.name for each in ext.definitions_named(name)] == ours


def test_explain_takes_every_name_that_it_prints(run):
    for definition in ext.definitions():
        for name in (definition.name, *definition.upstream):
            assert run("explain", name).out.startswith(f"{definition.name}: ")
        for name in definition.inner_names:
            assert name in run("explain", f"{definition.name}.{name}").out


@pytest.mark.parametrize("declared", RECORD_TYPES.values())
def test_the_layout_is_that_of_the_bytes(declared):
    (definition,) = ext.definitions_named(declared.KIND)
    assert read_record_type(definition.upstream[0]) == declared.TYPE
    assert max(each.offset + each.size for each in definition.fields) == declared.UNIT
    if not declared.REPEATS:
        for field in definition.fields:
            payload = declared.encode(**{field.name: 2 if field.name == "other_bits" else 1})[8:]
            assert any(payload[field.offset :][: field.size])


def test_an_unknown_name_gets_only_the_nearest_few(run):
    result = run("explain FWK_ADPT_EXT_SESION")
    assert (result.code, "did you mean FWK_ADPT_EXT_SESSION_INFO," in result.err) == (2, True)
    assert len(result.err) < 200
