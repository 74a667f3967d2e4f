"""The same work with other libraries, each in the fastest form that we found.

Run as a script, it reads and parses every file in a folder with compiled construct.
"""

import os
import sys

import construct as cs

END = -(2**63)

_ENTRY = cs.Struct("dtype" / cs.Int32sl, "dims" / cs.Int64sl[8])
_ENTRIES = _ENTRY[cs.this.length // 68]
_INDICES = cs.Int32ul[cs.this.length // 4]
_PAYLOADS = {
    0: cs.Int32sl,
    1: _ENTRIES,
    2: _ENTRIES,
    3: cs.Int32sl,
    5: cs.Struct("session_id" / cs.Int64ul, "kernel_id" / cs.Int64ul, "flag" / cs.Int8ul),
    6: cs.Int64ul,
    7: cs.Int32ul,
    8: cs.Struct("wait_type" / cs.Int8ul, "wait_id" / cs.Int32ul, "timeout" / cs.Int32ul, "reserved" / cs.Int64ul),
    9: _INDICES,
    10: _INDICES,
    11: cs.Struct("size" / cs.Int64ul, "address" / cs.Int64ul),
}
RECORD = cs.Struct(
    "type" / cs.Int32sl,
    "length" / cs.Int32ul,
    "payload" / cs.Switch(cs.this.type, _PAYLOADS, default=cs.Bytes(cs.this.length)),
)
BLOB = cs.GreedyRange(RECORD)
_COMPILED = cs.GreedyRange(RECORD.compile())
_PADDED = cs.GreedyRange(cs.Aligned(8, RECORD.compile()))


def repair_with_construct(data):
    """What a user would write who has already found out, by hand, that each record is padded to 8 bytes."""
    return BLOB.build(_PADDED.parse(data))


def _shape(dims):
    return tuple(dims[: dims.index(END)] if END in dims else dims)


def decode_with_construct(data):
    values = []
    for record in _COMPILED.parse(data):
        record_type, payload = record["type"], record["payload"]
        values.append(record_type)
        if record_type in (1, 2):
            values += [_shape(entry["dims"]) for entry in payload]
        elif record_type == 5:
            values += (payload["session_id"], payload["kernel_id"], payload["flag"])
    return values


def cstruct_decoder():
    import io

    from dissect.cstruct import cstruct

    types = cstruct(endian="<").load("""
        struct Header { int32 type; uint32 length; };
        struct Entry { int32 dtype; int64 dims[8]; };
        struct Session { uint64 session_id; uint64 kernel_id; uint8 flag; };
    """)
    header, entry, session = types.Header, types.Entry, types.Session

    def decode(data):
        values, stream = [], io.BytesIO(data)
        while stream.tell() < len(data):
            head = header(stream)
            values.append(head.type)
            if head.type in (1, 2):
                values += [_shape(entry(stream).dims) for _ in range(head.length // 68)]
            elif head.type == 5:
                found = session(stream)
                values += (found.session_id, found.kernel_id, found.flag)
            else:
                stream.read(head.length)
        return values

    return decode


if __name__ == "__main__":
    for file in os.scandir(sys.argv[1]):
        with open(file, "rb") as opened:
            _COMPILED.parse(opened.read())
