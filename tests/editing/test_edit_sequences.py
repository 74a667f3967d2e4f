"""Sequences of edits, against a plain model: a dict of lists, written out with `struct`."""

import json
import struct

import pytest
from hypothesis import settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import aicpu_extinfo as ext
from aicpu_extinfo import Edits, TensorEdit, strategies
from tests import blobs as b

ORDER = [4, 0, 6, 7, 1, 2, 8, 9, 5, 11]
FORMATS = {0: "<i", 6: "<Q", 7: "<I", 8: "<BIIQ", 5: "<QQB", 11: "<QQ"}
DEFAULTS = {6: [0], 7: [0], 8: [0, 0, 0, 0], 5: [0, 0, 0], 11: [0, 0], 4: b""}


class EditSequences(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        entries = [[3, 2, b.END, 9, 9, 9, 9, 9, 9] for _ in range(5)]
        self.model = {0: [1], 6: [0], 7: [0x80], 1: entries[:3], 2: entries[3:], 9: [0, 2], 5: [0, 0, 0]}
        self.blob = ext.parse(self.expected())

    def expected(self):
        def payload(kind, values):
            if kind in (1, 2):
                return b"".join(struct.pack("<i8q", *entry) for entry in values)
            return values if kind == 4 else struct.pack(FORMATS.get(kind, f"<{len(values)}I"), *values)

        return b"".join(b.record(kind, payload(kind, self.model[kind])) for kind in ORDER if kind in self.model)

    def apply(self, edits, is_allowed):
        if is_allowed:
            self.blob = ext.patch(self.blob, edits)
        else:
            with pytest.raises(ext.RefusedError):
                ext.patch(self.blob, edits)
        return is_allowed

    @rule(kind=st.sampled_from([1, 2]), position=st.integers(0, 3), shape=strategies.shapes(), dtype=st.integers(0, 40))
    def set_tensor(self, kind, position, shape, dtype):
        edit = TensorEdit("input" if kind == 1 else "output", position, shape, dtype)
        if self.apply(Edits([edit]), position < len(self.model[kind]) and (kind, self.model[0]) != (2, [4])):
            written = [dtype, *shape, b.END][:9]
            self.model[kind][position][: len(written)] = written

    @rule(value=st.integers(1, 4))
    def set_shape_type(self, value):
        if self.apply(Edits(shape_type=value), True):
            self.model[0] = [value]

    @rule(value=st.integers(0, 2**64 - 1))
    def set_session(self, value):
        if self.apply(Edits(session_id=value), 5 in self.model):
            self.model[5][::2] = value, 1

    @rule(value=st.integers(0, 2**32 - 1))
    def set_event(self, value):
        if self.apply(Edits(event_id=value), 8 in self.model):
            self.model[8][:2] = 1, value

    @rule(placement=st.integers(0, 3), qos=st.integers(0, 7), static=st.booleans())
    def set_bits(self, placement, qos, static):
        if self.apply(Edits(placement=placement, qos=qos, static=static), 6 in self.model):
            self.model[6], self.model[7] = [static], [0x80 + 0x10 * placement + 0x100 * qos]

    @rule(name=st.binary(max_size=9))
    def rename(self, name):
        if self.apply(Edits(op_name=name), 4 in self.model):
            self.model[4] = name

    @rule(position=st.integers(0, 3))
    def drop_input(self, position):
        if self.apply(Edits(drop_inputs=[position]), position < len(self.model[1])):
            del self.model[1][position]
            self.model[9] = [index - (index > position) for index in self.model[9] if index != position]

    @rule(kind=st.sampled_from([4, 5, 6, 8, 11]))
    def add(self, kind):
        if self.apply(Edits(add=[kind]), kind not in self.model):
            self.model[kind] = DEFAULTS[kind][:]

    @rule(kind=st.sampled_from([4, 5, 6, 8, 11]))
    def remove(self, kind):
        if self.apply(Edits(remove=[kind]), kind in self.model):
            del self.model[kind]

    @rule()
    def go_through_json(self):
        self.blob = ext.from_json(json.dumps(ext.to_json(self.blob)))

    @invariant()
    def bytes_agree(self):
        assert self.blob.to_bytes() == self.expected()


TestEditSequences = EditSequences.TestCase
TestEditSequences.settings = settings(stateful_step_count=20)
