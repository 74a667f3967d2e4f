"""Writers with one mistake each. They use `struct` alone, so that the tests do not check the library against itself."""

import struct
from random import Random
from typing import NamedTuple

from tests import blobs as b

# For each type whose payload is made of structs: the fields, and the same with a compiler's padding.
STRUCTS = {
    **dict.fromkeys([0, 3, 7, 9, 10], ("I", "I")),
    **dict.fromkeys([1, 2], ("i8q", "i4x8q")),
    5: ("QQB", "QQB7x"),
    6: ("Q", "Q"),
    8: ("BIIQ", "B3xII4xQ"),
    11: ("QQ", "QQ"),
}
ORDERS = {  # a type in a list is written for some ops only
    "ge-cpu": [0, 6, 7, 1, 2, [8], [9], [10], 5, [11]],
    "ge-tf": [4, 0, 6, 7, 1, 2, [8], [9], [10], [3]],
    "aclnn": [4, 0, 6, 1, 2, 5],
    "aclnn-tf": [4, 0, 6, 1, 2],
    "mindspore-early": [0, 1, 2],
    "mindspore": [0, 6, 1, 2, 5, [8]],
}


def records_of(producer, chance):
    """The type and the payload of each record of a valid blob."""
    counts = {1: chance.randint(0, 5), 2: chance.randint(0, 3)}
    types = [each if isinstance(each, int) else each[0] for each in ORDERS[producer] if _is_written(each, chance)]
    types = [each for each in types if each not in (9, 10) or counts[each - 8]]
    records = [(each, _record(each, producer, counts, chance)[8:]) for each in types]
    return records * chance.choice([1, 1, 1, 1, 2, 3] if producer.startswith("ge") else [1])


def _is_written(record_type, chance):
    return isinstance(record_type, int) or chance.random() < 0.4


def _record(record_type, producer, counts, chance):
    if record_type in (1, 2):
        return b.record(record_type, b"".join(_entry(producer, chance) for _ in range(counts[record_type])))
    if record_type in (9, 10):
        tensors = counts[record_type - 8]
        return b.indices(record_type, *sorted(chance.sample(range(tensors), chance.randint(1, tensors))))
    number = chance.getrandbits(chance.choice([1, 4, 16, 64]))
    name = chance.choice(["Cast", "TopK", "Where", "模型/去重", f"model/block_{chance.randint(0, 999)}/NonZero"])
    return {
        0: b.shape_type(chance.randint(1, 4)),
        3: b.update_addr(chance.randint(1, 3)),
        4: b.name(name),
        5: b.session(number, chance.choice([0, 10000, number]), chance.randint(0, 1)),
        6: b.bitmap(chance.randint(0, 1)),
        7: b.topic(chance.choice([0, 0x10, 0x700])),
        8: b.wait(chance.randint(0, 1), number % 2**32),
        11: b.workspace(number % 2**20, number),
    }[record_type]


def _entry(producer, chance):
    dims = chance.choices([-1, 0, 1, 2, 3, 4, 8, 16, 17, 68, 224, 1000], k=chance.choice([0, 1, 1, 2, 2, 3, 4, 8]))
    if dims[6:] == [0, 0]:  # that reads as a missing end marker
        dims = dims[:7]
    dtype = 0 if producer == "ge-cpu" else chance.choice([1, 2, 3, 4, 6, 9, 10])
    return b.entry(dims, dtype, b.SPACES if producer.startswith("aclnn") else 0)


def rightly(records):
    return b"".join(b.record(*each) for each in records)


def _header(record_type, length):
    return struct.pack("<iI", record_type, length)


def _repacked(record_type, payload, order, is_padded):
    if record_type not in STRUCTS:
        return payload
    packed, padded = STRUCTS[record_type]
    layout = order + (padded if is_padded else packed)
    return b"".join(struct.pack(layout, *values) for values in struct.iter_unpack("<" + packed, payload))


def padded(records, chance):
    multiple, filler = chance.choice([2, 4, 8, 16]), chance.choice([b"\0", b"\0", b"\xcc"])
    return b"".join(b.record(*each) + filler * (-(8 + len(each[1])) % multiple) for each in records)


def aligned_starts(records, chance):
    multiple, data = chance.choice([4, 8, 16, 32]), b""
    for each in records:
        data += bytes(-len(data) % multiple) + b.record(*each)
    return data


def rounded(records, chance):
    multiple = chance.choice([2, 4, 8, 16])
    return rightly((each, payload + bytes(-len(payload) % multiple)) for each, payload in records)


def trailer(records, chance):
    extra = chance.choice([b"\n", b"\r\n", b"\0", bytes(4)])
    return b"".join(b.record(*each) + extra for each in records)


def length_first(records, chance):
    return b"".join(struct.pack("<Ii", len(payload), each) + payload for each, payload in records)


def unpacked(records, chance):
    types = chance.choice([STRUCTS, STRUCTS, [5], [1, 2]])
    return rightly((each, _repacked(each, payload, "<", each in types)) for each, payload in records)


def with_header(records, chance):
    return b"".join(_header(each, 8 + len(payload)) + payload for each, payload in records)


def counted(records, chance):
    return b"".join(_header(each, len(payload) // (68 if each in (1, 2) else 1)) + payload for each, payload in records)


def wide_length(records, chance):
    header = chance.choice(["<iQ", "<i4xQ"])
    return b"".join(struct.pack(header, each, len(payload)) + payload for each, payload in records)


def big_endian(records, chance):
    order = chance.choice(">>><")  # some writers convert only the header
    return b"".join(
        struct.pack(">iI", each, len(payload)) + _repacked(each, payload, order, False) for each, payload in records
    )


def uncounted_nul(records, chance):
    return b"".join(b.record(*each) + b"\0" * (each[0] == 4) for each in records)


def wrong_length(records, chance):
    at = chance.randrange(len(records))
    record_type, payload = records[at]
    right = len(payload)
    length = chance.choice([0, right - 1, right + 1, right - 4, right + 4, right + 8, right * 2, right + 68, 2**32 - 8])
    return rightly(records[:at]) + _header(record_type, max(length, 0)) + payload + rightly(records[at + 1 :])


def stray_bytes(records, chance):
    at, size = chance.randrange(1, len(records)), chance.randint(1, 16)
    stray = chance.choice([bytes(size), b"\xff" * size, b"\xcc" * size, chance.randbytes(size)])
    return rightly(records[:at]) + stray + rightly(records[at:])


def more_at_the_end(records, chance):
    return rightly(records) + chance.choice([b"\n", b"\r\n", bytes(chance.randint(1, 7)), bytes(chance.randint(8, 99))])


class Writer(NamedTuple):
    write: object
    words: str  # a pattern for the finding


WRITERS = [
    Writer(padded, "padded to a multiple"),
    Writer(aligned_starts, "padded to a multiple"),
    Writer(rounded, "rounded up"),
    Writer(trailer, "follows each record"),
    Writer(length_first, "length before the type"),
    Writer(unpacked, "not packed"),
    Writer(with_header, "includes 8 bytes of the header"),
    Writer(counted, "count of tensors"),
    Writer(wide_length, "64-bit"),
    Writer(big_endian, "big-endian"),
    Writer(uncounted_nul, "NUL"),
    Writer(wrong_length, "one length is wrong"),
    Writer(stray_bytes, "stray byte|padded"),
    Writer(more_at_the_end, "newline|zero padding"),
]


def cases(seed, each):
    """`each` blobs for every writer and producer: the writer, what it wrote and what it meant."""
    chance = Random(seed)
    for writer in WRITERS:
        for producer in ORDERS:
            for _ in range(each):
                records = records_of(producer, chance)
                yield writer, writer.write(records, chance), rightly(records)
